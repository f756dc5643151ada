"""ITK's cubic B-spline interpolation onto a parallel grid, as one small matrix per axis."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import occupied, only_planes, positions

POLE = np.sqrt(3) - 2
# A voxel's weight falls by POLE a step, to 2e-14 at this distance.
REACH = 24
# ITK starts its recursion from at most this many voxels.
HORIZON = 18
_NUDGE = 1e-7


def mirrored(indices: Array, size: int) -> Array:
    period = max(2 * size - 2, 1)
    return np.minimum(indices % period, -indices % period)


@lru_cache(maxsize=8)
def _prefilter(size: int) -> Floats:
    """Return the matrix from samples to spline coefficients: Unser's two recursions, run on the identity."""
    if size == 1:
        return np.eye(1)
    rows = 6 * np.eye(size)
    terms = np.arange(HORIZON if size > HORIZON else 2 * REACH)
    rows[0] = 6 * np.bincount(mirrored(terms, size), POLE**terms, size)
    for n in range(1, size):
        rows[n] += POLE * rows[n - 1]
    rows[-1] = POLE / (POLE**2 - 1) * (POLE * rows[-2] + rows[-1])
    for n in range(size - 2, -1, -1):
        rows[n] = POLE * (rows[n + 1] - rows[n])
    # Left in, the far weights reach the denormal range, where multiplication is slow.
    return np.where(np.abs(rows) < 1e-30, 0, rows)


def along_axis(matrix: Array, array: Array, axis: int) -> Array:
    """Multiply every line of `array` that runs along `axis` by `matrix`."""
    slices, rows, columns = array.shape
    if axis == 0:
        return (matrix @ array.reshape(slices, -1)).reshape(-1, rows, columns)
    if axis == 1:
        return matrix @ array
    return (array.reshape(-1, columns) @ matrix.T).reshape(slices, rows, -1)


def _by_axis(matrices: Sequence[Array], array: Array) -> Array:
    """Multiply each axis of `array` by its matrix, in the order that takes the fewest operations."""
    for axis in sorted(range(3), key=lambda axis: 1 / array.shape[axis] - 1 / len(matrices[axis])):
        array = along_axis(matrices[axis], array, axis)
    return array


def _basis(places: Floats, knots: Array) -> Floats:
    distance = np.abs(places[:, None] - knots)
    outer, inner = (2 - distance).clip(0), (1 - distance).clip(0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def interpolate(samples: Floats, places: Sequence[Floats], skew: Floats, inside: Array | None) -> Floats:
    """Interpolate on the grid whose continuous indices into `samples` are `places`: where `inside` is true, or all.

    Its voxel k lies `skew @ k` away from there: the rounding by which a mask's header may differ from its image's.
    """
    # Planes between a region's islands are left out.
    used = [np.ones(len(along), bool) for along in places] if inside is None else occupied(inside)
    places = [along[kept] for along, kept in zip(places, used, strict=True)]
    knots = [np.unique(np.floor(along).astype(int)[:, None] + np.arange(-1, 3)) for along in places]
    prefilters = [_prefilter(size)[mirrored(along, size)] for along, size in zip(knots, samples.shape, strict=True)]
    bases = [_basis(*pair) for pair in zip(places, knots, strict=True)]
    voxels = None if inside is None else np.flatnonzero(only_planes(inside, used))

    def wanted(values: Array) -> Array:
        return values if voxels is None else values.take(voxels)

    if np.abs(skew).max() <= 1e-14:
        return wanted(_by_axis([basis @ each for basis, each in zip(bases, prefilters, strict=True)], samples))
    coefficients = _by_axis(prefilters, samples)
    values, rough = wanted(_by_axis(bases, coefficients)), coefficients.astype(np.float32)
    # A millionth of a voxel is enough to change a truncated value, and small enough to follow the slope.
    indices = (
        np.indices(values.shape, sparse=True) if inside is None else positions(np.flatnonzero(inside), inside.shape)
    )
    for axis in range(3):
        slopes = bases.copy()
        slopes[axis] = (_basis(places[axis] + _NUDGE, knots[axis]) - bases[axis]) / _NUDGE
        drift = sum(step * index for step, index in zip(skew[axis], indices, strict=True))
        values += drift * wanted(_by_axis([each.astype(np.float32) for each in slopes], rough))
    return values
