"""A logistic model as points, as in R's rms::nomogram. The coefficients are always read from the model itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.plain import stored
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.shapes import require, require_numbers

_MAX_LEVELS = 1000


@stored("Axis")
@dataclass(frozen=True, kw_only=True)
class NomogramAxis:
    """A number, which spans `ticks`, or a category with `levels`.

    `terms` are positions among the predictor's columns: one for a number, and one for each level but the first.
    """

    name: str
    terms: tuple[int, ...]
    ticks: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    unit: str = ""

    @property
    def stops(self) -> Floats:
        """The terms' values at each tick or level."""
        return np.eye(len(self.levels))[:, 1:] if self.levels else np.array(self.ticks)[:, None]

    def value(self, terms: Floats) -> float | str:
        """The level or the number, without the rounding that a z-score and its inverse leave."""
        if self.levels:
            return self.levels[np.abs(self.stops - terms).sum(axis=1).argmin()]
        return round(float(terms[0]), 10 - int(np.log10(np.ptp(self.ticks)))) + 0.0


@dataclass(frozen=True, kw_only=True)
class NomogramReading:
    """One patient on a nomogram. A value beyond its axis continues the scale, below 0 or above 100 points."""

    values: dict[str, float | str]
    points: dict[str, float]
    total: float


@dataclass(frozen=True, eq=False)
class Points:
    """The points of a nomogram. Each axis starts at 0 points where its risk is lowest, and the longest ends at 100."""

    axes: tuple[NomogramAxis, ...]
    pipeline: Pipeline

    @cached_property
    def _line(self) -> tuple[Floats, float]:
        predictor = self.pipeline.predictor
        if not isinstance(predictor, Linear) or len(predictor.weights) != 2 or self.pipeline.calibration:
            raise ValueError("it has a nomogram, and is no plain logistic regression")
        return predictor.weights[1] - predictor.weights[0], float(predictor.intercepts[1] - predictor.intercepts[0])

    def _effect(self, axis: NomogramAxis, terms: Floats) -> Floats:
        return terms @ self._line[0][list(axis.terms)]

    @cached_property
    def per_point(self) -> float:
        """The log odds that one point adds."""
        return max(float(np.ptp(self._effect(axis, axis.stops))) for axis in self.axes) / 100

    @cached_property
    def at_zero(self) -> float:
        """The log odds at a total of 0."""
        return self._line[1] + sum(float(self._effect(axis, axis.stops).min()) for axis in self.axes)

    def along(self, axis: NomogramAxis, terms: Floats) -> Floats:
        """The points for each row of the axis's terms."""
        return (self._effect(axis, terms) - self._effect(axis, axis.stops).min()) / self.per_point

    def read(self, row: Floats) -> NomogramReading:
        """Read the points of one patient's complete row of inputs."""
        columns = self.pipeline.transform(row[None])[0]
        values: dict[str, float | str] = {}
        points = {}
        for axis in self.axes:
            terms = columns[list(axis.terms)]
            values[axis.name] = axis.value(terms)
            points[axis.name] = round(float(self.along(axis, terms)), 10) + 0.0
        return NomogramReading(values=values, points=points, total=sum(points.values()))

    def check(self) -> None:
        """Raise ValueError, naming the fault, unless the axes describe the pipeline's predictor."""
        terms = sorted(term for axis in self.axes for term in axis.terms)
        distinct = len({axis.name for axis in self.axes}) == len(self.axes)
        require(distinct and terms == list(range(len(self._line[0]))), "its nomogram and its predictor differ")
        for axis in self.axes:
            require(len(axis.levels) <= _MAX_LEVELS, "a ruler of its nomogram has too many levels")
            require_numbers(axis.stops, max(len(axis.stops), 2), len(axis.terms))
            require(np.ptp(axis.stops) > 0, "a ruler of its nomogram has no length")
        require(self.per_point > 0, "its nomogram has no length")
