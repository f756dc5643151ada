"""A cheap proof that two scans already line up, which spares their registration.

It asks what registration asks, at some 20,000 points and in one step: does their mutual information peak where the
headers put them, and do the edges inside the head run the same way?
"""

import itertools
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.overview import AIR, agreement
from brainrad.imaging.volume import Volume, bounding_box

_LATTICE_MM, _STEP_MM = 6.0, 2.0
_GRAY_LEVELS = 24
_MIN_POINTS = 2000
# Well under the 1 mm from which a mask may move, since the estimate can be low by half.
_STILL_MM = 0.35
# On real scans, the agreement at these points is below 0.03 for two patients, and above 0.06 for one's fair scans.
_SAME_ANATOMY = 0.055
# An overview's air, on this scale.
_AIR = AIR / 255 * _GRAY_LEVELS
# A point itself, then a step forward along each axis, then a step back.
_SIDES = np.r_[np.zeros((1, 3)), np.eye(3), -np.eye(3)]


@dataclass(frozen=True)
class Stillness:
    """What the test shows of two scans. False only means doubt."""

    in_place: bool
    same_anatomy: bool

    @property
    def passes(self) -> bool:
        return self.in_place and self.same_anatomy


class StillnessTest:
    """Points all over one scan's head, at which other scans are compared with it."""

    def __init__(self, reference: Volume) -> None:
        self._reference = reference
        spacing = reference.spacing
        self._step = np.where(spacing < _STEP_MM, np.rint(_STEP_MM / spacing), _STEP_MM / spacing)
        self._step_mm = self._step * spacing
        stride = np.maximum(np.rint(_LATTICE_MM / spacing), 1).astype(int)
        coarse = _gray(reference.array[:: stride[0], :: stride[1], :: stride[2]])
        box = bounding_box(coarse > 2 * _AIR) or (slice(0, 1),) * 3
        lattice = np.mgrid[tuple(slice(side.start - 1, side.stop + 1) for side in box)]
        self._points = lattice * stride[:, None, None, None]
        own = self._sample(reference)
        self._levels, self._edges = np.rint(own[0]).astype(np.intp).ravel(), self._gradients(own)
        self._center = self._points.mean(axis=(1, 2, 3))
        self._motions = self._small_motions(self._points.reshape(3, -1).T)

    def compare(self, other: Volume, points: Floats) -> Stillness:
        """Tell whether `other` is in the same place at `points`, and whether it shows the same anatomy."""
        if self._levels.size < _MIN_POINTS:
            return Stillness(False, False)
        sides = self._sample(other)
        return Stillness(
            self._offset(sides, points) <= _STILL_MM,
            agreement(self._edges, self._gradients(sides), (1, 1, 1)) >= _SAME_ANATOMY,
        )

    def _sample(self, volume: Volume) -> Floats:
        """Return a scan's gray levels at each side of each point."""
        matrix = np.linalg.solve(volume.affine, self._reference.affine)[:3]
        sides = matrix[:, :3] @ (_SIDES * self._step).T + matrix[:, 3:]
        indices = np.tensordot(matrix[:, :3], self._points, 1)[:, None] + sides[:, :, None, None, None]
        return _gray(_interpolate(volume.array, indices))

    def _gradients(self, sides: Floats) -> Floats:
        """Return the gradient at each point, and NaN at the head's outline and beyond."""
        gradients = (sides[1:4] - sides[4:]) / self._step_mm[:, None, None, None]
        return np.where(sides.min(axis=0) > _AIR, gradients, np.nan)

    def _offset(self, sides: Floats, points: Floats) -> float:
        """Estimate how far `points` lie from the peak of mutual information, by one step of Newton's method."""
        pairs = self._levels * _GRAY_LEVELS + np.rint(sides).astype(np.intp).reshape(len(_SIDES), -1)
        counts = np.bincount(pairs.ravel(), minlength=_GRAY_LEVELS**2).reshape(_GRAY_LEVELS, -1) + 1.0
        information = np.log(counts / counts.sum(axis=0) / counts.sum(axis=1)[:, None]).ravel()[pairs]
        here, ahead, behind = information[0], information[1:4], information[4:]
        slopes = (ahead - behind) / (2 * self._step_mm[:, None])
        bends = (2 * here - ahead - behind) / self._step_mm[:, None] ** 2
        motions = self._motions.reshape(-1, 6)
        curvature = motions.T @ (motions * bends.reshape(-1, 1))
        if np.linalg.eigvalsh(curvature)[0] <= 0:
            return np.inf
        pose = np.linalg.solve(curvature, slopes.ravel() @ motions)
        indices = np.linalg.solve(self._reference.affine[:3, :3], (points - self._reference.affine[:3, 3]).T).T
        return float(np.linalg.norm(self._small_motions(indices) @ pose, axis=0).mean())

    def _small_motions(self, indices: Array) -> Floats:
        """Return how far each point moves along each axis, for a small shift along or turn about each axis."""
        offsets = (indices - self._center) * self._reference.spacing
        turns = np.cross(np.eye(3), offsets[:, None]).transpose(2, 0, 1)
        return np.concatenate([np.broadcast_to(np.eye(3)[:, None], turns.shape), turns], axis=2)


def _gray(values: Array) -> Floats:
    """Scale intensities of any unit to the gray levels. Those that are not finite count as air."""
    some = values.ravel()[::7]
    low, high = np.percentile(some[np.isfinite(some)], [0.5, 99.7]) if np.isfinite(some).any() else (0.0, 0.0)
    return np.fmin(np.fmax((values - low) * ((_GRAY_LEVELS - 1) / (high - low or 1)), 0), _GRAY_LEVELS - 1)


def _interpolate(voxels: Array, indices: Floats) -> Floats:
    """Interpolate linearly at array indices, one axis of `voxels` to a row. The outermost voxels go on forever."""
    neighbors = []
    for index, count in zip(indices, voxels.shape, strict=True):
        index = np.clip(index, 0, count - 1)
        low = (index + 0.01).astype(np.intp)
        part = index - low
        on_voxels = part.max() < 0.01
        neighbors.append([(low, 1.0)] if on_voxels else [(low, 1 - part), (np.minimum(low + 1, count - 1), part)])
    corners = itertools.product(*neighbors)
    return np.asarray(sum(voxels[z, y, x] * (a * b * c) for (z, a), (y, b), (x, c) in corners))
