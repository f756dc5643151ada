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
from brainrad.stats.classification import confusion, macro_scores
from brainrad.training.estimate import TRAINING_VARIANCE, Auc, wilson

_TITLES = {
    "ppv": "PPV",
    "npv": "NPV",
    "macro_f1": "Macro F1",
    "brier": "Brier score",
}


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

    def scores(self) -> Scores:
        """Of two classes, in the first repeat."""
        area, interval = (self.auc.value, (self.auc.low, self.auc.high)) if self.auc else (None, None)
        return Scores(name=self.title, y=self.y, score=self.probabilities[0, :, 1], auc=area, interval=interval)


def _cell(cohort: Scored, name: str) -> Cell:
    value, shares = cohort.figures[name], cohort.shares()
    if value is None or name not in (*shares, "auc"):
        return with_interval(value, None)
    if name == "auc":
        return with_interval(value, cohort.figures["auc_ci"])
    return with_interval(value, wilson(value, shares[name][1] / (1 if cohort.folds is None else TRAINING_VARIANCE)))


def _table(cohorts: Sequence[Scored]) -> Table:
    titles = _TITLES | {"auc": "AUC" if len(cohorts[0].classes) == 2 else "AUC, mean over pairs of classes"}
    caption = "In brackets, 95% intervals."
    if cohorts[0].folds is not None:
        caption += " Those of cross-validation allow for the variability of training."
    rows = [
        (titles.get(name, name[0].upper() + name[1:].replace("_", " ")), *(_cell(cohort, name) for cohort in cohorts))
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


def _noted(chart: Chart, cohort: Scored, note: str) -> Chart:
    repeats = len(cohort.calls)
    return replace(chart, caption=f"{chart.caption} {note.format(repeats)}".strip()) if repeats > 1 else chart


def _curves(cohorts: Sequence[Scored]) -> list[Chart]:
    first_repeat = "Cross-validated curves show the first of {} repeats."
    if len(cohorts[0].classes) == 2:
        scores = [cohort.scores() for cohort in cohorts]
        builders = (performance.roc_chart, performance.calibration_chart, performance.decision_chart)
        return [_noted(build(scores), cohorts[0], first_repeat) for build in builders]
    charts = []
    for cohort in cohorts:
        each = performance.one_against_rest(cohort.y, cohort.probabilities[0], cohort.classes)
        each = [one for one in each if one.has_both_classes]
        suffix, where = "" if cohort is cohorts[0] else f"-{cohort.key}", cohort.title.lower()
        for key, title, build in (
            ("roc", "ROC curves", performance.roc_chart),
            ("calibration", "Calibration", performance.calibration_chart),
        ):
            if each:
                chart = build(each, key=key + suffix, title=f"{title} of each class, {where}")
                charts.append(_noted(chart, cohort, first_repeat))
    return charts


def performance_charts(cohorts: Sequence[Scored]) -> tuple[Chart, ...]:
    """The table, the curves and a confusion matrix for each cohort."""
    matrices = [
        performance.confusion_chart(
            cohort.matrix,
            cohort.classes,
            key="confusion" if cohort is cohorts[0] else f"confusion-{cohort.key}",
            title=f"Confusion matrix, {cohort.title.lower()}",
        )
        for cohort in cohorts
    ]
    return (
        _table(cohorts),
        *_curves(cohorts),
        _noted(matrices[0], cohorts[0], "The mean of {} repeats."),
        *matrices[1:],
    )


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
