"""A small, evenly scaled copy of a scan, on which whole heads are compared."""

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array

_VOXEL_MM = 2.0
_MIN_VOXELS = 24
AIR = 12
_MARGIN_MM = 10.0


def _block_sums(voxels: Array, factors: Array) -> Array:
    for axis, factor in enumerate(factors):
        whole = voxels.shape[axis] // factor * factor
        parts = [voxels[(slice(None),) * axis + (slice(start, whole, factor),)] for start in range(factor)]
        voxels = parts[0].astype(np.float64)
        for part in parts[1:]:
            voxels += part
    return voxels


def _gray(voxels: Array) -> Array:
    """0 to 255 in any unit. Voxels that are not finite count as air."""
    finite = np.isfinite(voxels)
    sample = voxels[::2, ::2, ::2][finite[::2, ::2, ::2]]
    low, high = np.percentile(sample, [0.5, 99.7]) if sample.size else (0.0, 0.0)
    if high <= low:
        low, high = voxels.min(where=finite, initial=np.inf), voxels.max(where=finite, initial=-np.inf)
    if high <= low:
        return np.zeros(voxels.shape, np.uint8)
    # An irrational scale keeps whole-number intensities off the rounding edges.
    scaled = (np.where(finite, voxels, low) - low) * (81.3 * np.pi / (high - low))
    return np.clip(scaled + 0.5, 0, 255).astype(np.uint8)


def overview(image: sitk.Image) -> sitk.Image:
    """The head and a margin of air, as uint8 voxels of about 2 mm, in the scan's own physical space."""
    spacing, size = np.array(image.GetSpacing()).round(4), np.array(image.GetSize())
    factors = np.maximum(np.minimum(np.floor(_VOXEL_MM / spacing + 0.4), size // _MIN_VOXELS), 1).astype(int)
    small = sitk.GetImageFromArray(_gray(_block_sums(sitk.GetArrayViewFromImage(image), factors[::-1])))
    small.SetSpacing((spacing * factors).tolist())
    corner = np.array(image.TransformContinuousIndexToPhysicalPoint(((factors - 1) / 2).tolist()))
    # Rounded, so that a file and the node loaded from it give the very same overview.
    small.SetDirection((np.round(image.GetDirection(), 4) + 0.0).tolist())
    small.SetOrigin((np.floor(corner * 128 + 0.37) / 128).tolist())
    head = sitk.GetArrayViewFromImage(small) > AIR
    if not head.any():
        return small
    margins = np.ceil(_MARGIN_MM / (spacing * factors)).astype(int)
    filled = [np.flatnonzero(head.any(axis=others)) for others in ((0, 1), (0, 2), (1, 2))]
    return small[
        tuple(slice(int(max(at[0] - pad, 0)), int(at[-1] + 1 + pad)) for at, pad in zip(filled, margins, strict=True))
    ]
