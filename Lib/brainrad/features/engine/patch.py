"""A region's voxels, cut out of an image and resampled as PyRadiomics does it."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.core.recipe import Texture
from brainrad.features.engine.boxes import Box, bounding_box, check_size, grown
from brainrad.features.engine.levels import check_levels, checked_range, settled
from brainrad.features.engine.spline import REACH, interpolate

# (offset, scale): a voxel v becomes (v - offset) * scale, in float64.
Intensity = tuple[float, float]

# PyRadiomics' padDistance. It sets the grid's origin, whose rounding decides half-voxel ties in the mask.
_PAD = 5
# Our interpolated values and ITK's differ by less than this share of the largest intensity.
_NOISE = 2e-12


@dataclass(frozen=True, eq=False)
class Patch:
    """`inside` marks the region in its bounding box, and `values` are its voxels in storage order."""

    values: Array
    inside: Array
    spacing: Floats


def _stored(image: sitk.Image, mask: sitk.Image) -> tuple[Box, Patch]:
    """The region as it is stored, and where it lies."""
    marks = sitk.GetArrayViewFromImage(mask)
    box = bounding_box(marks)
    inside = marks[box] != 0
    values = sitk.GetArrayViewFromImage(image)[box][inside]
    if values.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{bad:,} of the region's {len(values):,} voxels are NaN or infinite. Mask them out.")
    return box, Patch(values, inside, np.array(image.GetSpacing()[::-1]))


def _filled(voxels: Array) -> Array:
    """Each NaN or infinite voxel replaced by the nearest finite one, since a spline would spread it."""
    if voxels.dtype.kind != "f" or (finite := np.isfinite(voxels)).all():
        return voxels
    from scipy.ndimage import distance_transform_edt  # slow to import, and seldom needed

    return voxels[tuple(distance_transform_edt(~finite, return_distances=False, return_indices=True))]


def finite_image(image: sitk.Image, box: Box) -> sitk.Image:
    """`image` without NaN or infinite voxels: filled within a spline's reach of `box`, and zero beyond."""
    voxels = sitk.GetArrayViewFromImage(image)
    if voxels.dtype.kind != "f" or np.isfinite(voxels).all():
        return image
    window = grown(box, REACH, voxels.shape)
    cleaned = np.nan_to_num(voxels, posinf=0, neginf=0)
    cleaned[window] = _filled(voxels[window])
    result = sitk.GetImageFromArray(cleaned)
    result.CopyInformation(image)
    return result


def _normalized(voxels: Array, intensity: Intensity | None) -> Floats:
    result = voxels.astype(np.float64)
    if intensity:
        result -= intensity[0]
        result *= intensity[1]
    return result


def _new_grid(mask: sitk.Image, box: Box, new: Floats) -> sitk.ResampleImageFilter:
    """A filter onto PyRadiomics' grid, which is aligned to the corner of the mask's."""
    old = np.array(mask.GetSpacing()[::-1])
    ratio = old / new
    start, stop = np.array([(s.start, s.stop) for s in box]).T
    first = np.floor((start - 0.5) * ratio - _PAD).clip(0)
    last = np.minimum(np.ceil((stop - 0.5) * ratio + _PAD), np.ceil(mask.GetSize()[::-1] * ratio) - 1)
    shape = last - first + 1
    check_size(shape.tolist())
    origin = 0.5 * (new - old) / old + first / ratio
    grid = sitk.ResampleImageFilter()
    grid.SetSize(shape[::-1].astype(int).tolist())
    grid.SetOutputSpacing(new[::-1].tolist())
    grid.SetOutputDirection(mask.GetDirection())
    grid.SetOutputOrigin(mask.TransformContinuousIndexToPhysicalPoint(origin[::-1].tolist()))
    return grid


def _index_map(source: sitk.Image, target: sitk.Image) -> tuple[Floats, Floats]:
    """(start, steps): voxel k of `source` lies at the continuous index `start + steps @ k` of `target`."""
    source_axes, target_axes = (np.reshape(i.GetDirection(), (3, 3)) * i.GetSpacing() for i in (source, target))
    start = target.TransformPhysicalPointToContinuousIndex(source.GetOrigin())
    return np.array(start[::-1]), np.linalg.solve(target_axes, source_axes)[::-1, ::-1]


def _cast(values: Floats, dtype: np.dtype) -> Array:
    """As ITK casts: integers are clamped and truncated."""
    return (values if dtype.kind == "f" else values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).astype(dtype)


def _nearest(samples: Floats, start: Floats, steps: Floats, inside: Array) -> Floats:
    for axis, size in enumerate(inside.shape):
        places = np.rint(start[axis] + steps[axis, axis] * np.arange(size))
        samples = samples.take(places.astype(np.intp), axis=axis, mode="clip")
    return samples[inside]


def _resampled(image: sitk.Image, mask: sitk.Image, box: Box, new: Floats, intensity: Intensity | None) -> Patch:
    grid = _new_grid(mask, box, new)
    grid.SetInterpolator(sitk.sitkNearestNeighbor)
    new_mask = grid.Execute(mask)
    marks = sitk.GetArrayViewFromImage(new_mask)
    new_box = bounding_box(marks, if_empty="Nothing of the region is left after resampling. Use a finer spacing.")
    inside = marks[new_box] != 0

    voxels = sitk.GetArrayViewFromImage(image)
    window = grown(box, REACH, voxels.shape)
    samples = _normalized(_filled(voxels[window]), intensity)
    start, steps = _index_map(new_mask, image)
    start += steps @ [s.start for s in new_box] - [s.start for s in window]
    values = interpolate(samples, start, steps, inside)
    if intensity:
        return Patch(values, inside, new)

    # In flat areas, and where the new grid meets the old, ITK computes 100 as 99.99999999999999 or as
    # 100.00000000000001, which truncate and bin differently. Only its own run on the whole image has that noise.
    noise = _NOISE * max(samples.max(), -samples.min())
    if voxels.dtype.kind == "f":
        doubtful = np.abs(values - _nearest(samples, start, steps, inside)) <= noise
    else:
        doubtful = np.trunc(values - noise) != np.trunc(values + noise)
    if not doubtful.any():
        return Patch(_cast(values, voxels.dtype), inside, new)
    grid.SetInterpolator(sitk.sitkBSpline)
    return Patch(sitk.GetArrayFromImage(grid.Execute(finite_image(image, box)))[new_box][inside], inside, new)


def cut_patch(image: sitk.Image, mask: sitk.Image, texture: Texture, intensity: Intensity | None = None) -> Patch:
    """The region of `mask`, which has the image's grid, at the texture's spacing and fit for its bins."""
    box, patch = _stored(image, mask)
    # A spline would lend a flat region some texture from its surroundings.
    checked_range(patch.values)
    wanted = np.array(texture.spacing or (0, 0, 0))[::-1]
    # As in PyRadiomics, an axis along which the region is one voxel thick keeps its spacing.
    new = np.where((wanted == 0) | (np.array(patch.inside.shape) == 1), mask.GetSpacing()[::-1], wanted)
    if not np.allclose(patch.spacing, new):
        patch = _resampled(image, mask, box, new, intensity)
    else:
        check_size(patch.inside.shape)
        if intensity:
            patch = replace(patch, values=_normalized(patch.values, intensity))
    check_levels(patch.values, texture)
    return replace(patch, values=settled(patch.values, texture)) if intensity else patch
