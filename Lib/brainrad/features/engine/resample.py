"""PyRadiomics' resampling: a B-spline for the image and the nearest voxel for the mask, on a corner-aligned grid."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.features.engine.boxes import check_box_size, padded_box
from brainrad.features.engine.spline import REACH, interpolate
from brainrad.imaging.volume import Box, Patch, Volume, bounding_box

# PyRadiomics' padDistance. It sets the grid's origin, whose rounding decides half-voxel ties in the mask.
_PAD = 5
# Our interpolated values and ITK's differ by less than this share of the largest intensity.
_NOISE = 2e-12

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

    def whole_image(self, volume: Volume, roi: Patch) -> sitk.Image:
        """Build the image for ITK, with NaN and infinite voxels filled near the region and zero beyond."""
        voxels = volume.array
        if voxels.dtype.kind == "f" and not np.isfinite(voxels).all():
            window = padded_box(roi.box, REACH, voxels.shape)
            voxels = np.nan_to_num(voxels, posinf=0, neginf=0)
            voxels[window] = _filled(volume.array[window])
        return _with_header(voxels, self.image)

    def whole_mask(self, volume: Volume, roi: Patch) -> sitk.Image:
        return _with_header(roi.within(volume.box).view(np.uint8), self.mask)


def _with_header(voxels: Array, header: sitk.Image) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(header.GetSpacing())
    image.SetOrigin(header.GetOrigin())
    image.SetDirection(header.GetDirection())
    return image


def _filled(voxels: Array) -> Array:
    """Replace each NaN or infinite voxel by the nearest finite one, since a spline would spread it."""
    if voxels.dtype.kind != "f" or (finite := np.isfinite(voxels)).all():
        return voxels
    from scipy.ndimage import distance_transform_edt  # slow to import, and seldom needed

    return voxels[tuple(distance_transform_edt(~finite, return_distances=False, return_indices=True))]


def normalized(voxels: Array, normalization: Normalization | None) -> Floats:
    result = voxels.astype(np.float64, order="C")
    if normalization:
        result -= normalization[0]
        result *= normalization[1]
    return result


@dataclass(frozen=True, eq=False)
class _Target:
    """The new grid, which has the mask's direction."""

    shape: Array
    spacing: Floats
    origin: tuple[float, ...]
    direction: tuple[float, ...]

    def within(self, image: sitk.Image) -> tuple[Floats, Floats]:
        """Return (start, steps), such that voxel k lies at the continuous index `start + steps @ k` of `image`."""
        ours = np.reshape(self.direction, (3, 3)) * self.spacing[::-1]
        theirs = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        start = image.TransformPhysicalPointToContinuousIndex(self.origin)
        return np.array(start[::-1]), np.linalg.solve(theirs, ours)[::-1, ::-1]

    def by_itk(self, image: sitk.Image, interpolator: int) -> Array:
        size, spacing = self.shape[::-1].tolist(), self.spacing[::-1].tolist()
        result = sitk.Resample(image, size, sitk.Transform(), interpolator, self.origin, spacing, self.direction)
        return sitk.GetArrayFromImage(result)


def _target(mask: sitk.Image, old_shape: tuple[int, ...], box: Box, new: Floats) -> _Target:
    old = np.array(mask.GetSpacing()[::-1])
    ratio = old / new
    start, stop = np.array([(s.start, s.stop) for s in box]).T
    first = np.floor((start - 0.5) * ratio - _PAD).clip(0)
    last = np.minimum(np.ceil((stop - 0.5) * ratio + _PAD), np.ceil(old_shape * ratio) - 1)
    shape = last - first + 1
    check_box_size(shape.tolist())
    corner = 0.5 * (new - old) / old + first / ratio
    origin = mask.TransformContinuousIndexToPhysicalPoint(corner[::-1].tolist())
    return _Target(shape.astype(int), new, origin, mask.GetDirection())


def _places(start: Floats, steps: Floats, shape: Array | tuple[int, ...]) -> list[Floats]:
    return [start[axis] + steps[axis, axis] * np.arange(size) for axis, size in enumerate(shape)]


def _nearest(voxels: Array, places: list[Floats]) -> Array:
    for axis in (2, 1, 0):
        voxels = voxels.take(np.rint(places[axis]).astype(np.intp), axis=axis, mode="clip")
    return voxels


def _new_mask(volume: Volume, roi: Patch, headers: Headers, target: _Target) -> Array:
    places = _places(*target.within(headers.mask), target.shape)
    if any((np.abs(along % 1 - 0.5) < 1e-9).any() for along in places):
        # Halfway between two voxels, the choice falls to the rounding in ITK's arithmetic.
        return target.by_itk(headers.whole_mask(volume, roi), sitk.sitkNearestNeighbor)
    return _nearest(np.pad(roi.inside, 1), [at - (s.start - 1) for at, s in zip(places, roi.box, strict=True)])


def _cast(values: Floats, dtype: np.dtype) -> Array:
    """Cast as ITK does: integers are clamped and truncated."""
    return (values if dtype.kind == "f" else values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)


def resample(
    volume: Volume, roi: Patch, headers: Headers, spacing: Floats, normalization: Normalization | None
) -> tuple[Array, Array]:
    """Return the region's values at `spacing`, and where they lie in its new bounding box."""
    target = _target(headers.mask, volume.array.shape, roi.box, spacing)
    new_mask = _new_mask(volume, roi, headers, target)
    new_box = bounding_box(new_mask)
    if new_box is None:
        raise MaskError("Nothing of the region is left after resampling. Use a finer `spacing`.")
    inside = new_mask[new_box] != 0

    voxels = volume.array
    window = padded_box(roi.box, REACH, voxels.shape)
    samples = normalized(_filled(voxels[window]), normalization)
    start, steps = target.within(headers.image)
    start += steps @ [s.start for s in new_box] - [s.start for s in window]
    places = _places(start, steps, inside.shape)
    values = interpolate(samples, places, steps - np.diag(np.diag(steps)), inside)
    if normalization:
        return values, inside

    # In flat areas, and where the new grid meets the old, ITK computes 100 as 99.99999999999999 or as
    # 100.00000000000001, which truncate and bin differently. Only its own run on the whole image has that noise.
    noise = _NOISE * max(samples.max(), -samples.min())
    if voxels.dtype.kind == "f":
        doubtful = np.abs(values - _nearest(samples, places)[inside]) <= noise
    else:
        doubtful = np.trunc(values - noise) != np.trunc(values + noise)
    if doubtful.any():
        return target.by_itk(headers.whole_image(volume, roi), sitk.sitkBSpline)[new_box][inside], inside
    return _cast(values, voxels.dtype), inside
