"""Gray levels in a padded flat array, where a step in any direction is a constant offset."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from itertools import product
from typing import Any, Self

import numpy as np

from brainrad.core.arrays import Array
from brainrad.features.engine.boxes import occupied, only_planes, padded

Direction = tuple[int, ...]
ALL_AXES = (0, 1, 2)


@cache
def directions(distances: Sequence[int] = (1,), axes: Sequence[int] = ALL_AXES) -> tuple[Direction, ...]:
    """List the steps along `axes` to the neighbors at these distances. Of each opposite pair, take the forward one."""
    steps = range(-max(distances), max(distances) + 1)
    every = product(*(steps if axis in axes else (0,) for axis in ALL_AXES))
    return tuple(step for step in every if step > (0, 0, 0) and max(map(abs, step)) in distances)


class GrayLevelGrid:
    """A region's gray levels, with 0 outside it. Voxels are neighbors only along `axes`.

    No step wraps around that goes up to `reach` voxels within a slice and `depth` across slices.
    """

    def __init__(
        self, levels: Array, inside: Array, *, reach: int = 1, depth: int = 1, axes: tuple[int, ...] = ALL_AXES
    ) -> None:
        # A gap between islands needs to be no wider than a step.
        near = [np.convolve(used, np.ones(reach + 1))[: len(used)] > 0 for used in occupied(inside)]
        box = padded(only_planes(inside, near), (depth, reach, reach))
        self.shape, self.axes = box.shape, axes
        self.inside = box.ravel()
        # The places of the region's voxels in the flat array.
        self.voxels = np.flatnonzero(self.inside)
        # What follows from the region alone, and is kept for all its images.
        self.shared: dict[Any, Any] = {}
        self._fill(levels)

    def _fill(self, levels: Array) -> None:
        self.levels = levels
        # Voxels by level, from level 1.
        self.counts = np.bincount(levels)[1:]
        self.top = len(self.counts)
        self.flat = np.zeros(len(self.inside), np.min_scalar_type(self.top + 1))
        self.flat[self.inside] = levels.astype(self.flat.dtype)
        # With the highest number outside the region, no place there equals any in `flat`.
        self._marked = self.flat | (self.inside.astype(self.flat.dtype) - 1)
        self._matches: dict[Direction, Array] = {}

    def with_levels(self, levels: Array) -> Self:
        """Return the same region on another image."""
        other = copy(self)
        other._fill(levels)
        return other

    def offset(self, direction: Direction) -> int:
        z, y, x = direction
        return (z * self.shape[1] + y) * self.shape[2] + x

    def allows(self, direction: Direction) -> bool:
        return len(self.axes) == 3 or not any(step for axis, step in enumerate(direction) if axis not in self.axes)

    def same(self, direction: Direction) -> Array:
        """Tell whether each place is in the region and has the level of its neighbor in `direction`."""
        if direction not in self._matches:
            step, size = self.offset(direction), len(self.flat)
            gap = abs(step)
            matches = np.empty(gap + size, bool)
            matches[:gap] = matches[size:] = False
            if self.allows(direction):
                np.equal(self._marked[:-gap], self.flat[gap:], out=matches[gap:size])
            else:
                matches[:] = False
            # Opposite directions read the same matches, one step apart.
            z, y, x = direction
            ahead, behind = (direction, (-z, -y, -x)) if step > 0 else ((-z, -y, -x), direction)
            self._matches[ahead], self._matches[behind] = matches[gap:], matches[:size]
        return self._matches[direction]
