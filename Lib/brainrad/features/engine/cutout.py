"""A region's voxels, cut out of an image and resampled as PyRadiomics does it."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.boxes import CroppedMask, check_box_size
from brainrad.features.engine.levels import check_levels, checked_range, snap_off_bin_edges
from brainrad.features.engine.resample import resample
from brainrad.features.engine.voxels import Intensity, normalized


@dataclass(frozen=True, eq=False)
class ROIVoxels:
    """`inside` marks the region in its bounding box, and `values` are its voxels in storage order."""

    values: Array
    inside: Array
    spacing: Floats


def _stored(image: sitk.Image, marks: CroppedMask) -> ROIVoxels:
    values = sitk.GetArrayViewFromImage(image)[marks.box][marks.inside]
    if values.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{bad:,} of the region's {len(values):,} voxels are NaN or infinite. Mask them out.")
    # A spline would lend a flat region some texture from its surroundings.
    checked_range(values)
    return ROIVoxels(values, marks.inside, np.array(image.GetSpacing()[::-1]))


def cut_out(
    image: sitk.Image, marks: CroppedMask, texture: PreprocessingSettings, intensity: Intensity | None = None
) -> ROIVoxels:
    """The region at the texture's spacing, and fit for its bins. `marks` is on the image's grid."""
    cutout = _stored(image, marks)
    wanted = np.array(texture.spacing or (0, 0, 0))[::-1]
    # As in PyRadiomics, an axis along which the region is one voxel thick keeps its spacing.
    kept = (wanted == 0) | (np.array(marks.inside.shape) == 1)
    spacing = np.where(kept, marks.header.GetSpacing()[::-1], wanted)
    if np.allclose(cutout.spacing, spacing):
        check_box_size(marks.inside.shape)
        if intensity:
            cutout = replace(cutout, values=normalized(cutout.values, intensity))
    else:
        cutout = ROIVoxels(*resample(image, marks, spacing, intensity), spacing)
    if intensity:
        cutout = replace(cutout, values=snap_off_bin_edges(cutout.values, texture))
    check_levels(cutout.values, texture)
    return cutout
