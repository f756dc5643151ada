"""Calibration and the threshold, from scores of patients that the classifier had not seen."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from brainrad.core.arrays import Array, Floats
from brainrad.models.pipeline import Calibration
from brainrad.stats.roc import roc_curve, youden_threshold

# A positive slope keeps the classifier's ranking. Noise can make the best slope negative.
_SLOPES = (0.01, 20.0)
# A weak prior around 1 holds the slope where the scores barely vary.
_SLOPE_SD = 2.0


def fit_calibration(probabilities: Floats, y: Array, *, repeats: int = 1) -> Calibration:
    """Platt's method for any number of classes. Each patient has `repeats` rows."""
    classes = probabilities.shape[1]
    logs = np.log(np.maximum(probabilities, Calibration.floor))
    # Half a patient's worth of doubt keeps separated classes from certainty. Platt's own, one patient a class,
    # left four-class models far less sure than they were right.
    doubt = 0.5 / (len(y) / repeats + 1)
    targets = np.where(np.arange(classes) == y[:, None], 1 - doubt, doubt / (classes - 1))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        fitted = log_softmax(parameters[0] * logs + parameters[1:], axis=1)
        error, away = (np.exp(fitted) - targets) / repeats, (parameters[0] - 1) / _SLOPE_SD
        gradient = np.array([(error * logs).sum() + away / _SLOPE_SD, *error.sum(axis=0)])
        return away**2 / 2 - (targets * fitted).sum() / repeats, gradient

    start, bounds = np.array([1.0] + [0.0] * classes), [_SLOPES] + [(None, None)] * classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(best[0]), best[1:])


def choose_threshold(probabilities: Floats, y: Array, sensitivity: float | None = None) -> float | None:
    """The highest threshold that reaches `sensitivity` or, without one, Youden's. More than two classes have none."""
    if probabilities.shape[1] > 2:
        return None
    if sensitivity is None:
        return youden_threshold(y, probabilities[:, 1]) or float(y.mean())
    curve = roc_curve(y, probabilities[:, 1])
    return max(float(curve.thresholds[curve.sensitivity >= sensitivity - 1e-12].max()), 0.0)


def threshold_rule(sensitivity: float | None) -> str:
    """Say what `choose_threshold` did, after the words "The threshold"."""
    if sensitivity is None:
        return "maximized Youden's index"
    return f"was the highest that gave a sensitivity of {sensitivity:g}"
