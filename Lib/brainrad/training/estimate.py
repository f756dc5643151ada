"""TEMPORARY: callers are moving to brainrad.stats.predictions."""

# ruff: noqa
# type: ignore
import numpy as np

from brainrad.stats.intervals import Auc, auc_metrics
from brainrad.stats.predictions import TRAINING_VARIANCE, Predictions

Auc.as_metrics = auc_metrics


def fold_aucs(y, probabilities, folds):
    return Predictions(y=y, probabilities=probabilities, folds=folds).fold_aucs()


def mean_fold_auc(y, probabilities, folds):
    return float(fold_aucs(y, probabilities, folds).mean())


def fold_test(differences):
    return Predictions.from_scores([0] * 5, [0] * 5, folds=np.arange(5)[None]).fold_test(differences)


def cross_validated_auc(y, probabilities, folds):
    return Predictions(y=y, probabilities=probabilities, folds=folds).auc()


def grouped_auc(y, probabilities, groups):
    return Predictions(y=y, probabilities=probabilities, folds=np.zeros(probabilities.shape[:2])).auc_within(groups)


def held_out_auc(y, probabilities):
    return Predictions(y=y, probabilities=probabilities).auc()
