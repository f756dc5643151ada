"""Figures and charts of predictions for patients whom the model had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from brainrad.charts import performance
from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Chart, Table
from brainrad.charts.performance import Scores
from brainrad.core.arrays import Array, Floats
from brainrad.stats.calibration import calibration_line
from brainrad.stats.classification import confusion, macro_scores, wilson
from brainrad.stats.roc import mean_curve
from brainrad.training.estimate import TRAINING_VARIANCE, Auc, cross_validated_auc

_TITLES = {"ppv": "PPV", "npv": "NPV", "macro_f1": "Macro F1", "brier": "Brier score"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """One cohort's predictions. `probabilities`, `calls` and `folds` have a row for each repeat."""

    key: str
    title: str
    classes: tuple[str, ...]
    patients: Array
    y: Array
    probabilities: Floats
    calls: Array
    auc: Auc | None
    # None where one fixed model scored everybody.
    folds: Array | None = None

    @cached_property
    def matrix(self) -> Floats:
        """The confusion matrix, averaged over the repeats."""
        return np.mean([confusion(self.y, called, len(self.classes)) for called in self.calls], axis=0)

    def shares(self) -> dict[str, tuple[float, float]]:
        """Each rate's numerator and denominator."""
        right, present, called = np.diag(self.matrix), self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        shares = {"accuracy": (right.sum(), present.sum())}
        if len(self.classes) == 2:
            shares |= {"sensitivity": (right[1], present[1]), "specificity": (right[0], present[0])}
            return shares | {"ppv": (right[1], called[1]), "npv": (right[0], called[0])}
        for k, name in enumerate(self.classes):
            shares |= {f"recall of {name}": (right[k], present[k]), f"precision of {name}": (right[k], called[k])}
        return shares

    @cached_property
    def figures(self) -> dict[str, Any]:
        """As metrics.json holds them. None is undefined."""
        macro = macro_scores(self.matrix)
        squares = ((self.probabilities - np.eye(len(self.classes))[self.y]) ** 2).sum(axis=2).mean()
        figures: dict[str, Any] = self.auc.as_metrics() if self.auc else {"auc": None, "auc_ci": None}
        figures |= {name: float(count / total) if total else None for name, (count, total) in self.shares().items()}
        figures |= {"macro_precision": macro.precision, "macro_recall": macro.recall, "macro_f1": macro.f1}
        if len(self.classes) > 2:
            return figures | {"brier": float(squares)}
        lines = [line for p in self.probabilities if self.auc and (line := calibration_line(self.y, p[:, 1]))]
        return figures | {
            "brier": float(squares / 2),
            "calibration_slope": float(np.mean([line.slope for line in lines])) if lines else None,
            "calibration_intercept": float(np.mean([line.intercept for line in lines])) if lines else None,
        }

    def cell(self, name: str) -> Cell:
        """One of `figures`, with its interval where it has one."""
        value, shares = self.figures[name], self.shares()
        if value is None or name not in (*shares, "auc"):
            return with_interval(value, None)
        if name == "auc":
            return with_interval(value, self.figures["auc_ci"])
        return with_interval(value, wilson(value, shares[name][1] / (1 if self.folds is None else TRAINING_VARIANCE)))

    def scores(self) -> Scores:
        """Of two classes, in the first repeat."""
        area, interval = (self.auc.value, (self.auc.low, self.auc.high)) if self.auc else (None, None)
        p = self.probabilities[..., 1]
        curve = None if self.folds is None else mean_curve(self.y, p, self.folds)
        return Scores(name=self.title, y=self.y, score=p[0], auc=area, interval=interval, curve=curve)

    def by_class(self) -> list[Scores]:
        """Each class that is present against the rest, in the first repeat."""
        each = performance.one_against_rest(self.y, self.probabilities[0], self.classes)
        for k, one in enumerate(each if self.folds is not None else ()):
            p = self.probabilities[..., k]
            area = cross_validated_auc(one.y.astype(int), np.stack([1 - p, p], axis=-1), np.asarray(self.folds))
            curve = mean_curve(one.y, p, np.asarray(self.folds))
            each[k] = replace(one, auc=area.value, interval=(area.low, area.high), curve=curve)
        return [one for one in each if one.has_both_classes]


