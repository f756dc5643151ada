"""Cohorts drawn from the posterior fossa group statistics, and how often models cover or turn away their patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from brainrad.api import train
from brainrad.models.inputs import Input
from brainrad.models.pipeline import Pipeline
from brainrad.models.steps import Impute, Select, Standardize
from brainrad.samples.ratios import draw_ratios, statistics
from brainrad.studies.patient import predict_values
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from brainrad.studies.search import Search, grid
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.table import FeatureTable
from brainrad.training.export import export
from Testing.models.estimators import model_of

SWAPS = {
    "nothing": lambda x: x,
    "tumor and parenchyma": lambda x: 1 / x,
    "T1 and T2": lambda x: x[:, [1, 0, 2, 3, 4, 5]],
    "DWI and ADC": lambda x: x[:, [0, 1, 2, 3, 5, 4]],
}


def draw(rng, cohorts=1):
    """Ratios and classes, in the paper's class sizes."""
    y = np.tile(np.repeat(range(4), statistics()["n"]), cohorts)
    return np.array([draw_ratios(rng, statistics()["classes"][k]) for k in y]), y


def trained(x, y, classifiers=("lda", "logistic", "decision-tree"), repeats=3):
    names = tuple(f"{sequence}_Ratio" for sequence in statistics()["sequences"])
    frame = pd.DataFrame(x, columns=names)
    frame = frame.assign(patient=frame.index.astype(str), label=np.take(statistics()["classes"], y).tolist())
    study = replace(POSTERIOR_FOSSA, quick=Search(candidates=grid(["ratios"], classifiers), repeats=repeats))
    return train(study, FeatureTable(frame=frame, roles=ColumnRoles(imaging=names), synthetic=True), jobs=1).model


def share_outside(model, x):
    return np.mean([model.out_of_range(row) is not None for row in x])


def coverage(model, x, y):
    """For each class, how often the set holds the truth; then its mean size. Out of range counts as a miss."""
    names, labels = [column.name for column in model.pipeline.inputs], list(model.classes)
    sets = [predict_values(model, dict(zip(names, row, strict=True))).plausible for row in x]
    held = np.array([labels[k] in found for k, found in zip(y, sets, strict=True)])
    return [*(held[y == k].mean() for k in range(len(labels))), np.mean([len(found) for found in sets if found])]


def real_tables(data):
    """The five tables of radMLBench."""
    names = ("Ahn2021", "Deng2023", "Li2020", "Meningioma-SEG-CLASS", "Wang2024")
    return [data / "tables" / f"{name}.csv.gz" for name in names]


def turned_away(path):
    """How many patients of a real table are out of range for a model trained on the other folds, and of how many."""
    frame = pd.read_csv(path).drop(columns="ID")
    y = frame.pop("Target").to_numpy(int)
    x, count = frame.to_numpy(float), 0
    for fit, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        fill, sd = np.nanmean(x[fit], axis=0), np.nanstd(x[fit], axis=0)
        steps = (Impute(fill), Select(np.flatnonzero(sd)), Standardize(fill[sd > 0], sd[sd > 0]))
        pipeline = Pipeline(inputs=tuple(map(Input, frame)), steps=steps, predictor=None)
        z = pipeline.transform(x[fit])
        best = SelectKBest(k=6).fit(z, y[fit]).get_support(indices=True)
        predictor = export(LogisticRegression().fit(z[:, best], y[fit]))
        model = model_of(replace(pipeline, steps=(*steps, Select(best)), predictor=predictor), x[fit], y[fit])
        count += round(share_outside(model, x[test]) * len(test))
    return count, len(y)
