"""How often the calls are right."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Array
from brainrad.core.errors import InputError
from brainrad.stats.normal import Z95
from brainrad.stats.outcomes import checked


def wilson(value: float, size: float) -> tuple[float, float]:
    """The 95% interval of a share of `size`, which need not be whole."""
    pull = Z95**2 / size
    center, half = (value + pull / 2) / (1 + pull), np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return float(np.clip(center - half, 0, value)), float(np.clip(center + half, value, 1))


@dataclass(frozen=True)
class Share:
    """So many of so many patients. A share of nobody has no value."""

    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval."""
        return wilson(self.count / self.total, self.total) if self.total else None


@dataclass(frozen=True, kw_only=True)
class Rates:
    sensitivity: Share
    specificity: Share
    ppv: Share
    npv: Share
    accuracy: Share


@dataclass(frozen=True, kw_only=True)
class Macro:
    precision: float
    recall: float
    f1: float
    accuracy: float


def confusion(y: ArrayLike, called: ArrayLike, classes: int) -> Array:
    """Counts with a row for each true class and a column for each call. Classes are numbered from 0."""
    truth, calls = np.asarray(y), np.asarray(called)
    if truth.shape != calls.shape or not np.isin([truth, calls], range(classes)).all():
        raise InputError(f"Expected a class and a call for each patient, both from 0 to {classes - 1}.")
    return np.bincount(truth.astype(int) * classes + calls.astype(int), minlength=classes**2).reshape(classes, classes)


def rates(y: ArrayLike, score: ArrayLike, threshold: float) -> Rates:
    """The rates where a score that reaches `threshold` is called positive."""
    outcomes, scores = checked(y, score)
    if math.isnan(threshold):
        raise InputError("The threshold is not a number.")
    (tn, fp), (fn, tp) = confusion(outcomes, scores >= threshold, 2).tolist()
    return Rates(
        sensitivity=Share(tp, tp + fn),
        specificity=Share(tn, tn + fp),
        ppv=Share(tp, tp + fp),
        npv=Share(tn, tn + fn),
        accuracy=Share(tp + tn, len(scores)),
    )


def macro_scores(matrix: ArrayLike) -> Macro:
    """Means over the classes that occur or are called. A share of nobody counts as 0, as in scikit-learn."""
    counts = np.asarray(matrix, dtype=float)
    if not counts.any():
        raise InputError("The confusion matrix holds no patients.")
    right, present, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)

    def mean(totals: Array) -> float:
        shares = np.divide(right, totals, out=np.zeros_like(right), where=totals > 0)
        return float(shares[present + called > 0].mean())

    return Macro(
        precision=mean(called),
        recall=mean(present),
        f1=mean((present + called) / 2),
        accuracy=float(right.sum() / counts.sum()),
    )
