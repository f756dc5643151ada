"""A region's voxels, cut out of an image and resampled as PyRadiomics does it."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.boxes import check_box_size
from brainrad.features.engine.levels import check_levels, checked_range, snap_off_bin_edges
from brainrad.features.engine.resample import Headers, Normalization, normalized, resample
from brainrad.imaging.volume import Patch, Volume


@dataclass(frozen=True, eq=False)
class ROIVoxels:
    """`inside` marks the region in its bounding box, and `values` are its voxels in storage order."""

    values: Array
    inside: Array
    spacing: Floats

    @property
    def dimensions(self) -> int:
        """The number of axes along which the region is more than one voxel thick."""
        return sum(size > 1 for size in self.inside.shape)


def roi_voxels(
    volume: Volume,
    roi: Patch,
    settings: PreprocessingSettings,
    normalization: Normalization | None = None,
    headers: Headers | None = None,
) -> ROIVoxels:
    """Cut out a region in its tightest box, normalize and resample it, and check that it suits the bins."""
    headers = headers or Headers.plain(volume.spacing)
    values, inside = volume.values(roi), np.ascontiguousarray(roi.inside)
    if values.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{bad:,} of the region's {len(values):,} voxels are NaN or infinite. Mask them out.")
    # A spline would lend a flat region some texture from its surroundings.
    checked_range(values)
    spacing, wanted = np.array(headers.image.GetSpacing()[::-1]), np.array(settings.spacing or (0, 0, 0))[::-1]
    # As in PyRadiomics, an axis along which the region is one voxel thick keeps its spacing.
    wanted = np.where((wanted == 0) | (np.array(inside.shape) == 1), headers.mask.GetSpacing()[::-1], wanted)
    if np.allclose(spacing, wanted):
        check_box_size(inside.shape)
        if normalization:
            values = normalized(values, normalization)
    else:
        (values, inside), spacing = resample(volume, roi, headers, wanted, normalization), wanted
    if normalization:
        values = snap_off_bin_edges(values, settings)
    check_levels(values, settings)
    return ROIVoxels(values, inside, spacing)
