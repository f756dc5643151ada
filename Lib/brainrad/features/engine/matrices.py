"""The counting behind the texture features. Matrices are indexed by direction, then by gray level from 1."""

from collections.abc import Sequence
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


def tally(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """Count how often each (row, column) occurs."""
    cells = np.multiply(rows, shape[1], dtype=np.intp)
    cells += columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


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
    small, large = np.min_scalar_type(height), np.min_scalar_type(top * height)
    columns = (grid.levels - 1).astype(large)
    counts = np.zeros((len(steps), height * top), np.uint16 if len(columns) < 2**15 else np.int32)
    for tallies, direction in zip(counts, steps, strict=True):
        step, same = grid.offset(direction), grid.same(direction)
        # A voxel's row is the next one's level if it differs, or else the top level plus the rest of its run.
        rows = _rest_of_runs(same, step, small)[:-step]
        rows += same[:-step].view(np.uint8) * small.type(top)
        cells = np.multiply(np.maximum(rows, grid.flat[step:], out=rows).take(grid.voxels), top, dtype=large)
        cells += columns
        if 8 * len(cells) < len(tallies):
            # With many levels and few voxels, most of the time would go into moving zeros.
            np.add.at(tallies, cells, counts.dtype.type(1))
        else:
            tallies[:] = np.bincount(cells, minlength=len(tallies))
    pairs, continuing = np.split(counts.reshape(-1, height, top)[:, 1:], [top], axis=1)
    continuing = continuing[:, : np.count_nonzero(continuing.max(axis=0).any(axis=1)) + 1].astype(np.intp)
    alike = continuing.sum(axis=1)
    counts[:, top : top * (top + 1) : top + 1] = alike
    # A run longer than j has exactly one voxel with j more to go.
    longer = np.concatenate([(grid.counts - alike)[:, None], continuing], axis=1)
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
