"""Agreement between readings of the same patients."""

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError


def icc(readings: ArrayLike) -> Floats:
    """Shrout and Fleiss's ICC(2,1) for each feature of an array of patients by readers by features.

    A patient who lacks a reading is left out of that feature. NaN where it is constant or has under two patients.
    """
    values = np.asarray(readings, dtype=float)
    if values.ndim != 3 or min(values.shape[:2]) < 2:
        raise InputError(f"An ICC needs at least two patients by two readings by features, found {values.shape}.")
    complete = np.isfinite(values).all(axis=1, keepdims=True)
    n, k = complete.sum(axis=(0, 1)), values.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        # Shifting by one of its own values makes a constant feature exactly 0, and not rounding noise.
        values = np.where(complete, values - values.max(axis=(0, 1), where=complete, initial=-np.inf), 0)
        values = np.where(complete, values - values.sum(axis=(0, 1)) / (n * k), 0)
        patients, readers = values.mean(axis=1, keepdims=True), values.sum(axis=0) / n
        between_patients = k * (patients**2).sum(axis=(0, 1)) / (n - 1)
        between_readers = n * (readers**2).sum(axis=0) / (k - 1)
        error = ((values - patients - readers) ** 2).sum(axis=(0, 1), where=complete) / ((n - 1) * (k - 1))
        result = (between_patients - error) / (between_patients + (k - 1) * error + k * (between_readers - error) / n)
    return np.where((n > 1) & np.isfinite(result), result, np.nan)
