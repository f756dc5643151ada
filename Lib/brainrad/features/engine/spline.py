"""ITK's cubic B-spline interpolation onto a parallel grid, as one small matrix per axis."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import occupied, only_planes, positions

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
    """Return the matrix from samples to spline coefficients: Unser's two recursions, run on the identity."""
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


def _by_axis(matrices: Sequence[Array], array: Array) -> Array:
    """Multiply each axis of `array` by its matrix, in the order that takes the fewest operations."""
    for axis in sorted(range(3), key=lambda axis: 1 / array.shape[axis] - 1 / len(matrices[axis])):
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


def interpolate(samples: Floats, places: Sequence[Floats], skew: Floats, inside: Array) -> Floats:
    """Return the values where `inside` is true, on the grid whose continuous indices into `samples` are `places`.

    Its voxel k lies `skew @ k` away from there: the rounding by which a mask's header may differ from its image's.
    """
    knots = [np.arange(int(along[0]) - 2, int(along[-1]) + 3) for along in places]
    rows = [_prefilter(size)[_mirrored(along, size)] for along, size in zip(knots, samples.shape, strict=True)]
    coefficients = _by_axis(rows, samples)
    # Planes between a region's islands are left out.
    used = occupied(inside)
    places = [along[kept] for along, kept in zip(places, used, strict=True)]
    voxels = np.flatnonzero(only_planes(inside, used))
    bases = [_basis(*pair) for pair in zip(places, knots, strict=True)]
    values = _by_axis(bases, coefficients).take(voxels)
    if np.abs(skew).max() > 1e-14:
        # A millionth of a voxel is enough to change a truncated value, and small enough to follow the slope.
        rough = coefficients.astype(np.float32)
        drifts = skew @ positions(np.flatnonzero(inside), inside.shape).astype(float)
        for axis, drift in enumerate(drifts):
            slopes = bases.copy()
            slopes[axis] = (_basis(places[axis] + _NUDGE, knots[axis]) - bases[axis]) / _NUDGE
            values += drift * _by_axis([each.astype(np.float32) for each in slopes], rough).take(voxels)
    return values
