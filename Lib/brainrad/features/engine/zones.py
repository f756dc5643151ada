"""Zones: 26-connected groups of voxels of one gray level, found by joining runs along x."""

from functools import cache
from itertools import product

import numpy as np

from brainrad.core.arrays import Array
from brainrad.features.engine.grid import Direction, GrayLevelGrid, directions
from brainrad.features.engine.matrices import tally

_X, _Y, _Z = (0, 0, 1), (0, 1, 0), (1, 0, 0)
# For a link along an axis, the steps to the two ends of each parallel link just before it.
_PARALLEL: dict[Direction, list[tuple[Direction, Direction]]] = {
    _Y: [((0, 0, -1), (0, 1, -1))],
    _Z: [((0, 0, -1), (1, 0, -1)), ((0, -1, 0), (1, -1, 0))],
}


@cache
def _corners(direction: Direction) -> list[Direction]:
    """List the other corners of the square or cube that a diagonal step crosses."""
    corners = product(*({0, step} for step in direction))
    return [corner for corner in corners if any(corner) and corner != direction]


def _links(grid: GrayLevelGrid, direction: Direction) -> Array:
    """Find the places that join their neighbor in `direction`, unless an earlier or shorter way joins them."""
    if direction in _PARALLEL:
        first, *others = (grid.same(near) & grid.same(far) for near, far in _PARALLEL[direction])
    else:
        first, *others = map(grid.same, _corners(direction))
    # On booleans, a > b is "a and not b".
    links = grid.same(direction) > first
    for detour in others:
        np.greater(links, detour, out=links)
    return links.nonzero()[0]


def _components(count: int, a: Array, b: Array) -> Array:
    """Find, for each of `count` nodes, the lowest node that the edges from `a` to `b` connect it to.

    On real tumors scipy.sparse.csgraph takes twice as long, and importing it doubles a prediction's start-up.
    """
    root = np.arange(count)
    # Nodes are numbered in storage order and links go forward, so at first each `a` is below its `b`.
    np.minimum.at(root, b, a)
    while True:
        while ((higher := root.take(root)) != root).any():
            root = higher
        a, b = root.take(a), root.take(b)
        apart = (a != b).nonzero()[0]
        if not len(apart):
            return root
        a, b = a.take(apart), b.take(apart)
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))


def _linked_runs(grid: GrayLevelGrid, is_first: Array) -> tuple[Array, Array]:
    """Return the numbers of the two runs that each link joins."""
    run_at = np.empty(len(grid.flat), np.int32)
    run_at[grid.inside] = np.cumsum(is_first, dtype=np.int32) - 1
    a, b = [], []
    for direction in directions(axes=grid.axes):
        if direction != _X:
            places = _links(grid, direction)
            a.append(run_at.take(places))
            b.append(run_at[grid.offset(direction) :].take(places))
    return np.concatenate(a, dtype=np.intp), np.concatenate(b, dtype=np.intp)


def zone_sizes(grid: GrayLevelGrid) -> tuple[Array, Array]:
    """Count zones by level and size. Also return the sizes that occur."""
    is_first = ~grid.same((0, 0, -1)).take(grid.voxels)
    firsts = np.flatnonzero(is_first)
    lengths = np.diff(firsts, append=len(is_first))
    size_by_root = np.bincount(_components(len(firsts), *_linked_runs(grid, is_first)), lengths).astype(np.intp)
    roots = np.flatnonzero(size_by_root > 0)
    found = size_by_root.take(roots)
    sizes = np.flatnonzero(np.bincount(found) > 0)
    column_of = np.empty(sizes[-1] + 1, np.intp)
    column_of[sizes] = np.arange(len(sizes))
    return tally(grid, column_of.take(found), len(sizes), firsts.take(roots)), sizes
