"""PyRadiomics' resampling: a B-spline for the image and the nearest voxel for the mask, on a corner-aligned grid."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.features.engine.boxes import CroppedMask, check_box_size, grown
from brainrad.features.engine.spline import REACH, interpolate
from brainrad.features.engine.voxels import Intensity, filled, finite_image, normalized
from brainrad.imaging.volume import Box, bounding_box

# PyRadiomics' padDistance. It sets the grid's origin, whose rounding decides half-voxel ties in the mask.
_PAD = 5
# Our interpolated values and ITK's differ by less than this share of the largest intensity.
_NOISE = 2e-12


@dataclass(frozen=True, eq=False)
class _Target:
    """The new grid, which has the mask's direction."""

    shape: Array
    spacing: Floats
    origin: tuple[float, ...]
    direction: tuple[float, ...]

    def within(self, image: sitk.Image) -> tuple[Floats, Floats]:
        """(start, steps): voxel k lies at the continuous index `start + steps @ k` of `image`."""
        ours = np.reshape(self.direction, (3, 3)) * self.spacing[::-1]
        theirs = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        start = image.TransformPhysicalPointToContinuousIndex(self.origin)
        return np.array(start[::-1]), np.linalg.solve(theirs, ours)[::-1, ::-1]

    def by_itk(self, image: sitk.Image, interpolator: int) -> Array:
        size, spacing = self.shape[::-1].tolist(), self.spacing[::-1].tolist()
        result = sitk.Resample(image, size, sitk.Transform(), interpolator, self.origin, spacing, self.direction)
        return sitk.GetArrayFromImage(result)


def _target(mask: sitk.Image, box: Box, new: Floats) -> _Target:
    old = np.array(mask.GetSpacing()[::-1])
    ratio = old / new
    start, stop = np.array([(s.start, s.stop) for s in box]).T
    first = np.floor((start - 0.5) * ratio - _PAD).clip(0)
    last = np.minimum(np.ceil((stop - 0.5) * ratio + _PAD), np.ceil(mask.GetSize()[::-1] * ratio) - 1)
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


def _new_mask(marks: CroppedMask, target: _Target) -> Array:
    places = _places(*target.within(marks.header), target.shape)
    if any((np.abs(along % 1 - 0.5) < 1e-9).any() for along in places):
        # Halfway between two voxels, the choice falls to the rounding in ITK's arithmetic.
        return target.by_itk(marks.image(), sitk.sitkNearestNeighbor)
    return _nearest(np.pad(marks.inside, 1), [at - (s.start - 1) for at, s in zip(places, marks.box, strict=True)])


def _cast(values: Floats, dtype: np.dtype) -> Array:
    """As ITK casts: integers are clamped and truncated."""
    return (values if dtype.kind == "f" else values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)


def resample(
    image: sitk.Image, marks: CroppedMask, spacing: Floats, intensity: Intensity | None
) -> tuple[Array, Array]:
    """The region's values at `spacing`, and where they lie in its new bounding box."""
    target = _target(marks.header, marks.box, spacing)
    new_mask = _new_mask(marks, target)
    new_box = bounding_box(new_mask)
    if new_box is None:
        raise MaskError("Nothing of the region is left after resampling. Use a finer spacing (--spacing).")
    inside = new_mask[new_box] != 0

    voxels = sitk.GetArrayViewFromImage(image)
    window = grown(marks.box, REACH, voxels.shape)
    samples = normalized(filled(voxels[window]), intensity)
    start, steps = target.within(image)
    start += steps @ [s.start for s in new_box] - [s.start for s in window]
    places = _places(start, steps, inside.shape)
    values = interpolate(samples, places, steps - np.diag(np.diag(steps)), inside)
    if intensity:
        return values, inside

    # In flat areas, and where the new grid meets the old, ITK computes 100 as 99.99999999999999 or as
    # 100.00000000000001, which truncate and bin differently. Only its own run on the whole image has that noise.
    noise = _NOISE * max(samples.max(), -samples.min())
    if voxels.dtype.kind == "f":
        doubtful = np.abs(values - _nearest(samples, places)[inside]) <= noise
    else:
        doubtful = np.trunc(values - noise) != np.trunc(values + noise)
    if doubtful.any():
        return target.by_itk(finite_image(image, marks.box), sitk.sitkBSpline)[new_box][inside], inside
    return _cast(values, voxels.dtype), inside
