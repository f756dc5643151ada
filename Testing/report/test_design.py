"""The parts of a report that a reviewer asks for: the flow, the sample size, subgroups and missed classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import brainrad
from brainrad.report.describe.performance import with_missed_classes
from brainrad.report.describe.subgroups import describe_subgroups
from brainrad.stats.predictions import Predictions
from brainrad.stats.sample_size import cox_snell_r2, riley_sample_size
from Testing.training.cohorts import LASSO_ONLY
from Testing.training.simulated import draw, feature_names


@pytest.fixture(scope="module")
def result():
    x, y = draw(np.random.default_rng(0), 61, 40, 0.9)
    known = {"patient": [f"p{i}" for i in range(61)], "label": [None, *np.take(["MET", "GBM"], y[1:])]}
    known["diagnostics_tumor_volume_ml"] = np.random.default_rng(1).uniform(1, 60, 61)
    frame = pd.DataFrame(
        known | {"split": ["train"] * 49 + ["external"] * 12} | dict(zip(feature_names(40), x.T, strict=True))
    )
    return brainrad.train(LASSO_ONLY, frame, repeats=1, jobs=1)


def test_the_flow_diagram_accounts_for_every_patient(result):
    flow = next(chart for chart in result.charts if chart.key == "flow")
    assert flow.steps[:3] == ("61 patients in the table", "60 patients analyzed", "Training: 48 patients, 40 variables")
    assert flow.asides[:2] == ("Left out: 1 without a label", "Held out for the external test: 12 patients")
    assert len(brainrad.draw(flow).axes[0].patches) == len(flow.steps) + 2


def test_the_sample_size_is_rileys_for_the_candidate_variables(result):
    share, found = min(result.model.counts) / 48, result.metrics["sample_size"]
    assert found["for_candidates"] == riley_sample_size(40, share, cox_snell_r2(found["auc"], share)).patients
    assert found["for_final_model"] < found["for_candidates"]


def test_each_subgroup_has_the_auc_of_its_own_patients():
    rng = np.random.default_rng(0)
    y, age, sex = np.arange(80) % 2, rng.uniform(1, 17, 80), rng.choice(["F", "M", None], 80)
    scores = rng.normal(y)
    frame = pd.DataFrame({"age": age, "sex": sex}).sample(frac=1, random_state=0)
    found = describe_subgroups(Predictions.from_scores(y, scores), frame).metrics["subgroups"]
    cut = round(np.median(age), 1 if np.median(age) < 10 else 0)
    for name, rows in {"Sex: F": sex == "F", "Sex: M": sex == "M", f"Age under {cut:g}": age < cut}.items():
        assert found[name]["patients"] == rows.sum()
        assert found[name]["auc"] == pytest.approx(roc_auc_score(y[rows], scores[rows]))


def test_the_headline_names_a_class_that_is_mostly_missed():
    predictions = Predictions(y=[0, 0, 1, 1, 1], probabilities=np.eye(2)[[0, 0, 0, 0, 1]], classes=("MB", "EP"))
    names = {"MB": "medulloblastoma", "EP": "ependymoma"}
    assert with_missed_classes("AUC.", predictions, names) == "AUC. The model found only 1 of 3 with ependymoma."
    assert with_missed_classes("AUC.", predictions.subset([0, 3, 4]), names) == "AUC."