def _table(cohorts: Sequence[Scored]) -> Table:
    titles = _TITLES | {"auc": "AUC" if len(cohorts[0].classes) == 2 else "AUC, mean over pairs of classes"}
    caption = "In brackets, 95% intervals."
    if cohorts[0].folds is not None:
        caption += " Those of cross-validation allow for the variability of training."
    rows = [
        (titles.get(name, name[0].upper() + name[1:].replace("_", " ")), *(cohort.cell(name) for cohort in cohorts))
        for name in cohorts[0].figures
        if name != "auc_ci"
    ]
    return Table(
        key="performance",
        title="Performance",
        caption=caption,
        columns=("Measure", *(cohort.title for cohort in cohorts)),
        rows=(("Patients", *(len(cohort.y) for cohort in cohorts)), *rows),
    )


def _noted(chart: Chart, note: str) -> Chart:
    return replace(chart, caption=f"{chart.caption} {note}".strip())


def _pooling(cohort: Scored) -> str:
    if cohort.folds is None:
        return ""
    which = f" of the first of {len(cohort.folds)} repeats" * (len(cohort.folds) > 1)
    return f"Cross-validated curves pool the folds{which}."


def _curves(cohorts: Sequence[Scored]) -> list[Chart]:
    first, note = cohorts[0], _pooling(cohorts[0])
    if len(first.classes) == 2:
        scores = [cohort.scores() for cohort in cohorts]
        return [
            performance.roc_chart(scores),
            _noted(performance.calibration_chart(scores), note),
            _noted(performance.decision_chart(scores), note),
        ]
    builders = {
        "roc": ("ROC curves", performance.roc_chart),
        "calibration": ("Calibration", performance.calibration_chart),
    }
    return [
        _noted(
            build(each, key=_key(key, cohort, first), title=f"{title} of each class, {cohort.title.lower()}"),
            "" if key == "roc" else _pooling(cohort),
        )
        for cohort in cohorts
        if (each := cohort.by_class())
        for key, (title, build) in builders.items()
    ]


def _key(key: str, cohort: Scored, first: Scored) -> str:
    return key if cohort is first else f"{key}-{cohort.key}"


def _confusion(cohort: Scored, key: str) -> Chart:
    title, repeats = f"Confusion matrix, {cohort.title.lower()}", len(cohort.calls)
    chart = performance.confusion_chart(cohort.matrix, cohort.classes, key=key, title=title)
    return _noted(chart, f"Numbers of patients{f', averaged over {repeats} repeats' * (repeats > 1)}.")


def performance_charts(cohorts: Sequence[Scored]) -> tuple[Chart, ...]:
    """The table, the curves and a confusion matrix for each cohort."""
    matrices = (_confusion(cohort, _key("confusion", cohort, cohorts[0])) for cohort in cohorts)
    return (_table(cohorts), *_curves(cohorts), *matrices)


def performance_evidence(cohort: Scored, headline: str) -> dict[str, str]:
    """What those charts give the reporting checklists."""
    evidence = {"performance": headline, "calibration": "Performance has calibration curves and the Brier score."}
    return evidence | ({"utility": "Performance has decision curves."} if len(cohort.classes) == 2 else {})


def predictions_table(cohorts: Sequence[Scored]) -> Table:
    """A row a patient. Later repeats of the cross-validation follow in further columns."""
    classes = cohorts[0].classes
    names = ["call", *(f"p_{name}" for name in classes), *([] if cohorts[0].folds is None else ["fold"])]
    repeats = (f"_repeat{r + 1}" * (r > 0) for r in range(len(cohorts[0].calls)))
    columns = ("patient", "label", "split", *(name + repeat for repeat in repeats for name in names))
    rows = []
    for cohort in cohorts:
        for i, patient in enumerate(cohort.patients):
            row: list[Cell] = [str(patient), classes[cohort.y[i]], cohort.key]
            for r, called in enumerate(cohort.calls):
                row += [classes[called[i]], *cohort.probabilities[r, i].tolist()]
                row += [] if cohort.folds is None else [int(cohort.folds[r, i]) + 1]
            rows.append((*row, *[None] * (len(columns) - len(row))))
    return Table(key="predictions", title="Predictions", columns=columns, rows=tuple(rows))
