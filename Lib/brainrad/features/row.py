"""The one road from a case to its row of features."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from brainrad.core.case import ENHANCING, PARENCHYMA, TUMOR, Case, Mask
from brainrad.core.errors import BrainradError, MaskError
from brainrad.core.facts import SURROUNDINGS
from brainrad.core.feature_names import column_prefix
from brainrad.core.measurement import Measurement, Outline
from brainrad.core.recipe import Recipe
from brainrad.features.contrasts import contrast_features, inside_out, summarize
from brainrad.features.directional import directional_features
from brainrad.features.engine.roi import roi_voxels
from brainrad.features.engine.source import Normalization
from brainrad.features.radiomics import NOT_3D, SequenceRadiomics
from brainrad.features.ratios import check_true_zero, ratio_features, surroundings_ratio
from brainrad.imaging.facts import record_facts, record_location
from brainrad.imaging.head import normalization
from brainrad.imaging.location import fit_head
from brainrad.imaging.parenchyma import PLACED
from brainrad.imaging.perturb import CHANGES, Change, millimeter_steps
from brainrad.imaging.place import MIN_ROI_VOXELS, ROI, Finder, Remarks, SequenceROIs, found_mask, place
from brainrad.imaging.regions import find_enhancing, find_ring
from brainrad.imaging.slices import fullest_slice, on_slice, outline
from brainrad.imaging.template.parenchyma import find_parenchyma
from brainrad.imaging.volume import Patch


def measure(case: Case, recipe: Recipe, needed: Collection[str] | None = None) -> Measurement:
    """Measure the recipe's features on those of its sequences that the case has.

    Given the names of the `needed` columns, leave out the filtered images that none of them comes from.
    """
    placed, remarks = _place(case, recipe)
    features: dict[str, float] = {}
    normalizes = any(settings and settings.normalize for settings in (recipe.radiomics, recipe.directional))
    for scan in placed:
        features |= _SequenceExtractor(scan, recipe, needed, remarks.warnings).features(scan.rois)
        if normalizes and scan.head.ml < 3 * scan.rois[TUMOR].patch.count * scan.volume.voxel_ml:
            remarks.warnings.append(
                f"{scan.sequence} shows little besides the tumor. Normalizing needs the whole head."
            )
        if recipe.ratios:
            around = surroundings_ratio(scan.volume, _measured_part(scan.rois[TUMOR], 0), scan.rois[PARENCHYMA].patch)
            remarks.diagnostics |= {scan.sequence + SURROUNDINGS: round(around, 3)} if around else {}
    record_facts(case, placed, remarks)
    # Ratios are taken to the cerebellum, so their models are for the posterior fossa.
    if recipe.ratios or recipe.location:
        location = record_location(case, placed, remarks)
        if recipe.location:
            features |= location
    return Measurement(
        features=features,
        warnings=tuple(dict.fromkeys(remarks.warnings)),
        notes=tuple(dict.fromkeys(remarks.notes)),
        outlines=tuple(picture for scan in placed for picture in _outlines(scan)),
        diagnostics=remarks.diagnostics,
        synthetic=case.synthetic,
    )


def perturbed(case: Case, recipe: Recipe, needed: Collection[str] | None = None) -> Iterator[dict[str, float]]:
    """Yield rows with the outlines grown, shrunk and shifted by about a millimeter and, for ratios, on the next slices.

    A change that leaves nothing to measure gives no row. To save time, pass a recipe of fewer sequences.
    """
    placed, _ = _place(case, recipe)
    extractors = [_SequenceExtractor(scan, recipe, needed) for scan in placed]
    # Sequences on one grid share their ROIs, so each is changed once.
    changed = cache(_changed)
    variants: list[tuple[Change | None, int]] = [(change, 0) for change in CHANGES]
    if recipe.ratios:
        variants += [(None, -1), (None, 1)]
    for change, slice_step in variants:
        row: dict[str, float] = {}
        with suppress(BrainradError):
            for extractor in extractors:
                rois = extractor.scan.rois
                if change:
                    tumor = changed(rois[TUMOR], change)
                    rois = {
                        name: _kept_apart(changed(roi, change), tumor, roi, rois[TUMOR]) for name, roi in rois.items()
                    }
                row |= extractor.features(rois, slice_step)
            yield row


def placed_parenchyma(case: Case, recipe: Recipe) -> Mask:
    """Return the parenchyma that `measure` places for a case that has none, as a mask to give in its place."""
    placed, remarks = _place(case, recipe)
    fit = fit_head(case, {scan.sequence: scan.volume for scan in placed}, remarks.diagnostics.get("drawn_on"))
    # On any scan but the one that it was found on, it would be resampled twice. A stated scan holds for every mask.
    sequence = case.options.drawn_on or (fit and fit.sequence)
    scan = next((scan for scan in placed if scan.sequence == sequence), placed[0])
    return found_mask(scan.rois[PARENCHYMA].patch, scan.volume, reference=scan.sequence, how=PLACED)


def _place(case: Case, recipe: Recipe) -> tuple[list[SequenceROIs], Remarks]:
    finders: dict[str, Finder] = {ENHANCING: find_enhancing, PARENCHYMA: find_parenchyma}
    finders |= {name: partial(find_ring, mm=mm) for name, mm in recipe.ring_names.items()}
    return place(case, recipe.sequences, [*recipe.drawn_regions[1:], *recipe.ring_names], finders)


def _changed(roi: ROI, change: Change) -> ROI:
    """Return the region after `change`, or as it was if too little would be left."""
    steps = millimeter_steps(roi.patch, roi.grid.spacing, flat=roi.flat)
    patch = change(roi.patch, steps).clipped(roi.grid.array.shape)
    return replace(roi, patch=patch) if patch.count >= MIN_ROI_VOXELS else roi


def _kept_apart(roi: ROI, tumor: ROI, roi_before: ROI, tumor_before: ROI) -> ROI:
    """Take the changed tumor out of a changed region that lay outside it, as edema and rings do."""
    if (roi_before.patch.inside & tumor_before.patch.within(roi_before.patch.box)).any():
        return roi
    patch = roi.patch.without(tumor.patch)
    return replace(roi, patch=patch) if patch.count >= MIN_ROI_VOXELS else roi_before


def _outlines(scan: SequenceROIs) -> Iterator[Outline]:
    for name, roi in scan.rois.items():
        # A region around the tumor is fullest just above or below it, where it shows least.
        z = scan.rois[TUMOR].widest_slice
        if name == PARENCHYMA or not on_slice(roi.patch, z).count:
            z = fullest_slice(roi.patch)
        yield outline(scan.volume, roi.patch, z, sequence=scan.sequence, region=name, moved_mm=roi.moved_mm)


@contextmanager
def _naming(sequence: str) -> Iterator[None]:
    try:
        yield
    except BrainradError as error:
        raise type(error)(f"{sequence}: {error}") from error


@dataclass(frozen=True, eq=False)
class _SequenceExtractor:
    """Measures regions on one sequence, and keeps what does not depend on them."""

    scan: SequenceROIs
    recipe: Recipe
    needed: Collection[str] | None = None
    warnings: list[str] = field(default_factory=list)

    def features(self, rois: Mapping[str, ROI], slice_step: int = 0) -> dict[str, float]:
        """Measure `rois`. `slice_step` moves the ratio to a neighboring slice."""
        features: dict[str, float] = {}
        recipe, volume, sequence = self.recipe, self.scan.volume, self.scan.sequence
        with _naming(sequence):
            if recipe.ratios:
                check_true_zero(self.scan.head)
                means = ratio_features(volume, _measured_part(rois[TUMOR], slice_step), rois[PARENCHYMA].patch)
                features |= {f"{sequence}_{name}": value for name, value in means.items()}
            for region, roi in rois.items():
                if region != PARENCHYMA:
                    prefix = column_prefix(sequence, region)
                    features |= {prefix + name: value for name, value in self._textures(region, roi).items()}
        if recipe.contrasts:
            features |= {f"{sequence}_{name}": value for name, value in self._contrasts(rois).items()}
        return features

    def _contrasts(self, rois: Mapping[str, ROI]) -> dict[str, float]:
        """Compare the regions. One that is drawn on a single slice has no size to compare."""
        if rois[TUMOR].flat and not self.recipe.ratios:
            raise MaskError("The tumor lies in one slice, and its volume is needed. Outline it on every slice.")
        summaries = {}
        for name in inside_out(self.recipe.regions, self.recipe.ring_names):
            if name in rois and rois[name].flat:
                self.warnings.append(f"The {name} region lies in one slice, so it is not compared with the others.")
            elif name in rois:
                summaries[name] = summarize(self.scan.volume, rois[name].patch)
        return contrast_features(summaries)

    def _textures(self, region: str, roi: ROI) -> dict[str, float]:
        """Measure one region. Only the tumor must be large enough for that."""
        features: dict[str, float] = {}
        recipe, volume = self.recipe, self.scan.volume
        try:
            if (recipe.radiomics or recipe.directional) and roi.flat and recipe.params is None:
                raise MaskError(NOT_3D)
            if recipe.radiomics or recipe.params:
                features |= self._radiomics.features(roi.patch, self._needed_images(region))
            if recipe.directional:
                scale = self._normalization if recipe.directional.normalize else None
                voxels = roi_voxels(volume, roi.patch, recipe.directional, scale)
                features |= directional_features(voxels, recipe.directional, sds=recipe.has_sds)
        except MaskError as error:
            if region == TUMOR:
                raise
            self.warnings.append(f"On {self.scan.sequence}, the textures of the {region} region are empty. {error}")
        return features

    def _needed_images(self, region: str) -> set[str] | None:
        if self.needed is None:
            return None
        prefix = column_prefix(self.scan.sequence, region)
        # An image's name is followed by a class and a feature, and by nothing more.
        parts = [name.removeprefix(prefix).split("_") for name in self.needed if name.startswith(prefix)]
        return {part[0] for part in parts if len(part) == 3} - {"original"}

    @cached_property
    def _radiomics(self) -> SequenceRadiomics:
        recipe = self.recipe
        normalizes = recipe.radiomics and recipe.radiomics.normalize and recipe.params is None
        return SequenceRadiomics(self.scan.volume, recipe, self._normalization if normalizes else None)

    @cached_property
    def _normalization(self) -> Normalization:
        return normalization(self.scan.head)


def _measured_part(tumor: ROI, slice_step: int) -> Patch:
    """Take the widest slice, or all of a region drawn on one slice, which a tilted grid spreads over several."""
    if tumor.flat:
        part = Patch(tumor.patch.inside, tumor.patch.start + np.array([slice_step, 0, 0]))
    else:
        part = on_slice(tumor.patch, tumor.widest_slice + slice_step)
    return part.clipped(tumor.grid.array.shape)
