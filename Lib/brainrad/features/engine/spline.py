"""ITK's cubic B-spline interpolation onto a parallel grid, as one small matrix an axis."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brainrad.core.arrays import Array, Floats

_POLE = np.sqrt(3) - 2
# A voxel's weight falls by _POLE a step, to 2e-14 at this distance.
REACH = 24
# ITK starts its recursion from at most this many voxels.
_HORIZON = 18
_NUDGE = 1e-7


def _mirrored(indices: Array, size: int) -> Array:
    period = max(2 * size - 2, 1)
    return np.minimum(indices % period, -indices % period)


@lru_cache(maxsize=8)
def _prefilter(size: int) -> Floats:
    """The matrix from samples to spline coefficients: Unser's two recursions, run on the identity."""
    if size == 1:
        return np.eye(1)
    rows = 6 * np.eye(size)
    terms = np.arange(_HORIZON if size > _HORIZON else 2 * REACH)
    rows[0] = 6 * np.bincount(_mirrored(terms, size), _POLE**terms, size)
    for n in range(1, size):
        rows[n] += _POLE * rows[n - 1]
    rows[-1] = _POLE / (_POLE**2 - 1) * (_POLE * rows[-2] + rows[-1])
    for n in range(size - 2, -1, -1):
        rows[n] = _POLE * (rows[n + 1] - rows[n])
    # Left in, the far weights reach the denormal range, where multiplication is slow.
    return np.where(np.abs(rows) < 1e-30, 0, rows)


def _by_axis(matrices: Sequence[Floats], array: Floats) -> Floats:
    """`array` with each axis multiplied by its matrix, the most shrinking first to keep the steps small."""
    for axis in sorted(range(3), key=lambda axis: len(matrices[axis]) / array.shape[axis]):
        slices, rows, columns = array.shape
        if axis == 0:
            array = (matrices[0] @ array.reshape(slices, -1)).reshape(-1, rows, columns)
        elif axis == 1:
            array = matrices[1] @ array
        else:
            array = (array.reshape(-1, columns) @ matrices[2].T).reshape(slices, rows, -1)
    return array


def _basis(places: Floats, knots: Array) -> Floats:
    distance = np.abs(places[:, None] - knots)
    outer, inner = (2 - distance).clip(0), (1 - distance).clip(0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def interpolate(samples: Floats, start: Floats, steps: Floats, inside: Array) -> Floats:
    """The values where `inside` is true. Its voxel k lies at the continuous index `start + steps @ k` of `samples`.

    `steps` is diagonal, but for the rounding by which a mask's header may differ from its image's.
    """
    places = [start[axis] + steps[axis, axis] * np.arange(size) for axis, size in enumerate(inside.shape)]
    knots = [np.arange(int(along[0]) - 2, int(along[-1]) + 3) for along in places]
    rows = [_prefilter(size)[_mirrored(along, size)] for along, size in zip(knots, samples.shape, strict=True)]
    coefficients = _by_axis(rows, samples)
    bases = [_basis(*pair) for pair in zip(places, knots, strict=True)]
    values = _by_axis(bases, coefficients)
    skew = steps - np.diag(np.diag(steps))
    for axis in np.flatnonzero(np.abs(skew).max(axis=1) > 1e-14):
        # A millionth of a voxel is enough to change a truncated value, and small enough to follow the slope.
        nudged = bases.copy()
        nudged[axis] = (_basis(places[axis] + _NUDGE, knots[axis]) - bases[axis]) / _NUDGE
        slope = _by_axis(nudged, coefficients)
        slope *= sum(
            rate * k for rate, k in zip(skew[axis], np.indices(inside.shape, sparse=True), strict=True) if rate
        )
        values += slope
    return values[inside]
