"""The charts of performance that all studies share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from brainrad.charts.cells import p_phrase, with_interval
from brainrad.charts.chart import Heatmap, Plot, Series
from brainrad.charts.colors import GRAY, PALETTE, class_colors
from brainrad.core.arrays import Array, Floats
from brainrad.stats import calibration, roc

_UNIT = (0.0, 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores:
    """One model's scores on one cohort, with outcomes of 0 and 1."""

    name: str
    y: Array
    score: Floats
    # The validation's own estimate and 95% interval, shown in place of the plain AUC and DeLong's interval.
    auc: float | None = None
    interval: tuple[float, float] | None = None
    # With it, the ROC curve that has that area: x and y.
    curve: tuple[Floats, Floats] | None = None
    color: str | None = None

    @property
    def has_both_classes(self) -> bool:
        return len(np.unique(self.y)) == 2

    def area(self) -> tuple[float | None, tuple[float, float] | None]:
        """The AUC and its interval."""
        if self.auc is not None or not self.has_both_classes:
            return self.auc, self.interval
        return roc.auc(self.y, self.score), self.interval or roc.auc_interval(self.y, self.score)


def one_against_rest(y: Array, probabilities: Floats, classes: Sequence[str]) -> list[Scores]:
    """Each class against all others, in its own color. `y` holds column numbers of `probabilities`."""
    return [
        Scores(name=name, y=np.asarray(y) == index, score=probabilities[:, index], color=color)
        for index, (name, color) in enumerate(class_colors(classes).items())
    ]


def _colored(scores: Sequence[Scores]) -> list[tuple[Scores, str]]:
    return [(one, one.color or color) for one, color in zip(scores, cycle(PALETTE))]


def _reference(name: str, y: tuple[float, float] = _UNIT) -> Series:
    return Series(name=name, x=np.array(_UNIT), y=np.array(y), style="dashed", color=GRAY)


def _auc_caption(scores: Sequence[Scores]) -> str:
    if all(one.auc is None and one.interval is None for one in scores):
        return "AUC with DeLong's 95% interval."
    mean = " A cross-validated curve is the mean of the folds' curves." * any(one.curve for one in scores)
    return f"AUC with its 95% interval, as in the tables.{mean}"


def roc_chart(scores: Sequence[Scores], *, key: str = "roc", title: str = "ROC curves") -> Plot:
    series, caption = [], _auc_caption(scores)
    for one, color in _colored(scores):
        if not one.has_both_classes:
            caption += f" {one.name} has patients of one class only, and so no curve."
            continue
        own = roc.roc_curve(one.y, one.score)
        x, y = one.curve or (1 - own.specificity[::-1], own.sensitivity[::-1])
        name = f"{one.name}: AUC {with_interval(*one.area())}"
        series.append(Series(name=name, x=x, y=y, color=color))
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


def _fit_in_words(one: Scores) -> str:
    line, test = calibration.calibration_line(one.y, one.score), calibration.hosmer_lemeshow(one.y, one.score)
    words = f"{one.name}: " + (
        f"slope {line.slope:z.2f}, intercept {line.intercept:z.2f}" if line else "slope undefined"
    )
    if test is None:
        return f"{words}, Hosmer-Lemeshow test undefined."
    rough = " (rough, with so few patients)" if len(one.y) < 5 * test.groups else ""
    return (
        f"{words}, Hosmer-Lemeshow χ² = {test.statistic:.1f} on {test.groups} df, {p_phrase(test.p_held_out)}{rough}."
    )


def calibration_chart(scores: Sequence[Scores], *, key: str = "calibration", title: str = "Calibration") -> Plot:
    series = []
    for one, color in _colored(scores):
        # About 15 patients to a point: deciles of a small cohort show only noise.
        curve = calibration.calibration_curve(one.y, one.score, groups=min(max(len(one.y) // 15, 3), 10))
        series.append(Series(name=one.name, x=curve.predicted, y=curve.observed, color=color))
        series.append(Series(name=one.name, x=curve.predicted, y=curve.observed, color=color, style="points"))
    return Plot(
        key=key,
        title=title,
        caption=" ".join(["Each point is a group of patients of similar risk.", *map(_fit_in_words, scores)]),
        x_title="Predicted probability",
        y_title="Observed proportion",
        series=(*series, _reference("Ideal")),
        x_range=_UNIT,
        y_range=_UNIT,
    )


def decision_chart(scores: Sequence[Scores], *, key: str = "decision", title: str = "Decision curves") -> Plot:
    """Treating all depends on prevalence, so each cohort has its own such line."""
    cuts = np.arange(1, 100) / 100
    models = []
    everyone: dict[float, Series] = {}
    for one, color in _colored(scores):
        models.append(Series(name=one.name, x=cuts, y=calibration.net_benefit(one.y, one.score, cuts), color=color))
        benefit = calibration.net_benefit(one.y, np.ones(len(one.y)), cuts)
        line = Series(name=f"Treat all, {one.name}", x=cuts, y=benefit, style="dashed", color=color)
        everyone.setdefault(float(np.mean(one.y)), line)
    lines = list(everyone.values())
    if len(lines) == 1:
        lines = [Series(name="Treat all", x=cuts, y=lines[0].y, color=GRAY)]
    top = 1.1 * max(*everyone, 0.05)
    return Plot(
        key=key,
        title=title,
        caption="A model helps at the thresholds where its curve lies above both treating all and treating none.",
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
