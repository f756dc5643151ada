"""Zones: 26-connected groups of voxels of one gray level, found by joining runs along x."""

from collections.abc import Iterator
from functools import cache, reduce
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


def _links(grid: GrayLevelGrid) -> Iterator[tuple[Direction, Array]]:
    """Find, for each direction but x, the places that join their neighbor, unless an earlier or shorter way does."""

    @cache
    def same(direction: Direction) -> Array:
        # Eight places to a byte.
        return np.packbits(grid.same(direction))

    for direction in directions(axes=grid.axes):
        if direction == _X:
            continue
        if direction in _PARALLEL:
            detours = [same(near) & same(far) for near, far in _PARALLEL[direction]]
        else:
            detours = [same(corner) for corner in _corners(direction)]
        links = same(direction) & ~reduce(np.bitwise_or, detours)
        used = (links != 0).nonzero()[0]
        bits = np.unpackbits(links.take(used)).view(bool).nonzero()[0]
        yield direction, (used.take(bits >> 3) << 3) + (bits & 7)


def _components(count: int, a: Array, b: Array) -> Array:
    """Find, for each of `count` nodes, the lowest node that the edges from `a` to `b` connect it to.

    On real tumors scipy.sparse.csgraph takes twice as long, and importing it doubles a prediction's start-up.
    """
    root = np.arange(count)
    # Nodes are numbered in storage order and links go forward, so at first each `a` is below its `b`.
    np.minimum.at(root, b, a)
    root = _followed(root)
    while True:
        a, b = root.take(a), root.take(b)
        apart = (a != b).nonzero()[0]
        if not len(apart):
            return _followed(root)
        a, b = a.take(apart), b.take(apart)
        higher = np.maximum(a, b)
        np.minimum.at(root, higher, np.minimum(a, b))
        # Only the roots that were joined are kept up to date, since the remaining edges end in no other node.
        above = root.take(higher)
        while ((next_above := root.take(above)) != above).any():
            root[higher] = above = next_above


def _followed(parents: Array) -> Array:
    while ((above := parents.take(parents)) != parents).any():
        parents = above
    return parents


def _linked_runs(grid: GrayLevelGrid, is_first: Array) -> tuple[Array, Array]:
    """Return the numbers of the two runs that each link joins."""
    run_at = np.empty(len(grid.flat), np.int32)
    run_at[grid.inside] = np.cumsum(is_first, dtype=np.int32) - 1
    a, b = [], []
    for direction, places in _links(grid):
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
