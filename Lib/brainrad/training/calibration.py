"""Calibration and the threshold, from scores of patients that the classifier had not seen."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from brainrad.core.arrays import Array, Floats
from brainrad.models.pipeline import Calibration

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
