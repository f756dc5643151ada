"""Permutation importance: how much a model loses on unseen patients when one feature is shuffled among them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.stats.roc import multiclass_auc
from brainrad.studies.search import Candidate
from brainrad.training.candidates import fit_candidate
from brainrad.training.classifiers import fitting
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fit, FitSettings, Fitter, View
from brainrad.training.folds import FOLDS
from brainrad.training.run import TrainingRun

SHUFFLES = 10


def permutation_importance(
    predict: Callable[[Floats], Array], score: Callable[[Array, Array], float], x: Floats, y: Array, *, seed: int
) -> Floats:
    """For each column, the fall in `score(y, predict(x))`, with the shuffles pooled.

    Scikit-learn's predicts once a shuffle, which for a forest takes many times longer than the fit.
    """
    patients, features = x.shape
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(patients), (SHUFFLES, 1)), axis=1).ravel()
    copies = np.tile(x, (features, SHUFFLES, 1))
    for column in range(features):
        copies[column, :, column] = x[orders, column]
    intact, shuffled = np.split(predict(np.vstack([x, *copies])), [patients])
    return score(y, intact) - np.array([score(np.tile(y, SHUFFLES), part) for part in np.split(shuffled, features)])


def _in_fold(rows: tuple[Array, Array], *, data: Dataset, settings: FitSettings, candidate: Candidate) -> Floats:
    train, test = rows
    falls = np.zeros(len(data.columns))
    with fitting():
        fitter = Fitter(data.take(train), settings)
        fit = fit_candidate(fitter, candidate)
        # Only the columns that it reads are copied, of what may be thousands.
        x = fitter.preparation.apply(data.take(test))[:, fit.view.columns]
        predict = Fit(View(np.arange(x.shape[1]), fit.view.steps), fit.classifier).probabilities
        falls[fit.view.columns] = permutation_importance(predict, multiclass_auc, x, data.y[test], seed=settings.seed)
    return falls


def deployed_importance(run: TrainingRun, progress: Progress) -> Floats:
    """Folds by the dataset's columns: the fall in AUC of the deployed pipeline, refitted in each outer fold."""
    folds = [(outer.split.train, outer.split.test) for outer in run.nested.outer_folds[:FOLDS]]
    work = partial(_in_fold, data=run.data, settings=run.settings, candidate=run.nested.choice.candidate)
    return np.array(run_all(work, folds, "Shuffling features", progress))
