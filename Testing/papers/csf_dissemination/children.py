"""Simulated medulloblastoma cohorts, with the nine published features and a paper's clinical columns."""

import numpy as np
import pandas as pd

import brainrad
from brainrad.studies.published_rad_score import WEIGHTS

NINE = [f"T1CE_{name.replace('/', '')}" for name in WEIGHTS]
SPLITS = ["train"] * 90 + ["internal"] * 40 + ["external"] * 50


def children(patients=90, seed=0, *, signal=0.7, clinical=True, others=8):
    """The young disseminate more often, as do those of low ADC, diffuse enhancement and a high published score."""
    # The legacy generator's stream is frozen, so the values from R hold for every NumPy.
    rng = np.random.RandomState(seed)
    y = np.arange(patients) % 5 < 2
    frame = {"patient": [f"p{i:03d}" for i in range(patients)], "label": np.where(y, "disseminated", "localized")}
    if clinical:
        frame["age"] = (0.3 + rng.gamma(3, np.where(y, 1.2, 2))).round(1)
        frame["minADC"] = rng.normal(0.5 - 0.08 * y, 0.1).round(2)
        diffuse = rng.rand(patients) < np.where(y, 0.8, 0.35)
        frame["enhancement"] = np.where(diffuse, "diffuse", rng.choice(["incomplete", "minimal"], patients))
    x = rng.normal(size=(patients, 9 + others))
    x[:, :9] += signal * np.outer(y, list(WEIGHTS.values()))
    names = [*NINE, *(f"T1CE_original_glcm_Feature{i}" for i in range(others))]
    return pd.DataFrame(frame | dict(zip(names, (50 + x * np.geomspace(0.1, 10, len(names))).T, strict=True)))


def train(frame, *, repeats=1, jobs=1, **options):
    return brainrad.train("csf-dissemination", frame, repeats=repeats, jobs=jobs, **options)


def charts(result):
    return {chart.key: chart for section in result.sections for chart in section.charts}


def words(result):
    return " ".join(paragraph for section in result.sections for paragraph in section.paragraphs)


def values(frame, row=0, **changes):
    return frame.drop(columns=["patient", "label"]).iloc[row].to_dict() | changes
