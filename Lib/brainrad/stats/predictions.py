"""One model's predictions for one cohort. Every reported AUC, rate, calibration and comparison is computed here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from brainrad.core.arrays import Array, Floats
from brainrad.stats import calibration, roc
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.intervals import Z95, Auc, Estimate, auc_metrics, wilson
from brainrad.stats.outcomes import are_probabilities, checked

# In cross-validation each patient counts twice, once scored and once trained on, and DeLong's variance sees only the
# first. For a linear classifier on noise the two parts are equal, and otherwise the second is smaller.
TRAINING_VARIANCE = 2.0


@dataclass(frozen=True, kw_only=True)
class AucComparison:
    """One model's AUC minus another's on the same patients, with two-sided p-values. An undefined one is None."""

    difference: float
    # DeLong's test takes the models as fixed. In cross-validation it pools the folds of the first repeat.
    delong_p: float | None
    # The test to quote for cross-validation, since it allows for training. It is None for fixed models.
    corrected_t_p: float | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions:
    """The true classes of some patients, and what a model said of them in each repeat of its validation.

    One fixed model has one repeat and no folds, and its arrays may be given without the axis of repeats.
    """

    # Each patient's class, numbered from 0. Of two classes, 1 is the positive one.
    y: Array
    # Repeats by patients by classes.
    probabilities: Floats
    # Repeats by patients. The default is the likeliest class.
    calls: Array = field(default_factory=lambda: np.empty(0))
    # Repeats by patients: the fold of the cross-validation in which each was scored.
    folds: Array | None = None
    # The classes' labels and the patients' ids. The default is their numbers.
    classes: tuple[str, ...] = ()
    patients: Array = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        probabilities = np.array(self.probabilities, dtype=float, ndmin=3)
        complete = {
            "y": np.asarray(self.y, dtype=int),
            "probabilities": probabilities,
            "calls": np.array(self.calls if np.size(self.calls) else probabilities.argmax(axis=2), dtype=int, ndmin=2),
            "classes": tuple(self.classes or map(str, range(probabilities.shape[2]))),
            "patients": np.asarray(self.patients) if len(self.patients) else np.arange(len(self.y)),
        }
        for name, value in complete.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_scores(
        cls, y: ArrayLike, scores: ArrayLike, *, threshold: float = 0.5, folds: Array | None = None
    ) -> Self:
        """Predictions of two classes, from scores that rise with the positive one and call it from `threshold` on.

        Scores that are not probabilities, such as a rad-score, have an AUC and rates but no calibration.
        """
        repeats = np.array([checked(y, repeat)[1] for repeat in np.atleast_2d(np.asarray(scores, dtype=float))])
        probabilities = np.stack([1 - repeats, repeats], axis=-1)
        return cls(y=np.asarray(y), probabilities=probabilities, calls=repeats >= threshold, folds=folds)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"Predictions({len(self)} patients, classes={self.classes}, repeats={len(self.calls)})"

    def subset(self, rows: Array) -> Self:
        """The predictions for some of the patients, given as a mask or as row numbers."""
        return replace(
            self,
            y=self.y[rows],
            probabilities=self.probabilities[:, rows],
            calls=self.calls[:, rows],
            folds=None if self.folds is None else self.folds[:, rows],
            patients=self.patients[rows],
        )

    def against_rest(self, number: int) -> Self:
        """The two-class predictions of one class against all the others."""
        pair = self.from_scores(self.y == number, self.probabilities[..., number], folds=self.folds)
        return replace(pair, calls=self.calls == number, patients=self.patients)

    def by_fold(self) -> Iterator[tuple[Array, Floats, Array]]:
        """The true classes, probabilities and calls of each fold in turn. A fixed model's patients are one fold."""
        folds = np.zeros(self.calls.shape) if self.folds is None else self.folds
        for probabilities, calls, fold in zip(self.probabilities, self.calls, folds, strict=True):
            for rows in fold == np.unique(fold)[:, None]:
                yield self.y[rows], probabilities[rows], calls[rows]

    # Discrimination

    def fold_aucs(self) -> Floats:
        """The AUC of each fold that has two classes. Only patients who were scored by the same model are compared."""
        return np.array([roc.multiclass_auc(y, probabilities) for y, probabilities, _ in self.by_fold() if np.ptp(y)])

    def auc(self) -> Auc | None:
        """The AUC with its interval, or None where no two classes can be compared.

        A fixed model has DeLong's interval, unless that has no width. Otherwise the interval is Wilson's, for as many
        patients as give DeLong's variance. A cross-validated AUC is the mean of the folds' AUCs.
        """
        areas = self.fold_aucs()
        if not len(areas):
            return None
        value = float(areas.mean())
        if self.folds is None and (variance := self._variance(self.probabilities[0])):
            half = Z95 * math.sqrt(variance)
            return Auc(value, max(value - half, 0.0), min(value + half, 1.0))
        return Auc(value, *wilson(value, self.effective_size() / self._inflation))

    def auc_within(self, groups: Array) -> Auc | None:
        """The AUC among patients of the same group, such as a site. It is None where no group has two classes."""
        parts = [part for group in np.unique(groups) if len(set((part := self.subset(groups == group)).y)) > 1]
        if not parts:
            return None
        pairs = np.array([len(part) ** 2 - (np.bincount(part.y) ** 2).sum() for part in parts])
        # A group has too few patients in one fold, so its folds are pooled.
        areas = [np.mean([roc.multiclass_auc(part.y, repeat) for repeat in part.probabilities]) for part in parts]
        weights, sizes = pairs / pairs.sum(), [part.effective_size() for part in parts]
        value = float(np.clip(weights @ areas, 0, 1))
        return Auc(value, *wilson(value, 1 / (weights**2 / sizes).sum() / self._inflation))

    def effective_size(self) -> float:
        """The number of coin flips that would be as precise as the AUC. A perfect AUC counts the rarest class."""
        sizes = []
        for repeat in self.probabilities:
            area, variance = roc.multiclass_auc(self.y, repeat), self._variance(repeat)
            sizes.append(area * (1 - area) / variance if variance else np.unique(self.y, return_counts=True)[1].min())
        return float(np.mean(sizes))

    def compare(self, other: "Predictions") -> AucComparison | None:
        """This AUC against another model's on the same patients and folds. It is None where they have no AUC."""
        differences = self.fold_aucs() - other.fold_aucs()
        if not len(differences):
            return None
        return AucComparison(
            difference=float(differences.mean()),
            delong_p=roc.delong_test(self.y, self.probabilities[0], other.probabilities[0]),
            corrected_t_p=self.fold_test(differences),
        )

    def fold_test(self, differences: Floats) -> float | None:
        """Nadeau and Bengio's corrected resampled t-test of two models' differences in a measure over these folds.

        The two-sided p-value is None without folds, and where the models differ by the same amount in every fold.
        """
        if self.folds is None or len(differences) < 2:
            return None
        if np.ptp(differences) < 1e-12:
            return 1.0 if abs(differences[0]) < 1e-12 else None
        test_to_train = 1 / (len(np.unique(self.folds)) - 1)
        t = differences.mean() / math.sqrt((1 / len(differences) + test_to_train) * differences.var(ddof=1))
        return float(2 * stdtr(len(differences) - 1, -abs(t)))

    def roc_curve(self) -> tuple[Floats, Floats]:
        """1 - specificity and sensitivity along the curve whose area is `auc`. It needs two classes."""
        return roc.mean_curve([roc.roc_curve(y, p[:, 1]) for y, p, _ in self.by_fold() if np.ptp(y)])

    def _variance(self, probabilities: Floats) -> float | None:
        return roc.delong_variance(self.y, roc.placements(self.y, probabilities))

    @property
    def _inflation(self) -> float:
        return 1.0 if self.folds is None else TRAINING_VARIANCE

    # Calls

    def confusion_matrix(self) -> Floats:
        """The patients of each true class (rows) with each call (columns), averaged over the repeats."""
        return np.mean([confusion_matrix(self.y, calls, len(self.classes)) for calls in self.calls], axis=0)

    def rates(self) -> dict[str, Estimate | None]:
        """Accuracy and sensitivity, specificity, PPV and NPV, or for more classes each one's recall and precision.

        The intervals are Wilson's. A rate among no patients is None.
        """
        matrix = self.confusion_matrix()
        right, present, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
        counts = {"accuracy": (right.sum(), present.sum())}
        if len(self.classes) == 2:
            counts |= {"sensitivity": (right[1], present[1]), "specificity": (right[0], present[0])}
            counts |= {"ppv": (right[1], called[1]), "npv": (right[0], called[0])}
        else:
            for k, name in enumerate(self.classes):
                counts |= {f"recall of {name}": (right[k], present[k]), f"precision of {name}": (right[k], called[k])}

        def rate(count: float, total: float) -> Estimate | None:
            return Estimate(count / total, *wilson(count / total, total / self._inflation)) if total else None

        return {name: rate(float(count), float(total)) for name, (count, total) in counts.items()}

    # Calibration

    @property
    def risks(self) -> Floats:
        """Each patient's probability of the positive class in the first repeat, which curves and tests of fit use."""
        return self.probabilities[0, :, 1]

    def brier(self) -> float | None:
        """The Brier score, summed over the classes if there are more than two. It is None for other scores."""
        if not are_probabilities(self.probabilities):
            return None
        errors = (self.probabilities - np.eye(len(self.classes))[self.y]) ** 2
        return float(errors[..., 1].mean() if len(self.classes) == 2 else errors.sum(axis=2).mean())

    def calibration_line(self) -> calibration.CalibrationLine | None:
        """The slope and intercept for two classes, averaged over the repeats that have them."""
        if not are_probabilities(self.probabilities):
            return None
        lines = [line for repeat in self.probabilities if (line := calibration.calibration_line(self.y, repeat[:, 1]))]
        return calibration.CalibrationLine(*np.mean(lines, axis=0).tolist()) if lines else None

    def hosmer_lemeshow(self) -> calibration.HosmerLemeshow | None:
        """The test of fit on deciles of `risks`, or None where it is undefined."""
        return calibration.hosmer_lemeshow(self.y, self.risks) if are_probabilities(self.probabilities) else None

    def metrics(self) -> dict[str, Any]:
        """The figures as metrics.json holds them. An undefined one is None."""
        macro = macro_scores(self.confusion_matrix())
        metrics = auc_metrics(self.auc()) | {name: rate.value if rate else None for name, rate in self.rates().items()}
        metrics |= {"macro_precision": macro.precision, "macro_recall": macro.recall, "macro_f1": macro.f1}
        metrics["brier"] = self.brier()
        if len(self.classes) == 2:
            line = self.calibration_line()
            metrics["calibration_slope"] = line.slope if line else None
            metrics["calibration_intercept"] = line.intercept if line else None
        return metrics
