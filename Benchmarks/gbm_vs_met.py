"""The two searches on 91 patients by 428 features, and scikit-learn's nested GridSearchCV over the full grid."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from Benchmarks.timing import Row, best_of, command
from brainrad.studies.gbm_vs_met import GBM_VS_MET, PAPER_CLASSIFIERS
from brainrad.studies.search import WAVELET_BANKS
from brainrad.tables.write import write_table
from brainrad.training.classifiers import new_classifier
from brainrad.training.folds import FOLDS, assign_folds
from brainrad.training.wavelets import wavelet_step
from Testing.training.simulated import SEQUENCES, as_table, draw

JOBS = 2


class Select(TransformerMixin, BaseEstimator):
    """Patients by sequences by the feature names that a 10-fold LASSO keeps, with scikit-learn's fastest L1 solver."""

    def fit(self, x, y):
        lasso = LogisticRegressionCV(l1_ratios=(1.0,), solver="liblinear", cv=10, scoring="neg_log_loss").fit(x, y)
        weights = np.abs(lasso.coef_).reshape(len(SEQUENCES), -1).max(axis=0)
        self.names_ = np.sort(np.argsort(-weights)[: max(np.count_nonzero(weights), 2)])
        return self

    def transform(self, x):
        return x.reshape(len(x), len(SEQUENCES), -1)[:, :, self.names_]


class Summarize(TransformerMixin, BaseEstimator):
    """Our own wavelet step, so that the peer loses no time there."""

    def __init__(self, bank=None):
        self.bank = bank

    def fit(self, x, y):
        self.step_ = self.bank and wavelet_step(self.bank, np.arange(x[0].size).reshape(x[0].shape))
        return self

    def transform(self, x):
        flat = x.reshape(len(x), -1)
        return self.step_.apply(flat) if self.step_ else flat


def peer_outer_fold(x, y, cache):
    """The whole grid in our first outer fold, with our inner folds."""
    fold, classifiers = assign_folds(y, FOLDS, (0, 0)), [new_classifier(name, 0) for name in PAPER_CLASSIFIERS]
    steps = {"z": StandardScaler(), "select": Select(), "wavelet": Summarize(), "scale": StandardScaler()}
    search = GridSearchCV(
        Pipeline([*steps.items(), ("classifier", classifiers[0])], memory=cache),
        {"wavelet__bank": (None, *WAVELET_BANKS), "classifier": classifiers},
        scoring="roc_auc",
        cv=PredefinedSplit(fold[fold > 0]),
        n_jobs=JOBS,
        error_score="raise",
    )
    with warnings.catch_warnings(action="ignore"):
        search.fit(x[fold > 0], y[fold > 0]).score(x[fold == 0], y[fold == 0])


def seconds_to_train(table, search):
    options = ["--search", search, "--jobs", JOBS, "--positive", "1"]
    return command("train", "gbm-vs-met", table, "--out", table.with_name(search), *options).seconds


def rows():
    x, y = draw(np.random.default_rng(0), 91, 428, 0.8)
    outer = FOLDS * GBM_VS_MET.full.repeats
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "features.csv"
        write_table(as_table(x, y), table)
        yield Row("Train gbm-vs-met, quick, 91 x 428", seconds_to_train(table, "quick"))
        yield Row(
            "Train gbm-vs-met, full, 91 x 428",
            seconds_to_train(table, "full"),
            "nested GridSearchCV, cached pipeline",
            (outer + 1) * best_of(partial(peer_outer_fold, x, y, folder), repeats=1),
            f"the peer ran one of the {outer} outer folds, and counts {outer + 1} times that with the final model",
        )
