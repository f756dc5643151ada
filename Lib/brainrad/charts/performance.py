"""The charts of performance that all studies share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Heatmap, Plot, Series
from brainrad.charts.colors import GRAY, PALETTE
from brainrad.core.arrays import Array
from brainrad.stats.calibration import net_benefit
from brainrad.stats.predictions import Predictions

_UNIT = (0.0, 1.0)


def _reference(name: str, y: tuple[float, float] = _UNIT) -> Series:
    return Series(name=name, x=np.array(_UNIT), y=np.array(y), style="dashed", color=GRAY)


def roc_chart(
    curves: Mapping[str, Predictions], *, colors: Iterable[str] = PALETTE, key: str = "roc", title: str = "ROC curves"
) -> Plot:
    """One ROC curve for each of the named two-class predictions, with its AUC in the legend."""
    series, caption = [], "AUC with its 95% interval."
    if any(predictions.folds is not None for predictions in curves.values()):
        caption += " A cross-validated curve is the mean of the folds' curves."
    for (name, predictions), color in zip(curves.items(), cycle(colors)):
        if auc := predictions.auc():
            x, y = predictions.roc_curve()
            series.append(Series(name=f"{name}: AUC {with_interval(auc.value, auc.interval)}", x=x, y=y, color=color))
        else:
            caption += f" {name} has patients of one class only, and so no curve."
    return Plot(
        key=key,
        title=title,
        caption=caption,
        x_title="1 − specificity",
        y_title="Sensitivity",
        series=(*series, _reference("Chance")),
        x_range=_UNIT,
        y_range=_UNIT,
    )


def pooling_note(cohorts: Iterable[Predictions]) -> str:
    """What a caption must add about cross-validated calibration and decision curves. It is empty for fixed models."""
    repeats = max((len(one.folds) for one in cohorts if one.folds is not None), default=0)
    if repeats > 1:
        return f" Cross-validated curves pool the folds of all {repeats} repeats."
    return " Cross-validated curves pool the folds." if repeats else ""


def _fit_in_words(name: str, predictions: Predictions) -> str:
    figures = predictions.calibration_figures()
    slope, in_the_large = (figures[key] or "undefined" for key in ("calibration_slope", "calibration_in_the_large"))
    return f"{name}: slope {slope}, calibration in the large {in_the_large}."


def calibration_chart(
    curves: Mapping[str, Predictions],
    *,
    colors: Iterable[str] = PALETTE,
    key: str = "calibration",
    title: str = "Calibration",
) -> Plot:
    """The observed proportion against the predicted probability, for each of the named two-class predictions."""
    series, caption = [], "Each point is a group of patients of similar risk."
    for (name, predictions), color in zip(curves.items(), cycle(colors)):
        # About 15 patients to a point: deciles of a small cohort show only noise.
        points = predictions.calibration_points(min(max(predictions.patient_count // 15, 3), 10))
        x, y = np.array([(predicted, observed.value) for predicted, observed in points]).T
        series.append(Series(name=name, x=x, y=y, color=color))
        series.append(Series(name=name, x=x, y=y, color=color, style="points"))
        caption += f" {_fit_in_words(name, predictions)}"
    return Plot(
        key=key,
        title=title,
        caption=caption + pooling_note(curves.values()),
        x_title="Predicted probability",
        y_title="Observed proportion",
        series=(*series, _reference("Ideal")),
        x_range=_UNIT,
        y_range=_UNIT,
    )


def decision_chart(
    curves: Mapping[str, Predictions],
    *,
    colors: Iterable[str] = PALETTE,
    key: str = "decision",
    title: str = "Decision curves",
) -> Plot:
    """Net benefit against the threshold. Treating all depends on prevalence, so each cohort has its own such line."""
    cuts = np.arange(1, 100) / 100
    models = []
    everyone: dict[float, Series] = {}
    for (name, predictions), color in zip(curves.items(), cycle(colors)):
        y = predictions.y
        gains = np.array([estimate.value for estimate in predictions.net_benefits(cuts)])
        models.append(Series(name=name, x=cuts, y=gains, color=color))
        benefit = net_benefit(y, np.ones(len(y)), cuts)
        line = Series(name=f"Treat all, {name}", x=cuts, y=benefit, style="dashed", color=color)
        everyone.setdefault(float(y.mean()), line)
    lines = list(everyone.values())
    if len(lines) == 1:
        lines = [Series(name="Treat all", x=cuts, y=lines[0].y, color=GRAY)]
    top = 1.1 * max(*everyone, 0.05)
    return Plot(
        key=key,
        title=title,
        caption="A model helps at the thresholds where its curve lies above both treating all and treating none."
        + pooling_note(curves.values()),
        x_title="Threshold probability",
        y_title="Net benefit",
        series=(*models, *lines, _reference("Treat none", (0.0, 0.0))),
        x_range=_UNIT,
        y_range=(-0.2 * top, top),
    )


def confusion_chart(
    matrix: Array, classes: Sequence[str], *, key: str = "confusion", title: str = "Confusion matrix"
) -> Heatmap:
    counts = np.asarray(matrix, dtype=float)
    return Heatmap(
        key=key,
        title=title,
        row_title="True class",
        column_title="Predicted class",
        value_title="Patients",
        rows=tuple(classes),
        columns=tuple(classes),
        values=counts,
        value_range=(0.0, float(max(counts.max(), 1))),
        decimals=1 if (counts % 1).any() else 0,
    )
