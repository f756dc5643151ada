"""A numeric axis: its range, ticks and their labels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from brainrad.charts.drawing.words import SMALL, width
from brainrad.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scale:
    low: float
    high: float
    ticks: Floats
    labels: list[str]

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        """Where values fall on an axis drawn from `start` to `end`."""
        return start + (np.asarray(values, dtype=float) - self.low) / (self.high - self.low) * (end - start)

    @property
    def label_width(self) -> float:
        return max((width(label, SMALL) for label in self.labels), default=0.0)


def _labels(ticks: Floats) -> list[str]:
    """With just the digits that tell neighbors apart."""
    largest = np.abs(ticks).max(initial=0) or 1
    step = ticks[1] - ticks[0] if len(ticks) > 1 else largest / 100
    first, last = (math.floor(math.log10(value) + 1e-3) for value in (largest, step))
    style = f"z.{max(-last, 0)}f" if -5 < first < 6 else f"z.{first - last}e"
    return [format(tick if abs(tick) > step / 1e6 else 0, style).replace("-", "−") for tick in ticks]


def scale_for(
    data: Iterable[ArrayLike], limits: tuple[float, float] | None, length: float, *, pad: float = 0.04
) -> Scale:
    """An axis of `length` points that holds `limits`, or else all the data."""
    values = np.concatenate([[], *map(np.ravel, data)])
    values = values[np.isfinite(values)]
    low, high = limits or ((values.min(), values.max()) if len(values) else (0, 1))
    if math.isclose(low, high):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    # Even given limits get a little room, or a curve along the edge would hide under the axis.
    margin = (high - low) * (pad / 3 if limits else pad)
    low, high = low - margin, high + margin
    whole = limits is None and not (values % 1).any()
    for count in range(max(min(int(length / 28), 8), 3), 0, -1):
        ticks = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
        ticks = ticks[(ticks - low) * (high - ticks) >= 0]
        scale = Scale(low, high, ticks, _labels(ticks))
        if len(ticks) * (scale.label_width + 5) <= length:
            break
    return scale
