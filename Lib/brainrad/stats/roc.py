"""ROC curves and their areas, as in R's pROC. A higher score always speaks for the positive class."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError
from brainrad.stats.normal import Z95, two_sided_p
from brainrad.stats.outcomes import checked

# Variances of placements below this are rounding error.
_NO_VARIANCE = 1e-24


@dataclass(frozen=True, eq=False)
class Roc:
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


def placements(y: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """DeLong's components for the positive and the negative patients. The mean of either is the AUC."""
    positives, negatives = _by_class(y, score)
    return _share_below(positives, negatives), 1 - _share_below(negatives, positives)


def _variance(positives: Floats, negatives: Floats) -> float | None:
    if min(len(positives), len(negatives)) < 2:
        return None
    variance = float(positives.var(ddof=1) / len(positives) + negatives.var(ddof=1) / len(negatives))
    return variance if variance > _NO_VARIANCE else None


def auc(y: ArrayLike, score: ArrayLike) -> float:
    """The chance that a positive patient scores above a negative one."""
    return float(_share_below(*_by_class(y, score)).mean())


def auc_variance(y: ArrayLike, score: ArrayLike) -> float | None:
    """DeLong's variance. None for perfect separation, constant scores or a class of one, where it would be 0."""
    return _variance(*placements(y, score))


def auc_interval(y: ArrayLike, score: ArrayLike) -> tuple[float, float] | None:
    """DeLong's 95% interval. It holds for a fixed model, and is too narrow for pooled cross-validation folds."""
    variance = auc_variance(y, score)
    if variance is None:
        return None
    area, margin = auc(y, score), Z95 * math.sqrt(variance)
    return max(area - margin, 0.0), min(area + margin, 1.0)


def delong_test(y: ArrayLike, a: ArrayLike, b: ArrayLike) -> float | None:
    """The two-sided p-value that two scores of the same patients have the same AUC."""
    positives, negatives = (one - other for one, other in zip(placements(y, a), placements(y, b), strict=True))
    if not positives.any() and not negatives.any():
        return 1.0
    variance = _variance(positives, negatives)
    return None if variance is None else two_sided_p(positives.mean() / math.sqrt(variance))


def roc_curve(y: ArrayLike, score: ArrayLike) -> Roc:
    positives, negatives = _by_class(y, score)
    levels = np.unique(np.concatenate([positives, negatives]))
    # The midpoint of neighboring floats may round down onto the lower one.
    between = np.maximum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[:-1], np.inf))
    thresholds = np.concatenate([[-np.inf], between, [np.inf]])
    missed, cleared = (np.searchsorted(np.sort(group), thresholds) / len(group) for group in (positives, negatives))
    return Roc(thresholds, 1 - missed, cleared)


def mean_curve(y: ArrayLike, scores: ArrayLike, folds: ArrayLike) -> tuple[Floats, Floats]:
    """1 - specificity, and the folds' mean sensitivity there. Its area is the mean of the folds' AUCs.

    `scores` and `folds` are repeats by patients. A curve of pooled folds would compare scores of different models.
    """
    repeats = zip(np.asarray(scores), np.asarray(folds), strict=True)
    curves = [roc_curve(np.asarray(y)[fold == k], s[fold == k]) for s, fold in repeats for k in np.unique(fold)]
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


def multiclass_auc(y: ArrayLike, probabilities: ArrayLike) -> float:
    """Hand and Till's mean AUC over the pairs of classes present. `y` holds column numbers of `probabilities`."""
    classes, scores = np.asarray(y), np.asarray(probabilities, dtype=float)
    if scores.ndim != 2 or classes.shape != scores.shape[:1] or not np.isin(classes, range(scores.shape[1])).all():
        raise InputError("Expected a row of probabilities for each patient, and a column for each class.")
    areas = []
    for one, other in permutations(np.unique(classes).astype(int), 2):
        pair = (classes == one) | (classes == other)
        areas.append(auc(classes[pair] == one, scores[pair, one]))
    if not areas:
        raise InputError("An AUC needs patients of at least two classes, and these are all of one.")
    return float(np.mean(areas))
