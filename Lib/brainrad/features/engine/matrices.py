"""The counting behind the texture features. Matrices are indexed by direction, then by gray level from 1."""

from collections.abc import Sequence

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.grid import Direction, GrayLevelGrid, directions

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


def pairs_and_runs(grid: GrayLevelGrid, steps: Sequence[Direction], *, both_ways: bool = True) -> tuple[Array, Array]:
    """Count neighboring pairs by their two levels, and runs by level and length, in one pass."""
    top, longest = grid.top, max(grid.shape) - 2
    width = top + longest + 1
    rows = ((grid.levels - 1) * width).astype(np.min_scalar_type(top * width))
    cells = (rows + _what_follows(grid, direction, np.min_scalar_type(width)) for direction in steps)
    counts = np.array([np.bincount(each, minlength=top * width) for each in cells]).reshape(-1, top, width)
    pairs, continuing = counts[:, :, 1 : top + 1], counts[:, :, top + 1 :]
    alike = continuing.sum(axis=2)
    pairs[:, range(top), range(top)] = alike
    # A run longer than j has exactly one voxel with j more to go.
    longer = np.dstack([grid.counts - alike, continuing[:, :, : np.count_nonzero(continuing.any(axis=(0, 1))) + 1]])
    return pairs + pairs.transpose(0, 2, 1) if both_ways else pairs, -np.diff(longer)


def dependences(grid: GrayLevelGrid, distances: tuple[int, ...] = (1,), tolerance: int = 0) -> Array:
    """Count voxels by level and by how many of their neighbors are within `tolerance` of it."""
    steps = directions(distances, grid.axes)
    alike = np.zeros(len(grid.flat), np.min_scalar_type(2 * len(steps)))
    for direction in steps:
        gap = grid.offset(direction)
        if tolerance or distances != (1,):
            here, there = grid.flat[:-gap], grid.flat[gap:]
            near = np.maximum(here, there) - np.minimum(here, there) <= min(tolerance, grid.top)
            matches = near & grid.inside[:-gap] & grid.inside[gap:]
        else:
            matches = grid.same(direction)[:-gap]
        alike[:-gap] += matches.view(np.uint8)
        alike[gap:] += matches.view(np.uint8)
    return tally(grid.levels, alike.take(grid.voxels), (grid.top + 1, 2 * len(steps) + 1))[None, 1:]


def _box_sums(grid: GrayLevelGrid, flat: Array, radius: int) -> Array:
    """Sum `flat` over the cube, or in 2D the square, that reaches `radius` from each voxel of the region."""
    corner = 0
    for axis in grid.axes if radius else ():
        step = grid.offset(tuple(int(axis == other) for other in range(3)))
        size = len(flat) - 2 * radius * step
        total = flat[:size] + flat[step : step + size]
        for count in range(2, 2 * radius + 1):
            total += flat[count * step : count * step + size]
        flat, corner = total, corner + radius * step
    return flat.take(grid.voxels - corner)


def tone_differences(grid: GrayLevelGrid, distances: tuple[int, ...] = (1,)) -> Array:
    """Sum, by level, the distance of voxels from their neighbors' mean. A voxel with no neighbor adds nothing."""
    whole_numbers = np.int16 if (2 * max(distances) + 1) ** 3 * grid.top < 2**15 else np.int32

    def neighbor_sums(flat: Array) -> Array:
        flat = flat.astype(whole_numbers)
        return np.add.reduce(
            [_box_sums(grid, flat, radius) - _box_sums(grid, flat, radius - 1) for radius in distances],
            dtype=whole_numbers,
        )

    if (key := ("neighbors", distances)) not in grid.shared:
        grid.shared[key] = neighbor_sums(grid.inside)
    neighbors = grid.shared[key]
    distance = np.abs(grid.levels.astype(whole_numbers) * neighbors - neighbor_sums(grid.flat))
    return np.bincount(grid.levels, distance / np.maximum(neighbors, 1))[1:]
