"""The counting behind the texture features. Matrices are indexed by direction, then by gray level from 1."""

from collections.abc import Sequence

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.grid import NEIGHBORS, Direction, GrayLevelGrid

EPSILON = np.spacing(1)


def entropy(p: Floats) -> Floats:
    """Compute the entropy in bits, for each direction."""
    return -(p * np.log2(p + EPSILON)).reshape(len(p), -1).sum(axis=1)


def row_dots(a: Floats, b: Floats) -> Floats:
    """Compute a dot product for each direction, as `np.vecdot` does from NumPy 2 on."""
    return (a[:, None, :] @ b[:, :, None])[:, 0, 0]


def tally(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """Count how often each (row, column) occurs."""
    cells = np.multiply(rows, shape[1], dtype=np.intp)
    cells += columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _what_follows(grid: GrayLevelGrid, direction: Direction, dtype: np.dtype) -> Array:
    """Give each voxel the next one's level if it differs, or else the top level plus the rest of its run's length."""
    step, same = grid.offset(direction), grid.same(direction).view(np.uint8)
    rest = same.astype(dtype)
    # `rest` is counted up to `known`. Adding the count from that far ahead doubles what is known.
    known = 1
    while (unfinished := rest[: -known * step] == known).any():
        rest[: -known * step] += unfinished.view(np.uint8) * rest[known * step :]
        known *= 2
    rest += same * dtype.type(grid.top)
    return np.maximum(rest[:-step], grid.flat[step:], out=rest[:-step]).take(grid.voxels)


def pairs_and_runs(grid: GrayLevelGrid, directions: Sequence[Direction]) -> tuple[Array, Array]:
    """Count neighboring pairs by their two levels, both ways, and runs by level and length, in one pass."""
    top, longest = grid.top, max(grid.shape) - 2
    width = top + longest + 1
    rows = ((grid.levels - 1) * width).astype(np.min_scalar_type(top * width))
    cells = (rows + _what_follows(grid, direction, np.min_scalar_type(width)) for direction in directions)
    counts = np.array([np.bincount(each, minlength=top * width) for each in cells]).reshape(-1, top, width)
    pairs, continuing = counts[:, :, 1 : top + 1], counts[:, :, top + 1 :]
    alike = continuing.sum(axis=2)
    pairs[:, range(top), range(top)] = alike
    # A run longer than j has exactly one voxel with j more to go.
    longer = np.dstack([grid.counts - alike, continuing[:, :, : np.count_nonzero(continuing.any(axis=(0, 1))) + 1]])
    return pairs + pairs.transpose(0, 2, 1), -np.diff(longer)


def dependences(grid: GrayLevelGrid) -> Array:
    """Count voxels by level and by how many of their 26 neighbors share it."""
    alike = np.zeros(len(grid.flat), np.uint8)
    for direction in NEIGHBORS:
        alike += grid.same(direction).view(np.uint8)
    return tally(grid.levels, alike.take(grid.voxels), (grid.top + 1, 27))[None, 1:]


def _neighbor_sums(grid: GrayLevelGrid, flat: Array) -> Array:
    """Sum `flat` over the 26 neighbors of each voxel of the region."""
    total = flat
    for axis in ((0, 0, 1), (0, 1, 0), (1, 0, 0)):
        step = grid.offset(axis)
        total = total[: -2 * step] + total[step:-step] + total[2 * step :]
    corner = grid.offset((1, 1, 1))
    return (total - flat[corner:-corner]).take(grid.voxels - corner)


def tone_differences(grid: GrayLevelGrid) -> Array:
    """Sum, by level, the distance of voxels from their neighbors' mean. A voxel with no neighbor adds nothing."""
    neighbors = _neighbor_sums(grid, grid.inside.view(np.uint8))
    # 27 times the top level fits in 16 bits.
    total = _neighbor_sums(grid, grid.flat.astype(np.int16))
    distance = np.abs(grid.levels.astype(np.int16) * neighbors - total)
    return np.bincount(grid.levels, distance / np.maximum(neighbors, 1))[1:]
