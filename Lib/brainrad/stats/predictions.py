"""One model's predictions for one cohort. Every reported AUC, rate, calibration and comparison is computed here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from brainrad.core.arrays import Array, Floats
from brainrad.stats import calibration, roc
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.intervals import Auc, Estimate, score_interval, wilson
from brainrad.stats.outcomes import are_probabilities, checked

# In cross-validation each patient counts twice, once scored and once trained on, and DeLong's variance sees only the
# first. For a linear classifier on noise the two parts are equal, and otherwise the second is smaller.
TRAINING_VARIANCE = 2.0
AUC_INTERVAL = (
    "The AUC's 95% interval is Newcombe's score interval (Statistics in Medicine 2006, method 5), widened where "
    "DeLong's variance is the larger."
)
# Ten groups of fewer than five patients give a p-value that means nothing.
MIN_PATIENTS_FOR_HOSMER_LEMESHOW = 50


@dataclass(frozen=True, kw_only=True)
class AucComparison:
    """One model's AUC minus another's on the same patients, with two-sided p-values. An undefined one is None."""

    difference: float
    # The 95% interval that goes with the test to quote.
    interval: tuple[float, float] | None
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
    # Where rows are lesions, each row's patient. Every interval counts patients. The default is one row per patient.
    groups: Array = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        probabilities = np.array(self.probabilities, dtype=float, ndmin=3)
        complete = {
            "y": np.asarray(self.y, dtype=int),
            "probabilities": probabilities,
            "calls": np.array(self.calls if np.size(self.calls) else probabilities.argmax(axis=2), dtype=int, ndmin=2),
            "classes": tuple(self.classes or map(str, range(probabilities.shape[2]))),
            "patients": np.asarray(self.patients) if len(self.patients) else np.arange(len(self.y)),
            "groups": np.unique(self.groups if len(self.groups) else np.arange(len(self.y)), return_inverse=True)[1],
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
        return f"Predictions({len(self)} {self.unit}s, classes={self.classes}, repeats={len(self.calls)})"

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.groups))

    @property
    def unit(self) -> str:
        """What a row is, for a sentence that counts rows."""
        return "lesion" if len(self) > self.patient_count else "patient"

    def subset(self, rows: Array) -> Self:
        """The predictions for some of the patients, given as a mask or as row numbers."""
        return replace(
            self,
            y=self.y[rows],
            probabilities=self.probabilities[:, rows],
            calls=self.calls[:, rows],
            folds=None if self.folds is None else self.folds[:, rows],
            patients=self.patients[rows],
            groups=self.groups[rows],
        )

    def against_rest(self, number: int) -> Self:
        """The two-class predictions of one class against all the others."""
        pair = self.from_scores(self.y == number, self.probabilities[..., number], folds=self.folds)
        return replace(pair, calls=self.calls == number, patients=self.patients, groups=self.groups)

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

        The interval is Newcombe's score interval, widened where DeLong's variance is the larger. A cross-validated AUC
        is the mean of the folds' AUCs, and its variance is doubled.
        """
        areas = self.fold_aucs()
        if not len(areas):
            return None
        value = float(areas.mean())
        return Auc(value, *score_interval(value, self._auc_variance()))

    def auc_within(self, strata: Array) -> Auc | None:
        """The AUC among patients of the same stratum, such as a site. It is None where none has two classes."""
        parts = [part for one in np.unique(strata) if len(set((part := self.subset(strata == one)).y)) > 1]
        if not parts:
            return None
        pairs = np.array([len(part) ** 2 - (np.bincount(part.y) ** 2).sum() for part in parts])
        # A stratum has too few patients in one fold, so its folds are pooled.
        areas = [np.mean([roc.multiclass_auc(part.y, repeat) for repeat in part.probabilities]) for part in parts]
        weights, variances = pairs / pairs.sum(), [part._auc_variance() for part in parts]
        value = float(np.clip(weights @ areas, 0, 1))
        return Auc(value, *score_interval(value, lambda true: weights**2 @ [one(true) for one in variances]))

    def _auc_variance(self) -> Callable[[float], float]:
        """The variance that this AUC would have at each true value."""
        sizes = [len(np.unique(self.groups[self.y == number])) for number in np.unique(self.y)]
        ratios = []
        for repeat in self.probabilities:
            found = roc.delong_variance(self.y, roc.placements(self.y, repeat), self.groups)
            ratios.append(found / roc.newcombe_variance(roc.multiclass_auc(self.y, repeat), sizes) if found else 0)
        factor = max(float(np.mean(ratios)), 1) * self._inflation
        return lambda true: factor * roc.newcombe_variance(true, sizes)

    def compare(self, other: "Predictions") -> AucComparison | None:
        """This AUC against another model's on the same patients and folds. It is None where they have no AUC."""
        differences = self.fold_aucs() - other.fold_aucs()
        if not len(differences):
            return None
        difference, mine, theirs = float(differences.mean()), self.probabilities[0], other.probabilities[0]
        parts = roc.placements(self.y, mine) - roc.placements(self.y, theirs)
        delong_p, estimate = None if parts.any() else 1.0, None
        if variance := roc.delong_variance(self.y, parts, self.groups):
            pooled = roc.multiclass_auc(self.y, mine) - roc.multiclass_auc(self.y, theirs)
            delong_p = float(2 * ndtr(-abs(pooled) / math.sqrt(variance)))
            estimate = Estimate.around(difference, math.sqrt(variance))
        if self.folds is not None:
            error = self._fold_error(differences)
            quantile = float(stdtrit(len(differences) - 1, 0.975))
            estimate = Estimate.around(difference, error, quantile) if error else None
        return AucComparison(
            difference=difference,
            interval=estimate.interval if estimate else None,
            delong_p=delong_p,
            corrected_t_p=self.fold_test(differences),
        )

    def fold_test(self, differences: Floats) -> float | None:
        """Nadeau and Bengio's corrected resampled t-test of two models' differences in a measure over these folds.

        The two-sided p-value is None without folds, and where the models differ by the same amount in every fold.
        """
        if self.folds is None or len(differences) < 2:
            return None
        if error := self._fold_error(differences):
            return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))
        return 1.0 if abs(differences[0]) < 1e-12 else None

    def _fold_error(self, differences: Floats) -> float | None:
        """The standard error of a mean over folds, whose training patients overlap."""
        if self.folds is None or np.ptp(differences) < 1e-12:
            return None
        test_to_train = 1 / (len(np.unique(self.folds)) - 1)
        return math.sqrt((1 / len(differences) + test_to_train) * differences.var(ddof=1))

    def roc_curve(self) -> tuple[Floats, Floats]:
        """1 - specificity and sensitivity along the curve whose area is `auc`. It needs two classes."""
        return roc.mean_curve([roc.roc_curve(y, p[:, 1]) for y, p, _ in self.by_fold() if np.ptp(y)])

    def roc_band(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest sensitivity at each point of the ROC curve.

        Wilson's 95% limits along each axis give one distance each, and the two add as independent errors do.
        """
        negatives, positives = np.bincount(self.y) / self._design_effect
        left, right = np.transpose([wilson(share, negatives) for share in x.clip(0, 1)])
        low, high = np.transpose([wilson(share, positives) for share in y.clip(0, 1)])
        below, above = np.hypot(y - low, y - np.interp(left, x, y)), np.hypot(high - y, np.interp(right, x, y) - y)
        return (y - below).clip(0, 1), (y + above).clip(0, 1)

    @property
    def _inflation(self) -> float:
        return 1.0 if self.folds is None else TRAINING_VARIANCE

    @property
    def _design_effect(self) -> float:
        """By how much a variance that takes the rows as independent patients of a fixed model must grow."""
        return self._inflation * len(self) / self.patient_count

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
            return Estimate(count / total, *wilson(count / total, total / self._design_effect)) if total else None

        return {name: rate(float(count), float(total)) for name, (count, total) in counts.items()}

    # Calibration

    @property
    def pooled(self) -> tuple[Array, Floats]:
        """The outcome and the probability of the positive class, for each patient in each repeat."""
        return np.tile(self.y, len(self.probabilities)), self.probabilities[..., 1].ravel()

    def brier(self) -> Estimate | None:
        """The Brier score, summed over the classes if there are more than two. It is None for other scores."""
        if not are_probabilities(self.probabilities):
            return None
        errors = ((self.probabilities - np.eye(len(self.classes))[self.y]) ** 2).mean(axis=0)
        mean = self._mean(errors[:, 1] if len(self.classes) == 2 else errors.sum(axis=1))
        return replace(mean, low=max(mean.low, 0.0))

    def net_benefits(self, thresholds: Floats) -> list[Estimate]:
        """The net benefit at each threshold, over all repeats. It needs probabilities of two classes."""
        gains = [calibration.benefits(self.y, repeat[:, 1], thresholds) for repeat in self.probabilities]
        return [self._mean(values) for values in np.mean(gains, axis=0)]

    def _mean(self, values: Floats) -> Estimate:
        """The mean of one value per row, with an interval that counts patients."""
        sums, patients = np.bincount(self.groups, values - values.mean()) / len(self), self.patient_count
        variance = (sums**2).sum() * patients / max(patients - 1, 1) * self._inflation
        return Estimate.around(float(values.mean()), math.sqrt(variance))

    def calibration_figures(self) -> dict[str, Estimate | None]:
        """The slope, its intercept and calibration in the large, each fitted once on all repeats together."""
        usable = are_probabilities(self.probabilities)
        line = calibration.calibration_line(*self.pooled) if usable else None
        figures = {
            "calibration_slope": (line.slope, line.slope_error) if line else None,
            "calibration_intercept": (line.intercept, line.intercept_error) if line else None,
            "calibration_in_the_large": calibration.calibration_in_the_large(*self.pooled) if usable else None,
        }
        # A repeat brings no new patients.
        widening = math.sqrt(len(self.probabilities) * self._design_effect)
        return {name: Estimate.around(one[0], one[1] * widening) if one else None for name, one in figures.items()}

    def calibration_points(self, groups: int) -> list[tuple[float, Estimate]]:
        """The mean probability and the share of events in each group of similar risk, over all repeats."""
        curve = calibration.calibration_curve(*self.pooled, groups=groups)
        sizes = curve.sizes / len(self.probabilities) / self._design_effect
        points = zip(curve.predicted.tolist(), curve.observed.tolist(), sizes.tolist(), strict=True)
        return [(predicted, Estimate(observed, *wilson(observed, size))) for predicted, observed, size in points]

    def hosmer_lemeshow(self) -> calibration.HosmerLemeshow | None:
        """The test of fit on deciles of risk, in the median repeat. It needs enough patients, with one row each."""
        suits = len(self) == self.patient_count >= MIN_PATIENTS_FOR_HOSMER_LEMESHOW
        if not (suits and are_probabilities(self.probabilities)):
            return None
        tests = [test for repeat in self.probabilities if (test := calibration.hosmer_lemeshow(self.y, repeat[:, 1]))]
        return sorted(tests, key=lambda test: test.statistic)[len(tests) // 2] if tests else None

    def estimates(self) -> dict[str, Estimate | None]:
        """Every figure that has an interval, by its key in metrics.json. An undefined one is None."""
        calibrated = self.calibration_figures() if len(self.classes) == 2 else {}
        return {"auc": self.auc(), **self.rates(), "brier": self.brier(), **calibrated}

    def metrics(self) -> dict[str, Any]:
        """The figures as metrics.json holds them, each with its interval under KEY_ci. An undefined one is None."""
        metrics: dict[str, Any] = {}
        for name, one in self.estimates().items():
            metrics |= {name: one.value if one else None, f"{name}_ci": list(one.interval) if one else None}
        macro = macro_scores(self.confusion_matrix())
        return metrics | {"macro_precision": macro.precision, "macro_recall": macro.recall, "macro_f1": macro.f1}
