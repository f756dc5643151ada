"""Images in one axis order, whatever order they were stored in, and regions on them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats

Box = tuple[slice, ...]

# Headers hold exact halves, such as 0.78125, with noise on either side. Rounding up from a little below the half
# settles them, so that a file and the node loaded from it give the same numbers.
_OFF_CENTER_HALF = 0.515


def round_header_values(values: Floats, decimals: int) -> Floats:
    """Round spacings, origins or cosines so that a header's noise cannot decide the result."""
    return np.floor(values * 10.0**decimals + _OFF_CENTER_HALF) / 10.0**decimals


def affine_of(header: sitk.Image | sitk.ImageFileReader) -> Floats:
    """Return the matrix that takes an array index along the three axes of space to LPS mm."""
    directions = np.reshape(header.GetDirection(), (header.GetDimension(), -1))
    affine = np.eye(4)
    affine[:3, :3] = (directions * header.GetSpacing())[:3, 2::-1]
    affine[:3, 3] = header.GetOrigin()[:3]
    return affine


def bounding_box(array: Array) -> Box | None:
    """Return the smallest box around what is not zero in the first three axes."""
    # Looking at bytes finds the slices several times faster than comparing values.
    slices = np.flatnonzero(np.ascontiguousarray(array).reshape(len(array), -1).view(np.uint8).max(axis=1))
    if not slices.size:
        return None
    plane = np.logical_or.reduce(array[slices[0] : slices[-1] + 1], axis=(0, *range(3, array.ndim)), dtype=bool)
    rows, columns = np.flatnonzero(plane.any(axis=1)), np.flatnonzero(plane.any(axis=0))
    return tuple(slice(int(i[0]), int(i[-1]) + 1) for i in (slices, rows, columns)) if rows.size else None


