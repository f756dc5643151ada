"""Put a case's regions on each of its sequences, with every check on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.case import SEQUENCES, Case, Mask, Region
from brainrad.core.errors import ImageError, InputError, MaskError
from brainrad.imaging import series
from brainrad.imaging.head import Head, find_head
from brainrad.imaging.lesions import center, pick_lesion
from brainrad.imaging.motion import Aligner, Move, reference_of
from brainrad.imaging.parenchyma import PLACEMENT, clear_of_tumor, parenchyma_warnings
from brainrad.imaging.read import scalar_volume
from brainrad.imaging.slices import widest_slice
from brainrad.imaging.tags import Tags
from brainrad.imaging.transfer import drawn_region, transfer
from brainrad.imaging.volume import Patch, Volume

MIN_VOXELS = 5
_WHAT = {"tumor": "tumor mask", "parenchyma": "parenchyma region"}


@dataclass(eq=False)
class Findings:
    """What placing the regions has to tell."""

    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    diagnostics: dict[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Placed:
    """A region on one grid. It is `flat` where it was drawn on a single slice, in any plane."""

    patch: Patch
    grid: Volume
    flat: bool
    moved_mm: float

    @cached_property
    def widest(self) -> int:
        return widest_slice(self.patch, self.grid.spacing)


@dataclass(frozen=True, eq=False, kw_only=True)
class Site:
    """One sequence, oriented, with the regions on its grid."""

    sequence: str
    volume: Volume
    head: Head
    tumor: Placed
    parenchyma: Placed | None


def place(case: Case, sequences: Sequence[str], *, parenchyma: bool) -> tuple[list[Site], Findings]:
    """A site for each of `sequences` that the case has."""
    _check_settings(case, sequences)
    wanted = [sequence for sequence in sequences if sequence in case.scans]
    volumes = {name: _oriented(case, name) for name in SEQUENCES if name in case.scans}
    series.check_one_examination(_all_tags(case))
    series.check_distinct(volumes)
    found = Findings(series.check_tags({name: case.scans[name].tags for name in wanted}))

    heads = {name: find_head(volumes[name]) for name in wanted}
    aligner = Aligner(volumes)
    tumors = _Placer("tumor", case, case.tumor, aligner, found)
    references = _Placer("parenchyma", case, case.parenchyma or Region(), aligner, found)
    sites, brightness = [], {}
    for name in wanted:
        volume, tumor, reference = volumes[name], tumors.on(name), None
        values = _checked_values(volume, tumor.patch, f"On {name}, the tumor mask", found)
        tissue = heads[name].values(without=tumor.patch)
        found.warnings += series.check_fluid(name, tissue)
        if name in ("T1", "T1CE") and len(tissue) and tissue[len(tissue) // 10] > 0:
            brightness[name] = float(np.sort(values)[len(values) * 9 // 10] / tissue[len(tissue) // 2])
        if parenchyma:
            drawn = references.on(name)
            clear, warnings = clear_of_tumor(drawn.patch, tumor.patch, name)
            _checked_values(volume, clear, f"On {name}, the parenchyma region", found)
            found.warnings += warnings + parenchyma_warnings(volume, clear, name)
            reference = Placed(clear, volume, drawn.flat, drawn.moved_mm)
        sites.append(Site(sequence=name, volume=volume, head=heads[name], tumor=tumor, parenchyma=reference))
    found.warnings += series.check_enhancement(brightness)
    return sites, found


def _check_settings(case: Case, sequences: Sequence[str]) -> None:
    own = [*case.tumor.own, *(case.parenchyma.own if case.parenchyma else ())]
    if unknown := [name for name in (*case.scans, *own) if name not in SEQUENCES]:
        raise InputError(f"There is no sequence called {unknown[0]}. Use {', '.join(SEQUENCES)}.")
    if not any(name in case.scans for name in sequences):
        raise InputError(f"No volume that is needed was given. Give {' or '.join(sequences)}.")
    if case.align not in ("auto", "never"):
        raise InputError(f"Alignment must be auto or never, not {case.align!r}.")
    if case.align == "auto" and case.drawn_on not in (None, *case.scans):
        raise InputError(
            f"The mask is said to be drawn on {case.drawn_on}. Give that volume too, to align the others to."
        )
    if case.lesion is not None and not (isinstance(case.lesion, int) and case.lesion >= 0):
        raise InputError(f"Lesions are numbered from 1, with 0 for all as one, not {case.lesion!r}.")


def _all_tags(case: Case) -> dict[str, Tags]:
    known = {name: scan.tags for name, scan in case.scans.items()}
    for kind, region in (("tumor", case.tumor), ("parenchyma", case.parenchyma or Region())):
        known |= {f"the {_WHAT[kind]} of {name}": mask.tags for name, mask in region.own.items()}
        known[f"the {_WHAT[kind]}"] = region.shared.tags if region.shared else {}
    return known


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


def _checked_values(volume: Volume, patch: Patch, subject: str, found: Findings) -> Array:
    values = volume.array[patch.box][patch.inside]
    if len(values) < MIN_VOXELS:
        raise MaskError(f"{subject} covers too few voxels: {len(values)}, where {MIN_VOXELS} are needed.")
    if values.dtype.kind == "f" and (missing := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{subject} holds {missing} NaN or infinite voxel{'s' * (missing > 1)}. Outline around them.")
    blank = 1 - np.count_nonzero(values) / len(values)
    if blank > 0.5:
        raise MaskError(f"{subject} lies mostly on blank voxels ({blank:.0%} are 0). Check that it fits this scan.")
    if blank > 0.05:
        found.warnings.append(f"{subject} lies partly on blank voxels ({blank:.0%} are 0). Check its outline.")
    return values


@dataclass(eq=False)
class _Placer:
    """Places one region on sequence after sequence, preparing each mask and mapping it to each grid once."""

    kind: str
    case: Case
    region: Region
    aligner: Aligner
    found: Findings
    _drawn: dict[Mask, Volume] = field(default_factory=dict)
    _placed: dict[tuple[object, ...], Placed] = field(default_factory=dict)

    def on(self, sequence: str) -> Placed:
        mask = self.region.own.get(sequence, self.region.shared)
        what, volume = _WHAT[self.kind], self.aligner.volumes[sequence]
        if mask is None:
            raise InputError(f"{sequence} has no {what}. " + ("Give one." if self.kind == "tumor" else PLACEMENT))
        if mask not in self._drawn:
            self._drawn[mask] = self._prepare(mask, f"{what} of {sequence}" if sequence in self.region.own else what)
        drawn = self._drawn[mask]
        move = Move() if sequence in self.region.own else self._move(mask, sequence)
        moved = 0.0 if move.matrix is None else move.mm
        key = (mask, volume.affine.tobytes(), volume.array.shape, sequence if moved else None)
        if key not in self._placed:
            patch, warnings = transfer(drawn, volume, what=what, where=sequence, motion=move.matrix)
            self.found.warnings += warnings
            self._placed[key] = Placed(patch, volume, 1 in drawn.array.shape, moved)
        return self._placed[key]

    def _prepare(self, mask: Mask, what: str) -> Volume:
        drawn = drawn_region(mask, what)
        if mask.absent:
            self.found.warnings.append(f"The {what} has no label {', '.join(mask.absent)}; the others were used.")
        facts: dict[str, float | str] = {f"{self.kind}_segments": ", ".join(mask.segments)}
        if self.kind == "tumor":
            first = next(iter(self._drawn.values()), None)
            lesion = pick_lesion(drawn, self.case.lesion, what=what, near=first and center(first))
            drawn = lesion.region
            self.found.warnings += lesion.warnings
            self.found.notes += lesion.notes
            facts |= {"tumor_volume_ml": np.count_nonzero(drawn.array) * drawn.voxel_ml, "lesions": float(lesion.among)}
        self.found.diagnostics = facts | self.found.diagnostics
        return drawn

    def _move(self, mask: Mask, sequence: str) -> Move:
        if self.case.align == "never" or len(self.case.scans) == 1:
            return Move()
        drawn, what = self._drawn[mask], _WHAT[self.kind]
        reference = reference_of(mask, drawn, self.case, self.aligner.volumes)
        reason = reference.reason or "for want of a sequence that shares its grid"
        self.found.notes.append(f"The {what} counts as drawn on {reference.sequence}, {reason}.")
        self.found.diagnostics.setdefault("drawn_on", reference.sequence)
        # A mask of another examination is named as such before any registration is tried.
        transfer(drawn, self.aligner.volumes[reference.sequence], what=what, where=reference.sequence)
        move = self.aligner.move(reference, sequence, drawn)
        apart = f"{sequence} is {move.mm:.1f} mm from {reference.sequence}"
        if move.matrix is not None:
            self.found.warnings.append(f"The patient moved: {apart}. The outlines were moved to match; check them.")
        elif move.mm > 1:
            self.found.notes.append(f"{apart}, too little to correct.")
        self.found.diagnostics.setdefault(f"{sequence}_moved_mm", 0.0 if move.matrix is None else round(move.mm, 1))
        return move
