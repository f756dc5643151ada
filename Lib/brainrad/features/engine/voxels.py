"""What is done to intensities before they are resampled."""

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import grown
from brainrad.features.engine.spline import REACH
from brainrad.imaging.volume import Box

# (offset, scale): a voxel v becomes (v - offset) * scale, in float64.
Intensity = tuple[float, float]


def filled(voxels: Array) -> Array:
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
    cleaned[window] = filled(voxels[window])
    result = sitk.GetImageFromArray(cleaned)
    result.CopyInformation(image)
    return result


def normalized(voxels: Array, intensity: Intensity | None) -> Floats:
    result = voxels.astype(np.float64)
    if intensity:
        result -= intensity[0]
        result *= intensity[1]
    return result
