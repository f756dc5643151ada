"""Put a case's regions on each of its sequences, with every check on the way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, SEQUENCES, TUMOR, Case, Mask, Region, in_usual_order
from brainrad.core.checks import overrule
from brainrad.core.errors import ImageError, InputError, MaskError
from brainrad.core.facts import ACCEPTED
from brainrad.imaging import series
from brainrad.imaging.align import Aligner, Motion, reference_of
from brainrad.imaging.appearance import Appearance
from brainrad.imaging.brats import check_label_4
from brainrad.imaging.edema import check_surrounds, outside_tumor
from brainrad.imaging.grids import checked_mask
from brainrad.imaging.head import Head, find_head
from brainrad.imaging.identity import check_same_examination
from brainrad.imaging.lesions import PickedLesion, center, pick_lesion, share_of_lesion
from brainrad.imaging.parenchyma import PLACEMENT, clear_of_tumor, parenchyma_warnings
from brainrad.imaging.read import scalar_volume
from brainrad.imaging.segments import NO_SEGMENT
from brainrad.imaging.sequence_tags import check_tags
from brainrad.imaging.slices import widest_slice
from brainrad.imaging.transfer import drawn_region, transfer
from brainrad.imaging.volume import Patch, Volume

MIN_ROI_VOXELS = 5
# About the volume of a newborn's brain, and more than nearly any tumor with its edema.
MAX_TUMOR_ML = 400
# Masks of one tumor lie nearer than this, even where the patient moved.
_APART_MM = 30.0
# A patient may lack any other region.
_ESSENTIAL = (TUMOR, PARENCHYMA)


@dataclass(frozen=True, eq=False)
class ROI:
    """A region on one sequence's grid. It is `flat` where it was drawn on a single slice, in any plane."""

    patch: Patch
    grid: Volume
    flat: bool
    moved_mm: float

    @cached_property
    def widest_slice(self) -> int:
        return widest_slice(self.patch, self.grid.spacing)


@dataclass(frozen=True, eq=False)
class SequenceROIs:
    """One sequence, oriented, with its regions by name."""

    sequence: str
    volume: Volume
    head: Head
    rois: Mapping[str, ROI]


