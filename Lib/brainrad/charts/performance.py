"""The charts of performance that all studies share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Heatmap, Plot, Series
from brainrad.charts.colors import GRAY, PALETTE
from brainrad.core.arrays import Array, Floats
from brainrad.stats.calibration import net_benefit
from brainrad.stats.intervals import Estimate
from brainrad.stats.predictions import Predictions

_UNIT = (0.0, 1.0)


def _reference(name: str, y: tuple[float, float] = _UNIT) -> Series:
    return Series(name=name, x=np.array(_UNIT), y=np.array(y), style="dashed", color=GRAY)


def _limits(estimates: Sequence[Estimate]) -> tuple[Floats, Floats]:
    return np.array([one.low for one in estimates]), np.array([one.high for one in estimates])


def _operating_point(name: str, predictions: Predictions, color: str) -> Iterator[Series]:
    rates = predictions.rates()
    if (sensitivity := rates["sensitivity"]) and (specificity := rates["specificity"]):
        low, high = _limits([specificity])
        x, y = np.array([1 - specificity.value]), np.array([sensitivity.value])
        intervals: Any = {"x_interval": (1 - high, 1 - low), "y_interval": _limits([sensitivity])}
        yield Series(name=name, x=x, y=y, style="points", color=color, **intervals)


def roc_chart(
    curves: Mapping[str, Predictions],
    *,
    colors: Iterable[str] = PALETTE,
    key: str = "roc",
    title: str = "ROC curves",
    calls: bool = False,
) -> Plot:
    """One ROC curve for each of the named two-class predictions. `calls` marks where their calls lie."""
    series, points, caption, banded = [], list[Series](), "AUC with its 95% interval.", len(curves) == 1
    if any(predictions.folds is not None for predictions in curves.values()):
        caption += " A cross-validated curve is the mean of the folds' curves."
    if banded:
        caption += " The band is a pointwise 95% interval."
    if calls:
        caption += " The point marks the model's calls, with 95% intervals."
    for (name, predictions), color in zip(curves.items(), cycle(colors)):
        if auc := predictions.auc():
            (x, y), legend = predictions.roc_curve(), f"{name}: AUC {with_interval(auc.value, auc.interval)}"
            band = predictions.roc_band(x, y) if banded else None
            series.append(Series(name=legend, x=x, y=y, color=color, y_interval=band))
            if calls:
                points += _operating_point(legend, predictions, color)
        else:
            caption += f" {name} has patients of one class only, and so no curve."
    series += points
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
    series, caption = [], "Each point is a group of patients of similar risk, with its 95% interval."
    for (name, predictions), color in zip(curves.items(), cycle(colors)):
        # About 15 patients to a point: deciles of a small cohort show only noise.
        points = predictions.calibration_points(min(max(predictions.patient_count // 15, 3), 10))
        x, y = np.array([(predicted, observed.value) for predicted, observed in points]).T
        series.append(Series(name=name, x=x, y=y, color=color))
        series.append(
            Series(name=name, x=x, y=y, color=color, style="points", y_interval=_limits([one for _, one in points]))
        )
        if len(curves) == 1:
            risks = predictions.probabilities[..., 1].mean(axis=0)
            series.append(Series(name="", x=risks, y=predictions.y.astype(float), style="rug", color=color))
            caption += " Ticks mark the patients: positive ones above, and negative ones below."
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
        gains = predictions.net_benefits(cuts)
        band = _limits(gains) if len(curves) == 1 else None
        models.append(Series(name=name, x=cuts, y=np.array([one.value for one in gains]), color=color, y_interval=band))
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
        + (" The band is its 95% interval." if len(curves) == 1 else "")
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
    """A heat map of whole patients. A mean over repeats is rounded so that each true class keeps its size."""
    running = np.round(np.cumsum(matrix, axis=1, dtype=float))
    counts = np.diff(running, axis=1, prepend=0)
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
        decimals=0,
    )
