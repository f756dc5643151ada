"""How often the calls are right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Array
from brainrad.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class MacroScores:
    precision: float
    recall: float
    f1: float
    accuracy: float


def confusion_matrix(y: ArrayLike, called: ArrayLike, classes: int) -> Array:
    """Counts with a row for each true class and a column for each call. Classes are numbered from 0."""
    truth, calls = np.asarray(y), np.asarray(called)
    if truth.shape != calls.shape or not np.isin([truth, calls], range(classes)).all():
        raise InputError(f"Expected a class and a call for each patient, both from 0 to {classes - 1}.")
    return np.bincount(truth.astype(int) * classes + calls.astype(int), minlength=classes**2).reshape(classes, classes)


def macro_scores(matrix: ArrayLike) -> MacroScores:
    """Means over the classes that occur or are called. A share of nobody counts as 0, as in scikit-learn."""
    counts = np.asarray(matrix, dtype=float)
    if not counts.any():
        raise InputError("The confusion matrix holds no patients.")
    right, present, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)

    def mean(totals: Array) -> float:
        shares = np.divide(right, totals, out=np.zeros_like(right), where=totals > 0)
        return float(shares[present + called > 0].mean())

    return MacroScores(
        precision=mean(called),
        recall=mean(present),
        f1=mean((present + called) / 2),
        accuracy=float(right.sum() / counts.sum()),
    )
