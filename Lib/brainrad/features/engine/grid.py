"""Gray levels in a padded flat array, where a step in any direction is a constant offset."""

from itertools import product

import numpy as np

from brainrad.core.arrays import Array
from brainrad.features.engine.boxes import occupied, only_planes

Direction = tuple[int, ...]
NEIGHBORS: tuple[Direction, ...] = tuple(d for d in product((-1, 0, 1), repeat=3) if any(d))
# One of each opposite pair: the one with a positive offset.
DIRECTIONS = NEIGHBORS[13:]


class GrayLevelGrid:
    """A region's gray levels, with 0 outside it. No step of up to `reach` voxels within a slice wraps around."""

    def __init__(self, levels: Array, inside: Array, *, reach: int = 1) -> None:
        # A gap between islands needs to be no wider than a step.
        near = [np.convolve(used, np.ones(reach + 1))[: len(used)] > 0 for used in occupied(inside)]
        padded = np.pad(only_planes(inside, near), ((1, 1), (reach, reach), (reach, reach)))
        self.shape = padded.shape
        self.inside = padded.ravel()
        # The region's voxels: their places in the flat array, and their levels.
        self.voxels = np.flatnonzero(self.inside)
        self.levels = levels
        # Voxels by level, from level 1.
        self.counts = np.bincount(levels)[1:]
        self.top = len(self.counts)
        self.flat = np.zeros(padded.size, np.min_scalar_type(self.top))
        self.flat[self.voxels] = levels.astype(self.flat.dtype)
        self._matches: dict[int, Array] = {}

    def offset(self, direction: Direction) -> int:
        z, y, x = direction
        return (z * self.shape[1] + y) * self.shape[2] + x

    def same(self, direction: Direction) -> Array:
        """Tell whether each place is in the region and has the level of its neighbor in `direction`."""
        step, size = self.offset(direction), len(self.flat)
        gap = abs(step)
        if gap not in self._matches:
            # Opposite directions read the same matches, one step apart.
            self._matches[gap] = np.zeros(gap + size, bool)
            matches = np.equal(self.flat[:-gap], self.flat[gap:], out=self._matches[gap][gap:size])
            matches &= self.inside[:-gap]
        return self._matches[gap][gap:] if step > 0 else self._matches[gap][:size]
