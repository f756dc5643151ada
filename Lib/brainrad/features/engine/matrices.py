"""The counting behind the texture features. Matrices are indexed by direction, then by gray level from 1."""

from collections.abc import Sequence

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.grid import DIRECTIONS, Direction, Grid

EPSILON = np.spacing(1)


def entropy(p: Floats) -> Floats:
    """In bits, for each direction."""
    return -(p * np.log2(p + EPSILON)).reshape(len(p), -1).sum(axis=1)


def tally(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """How often each (row, column) occurs."""
    cells = np.multiply(rows, shape[1], dtype=np.intp)
    cells += columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def cooccurrences(grid: Grid, directions: Sequence[Direction]) -> Array:
    """Pairs of voxels by their two levels, each pair counted both ways."""
    size = grid.top + 1
    rows = (grid.levels * size).astype(np.min_scalar_type(size * size))
    pairs = np.empty((len(directions), grid.top, grid.top), np.intp)
    for matrix, direction in zip(pairs, directions, strict=True):
        neighbors = grid.flat[grid.offset(direction) :].take(grid.voxels)
        matrix[:] = np.bincount(rows + neighbors, minlength=size * size).reshape(size, size)[1:, 1:]
    return pairs + pairs.transpose(0, 2, 1)


def _long_runs(grid: Grid, direction: Direction) -> tuple[Array, Array]:
    """The level and the length less one of each run of two or more voxels."""
    step, same = grid.offset(direction), grid.same(direction)
    # Such a run's first and last voxels are those that match a neighbor on one side only.
    tips = same.copy()
    tips[step:] ^= same[:-step]
    places = np.flatnonzero(tips).astype(np.int32)
    # Renumbered line after line and sorted, they alternate: first, last.
    line_length = len(same) // step + 1
    along = places // step
    renumbered = np.sort((places - along * step) * line_length + along)
    first = renumbered[::2].copy()
    line = first // line_length
    return grid.flat.take((first - line * line_length) * step + line), renumbered[1::2] - first


def run_lengths(grid: Grid, directions: Sequence[Direction]) -> Array:
    """Runs by level and by length from 1."""
    found = []
    for direction in directions:
        levels, extra = _long_runs(grid, direction)
        found.append(tally(levels, extra, (grid.top + 1, int(extra.max(initial=0)) + 1))[1:])
    runs = np.zeros((len(found), grid.top, max(matrix.shape[1] for matrix in found)), np.intp)
    for padded, matrix in zip(runs, found, strict=True):
        padded[:, : matrix.shape[1]] = matrix
    # Every other voxel is a run of its own.
    runs[:, :, 0] = grid.counts - runs @ np.arange(1, runs.shape[2] + 1)
    return runs


def dependences(grid: Grid) -> Array:
    """Voxels by level and by how many of their 26 neighbors share it."""
    alike = np.zeros(len(grid.flat), np.uint8)
    for direction in DIRECTIONS:
        step, same = grid.offset(direction), grid.same(direction).view(np.uint8)
        alike += same
        alike[step:] += same[:-step]
    return tally(grid.levels, alike.take(grid.voxels), (grid.top + 1, 27))[None, 1:]


def _neighbor_sums(grid: Grid, flat: Array) -> Array:
    """For each voxel of the region, the sum of `flat` over its 26 neighbors."""
    total = flat
    for axis in ((0, 0, 1), (0, 1, 0), (1, 0, 0)):
        step = grid.offset(axis)
        total = total[: -2 * step] + total[step:-step] + total[2 * step :]
    corner = grid.offset((1, 1, 1))
    return (total - flat[corner:-corner]).take(grid.voxels - corner)


def tone_differences(grid: Grid) -> Floats:
    """By level, the summed distance of voxels from their neighbors' mean. A voxel with no neighbor adds nothing."""
    neighbors = _neighbor_sums(grid, grid.inside.view(np.uint8))
    # 27 times the top level fits in 16 bits.
    total = _neighbor_sums(grid, grid.flat.astype(np.int16))
    distance = np.abs(grid.levels.astype(np.int16) * neighbors - total)
    return np.bincount(grid.levels, distance / np.maximum(neighbors, 1))[1:]
