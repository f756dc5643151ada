"""A region's voxels and the image around them, normalized, resampled and cropped as PyRadiomics does it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.core.parameters import Parameters
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.boxes import check_box_size, padded_box
from brainrad.features.engine.levels import check_levels, checked_range, snap_off_bin_edges
from brainrad.features.engine.resample import NewGrid
from brainrad.features.engine.source import Headers, Intensities, Normalization, normalized
from brainrad.imaging.volume import Patch, Volume


@dataclass(frozen=True, eq=False)
class ROIVoxels:
    """A region as it is measured. `values` are its voxels in storage order."""

    values: Array
    patch: Patch
    spacing: Floats
    # The image on which `patch` lies, where a filter needs it.
    image: Intensities | None = None

    @property
    def inside(self) -> Array:
        """The region in its bounding box."""
        return self.patch.inside


def dimensions(roi: Patch) -> int:
    """Count the axes along which a region is more than one voxel thick."""
    return sum(size > 1 for size in roi.inside.shape)


def prepared(
    image: Intensities,
    roi: Patch,
    headers: Headers,
    parameters: Parameters,
    *,
    itk_rounding: bool = True,
    margin: int = 0,
) -> ROIVoxels:
    """Resample and crop around a region. `margin` gives filters more of the image, and leaves the mask as it is."""
    values, roi = image.stored[roi.box][roi.inside], Patch(np.ascontiguousarray(roi.inside), roi.start)
    if values.dtype.kind == "f" and (bad := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{bad:,} of the region's {len(values):,} voxels are NaN or infinite. Mask them out.")
    if parameters.measures_intensities:
        # A spline would lend a flat region some texture from its surroundings.
        checked_range(values)
    given, pad = parameters.resampled_pixel_spacing, parameters.pad_distance
    spacing, wanted = np.array(headers.image.GetSpacing()[::-1]), np.array(given or (0, 0, 0))[::-1]
    # As in PyRadiomics, an axis along which the region is one voxel thick keeps its spacing.
    wanted = np.where((wanted == 0) | (np.array(roi.inside.shape) == 1), headers.mask.GetSpacing()[::-1], wanted)
    if np.allclose(spacing, wanted):
        check_box_size(roi.inside.shape)
        if given or parameters.pre_crop:
            box = padded_box(roi.box, pad + margin, image.shape)
            image, roi = image.cropped(box), Patch(roi.inside, roi.start - [side.start for side in box])
        return ROIVoxels(image.of(values), roi, spacing, image)

    grid = NewGrid.around(roi.box, headers, image.shape, wanted, pad)
    patch, filters = grid.mask(roi), any(each.name != "Original" for each in parameters.images)
    if margin:
        narrow, grid = grid, NewGrid.around(roi.box, headers, image.shape, wanted, pad + margin)
        patch = Patch(patch.inside, patch.start + narrow.first - grid.first)
    patch = Patch(np.ascontiguousarray(patch.inside), patch.start)
    values = grid.values(image, patch, parameters.interpolator, everywhere=filters, itk_rounding=itk_rounding)
    if filters:
        return ROIVoxels(values[patch.box][patch.inside], patch, wanted, Intensities(values))
    return ROIVoxels(values, patch, wanted)


def study_intensities(volume: Volume, normalization: Normalization | None) -> Intensities:
    return Intensities(volume.array, partial(normalized, normalization=normalization) if normalization else None)


def roi_voxels(
    volume: Volume, roi: Patch, settings: PreprocessingSettings, normalization: Normalization | None = None
) -> ROIVoxels:
    """Normalize and resample a region as a study does, and check that it suits the bins."""
    image, parameters = study_intensities(volume, normalization), Parameters(resampled_pixel_spacing=settings.spacing)
    voxels = prepared(image, roi, Headers.plain(volume.spacing), parameters, itk_rounding=not normalization)
    values = snap_off_bin_edges(voxels.values, settings) if normalization else voxels.values
    check_levels(values, settings)
    return ROIVoxels(values, voxels.patch, voxels.spacing)
