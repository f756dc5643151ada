"""From a matrix of inputs to calibrated probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.plain import stored
from brainrad.models.inputs import SITE, Input
from brainrad.models.predictors import Linear, Predictor, softmax
from brainrad.models.shapes import require, require_numbers
from brainrad.models.steps import Expand, Harmonize, LinearProjection, Select, Step, Wavelet, apply_steps


@stored("Calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """One slope on the log probabilities and an intercept for each class; for two classes, Platt's method."""

    slope: float
    intercepts: Floats
    # Trees and neighbors give probabilities of exactly 0.
    floor: float = 1e-6

    def apply(self, probabilities: Floats) -> Floats:
        return softmax(self.slope * np.log(np.maximum(probabilities, self.floor)) + self.intercepts)


@stored("Pipeline")
@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline:
    """Steps in order, then the predictor, then the calibration."""

    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    predictor: Predictor
    calibration: Calibration | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    def transform(self, x: Floats) -> Floats:
        """Apply the steps to patients by inputs."""
        return apply_steps(self.steps, x)

    def probabilities(self, x: Floats) -> Floats:
        """Give patients by classes, whether or not the patients are in range."""
        return self.calibrated(self.predictor.probabilities(self.transform(x)))

    def calibrated(self, raw: Floats) -> Floats:
        return self.calibration.apply(raw) if self.calibration else raw

    def score_terms(self, row: Floats) -> Floats | None:
        """Give what each input adds to each class's score, with the intercepts last, or None if they do not add."""
        if not isinstance(self.predictor, Linear) or any(isinstance(s, LinearProjection | Wavelet) for s in self.steps):
            return None
        # The input that each column comes from.
        sources = np.arange(len(row))
        for step in self.steps:
            if isinstance(step, Expand | Select):
                sources = sources[step.columns]
            elif isinstance(step, Harmonize):
                sources = sources[:-1]
        by_class = self.predictor.weights * self.transform(row[None])
        terms = np.column_stack([np.bincount(sources, each, len(row)) for each in by_class])
        return np.vstack([terms, self.predictor.intercepts])

    def check(self, classes: int) -> None:
        """Raise ValueError, naming the fault, unless the parts fit together."""
        width = len(self.inputs)
        require(width and len(set(self.names)) == width, "its inputs are not distinct")
        for position, step in enumerate(self.steps):
            width = step.check(width)
            if isinstance(step, Harmonize):
                replace(self, steps=self.steps[:position])._check_site(len(step.scale))
        self.predictor.check(width, classes)
        if calibration := self.calibration:
            require_numbers(calibration.intercepts, classes)
            require(np.isfinite(calibration.slope) and 0 < calibration.floor < 1, "its calibration is faulty")

    def _check_site(self, sites: int) -> None:
        """The last input must be the site, and come through the steps unchanged."""
        site, marked = self.inputs[-1], np.arange(len(self.inputs), dtype=float)[None] + 2.5
        require(site.name == SITE and len(site.levels) == sites, "its sites and their corrections differ")
        require(self.transform(marked)[0, -1] == marked[0, -1], "its site does not reach its correction")
