"""A model's nomogram as rulers, with one patient's marks where there is one. It needs only NumPy."""

import math
from dataclasses import replace

import numpy as np

from brainrad.charts.chart import Nomogram, Ruler
from brainrad.core.arrays import Floats
from brainrad.core.text import capitalized
from brainrad.models.model import Model
from brainrad.models.nomogram import NomogramAxis, Points
from brainrad.models.prediction import Prediction, percent
from brainrad.models.predictors import expit
from brainrad.models.wording import outcome_name, three_digits

_RISKS = np.array([0.001, 0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99, 0.999])
_MIN_RISKS = 5


def round_ticks(low: float, high: float, *, steps: int = 10, least_step: float = 0.0) -> Floats:
    """Choose round values from `low` or below to `high` or above, in about `steps` steps or fewer."""
    rough = max((high - low) / steps, least_step)
    step = next(
        s for size in (1, 2, 5, 10) if (s := size * 10.0 ** math.floor(math.log10(rough))) >= rough * (1 - 1e-9)
    )
    return np.arange(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1, dtype=float) * step


def _signed(text: str) -> str:
    return text.replace("-", "−")


def _points_ruler(name: str, ticks: Floats) -> Ruler:
    """Make a ruler from 0 across the whole page, with a minor tick between each two numbers."""
    labels = [label for tick in ticks for label in (f"{tick:g}", "")][:-1]
    return Ruler(name=name, positions=tuple(np.linspace(0, 1, len(labels)).tolist()), labels=tuple(labels))


def _predictor_ruler(points: Points, axis: NomogramAxis) -> Ruler:
    name = axis.name.replace("_", " ")
    # Not minADC.
    name = capitalized(name) if name.islower() else name
    return Ruler(
        name=f"{name} ({axis.unit})" if axis.unit else name,
        positions=tuple((points.along(axis, axis.stops) / 100).tolist()),
        labels=axis.levels or tuple(_signed(f"{tick:.10g}") for tick in axis.ticks),
    )


def _risk_ruler(name: str, low: float, high: float) -> Ruler:
    """Make the ruler for log odds from `low` to `high`. A weak model spans few risks, and gets finer ones."""
    least, most = expit(np.array([low, high]))
    for risks in (_RISKS, round_ticks(least, most)):
        risks = risks[(risks > least) & (risks < most)]
        if len(risks) >= _MIN_RISKS:
            break
    positions = (np.log(risks / (1 - risks)) - low) / (high - low)
    return Ruler(name=name, positions=tuple(positions.tolist()), labels=tuple(f"{100 * r:g}%" for r in risks))


def _totals(points: Points) -> Floats:
    return round_ticks(0, sum(points.along(axis, axis.stops).max() for axis in points.axes), steps=12)


def nomogram_chart(model: Model) -> Nomogram:
    """Lay out the rulers of a model that has a nomogram."""
    points = Points(model.nomogram, model.pipeline)
    totals, outcome = _totals(points), outcome_name(model)
    return Nomogram(
        key="nomogram",
        title=f"Nomogram for {outcome}",
        caption=(
            "Read each predictor's points on the top scale, straight above its value, and add them up. "
            "The risk lies straight below that total."
        ),
        synthetic=model.synthetic,
        rulers=(
            _points_ruler("Points", round_ticks(0, 100)),
            *(_predictor_ruler(points, axis) for axis in points.axes),
            _points_ruler("Total points", totals),
            _risk_ruler(f"Risk of {outcome}", points.at_zero, points.at_zero + totals[-1] * points.per_point),
        ),
    )


def patient_nomogram(prediction: Prediction) -> Nomogram | None:
    """Mark the patient on the nomogram. Give None where the model has none, or gives them no risk."""
    model, reading = prediction.model, prediction.nomogram
    if reading is None or prediction.probabilities is None:
        return None
    chart, total = nomogram_chart(model), reading.total / _totals(Points(model.nomogram, model.pipeline))[-1]
    marks = []
    for name, value in reading.values.items():
        shown, points = value if isinstance(value, str) else _signed(three_digits(value)), reading.points[name]
        marks.append((points / 100, f"{shown}: {_signed(f'{points:z.1f}')} points"))
    risk, shown_risk = (list(risks.values())[-1] for risks in (prediction.probabilities, prediction.shown))
    # Where the verdict shows less certainty than the points give, the mark must not contradict it.
    bound = "" if percent(risk) == percent(shown_risk) else "≤" if risk < shown_risk else "≥"
    marks += [(total, _signed(f"{reading.total:z.1f} points")), (total, bound + percent(shown_risk))]
    marked = (
        replace(ruler, mark=float(mark), mark_label=label)
        for ruler, (mark, label) in zip(chart.rulers[1:], marks, strict=True)
    )
    caption = f"The marks are this patient's. {chart.caption}"
    for axis in model.nomogram:
        if axis.ticks and not axis.ticks[0] <= float(reading.values[axis.name]) <= axis.ticks[-1]:
            caption += f" The {axis.name} lies beyond that of every training patient, so its points are extrapolated."
    return replace(chart, rulers=(chart.rulers[0], *marked), caption=caption)
