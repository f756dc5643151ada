"""From a matrix of inputs to calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.plain import stored
from brainrad.models.inputs import Input
from brainrad.models.predictors import Predictor, softmax
from brainrad.models.steps import Step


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

    def transform(self, x: Floats) -> Floats:
        for step in self.steps:
            x = step.apply(x)
        return x

    def probabilities(self, x: Floats) -> Floats:
        raw = self.predictor.probabilities(self.transform(x))
        return self.calibration.apply(raw) if self.calibration else raw