@dataclass(eq=False)
class Remarks:
    """What placing the regions has to tell."""

    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    diagnostics: dict[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Placement:
    """A case's regions on its sequences. Each is placed when it is first asked for."""

    case: Case
    # The sequences that are measured.
    sequences: tuple[str, ...]
    aligner: Aligner
    remarks: Remarks
    finders: Mapping[str, "Finder"]
    # What is measured of each tumor mask, in the order in which they were placed.
    lesions: list[PickedLesion] = field(default_factory=list)
    # The same by sequence, where the patient lay during it.
    lesion_on: dict[str, PickedLesion] = field(default_factory=dict)
    _placers: dict[str, "_RegionPlacer"] = field(default_factory=dict)

    @property
    def volumes(self) -> Mapping[str, Volume]:
        """Every scan of the case, oriented."""
        return self.aligner.volumes

    def roi(self, region: str, sequence: str) -> ROI | None:
        """Return a region on a sequence, or None where the patient is said to have no such region."""
        if region != TUMOR:
            self.tumor(sequence)  # The picked lesion decides which part of another region counts.
        if region not in self._placers:
            given = self.case.regions.get(region)
            found = self.finders[region](self) if given is None and region in self.finders else None
            self._placers[region] = _RegionPlacer(region, given or found, self, is_found=given is None)
        return self._placers[region].on(sequence)

    def tumor(self, sequence: str) -> ROI:
        return cast(ROI, self.roi(TUMOR, sequence))


# Makes a region that the case lacks from its scans and other regions, or gives None where it cannot. The region is
# then placed as a drawn one is: a shared mask follows the patient from its `reference` sequence.
Finder = Callable[[Placement], Region | None]


def found_mask(patch: Patch, grid: Volume, *, reference: str, how: str) -> Mask:
    """Return what a finder found on a sequence as a mask. Tables record `how` in place of its segments."""
    image = Volume(patch.inside, grid.cropped(patch.box).affine).image()
    return Mask(image, how, segments=(how,), reference=reference)


def place(
    case: Case, sequences: Sequence[str], regions: Sequence[str] = (), finders: Mapping[str, Finder] | None = None
) -> tuple[list[SequenceROIs], Remarks]:
    """Put the tumor and the further `regions` on each of `sequences` that the case has."""
    _check_sequences(case, sequences)
    volumes = {name: _oriented(case, name) for name in in_usual_order(case.scans)}
    mask_tags = {f"the {_called(role.region, role.sequence)}": mask.tags for role, mask in case.masks.items()}
    scan_tags = {name: case.scans[name].tags for name in volumes}
    remarks = Remarks(check_same_examination(scan_tags | mask_tags, case.options.accept))
    series.check_distinct(volumes)
    remarks.warnings += check_tags(scan_tags, case.options.accept)
    if case.options.accept:
        remarks.diagnostics[ACCEPTED] = ", ".join(case.options.accept)

    measured = tuple(name for name in sequences if name in volumes)
    placement = Placement(case, measured, Aligner(volumes, case.options.accept), remarks, finders or {})
    scans = {}
    for sequence in measured:
        volume, tumor = volumes[sequence], placement.tumor(sequence)
        remarks.warnings += _check_voxels(volume, tumor.patch, sequence, TUMOR)
        scans[sequence] = Appearance(volume, find_head(volume), tumor.patch)
    remarks.warnings += series.check_appearance(case, scans, ratios=PARENCHYMA in regions)
    placed = []
    for sequence, scan in scans.items():
        volume, tumor = scan.volume, placement.tumor(sequence)
        rois = {TUMOR: tumor} | {name: roi for name in regions if (roi := placement.roi(name, sequence))}
        if parenchyma := rois.get(PARENCHYMA):
            clear, warnings = clear_of_tumor(parenchyma.patch, tumor.patch, sequence)
            rois[PARENCHYMA] = replace(parenchyma, patch=clear)
            remarks.warnings += warnings
        for region in list(rois)[1:]:
            remarks.warnings += _check_voxels(volume, rois[region].patch, sequence, region)
        if parenchyma:
            remarks.warnings += parenchyma_warnings(volume, rois[PARENCHYMA].patch, sequence, scan.brain)
        placed.append(SequenceROIs(sequence, volume, scan.head, rois))
    return placed, remarks


@dataclass(eq=False)
class _RegionPlacer:
    """Places one region on sequence after sequence, preparing each mask and mapping it to each grid once."""

    name: str
    region: Region | None
    placement: Placement
    is_found: bool
    _drawn: dict[Mask, Volume | None] = field(default_factory=dict)
    _rois: dict[tuple[object, ...], ROI | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.case, self.aligner, self.remarks = self.placement.case, self.placement.aligner, self.placement.remarks

    def on(self, sequence: str) -> ROI | None:
        region, what, volume = self.region or Region(), _called(self.name), self.aligner.volumes[sequence]
        mask, is_own = region.own.get(sequence, region.shared), sequence in region.own
        if mask is None and region.own and self.is_found:
            self.remarks.warnings.append(f"On {sequence}, no {what} was found, so its features are empty.")
            return None
        if mask is None:
            if self.region is None or region.own or self.name in _ESSENTIAL:
                raise InputError(f"{sequence} has no {what}. {how_to_give(self.name)}")
            self.remarks.diagnostics[f"{self.name}_segments"] = NO_SEGMENT
            self.remarks.warnings.append(f"This patient has no {what}, so its features are empty.")
            return None
        if mask not in self._drawn:
            self._drawn[mask] = self._prepare(mask, sequence if is_own else None)
        if (drawn := self._drawn[mask]) is None:
            return None
        motion = Motion() if is_own else self._motion(mask, drawn, sequence)
        if self.name == TUMOR and sequence not in self.placement.lesion_on:
            picked = next(lesion for lesion in self.placement.lesions if lesion.region is drawn)
            self.placement.lesion_on[sequence] = picked.moved(motion.matrix)
        if is_own and self.name == TUMOR and self.case.options.align == "auto":
            self.remarks.warnings += self.aligner.check_anatomy(sequence, drawn)
        key: tuple[object, ...] = (
            mask,
            volume.affine.tobytes(),
            volume.array.shape,
            sequence if motion.applied_mm else None,
        )
        if self.name not in _ESSENTIAL:
            key += (self.placement.tumor(sequence),)
        if key not in self._rois:
            patch = self._patch(drawn, sequence, motion)
            self._rois[key] = ROI(patch, volume, 1 in drawn.array.shape, motion.applied_mm) if patch else None
        return self._rois[key]

    def _patch(self, drawn: Volume, sequence: str, motion: Motion) -> Patch | None:
        """Carry the region to a sequence. A further region that is too small there counts as absent."""
        what, volume = _called(self.name), self.aligner.volumes[sequence]
        # A region of a few voxels may fall between those of a coarser grid.
        if (
            self.name in _ESSENTIAL
            or np.count_nonzero(drawn.array) * drawn.voxel_ml >= MIN_ROI_VOXELS * volume.voxel_ml
        ):
            patch, warnings = transfer(drawn, volume, what=what, where=sequence, motion=motion.matrix)
            self.remarks.warnings += warnings
            if self.name in _ESSENTIAL:
                return patch
            if (patch := self._beside_tumor(patch, self.placement.tumor(sequence).patch)).count >= MIN_ROI_VOXELS:
                return patch
        self.remarks.warnings.append(f"On {sequence}, the {what} is too small to measure, so its features are empty.")
        return None

    def _beside_tumor(self, patch: Patch, tumor: Patch) -> Patch:
        """Keep edema out of the tumor, which is often painted over, and a found enhancing region inside it."""
        if self.name == ENHANCING and self.is_found:
            return Patch(patch.inside & tumor.within(patch.box), patch.start).tight()
        if self.name != EDEMA:
            return patch
        outside = outside_tumor(patch, tumor)
        self.remarks.warnings += check_surrounds(outside, tumor, self.case.options.accept)
        if outside.count < patch.count:
            self.remarks.notes.append("The part of the edema region that lies in the tumor was left out of it.")
        return outside

    def _prepare(self, mask: Mask, sequence: str | None) -> Volume | None:
        """Check a mask and keep what belongs to the chosen lesion. `sequence` is the one whose own mask it is."""
        options, what = self.case.options, _called(self.name, sequence)
        if not self.is_found:
            scans = {sequence: self.case.scans[sequence]} if sequence else self.case.scans
            mask = checked_mask(mask, scans, what, aligned=options.align == "auto" and not sequence)
        drawn = drawn_region(mask, what)
        if mask.absent:
            self.remarks.warnings.append(f"The {what} has no label {', '.join(mask.absent)}; the others were used.")
        self.remarks.diagnostics.setdefault(f"{self.name}_segments", ", ".join(mask.segments))
        if self.name == TUMOR:
            self.remarks.warnings += check_label_4(mask, options.accept)
            return self._lesion(drawn, what)
        lesion = self.placement.lesion_on[sequence] if sequence else self.placement.lesions[0]
        if self.name == PARENCHYMA or lesion.others is None:
            return drawn
        own = share_of_lesion(drawn, lesion.region, lesion.others)
        if own is None:
            self.remarks.warnings.append(f"All of the {what} belongs to other lesions, so its features are empty.")
        elif (lost := 1 - np.count_nonzero(own.array) / np.count_nonzero(drawn.array)) >= 0.005:
            self.remarks.notes.append(f"{lost:.0%} of the {what} is nearer to another lesion, and was left out.")
        return own

    def _lesion(self, drawn: Volume, what: str) -> Volume:
        first = next((center(earlier.region) for earlier in self.placement.lesions), None)
        lesion = pick_lesion(drawn, self.case.options.lesion, what=what, near=first)
        self.placement.lesions.append(lesion)
        self.remarks.warnings += lesion.warnings
        self.remarks.notes += lesion.notes
        ml = float(np.count_nonzero(lesion.region.array)) * drawn.voxel_ml
        if ml > MAX_TUMOR_ML:
            too_large = MaskError(f"The {what} has {ml:,.0f} ml, so it looks like a mask of the brain or the head.")
            self.remarks.warnings.append(overrule("size", too_large, self.case.options.accept))
        if first is None:
            self.remarks.diagnostics |= {"tumor_volume_ml": round(ml, 6), "lesions": float(lesion.count)}
        elif (mm := np.linalg.norm(center(lesion.region) - first)) > _APART_MM:
            self.remarks.warnings.append(
                f"The {what} lies {mm:.0f} mm from the others. Check that it is the same lesion."
            )
        return lesion.region

    def _motion(self, mask: Mask, drawn: Volume, sequence: str) -> Motion:
        if self.case.options.align == "never":
            return Motion()
        what, remarks, volumes = _called(self.name), self.remarks, self.aligner.volumes
        drawn_on = mask.reference if self.is_found else self.case.options.drawn_on
        reference = reference_of(mask, drawn, drawn_on, volumes, what)
        if len(volumes) == 1:
            return Motion()
        if not self.is_found:
            remarks.notes.append(f"The {what} was taken to be drawn on {reference.sequence}, {reference.reason}.")
        remarks.diagnostics.setdefault("drawn_on", reference.sequence)
        if not self._rois and self.name in _ESSENTIAL:
            # A mask of another examination is refused as such, before any registration is tried.
            transfer(drawn, volumes[reference.sequence], what=what, where=reference.sequence)
            if self.name == TUMOR:
                sharing = [name for name in self.placement.sequences if name not in self.case.tumor.own]
                self.aligner.find_motions(reference.sequence, sharing, drawn)
        motion = self.aligner.motion(reference.sequence, sequence, drawn)
        remarks.warnings += motion.warnings
        apart = f"{sequence} is {motion.mm:.1f} mm from {reference.sequence}"
        if motion.transform is not None:
            remarks.warnings.append(f"The patient moved: {apart}. The outlines were moved to match; check them.")
        elif motion.mm > 1:
            remarks.notes.append(f"{apart}, too little to correct.")
        remarks.diagnostics.setdefault(f"{sequence}_moved_mm", round(motion.applied_mm, 1))
        return motion


def how_to_give(region: str) -> str:
    """Say what to draw for a region that was not given, and how to choose it."""
    if region == TUMOR:
        return "Give one."
    if region == PARENCHYMA:
        return f"Name its segment Parenchyma, choose it with `parenchyma_segment`, or give a mask of it. {PLACEMENT}"
    what = "all that is bright on T2 or FLAIR around the tumor core" if region == EDEMA else "it"
    return f"Outline {what} on every slice, and choose its segment with `regions`, as in {region}=2."


def _called(region: str | None, sequence: str | None = None) -> str:
    """Return what messages call a region, or its mask on one sequence."""
    name = "tumor mask" if region == TUMOR else f"{region} region"
    return f"{name} of {sequence}" if sequence else name


def _check_sequences(case: Case, sequences: Sequence[str]) -> None:
    # A misspelled sequence would otherwise be left out without a word.
    known = dict.fromkeys([*SEQUENCES, *sequences, *filter(None, [case.options.drawn_on])])
    named = [*case.scans, *(role.sequence for role in case.masks if role.sequence)]
    if unknown := [name for name in named if name not in known]:
        raise InputError(f"There is no sequence called {unknown[0]} in this recipe. Use {', '.join(known)}.")
    if not any(name in case.scans for name in sequences):
        raise InputError(f"No volume that is needed was given. Give {' or '.join(sequences)}.")
    if case.options.align == "auto" and (drawn_on := case.options.drawn_on) not in (None, *case.scans):
        raise InputError(f"The mask is said to be drawn on {drawn_on}. Give that volume too, to align the others to.")


def _oriented(case: Case, sequence: str) -> Volume:
    volume = Volume.stored(scalar_volume(case.scans[sequence].image, sequence))
    axes = volume.affine[:3, :3] / np.linalg.norm(volume.affine[:3, :3], axis=0)
    if not np.allclose(axes.T @ axes, np.eye(3), atol=0.01) or not np.isfinite(volume.affine).all():
        raise ImageError(f"The axes of {sequence} are sheared. Resample it onto a rectangular grid.")
    volume = volume.oriented()
    if not 0.02 <= volume.spacing.min() <= volume.spacing.max() <= 30:
        size = " x ".join(f"{mm:g}" for mm in volume.spacing[::-1])
        raise ImageError(f"The voxels of {sequence} measure {size} mm. Check the units in its header.")
    return volume


def _check_voxels(volume: Volume, patch: Patch, sequence: str, region: str) -> list[str]:
    """Refuse a region that is too small or lies on missing or blank voxels. Return warnings."""
    values, subject = volume.values(patch), f"On {sequence}, the {_called(region)}"
    if len(values) < MIN_ROI_VOXELS:
        raise MaskError(f"{subject} covers too few voxels: {len(values)}, where {MIN_ROI_VOXELS} are needed.")
    if values.dtype.kind == "f" and (missing := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{subject} holds {missing} NaN or infinite of {len(values)} voxels. Outline around them.")
    blank = 1 - np.count_nonzero(values) / len(values)
    if blank > 0.5:
        raise MaskError(f"{subject} lies mostly on blank voxels ({blank:.0%} are 0). Check that it fits this scan.")
    if blank > 0.05:
        return [f"{subject} lies partly on blank voxels ({blank:.0%} are 0). Check its outline."]
    return []
