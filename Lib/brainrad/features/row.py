"""The one road from a case to its row of features."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.case import Case
from brainrad.core.errors import BrainradError, MaskError
from brainrad.core.measurement import Measurement, Outline
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.features.directional import directional_features
from brainrad.features.ratios import check_true_zero, ratio_features
from brainrad.features.single import NOT_3D, region_features
from brainrad.imaging.head import normalization
from brainrad.imaging.perturb import CHANGES, Change, millimeter
from brainrad.imaging.place import MIN_VOXELS, SequenceROIs, place
from brainrad.imaging.placer import Placed
from brainrad.imaging.slices import fullest_slice, on_slice, outline
from brainrad.imaging.volume import Patch, Volume


def measure(case: Case, recipe: Recipe) -> Measurement:
    """The recipe's features for those of its sequences that the case has."""
    sites, found = place(case, recipe.sequences, parenchyma=recipe.ratios)
    features: dict[str, float] = {}
    normalizes = any(texture and texture.normalize for texture in (recipe.radiomics, recipe.directional))
    for site in sites:
        features |= SequenceExtractor(site, recipe).row(site.tumor, site.parenchyma)
        if normalizes and site.head.ml < 3 * site.tumor.patch.count * site.volume.voxel_ml:
            found.warnings.append(f"{site.sequence} shows little besides the tumor. Normalizing needs the whole head.")
    return Measurement(
        features=features,
        warnings=tuple(dict.fromkeys(found.warnings)),
        notes=tuple(dict.fromkeys(found.notes)),
        outlines=tuple(picture for site in sites for picture in _outlines(site)),
        diagnostics=found.diagnostics,
        synthetic=case.synthetic,
    )


def perturbed(case: Case, recipe: Recipe) -> Iterator[dict[str, float]]:
    """Rows with the outlines grown, shrunk and shifted by about a millimeter and, for ratios, on the next slices.

    A change that leaves nothing to measure gives no row. To save time, pass a recipe of fewer sequences.
    """
    sites, _ = place(case, recipe.sequences, parenchyma=recipe.ratios)
    meters = [SequenceExtractor(site, recipe) for site in sites]
    regions = {region for site in sites for region in (site.tumor, site.parenchyma) if region}
    for change, step in [(change, 0) for change in CHANGES] + [(None, -1), (None, 1)] * recipe.ratios:
        changed = {region: _changed(region, change) if change else region for region in regions}
        row: dict[str, float] = {}
        with suppress(BrainradError):
            for meter in meters:
                tumor, parenchyma = meter.site.tumor, meter.site.parenchyma
                row |= meter.row(changed[tumor], parenchyma and changed[parenchyma], step)
            yield row


def _changed(region: Placed, change: Change) -> Placed:
    """The region after `change`, or as it was if too little would be left."""
    steps = millimeter(region.patch, region.grid.spacing, flat=region.flat)
    patch = change(region.patch, steps).clipped(region.grid.array.shape)
    return replace(region, patch=patch) if patch.count >= MIN_VOXELS else region


def _outlines(site: SequenceROIs) -> Iterator[Outline]:
    for name, region in (("tumor", site.tumor), ("parenchyma", site.parenchyma)):
        if region:
            z = region.widest if name == "tumor" else fullest_slice(region.patch)
            yield outline(site.volume, region.patch, z, sequence=site.sequence, region=name, moved_mm=region.moved_mm)


@contextmanager
def _naming(sequence: str) -> Iterator[None]:
    try:
        yield
    except BrainradError as error:
        raise type(error)(f"{sequence}: {error}") from error


@dataclass(frozen=True, eq=False)
class SequenceExtractor:
    """Measures regions on one sequence, and keeps what does not depend on them."""

    site: SequenceROIs
    recipe: Recipe

    def row(self, tumor: Placed, parenchyma: Placed | None, step: int = 0) -> dict[str, float]:
        """`step` moves the ratio to a neighboring slice."""
        features: dict[str, float] = {}
        with _naming(self.site.sequence):
            if parenchyma:
                check_true_zero(self.site.head)
                features |= ratio_features(self.site.volume, _measured_part(tumor, step), parenchyma.patch)
            if self.recipe.radiomics or self.recipe.params:
                features |= self._radiomics(tumor)
            if texture := self.recipe.directional:
                intensity = self._intensity if texture.normalize else None
                features |= directional_features(*self._images(tumor, texture), texture, intensity=intensity)
        return {f"{self.site.sequence}_{name}": value for name, value in features.items()}

    def _radiomics(self, tumor: Placed) -> dict[str, float]:
        engine, params, texture = (
            self.recipe.engine,
            self.recipe.params,
            self.recipe.radiomics or PreprocessingSettings(),
        )
        intensity = self._intensity if texture.normalize and params is None else None
        # A parameter file's filters and PyRadiomics' own checks look beyond the region.
        image, mask = self._images(tumor, texture, whole=engine != "builtin" or params is not None)
        return region_features(image, mask, texture, engine=engine, params=params, intensity=intensity)

    @cached_property
    def _intensity(self) -> tuple[float, float]:
        return normalization(self.site.head)

    @cached_property
    def _whole(self) -> sitk.Image:
        return _plain_image(self.site.volume.array, self.site.volume)

    def _images(
        self, tumor: Placed, texture: PreprocessingSettings, *, whole: bool = False
    ) -> tuple[sitk.Image, sitk.Image]:
        """Image and mask. They are cropped unless resampled, since resampling starts at the image's corner."""
        volume = self.site.volume
        if tumor.flat and self.recipe.params is None:
            raise MaskError(NOT_3D)
        whole |= any(new not in (0, old) for new, old in zip(texture.spacing or (), volume.spacing[::-1], strict=False))
        box = volume.box if whole else tumor.patch.box
        image = self._whole if whole else _plain_image(volume.array[box], volume)
        return image, _plain_image(tumor.patch.within(box).view(np.uint8), volume)


def _measured_part(tumor: Placed, step: int) -> Patch:
    """The widest slice. A region drawn on one slice is measured whole, though a tilted grid spreads it over several."""
    if tumor.flat:
        return Patch(tumor.patch.inside, tumor.patch.start + np.array([step, 0, 0])).clipped(tumor.grid.array.shape)
    return on_slice(tumor.patch, tumor.widest + step).clipped(tumor.grid.array.shape)


def _plain_image(voxels: Array, volume: Volume) -> sitk.Image:
    """With zero origin, identity direction and rounded spacing, so that no noise of the header reaches a feature."""
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(volume.spacing[::-1].tolist())
    return image
