"""Zones: 26-connected groups of voxels of one gray level, found by joining runs along x."""

import numpy as np

from brainrad.core.arrays import Array
from brainrad.features.engine.grid import DIRECTIONS, Direction, Grid
from brainrad.features.engine.matrices import tally

_X, _Y, _Z = (0, 0, 1), (0, 1, 0), (1, 0, 0)


def _links(grid: Grid, direction: Direction) -> Array:
    """The places that join their neighbor in `direction`, less most of those that other links already join."""
    same = grid.same(direction)
    needed = same.copy()
    # On booleans, a > b is "a and not b".
    if direction in (_Y, _Z):
        # A link beside a parallel link adds nothing.
        for beside in (_X,) if direction == _Y else (_X, _Y):
            step = grid.offset(beside)
            np.greater(needed[step:], same[:-step] & grid.same(beside)[:-step], out=needed[step:])
        return np.flatnonzero(needed)
    # Nor does a diagonal that two shorter steps can replace.
    step = grid.offset(direction)
    for part in DIRECTIONS:
        if part != direction and all(p in (0, d) for p, d in zip(part, direction, strict=True)):
            rest = step - grid.offset(part)
            np.greater(needed, grid.same(part), out=needed)
            if rest > 0:
                np.greater(needed[:-rest], grid.same(part)[rest:], out=needed[:-rest])
            else:
                np.greater(needed[-rest:], grid.same(part)[:rest], out=needed[-rest:])
    return np.flatnonzero(needed)


def _components(count: int, a: Array, b: Array) -> Array:
    """For each of `count` nodes, the lowest node that the edges from `a` to `b` connect it to.

    SciPy's graph module does this too, but takes longer to import than a patient takes to measure.
    """
    root = np.arange(count)
    while len(a):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(root, higher := root.take(root)):
            root = higher
        a, b = root.take(a), root.take(b)
        apart = np.flatnonzero(a != b)
        a, b = a.take(apart), b.take(apart)
    return root


def zone_sizes(grid: Grid) -> tuple[Array, Array]:
    """Zones by level and size, and the sizes that occur."""
    ends = np.flatnonzero(~grid.same(_X).take(grid.voxels))
    lengths = np.diff(ends, prepend=-1)
    run_at = np.empty(len(grid.flat), np.int32)
    run_at[grid.voxels] = np.repeat(np.arange(len(ends), dtype=np.int32), lengths)
    links = {grid.offset(direction): _links(grid, direction) for direction in DIRECTIONS if direction != _X}
    a = np.concatenate([run_at.take(places) for places in links.values()], dtype=np.intp)
    b = np.concatenate([run_at[step:].take(places) for step, places in links.items()], dtype=np.intp)
    size_by_root = np.bincount(_components(len(ends), a, b), lengths).astype(np.intp)
    roots = np.flatnonzero(size_by_root > 0)
    sizes, columns = np.unique(size_by_root[roots], return_inverse=True)
    return tally(grid.levels[ends[roots]], columns, (grid.top + 1, len(sizes)))[None, 1:], sizes
