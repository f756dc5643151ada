"""The AUC of cross-validated scores, with an interval that allows for the variability of training."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.stats.classification import wilson
from brainrad.stats.compare import corrected_t_test
from brainrad.stats.normal import Z95
from brainrad.stats.roc import multiclass_auc, placements
from brainrad.training.folds import FOLDS

# In cross-validation each patient counts twice, once scored and once trained on, and DeLong's variance sees only the
# first. For a linear classifier on noise the two parts are equal, and otherwise the second is smaller.
TRAINING_VARIANCE = 2.0


@dataclass(frozen=True)
class Auc:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} (95% CI {self.low:.2f} to {self.high:.2f})"

    def as_metrics(self) -> dict[str, float | list[float]]:
        return {"auc": self.value, "auc_ci": [self.low, self.high]}


def auc_variance(y: Array, probabilities: Floats) -> float:
    """DeLong's, of the mean AUC over the pairs of classes: each patient's part in it is summed over their pairs."""
    members = {k: y == k for k in np.unique(y)}
    parts = np.zeros(len(y))
    for one, other in permutations(members, 2):
        pair = members[one] | members[other]
        own, rest = placements(members[one][pair], probabilities[pair, one])
        parts[members[one]] += own
        parts[members[other]] += rest
    if min(rows.sum() for rows in members.values()) < 2:
        return 0.0
    pairs = len(members) * (len(members) - 1)
    return float(sum(parts[rows].var(ddof=1) / rows.sum() for rows in members.values()) / pairs**2)


def _effective_size(y: Array, probabilities: Floats) -> float:
    """The number of coin flips that would be as precise. A perfect AUC has no variance, and counts the rarest class."""
    area, variance, counts = multiclass_auc(y, probabilities), auc_variance(y, probabilities), np.bincount(y)
    return area * (1 - area) / variance if variance > 1e-12 else float(counts[counts > 0].min())


def fold_aucs(y: Array, probabilities: Floats, folds: Array) -> Floats:
    """From repeats by patients by classes. Only patients who were scored by the same model are compared."""
    repeats = zip(probabilities, folds, strict=True)
    return np.array([multiclass_auc(y[fold == k], p[fold == k]) for p, fold in repeats for k in np.unique(fold)])


def mean_fold_auc(y: Array, probabilities: Floats, folds: Array) -> float:
    return float(fold_aucs(y, probabilities, folds).mean())


def fold_test(differences: Floats) -> float | None:
    """The p-value of two pipelines' differences over the same folds, which are not independent."""
    return corrected_t_test(differences, test_to_train=1 / (FOLDS - 1))


def cross_validated_auc(y: Array, probabilities: Floats, folds: Array, *, inflation: float = TRAINING_VARIANCE) -> Auc:
    """`mean_fold_auc` with its interval."""
    value = mean_fold_auc(y, probabilities, folds)
    size = float(np.mean([_effective_size(y, p) for p in probabilities]))
    return Auc(value, *wilson(value, size / inflation))


def grouped_auc(y: Array, probabilities: Floats, groups: Array) -> Auc | None:
    """Among patients of the same group, from repeats of cross-validation. None where no group has two classes."""
    found = []
    for group in np.unique(groups):
        rows = groups == group
        if pairs := rows.sum() ** 2 - (np.bincount(y[rows]) ** 2).sum():
            repeats = [(multiclass_auc(y[rows], p), _effective_size(y[rows], p)) for p in probabilities[:, rows]]
            found.append([pairs, *np.mean(repeats, axis=0)])
    if not found:
        return None
    counts, areas, sizes = np.transpose(found)
    weights = counts / counts.sum()
    value = float(np.clip(weights @ areas, 0, 1))
    return Auc(value, *wilson(value, 1 / (weights**2 / sizes).sum() / TRAINING_VARIANCE))


def held_out_auc(y: Array, probabilities: Floats) -> Auc | None:
    """Of one fixed model, with DeLong's interval unless that has no width. None where all are of one class."""
    if len(np.unique(y)) < 2:
        return None
    value, half = multiclass_auc(y, probabilities), Z95 * auc_variance(y, probabilities) ** 0.5
    if half > 1e-6:
        return Auc(value, max(value - half, 0.0), min(value + half, 1.0))
    return Auc(value, *wilson(value, _effective_size(y, probabilities)))
