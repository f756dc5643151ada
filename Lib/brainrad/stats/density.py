"""Gaussian kernel densities with Scott's bandwidth, as scipy.stats.gaussian_kde gives them. NaN is skipped."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError


def _known(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    return array[np.isfinite(array)]


def scott_bandwidth(values: ArrayLike) -> float:
    """The kernel's SD, or 0 where the values have no spread."""
    known = _known(values)
    return float(known.std(ddof=1) * len(known) ** -0.2) if len(known) > 1 and np.ptp(known) else 0.0


def density_grid(samples: Iterable[ArrayLike], points: int = 256, *, reach: float = 3) -> Floats:
    """Even steps that pass every sample's ends by `reach` of its bandwidths."""
    spans = [(known, reach * scott_bandwidth(known)) for known in map(_known, samples) if len(known)]
    if not spans:
        raise InputError("A density needs values, and all are missing.")
    return np.linspace(min(v.min() - pad for v, pad in spans), max(v.max() + pad for v, pad in spans), points)


def kde(values: ArrayLike, grid: ArrayLike) -> Floats | None:
    """The density at each point of `grid`. None where the values have no spread."""
    known, width = _known(values), scott_bandwidth(values)
    if not width:
        return None
    z = np.subtract.outer(np.asarray(grid, dtype=float), known) / width
    return np.exp(-0.5 * z**2).mean(axis=-1) / (width * math.sqrt(2 * math.pi))


def overlap(a: ArrayLike, b: ArrayLike) -> float:
    """The area under both samples' densities, from 0 to 1. NaN where either has no spread."""
    if not scott_bandwidth(a) or not scott_bandwidth(b):
        return math.nan
    # A grid of its own for each, since one may be far narrower than the other.
    grid = np.union1d(density_grid([a], 512, reach=5), density_grid([b], 512, reach=5))
    return min(float(np.trapezoid(np.min(np.array([kde(a, grid), kde(b, grid)]), axis=0), grid)), 1.0)
