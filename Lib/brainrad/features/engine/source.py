"""The image that is resampled or filtered: its voxels, its header, and how its intensities are normalized."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.features.engine.matrices import row_dots
from brainrad.imaging.volume import Box

# (offset, scale): a voxel v becomes (v - offset) * scale, in float64.
Normalization = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Headers:
    """The spacing, origin and direction of an image and of its mask, held by images whose voxels are not used.

    The two may differ in their last digits, which decide half-voxel ties in PyRadiomics' resampling.
    """

    image: sitk.Image
    mask: sitk.Image

    @staticmethod
    def plain(spacing: Floats) -> "Headers":
        """Take zero origin and identity direction, so that no noise of a file's header reaches a feature."""
        header = sitk.Image(1, 1, 1, sitk.sitkUInt8)
        header.SetSpacing(spacing[::-1].tolist())
        return Headers(header, header)


def with_header(voxels: Array, header: sitk.Image) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(header.GetSpacing())
    image.SetOrigin(header.GetOrigin())
    image.SetDirection(header.GetDirection())
    return image


def filled(voxels: Array) -> Array:
    """Replace each NaN or infinite voxel by the nearest finite one, since a spline or a filter would spread it."""
    if voxels.dtype.kind != "f" or (finite := np.isfinite(voxels)).all():
        return voxels
    from scipy.ndimage import distance_transform_edt  # slow to import, and seldom needed

    return voxels[tuple(distance_transform_edt(~finite, return_distances=False, return_indices=True))]


@dataclass(frozen=True, eq=False)
class Intensities:
    """An image whose voxels are normalized as they are read, so that only those near a region ever are."""

    stored: Array
    # An increasing function of a voxel, which gives float64.
    normalize: Callable[[Array], Floats] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float64) if self.normalize else self.stored.dtype

    def of(self, voxels: Array) -> Array:
        return self.normalize(voxels) if self.normalize else voxels

    def read(self, where: Box | tuple[Array, ...]) -> Array:
        return self.of(filled(np.ascontiguousarray(self.stored[where])))

    def cropped(self, box: Box) -> "Intensities":
        return Intensities(self.stored[box], self.normalize)

    def whole(self, near: Box) -> Array:
        """Return every voxel, with NaN and infinite ones filled in the box `near` and zero beyond it."""
        voxels = self.stored
        if voxels.dtype.kind == "f" and not np.isfinite(voxels).all():
            voxels = np.nan_to_num(voxels, posinf=0, neginf=0)
            voxels[near] = filled(self.stored[near])
        return self.of(voxels)

    @cached_property
    def largest(self) -> float:
        """The largest absolute intensity."""
        ends = np.array([self.stored.min(), self.stored.max()])
        if not np.isfinite(ends).all():
            finite = self.stored[np.isfinite(self.stored)]
            ends = np.array([finite.min(), finite.max()])
        return float(np.abs(self.of(ends).astype(np.float64)).max())


def normalized(voxels: Array, normalization: Normalization) -> Floats:
    result = np.subtract(voxels, normalization[0], dtype=np.float64, order="C")
    result *= normalization[1]
    return result


def standardized(voxels: Array, scale: float, outliers: float | None) -> Intensities:
    """Normalize as PyRadiomics does: by the whole image's mean and standard deviation, air included."""
    count, sums, squares, ones = 0, [], [], np.ones(voxels.shape[1:])
    for plane in voxels:
        values = plane.astype(np.float64)
        count += values.size
        if not math.isfinite(square := row_dots(values, values).sum()):
            count -= np.count_nonzero(undefined := ~np.isfinite(values))
            values[undefined] = 0
            square = row_dots(values, values).sum()
        sums.append(row_dots(values, ones).sum())
        squares.append(square)
    total = math.fsum(sums)
    variance = (math.fsum(squares) - total * total / count) / max(count - 1, 1)
    if not variance > 0:
        raise ImageError("Every voxel of the image is the same, so it cannot be normalized.")

    def normalize(some: Array) -> Floats:
        result = normalized(some, (total / count, 1 / math.sqrt(variance)))
        if outliers is not None:
            np.clip(result, -outliers, outliers, out=result)
        result *= scale
        return result

    return Intensities(voxels, normalize)