@dataclass(frozen=True, eq=False)
class Patch:
    """A region on a volume's grid: a small boolean array and the index of its first voxel."""

    inside: Array
    start: Array

    @property
    def box(self) -> Box:
        return tuple(slice(int(i), int(i) + n) for i, n in zip(self.start, self.inside.shape, strict=True))

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.inside))

    @staticmethod
    def of(inside: Array) -> Patch:
        """Crop a boolean array that fills the whole grid to its region."""
        return Patch(inside, np.zeros(3, int)).tight()

    def tight(self) -> Patch:
        box = bounding_box(self.inside) if self.count else None
        return Patch(self.inside[box], self.start + [side.start for side in box]) if box else self

    def within(self, box: Box) -> Array:
        """Return the region as an array that fills `box`."""
        low, high = np.array([(side.start, side.stop) for side in box]).T
        filled = np.zeros(high - low, bool)
        first, last = np.maximum(low, self.start), np.minimum(high, self.start + self.inside.shape)
        if (first < last).all():
            part = self.inside[tuple(map(slice, first - self.start, last - self.start))]
            filled[tuple(map(slice, first - low, last - low))] = part
        return filled

    def without(self, other: Patch) -> Patch:
        return Patch(self.inside & ~other.within(self.box), self.start).tight()

    def clipped(self, shape: tuple[int, ...]) -> Patch:
        """Return the part that lies in a volume of this shape."""
        low, high = np.clip(self.start, 0, shape), np.clip(self.start + self.inside.shape, 0, shape)
        return Patch(self.within(tuple(map(slice, low, high))), low).tight()

    def dilated(self, radii: Array) -> Patch:
        """Grow the region by an ellipsoid with these radii in voxels."""
        return self._combined(radii, np.logical_or)

    def eroded(self, radii: Array) -> Patch:
        """Shrink the region by an ellipsoid with these radii in voxels."""
        return self._combined(radii, np.logical_and)

    def _combined(self, radii: Array, combine: np.ufunc) -> Patch:
        # Importing scipy.ndimage for this would take as long as importing NumPy and SimpleITK together.
        padded = np.pad(self.inside, [(2 * n, 2 * n) for n in radii])
        shifted = np.lib.stride_tricks.sliding_window_view(padded, tuple(self.inside.shape + 2 * radii))
        result = shifted[tuple(radii)].copy()
        for corner in np.ndindex(shifted.shape[:3]):
            if (((corner - radii) / np.maximum(radii, 1)) ** 2).sum() <= 1:
                combine(result, shifted[corner], out=result)
        return Patch(result, self.start - radii)


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels, and the matrix that takes their array index to LPS mm."""

    array: Array
    affine: Floats
    # `array` may be a view of this image's memory, which lasts only as long as the image.
    owner: sitk.Image | None = None

    @staticmethod
    def stored(image: sitk.Image) -> Volume:
        """Return a view of `image` in its own axis order."""
        return Volume(sitk.GetArrayViewFromImage(image), affine_of(image), image)

    def oriented(self) -> Volume:
        """Return a view whose axes run as nearly as they can to superior, posterior and left."""
        cosines = round_header_values(self.affine[2::-1, :3] / np.linalg.norm(self.affine[:3, :3], axis=0), 4)
        order, reversed_axes = _nearest_axes(cosines.astype(float).tobytes())
        array, affine = self.array.transpose(order), self.affine[:, (*order, 3)]
        for axis in reversed_axes:
            array = np.flip(array, axis)
            affine[:, 3] += affine[:, axis] * (array.shape[axis] - 1)
            affine[:, axis] *= -1
        return Volume(array, affine, self.owner)

    def cropped(self, box: Box) -> Volume:
        affine = self.affine.copy()
        affine[:3, 3] = self.point([side.start for side in box])
        return Volume(self.array[box], affine, self.owner)

    @cached_property
    def spacing(self) -> Floats:
        """The voxel size in mm along the array's axes, without the header's rounding noise."""
        return round_header_values(np.linalg.norm(self.affine[:3, :3], axis=0), 4)

    @property
    def voxel_ml(self) -> float:
        return float(self.spacing.prod()) / 1000

    @property
    def box(self) -> Box:
        return tuple(slice(0, n) for n in self.array.shape[:3])

    def point(self, index: Array | list[float]) -> Floats:
        return self.affine[:3, :3] @ index + self.affine[:3, 3]

    def values(self, region: Patch) -> Array:
        """Return the voxels of a region, in storage order."""
        return self.array[region.box][region.inside]

    def image(self) -> sitk.Image:
        """Return a copy as a SimpleITK image."""
        image = sitk.GetImageFromArray(self.array.view(np.uint8) if self.array.dtype == bool else self.array)
        axes = self.affine[:3, 2::-1]
        spacing = np.linalg.norm(axes, axis=0)
        image.SetSpacing(spacing.tolist())
        image.SetDirection((axes / spacing).ravel().tolist())
        image.SetOrigin(self.affine[:3, 3].tolist())
        return image


@lru_cache(maxsize=32)
def _nearest_axes(matrix: bytes) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """From the direction cosines, find the order of the axes and those to reverse. Every check of a header asks."""
    cosines = np.frombuffer(matrix).reshape(3, 3)

    def fit(order: tuple[int, ...]) -> tuple[float, ...]:
        turned = cosines[:, order] * np.sign(np.diag(cosines[:, order]))
        # The cosines themselves settle a scan at 45 degrees.
        return round(float(np.trace(turned)), 6), *turned.ravel()

    order = max(itertools.permutations(range(3)), key=fit)
    return order, tuple(np.flatnonzero(np.diag(cosines[:, order]) < 0).tolist())


def whole_voxel_shift(matrix: Array) -> Array | None:
    """Return the shift that a matrix between two grids' indices amounts to, where their voxels coincide."""
    shift = np.rint(matrix[:3, 3])
    same = np.abs(matrix[:3, :3] - np.eye(3)).max() < 1e-3 and np.abs(matrix[:3, 3] - shift).max() < 0.05
    return shift.astype(int) if same else None


def share_grid(first: Volume, second: Volume) -> bool:
    """Tell whether the voxels of two oriented volumes coincide, however each is cropped."""
    return whole_voxel_shift(np.linalg.solve(second.affine, first.affine)) is not None
