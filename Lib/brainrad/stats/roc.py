"""ROC curves and their areas, as in R's pROC. A higher score always speaks for the positive class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError
from brainrad.stats.outcomes import checked

# Variances of placements below this are rounding error.
_NO_VARIANCE = 1e-24


@dataclass(frozen=True, eq=False)
class RocCurve:
    """A point for each threshold, which lie midway between scores and run from -inf to inf."""

    thresholds: Floats
    sensitivity: Floats
    specificity: Floats


def _by_class(y: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    outcomes, scores = checked(y, score)
    if outcomes.all() or not outcomes.any():
        raise InputError("An ROC curve needs patients of both classes, and these are all of one.")
    return scores[outcomes], scores[~outcomes]


def _share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` below it. A tie counts half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(others))


def auc(y: ArrayLike, score: ArrayLike) -> float:
    """The chance that a positive patient scores above a negative one."""
    return float(_share_below(*_by_class(y, score)).mean())


def _pairs(y: Array, probabilities: Floats) -> list[tuple[int, int]]:
    """The ordered pairs of the classes present. A model of two classes is judged by the positive one's column alone."""
    present = np.unique(y).tolist()
    if len(present) < 2:
        raise InputError("An AUC needs patients of at least two classes, and these are all of one.")
    return [(1, 0)] if probabilities.shape[1] == 2 else list(permutations(present, 2))


def multiclass_auc(y: Array, probabilities: Floats) -> float:
    """Hand and Till's mean AUC over the pairs of classes present. `y` holds column numbers of `probabilities`."""
    if not np.isfinite(probabilities).all():
        raise InputError("Some of the probabilities are missing or infinite.")
    pairs = _pairs(y, probabilities)
    return float(np.mean([_share_below(probabilities[y == a, a], probabilities[y == b, a]).mean() for a, b in pairs]))


def placements(y: Array, probabilities: Floats) -> Floats:
    """DeLong's components: each patient's part in `multiclass_auc`, summed over the pairs that hold their class."""
    parts, pairs = np.zeros(len(y)), _pairs(y, probabilities)
    for a, b in pairs:
        own, others = probabilities[y == a, a], probabilities[y == b, a]
        parts[y == a] += _share_below(own, others)
        parts[y == b] += 1 - _share_below(others, own)
    return parts / len(pairs)


def delong_variance(y: Array, parts: Floats, groups: Array) -> float | None:
    """DeLong's variance of an AUC from its `placements`, or of a difference of AUCs from the differences of theirs.

    `groups` numbers each row's patient. A patient's rows count as one, as in Obuchowski (Biometrics 1997). The result
    is None for perfect separation, constant scores or a class of one patient, where it would be 0.
    """
    influence = np.zeros(len(y))
    for rows in y == np.unique(y)[:, None]:
        if (patients := len(np.unique(groups[rows]))) < 2:
            return None
        influence[rows] = (parts[rows] - parts[rows].mean()) / rows.sum() * math.sqrt(patients / (patients - 1))
    variance = float((np.bincount(groups, influence) ** 2).sum())
    return variance if variance > _NO_VARIANCE else None


def newcombe_variance(area: float, sizes: Sequence[int]) -> float:
    """The variance that an AUC of this true value usually has, with so many patients in each class.

    It is Hanley and McNeil's, made symmetric by Newcombe (Statistics in Medicine 2006, method 5).
    """
    spread = (1 - area) / (2 - area) + area / (1 + area)
    by_pair = [area * (1 - area) * (1 + ((m + n) / 2 - 1) * spread) / (m * n) for m, n in combinations(sizes, 2)]
    # Averaging over the pairs of more than two classes shrinks it by this much, where the scores are noise.
    return sum(by_pair) / len(by_pair) * len(sizes) / (2 * (len(sizes) - 1) ** 2)


def roc_curve(y: ArrayLike, score: ArrayLike) -> RocCurve:
    """Sensitivity and specificity where a score that reaches the threshold is called positive."""
    positives, negatives = _by_class(y, score)
    levels = np.unique(np.concatenate([positives, negatives]))
    # The midpoint of neighboring floats may round down onto the lower one.
    between = np.maximum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[:-1], np.inf))
    thresholds = np.concatenate([[-np.inf], between, [np.inf]])
    missed, cleared = (np.searchsorted(np.sort(group), thresholds) / len(group) for group in (positives, negatives))
    return RocCurve(thresholds, 1 - missed, cleared)


def mean_curve(curves: Sequence[RocCurve]) -> tuple[Floats, Floats]:
    """1 - specificity, and the curves' mean sensitivity there. Its area is the mean of their AUCs."""
    if len(curves) == 1:
        return 1 - curves[0].specificity[::-1], curves[0].sensitivity[::-1]
    corners = np.unique(np.concatenate([1 - curve.specificity for curve in curves]).round(12))
    # Both sides of each corner, since a curve rises straight up there.
    x = (corners[:, None] + [-1e-9, 1e-9]).ravel()
    heights = [np.interp(x, 1 - curve.specificity[::-1], curve.sensitivity[::-1]) for curve in curves]
    return np.repeat(corners, 2), np.mean(heights, axis=0)


def youden_threshold(y: ArrayLike, score: ArrayLike) -> float | None:
    """The threshold of greatest sensitivity + specificity, and of several the one where the two are closest.

    None where no threshold beats chance.
    """
    curve = roc_curve(y, score)
    index = np.round(curve.sensitivity + curve.specificity - 1, 12)
    best = np.lexsort((np.round(np.abs(curve.sensitivity - curve.specificity), 12), -index))[0]
    return float(curve.thresholds[best]) if index[best] > 0 else None
