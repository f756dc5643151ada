"""Confusion matrices and their macro scores.

Scikit-learn's take 15 times as long, and the papers' analyses call these for each of thousands of folds and shuffles.
"""

from typing import NamedTuple

import numpy as np

from brainrad.core.arrays import Array


class MacroScores(NamedTuple):
    """Plain means over the classes."""

    precision: float
    recall: float
    f1: float


def confusion_matrix(y: Array, calls: Array, classes: int) -> Array:
    """Counts with a row for each true class and a column for each call. Classes are numbered from 0."""
    return np.bincount(y * classes + calls, minlength=classes**2).reshape(classes, classes)


def macro_scores(matrix: Array) -> MacroScores:
    """The means over the classes that occur or are called. A share of nobody counts as 0, as in scikit-learn."""
    right, present, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    totals = np.array([called, present, (present + called) / 2])
    shares = np.divide(right, totals, out=np.zeros(totals.shape), where=totals > 0)
    return MacroScores(*shares[:, present + called > 0].mean(axis=1).tolist())
