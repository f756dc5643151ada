"""The counting behind the texture features.

The first axis of the matrices runs over the directions and, within each, over the grid's images. The second is the gray
level, from 1.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.grid import Direction, GrayLevelGrid, directions

EPSILON = np.spacing(1)
# Visiting chosen places is faster than a pass over all, once they are fewer than one in this many.
_SPARSE = 40
# A step of this many places is long enough for NumPy to take one step at a time.
_LONG_STEP = 1500


def entropy(p: Floats) -> Floats:
    """Compute the entropy in bits, for each direction."""
    p = p.reshape(len(p), -1)
    return -(p * np.log2(p + EPSILON)).sum(axis=1)


def row_dots(a: Floats, b: Floats) -> Floats:
    """Compute a dot product for each direction, as `np.vecdot` does from NumPy 2 on."""
    return (a[:, None, :] @ b[:, :, None])[:, 0, 0]


def tally(grid: GrayLevelGrid, sizes: Array, count: int, voxels: Array | slice = np.s_[:]) -> Array:
    """Count some of the region's voxels by image, by level and by their `sizes`, which are below `count`."""
    cells = grid.cells(count)[voxels]
    cells += np.multiply(sizes, grid.top, dtype=cells.dtype, casting="unsafe")
    return np.bincount(cells, minlength=grid.counts.size * count).reshape(-1, count, grid.top).transpose(0, 2, 1)


def _rest_of_runs(same: Array, step: int, dtype: np.dtype) -> Array:
    """Count, for each place, how many more voxels its run has."""
    rest, known, unfinished = same.astype(dtype), 1, same[:-step]
    if step >= _LONG_STEP and np.count_nonzero(same) * _SPARSE > len(same):
        # What is left over lies in the last, empty, slice.
        rows = list(rest[: len(rest) // step * step].reshape(-1, step))
        for after, row in pairwise(reversed(rows)):
            row += row * after
        return rest
    # `rest` is counted up to `known`. Adding the count from that far ahead doubles what is known.
    while np.count_nonzero(unfinished) * _SPARSE > len(rest):
        rest[: -known * step] += unfinished.view(np.uint8) * rest[known * step :]
        known *= 2
        unfinished = rest[: -known * step] == known
    places = unfinished.nonzero()[0]
    while len(places):
        ahead = rest[known * step :].take(places)
        rest[places] = ahead + dtype.type(known)
        places = places[ahead == known]
        known *= 2
    return rest


def pairs_and_runs(grid: GrayLevelGrid, steps: Sequence[Direction]) -> tuple[Array, Array]:
    """Count pairs by the neighbor's level and the voxel's own, and runs by level and length, in one pass."""
    top, longest = grid.top, max(grid.shape) - 2
    height = top + longest + 1
    small, columns = np.min_scalar_type(height), grid.cells(height)
    counts = np.zeros((len(steps), grid.counts.size * height), np.uint16 if grid.levels.shape[1] < 2**15 else np.int32)
    for tallies, direction in zip(counts, steps, strict=True):
        step, same = grid.offset(direction), grid.same(direction)
        # A voxel's row is the next one's level if it differs, or else the top level plus the rest of its run.
        rows = _rest_of_runs(same, step, small)[:-step]
        rows += same[:-step].view(np.uint8) * small.type(top)
        cells = np.multiply(np.maximum(rows, grid.flat[step:], out=rows).take(grid.voxels), top, dtype=columns.dtype)
        cells += columns
        if 8 * len(cells) < len(tallies):
            # With many levels and few voxels, most of the time would go into moving zeros.
            np.add.at(tallies, cells, counts.dtype.type(1))
        else:
            tallies[:] = np.bincount(cells, minlength=len(tallies))
    counts = counts.reshape(-1, height * top)
    pairs, continuing = np.split(counts.reshape(-1, height, top)[:, 1:], [top], axis=1)
    continuing = continuing[:, : np.count_nonzero(continuing.max(axis=0).any(axis=1)) + 1].astype(np.intp)
    alike = continuing.sum(axis=1)
    counts[:, top : top * (top + 1) : top + 1] = alike
    # A run longer than j has exactly one voxel with j more to go.
    longer = np.concatenate([(np.tile(grid.counts, (len(steps), 1)) - alike)[:, None], continuing], axis=1)
    return pairs, (longer[:, :-1] - longer[:, 1:]).transpose(0, 2, 1)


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
    return tally(grid, alike.take(grid.voxels), 2 * len(steps) + 1)


def _box_sums(grid: GrayLevelGrid, flat: Array, radius: int) -> Array:
    """Sum `flat` over the cube, or in 2D the square, that reaches `radius` from each place."""
    for axis in grid.axes if radius else ():
        step = grid.offset(tuple(int(axis == other) for other in range(3)))
        total = flat.copy()
        for gap in range(step, radius * step + 1, step):
            total[gap:] += flat[:-gap]
            total[:-gap] += flat[gap:]
        flat = total
    return flat


def tone_differences(grid: GrayLevelGrid, distances: tuple[int, ...] = (1,)) -> Array:
    """Sum, by level, the distance of voxels from their neighbors' mean. A voxel with no neighbor adds nothing."""
    most = (2 * max(distances) + 1) ** 3

    def neighbor_sums(flat: Array, top: int) -> Array:
        flat = flat.astype(np.min_scalar_type(most * top), copy=False)
        shells = (_box_sums(grid, flat, radius) - _box_sums(grid, flat, radius - 1) for radius in distances)
        return reduce(np.add, shells).take(grid.voxels)

    if (key := ("neighbors", distances)) not in grid.shared:
        grid.shared[key] = neighbor_sums(grid.inside.view(np.uint8), 1)
    neighbors = grid.shared[key]
    own = np.multiply(grid.levels.ravel(), neighbors, dtype=np.int32)
    distance = np.abs(own - neighbor_sums(grid.flat, grid.top)) / np.maximum(neighbors, 1)
    return np.bincount(grid.cells(), distance, grid.counts.size).reshape(grid.counts.shape)
