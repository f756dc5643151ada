"""Gaussian kernel densities with Scott's bandwidth, which skip NaN. Slow to import, so prediction never does."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import trapezoid
from scipy.stats import gaussian_kde

from brainrad.core.arrays import Floats


def _known(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    return array[np.isfinite(array)]


def _estimator(values: ArrayLike) -> gaussian_kde | None:
    known = _known(values)
    return gaussian_kde(known) if len(known) > 1 and np.ptp(known) else None


def density_grid(samples: Iterable[ArrayLike], points: int = 256, *, reach: float = 3) -> Floats:
    """Even steps that pass every sample's ends by `reach` of its bandwidths."""
    ends = []
    for known in filter(len, map(_known, samples)):
        bandwidth = math.sqrt(estimator.covariance.item()) if (estimator := _estimator(known)) else 0.0
        ends += [known.min() - reach * bandwidth, known.max() + reach * bandwidth]
    return np.linspace(min(ends), max(ends), points)


def kde(values: ArrayLike, grid: ArrayLike) -> Floats | None:
    """The density at each point of `grid`, or None where the values have no spread."""
    return estimator(grid) if (estimator := _estimator(values)) else None


def overlap(a: ArrayLike, b: ArrayLike) -> float:
    """The area under both samples' densities, from 0 to 1. It is NaN where either has no spread."""
    first, second = _estimator(a), _estimator(b)
    if first is None or second is None:
        return math.nan
    # Each gets a grid of its own, since one may be far narrower than the other.
    grid = np.union1d(density_grid([a], 512, reach=5), density_grid([b], 512, reach=5))
    return min(float(trapezoid(np.minimum(first(grid), second(grid)), grid)), 1.0)
