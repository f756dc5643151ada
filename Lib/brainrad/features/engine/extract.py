"""From a prepared region to its features, in the steps and the order of PyRadiomics' extractor."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.core.parameters import ImageType, Parameters
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.filters import filtered_images
from brainrad.features.engine.levels import check_filtered_levels, check_levels
from brainrad.features.engine.names import chosen_names
from brainrad.features.engine.roi import ROIVoxels, dimensions
from brainrad.features.engine.shape import ShapeFunction, shape_features
from brainrad.features.engine.shape2d import shape_2d_features
from brainrad.features.engine.source import Intensities, standardized
from brainrad.features.engine.standard import Measured, intensity_features
from brainrad.imaging.volume import Patch, Volume


def intensities_for(volume: Volume, parameters: Parameters) -> Intensities:
    """Return the image, normalized if the parameters say so. It serves every region."""
    if parameters.normalize:
        return standardized(volume.array, parameters.normalize_scale, parameters.remove_outliers)
    return Intensities(volume.array)


def parameters_of(settings: PreprocessingSettings, images: Sequence[ImageType] = (ImageType(),)) -> Parameters:
    """Return PyRadiomics' defaults, with the bins and the spacing of `settings`."""
    binned = (replace(image, bin_width=settings.bin_width, bin_count=settings.bin_count) for image in images)
    return Parameters(images=tuple(binned), resampled_pixel_spacing=settings.spacing)


def check_dimensions(roi: Patch, parameters: Parameters) -> None:
    if dimensions(roi) < min(parameters.minimum_roi_dimensions, 2):
        raise MaskError("As measured, the region is a single voxel or line of voxels. Features need 2 × 2 or more.")
    if dimensions(roi) < parameters.minimum_roi_dimensions:
        raise MaskError("As measured, the region lies in one slice, and minimumROIDimensions is 3.")


def _check_region(voxels: ROIVoxels, parameters: Parameters) -> None:
    check_dimensions(voxels.patch, parameters)
    if len(voxels.values) <= (parameters.minimum_roi_size or 0):
        raise MaskError(
            f"The region has {len(voxels.values):,} voxels as measured, and minimumROISize asks for more than "
            f"{parameters.minimum_roi_size:,}."
        )


def extract(
    voxels: ROIVoxels,
    parameters: Parameters,
    shape: ShapeFunction = shape_features,
    only: Collection[str] | None = None,
) -> dict[str, float]:
    """Compute the features that the parameters ask for. `only` names the filtered images, if not all are wanted."""
    _check_region(voxels, parameters)
    outline = voxels.inside
    if parameters.resegment_range:
        whole, voxels = voxels.patch, _resegmented(voxels, parameters)
        _check_region(voxels, parameters)
        # PyRadiomics cuts the original mask to the box of the resegmented one.
        outline = voxels.inside if parameters.resegment_shape else whole.within(voxels.patch.box)
    features = _shapes(np.ascontiguousarray(outline), voxels.spacing, parameters, shape)
    if parameters.measures_intensities:
        images = measured_images(voxels, parameters.images, only)
        features |= intensity_features(voxels.inside, voxels.spacing, parameters.classes, images)
    return features


def measured_images(voxels: ROIVoxels, images: Sequence[ImageType], only: Collection[str] | None) -> Iterator[Measured]:
    """Yield the original and the filtered images, and refuse one that does not suit its bins."""
    for settings in images:
        if settings.name == "Original":
            check_levels(voxels.values, settings)
            yield Measured("original", voxels.values, settings)
            continue
        for name, values in filtered_images(voxels, settings, only):
            check_filtered_levels(values, settings, name)
            yield Measured(name, values, settings)


def _resegmented(voxels: ROIVoxels, parameters: Parameters) -> ROIVoxels:
    values, limits = voxels.values, sorted(map(float, parameters.resegment_range or ()))
    if parameters.resegment_mode == "relative":
        limits = [values.max() * limit for limit in limits]
    elif parameters.resegment_mode == "sigma":
        limits = [values.mean() + values.std() * limit for limit in limits]
    kept = (values >= limits[0]) & (values <= limits[1]) if len(limits) == 2 else values >= limits[0]
    if np.count_nonzero(kept) < 2:
        raise MaskError(
            f"resegmentRange leaves {np.count_nonzero(kept)} of the region's {len(values):,} voxels, whose "
            f"intensities run from {values.min():g} to {values.max():g}."
        )
    inside = voxels.inside.copy()
    inside[voxels.inside] = kept
    return replace(voxels, values=values[kept], patch=Patch(inside, voxels.patch.start).tight())


def _shapes(inside: Array, spacing: Floats, parameters: Parameters, shape: ShapeFunction) -> dict[str, float]:
    features: dict[str, float] = {}
    across = parameters.force_2d_dimension
    for chosen in sorted(parameters.classes, key=lambda chosen: chosen.name):
        if chosen.name == "shape":
            found = shape(inside, spacing)
        elif chosen.name == "shape2D":
            if inside.shape[across] > 1:
                raise MaskError(
                    f"shape2D needs a region in one slice, and this one spans {inside.shape[across]}. "
                    "List the parameter file's classes under featureClass, without shape2D."
                )
            found = shape_2d_features(inside.squeeze(across), np.delete(spacing, across))
        else:
            continue
        features |= {f"original_{chosen.name}_{name}": float(found[name]) for name in chosen_names(chosen)}
    return features
