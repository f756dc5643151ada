"""The PyRadiomics features of a study's regions on one sequence."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from brainrad.core.errors import MaskError
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.features.engine.extract import extract, intensities_for, measured_images, parameters_of
from brainrad.features.engine.levels import is_flat, snap_off_bin_edges
from brainrad.features.engine.roi import ROIVoxels, dimensions, prepared, roi_voxels, study_intensities
from brainrad.features.engine.shape import shared_shape_features
from brainrad.features.engine.source import Headers, Intensities, Normalization
from brainrad.features.engine.standard import Measured, intensity_features
from brainrad.features.pyradiomics import parse_params, pyradiomics_features, pyradiomics_roi_features
from brainrad.imaging.volume import Patch, Volume

# A study's region must be able to hold one voxel with all its neighbors.
MIN_TEXTURE_VOXELS = 27
NOT_3D = "The region lies in one slice, and the study's textures are 3D. Outline it on every slice."
# Filters see this many voxels more than PyRadiomics' default of 5, as they do in its examples with a wide LoG.
_FILTER_MARGIN = 5


@dataclass(frozen=True, eq=False)
class SequenceRadiomics:
    """Measures any number of regions on one volume, and keeps the work that they share."""

    volume: Volume
    recipe: Recipe
    # The head's, where the recipe normalizes and has no parameter file.
    normalization: Normalization | None = None

    def features(self, roi: Patch, only: Collection[str] | None = None) -> dict[str, float]:
        """Measure one region, or refuse it as too small or thin. Its values do not depend on the other regions.

        `only` names the filtered images to measure, such as wavelet-LLH, where a model does not use them all.
        """
        recipe, volume = self.recipe, self.volume
        if recipe.parameters:
            voxels = prepared(self._intensities, roi, self._headers, recipe.parameters)
            _check_size(voxels, planar=recipe.parameters.force_2d)
            return extract(voxels, recipe.parameters, shared_shape_features, only)
        if recipe.params is not None:
            settings, planar = parse_params(recipe.params)
            _check_size(roi_voxels(volume, roi, settings), planar=planar)
            return pyradiomics_features(volume, roi, self._headers, settings, recipe.params)
        return self._original(roi) | self._filtered(roi, only)

    @cached_property
    def _headers(self) -> Headers:
        return Headers.plain(self.volume.spacing)

    @cached_property
    def _intensities(self) -> Intensities:
        if self.recipe.parameters:
            return intensities_for(self.volume, self.recipe.parameters)
        return study_intensities(self.volume, self.normalization)

    @property
    def _settings(self) -> PreprocessingSettings:
        return self.recipe.radiomics or PreprocessingSettings()

    def _original(self, roi: Patch) -> dict[str, float]:
        voxels = roi_voxels(self.volume, roi, self._settings, self.normalization)
        _check_size(voxels, planar=False)
        if self.recipe.engine == "builtin":
            return extract(voxels, parameters_of(self._settings), shared_shape_features)
        if self.normalization:
            return pyradiomics_roi_features(voxels, self._settings)
        return pyradiomics_features(self.volume, roi, self._headers, self._settings, None)

    def _filtered(self, roi: Patch, only: Collection[str] | None) -> dict[str, float]:
        if not self.recipe.filters or (only is not None and not only):
            return {}
        parameters = replace(parameters_of(self._settings, self.recipe.filters), pre_crop=True)
        voxels = prepared(self._intensities, roi, self._headers, parameters, itk_rounding=False, margin=_FILTER_MARGIN)
        images = map(_steady, measured_images(voxels, parameters.images, only))
        if self.recipe.engine == "builtin":
            return intensity_features(voxels.inside, voxels.spacing, parameters.classes, images)
        features: dict[str, float] = {}
        for name, values, _ in images:
            found = pyradiomics_roi_features(replace(voxels, values=values), self._settings)
            features |= {key.replace("original", name): found[key] for key in found if "_shape_" not in key}
        return features


def _steady(image: Measured) -> Measured:
    """Give a filtered image values whose gray levels do not hang on rounding."""
    if is_flat(float(image.values.min()), float(image.values.max())):
        return image
    return image._replace(values=snap_off_bin_edges(image.values.astype(np.float64, copy=False), image.settings))


def _check_size(voxels: ROIVoxels, *, planar: bool) -> None:
    if dimensions(voxels.patch) < 3 and not planar:
        raise MaskError(NOT_3D)
    if len(voxels.values) < MIN_TEXTURE_VOXELS:
        raise MaskError(
            f"The region has {len(voxels.values)} voxels as measured, and textures need {MIN_TEXTURE_VOXELS}."
        )
