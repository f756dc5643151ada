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
    """A region's gray levels on some images, with 0 outside it. Voxels are neighbors only along `axes`.

    `levels` has a row for each image. Their boxes follow one another, so that one pass counts them all.
    No step wraps around that goes up to `reach` voxels within a slice and `depth` across slices.
    """

    def __init__(
        self, levels: Array, inside: Array, *, reach: int = 1, depth: int = 1, axes: tuple[int, ...] = ALL_AXES
    ) -> None:
        # A gap between islands needs to be no wider than a step.
        near = [np.convolve(used, np.ones(reach + 1))[: len(used)] > 0 for used in occupied(inside)]
        box = padded(only_planes(inside, near), (depth, reach, reach))
        self.images, self.shape, self.axes = len(levels), box.shape, axes
        self.inside = np.tile(box.ravel(), self.images)
        # The places of the region's voxels in the flat array.
        self.voxels = np.flatnonzero(self.inside)
        # What follows from the region alone, and is kept for its next images.
        self.shared: dict[Any, Any] = {}
        self._fill(levels)

    def _fill(self, levels: Array) -> None:
        self.top = int(levels.max())
        self.levels = levels.astype(np.min_scalar_type(self.top + 1), copy=False)
        self.flat = np.zeros(len(self.inside), self.levels.dtype)
        self.flat[self.inside] = self.levels.ravel()
        # With the highest number outside the region, no place there equals any in `flat`.
        self._marked = self.flat | (self.inside.astype(self.flat.dtype) - 1)
        self._matches: dict[Direction, Array] = {}
        # Voxels by image and level.
        self.counts = np.bincount(self.cells(), minlength=self.images * self.top).reshape(-1, self.top)

    def with_levels(self, levels: Array) -> Self:
        """Return the same region on as many other images."""
        other = copy(self)
        other._fill(levels)
        return other

    def cells(self, rows: int = 1) -> Array:
        """Give each voxel its place in the first row of its image's table, which has a column for each level."""
        size = rows * self.top
        starts = np.arange(0, self.images * size, size, dtype=np.min_scalar_type(self.images * size))
        return (self.levels - 1 + starts[:, None]).ravel()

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
