"""Carry a mask through physical space onto an image's grid."""

import itertools

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import Mask
from brainrad.core.errors import MaskError
from brainrad.imaging.itk import check_image_size
from brainrad.imaging.volume import Patch, Volume, bounding_box, whole_voxel_shift

# The share of a region that may lie outside an image.
MAX_OUTSIDE = 0.02
# Parallel grids put whole planes of points on a voxel's face. A nudge, in voxels, beyond any header's rounding
# settles them. Oblique grids meet a face at single points, and need only outweigh the arithmetic's rounding.
_PARALLEL_NUDGE, _OBLIQUE_NUDGE = 2e-3, 1e-6
# Added to a ratio of voxel sizes before it is truncated, so that 4.9999 counts as 5.
_RATIO_SLACK = 0.013


def drawn_region(mask: Mask, what: str) -> Volume:
    """Return the mask as oriented booleans in their tightest box, so that how it was stored is forgotten."""
    stored = Volume.stored(mask.image)
    box = bounding_box(stored.array)
    if box is None:
        raise MaskError(f"The {what} is empty.")
    region = stored.cropped(box).oriented()
    return Volume(np.not_equal(region.array, 0, order="C"), region.affine)


def transfer(
    region: Volume, target: Volume, *, what: str, where: str, motion: Floats | None = None
) -> tuple[Patch, list[str]]:
    """Return `region` on the grid of `target`, and warnings. `motion` takes the target's points to the region's."""
    to_region = np.linalg.solve(region.affine, target.affine if motion is None else motion @ target.affine)
    to_target = np.linalg.inv(to_region)
    if not (np.abs(to_target).max() < 1e6 and np.abs(to_region[:3, :3]).max() < 500):
        raise MaskError(
            f"The {what} lies far outside {where}, or has another scale. Check both headers and their units."
        )
    shift = whole_voxel_shift(to_target)
    if shift is not None:
        whole = Patch(region.array, shift)
    else:
        corners = np.array(list(itertools.product(*((-0.5, n - 0.5) for n in region.array.shape))))
        reach = corners @ to_target[:3, :3].T + to_target[:3, 3]
        start = np.floor(reach.min(axis=0)).astype(int) - 1
        shape = np.ceil(reach.max(axis=0)).astype(int) + 2 - start
        check_image_size(shape.tolist(), f"On the grid of {where}, the {what}")
        whole = Patch(
            _resample(region.array, to_region, start, shape, int(np.ptp(reach, axis=0).round(2).argmin())), start
        )
    if not whole.count:
        raise MaskError(f"The {what} is smaller than a voxel of {where}. Draw a larger one.")
    patch = whole.clipped(target.array.shape)
    outside = 1 - patch.count / whole.count
    if outside > MAX_OUTSIDE:
        raise MaskError(
            f"{outside:.0%} of the {what} lies outside {where}. Check that both are of the same examination."
        )
    return patch, [f"{max(outside, 0.001):.1%} of the {what} lies outside {where} and was left out."] if outside else []


def mask_on_stored_grid(mask: Mask, stored: Volume) -> tuple[Patch, list[str]]:
    """Put `mask` on the grid of a volume that keeps its file's axis order. Also return warnings."""
    patch, warnings = transfer(drawn_region(mask, "mask"), stored.oriented(), what="mask", where="the image")
    inside = np.zeros(stored.array.shape, bool)
    Volume(inside, stored.affine).oriented().array[patch.box] = patch.inside
    return Patch.of(inside), warnings


def _resample(inside: Array, to_region: Array, start: Array, shape: Array, thin_axis: int) -> Array:
    """Take the nearest neighbor. A region thinner than a voxel takes the fullest voxel of each column."""
    nearest = _sample(inside, to_region, start, shape, np.ones(3))
    if np.count_nonzero(nearest) > 1.5 * np.count_nonzero(nearest.any(axis=thin_axis)):
        return nearest
    parts = np.ones(3, int)
    parts[thin_axis] = 2 * int(np.linalg.norm(to_region[:3, thin_axis]) + _RATIO_SLACK) + 7
    fine = np.moveaxis(_sample(inside, to_region, start - 0.5 + 0.5 / parts, shape * parts, 1 / parts), thin_axis, 0)
    hits = fine.reshape(shape[thin_axis], parts[thin_axis], *fine.shape[1:]).sum(axis=1)
    footprint = hits.any(axis=0)
    if hits.sum() > parts[thin_axis] * np.count_nonzero(footprint):
        return nearest
    fullest = np.arange(len(hits))[:, None, None] == hits.argmax(axis=0)
    return np.moveaxis(fullest & footprint, 0, thin_axis)


def _sample(inside: Array, to_region: Floats, start: Array, shape: Array, step: Floats) -> Array:
    """Sample `inside` at the target's indices start, start + step and so on."""
    linear = to_region[:3, :3] * step
    nudge = np.where(np.count_nonzero(np.abs(linear) > 1e-4, axis=1) == 1, _PARALLEL_NUDGE, _OBLIQUE_NUDGE)
    offset = to_region[:3, :3] @ start + to_region[:3, 3] + nudge
    transform = sitk.AffineTransform(linear[::-1, ::-1].ravel().tolist(), offset[::-1].tolist())
    image = sitk.GetImageFromArray(inside.view(np.uint8))
    sampled = sitk.Resample(image, shape[::-1].tolist(), transform, sitk.sitkNearestNeighbor)
    return sitk.GetArrayFromImage(sampled).view(bool)
