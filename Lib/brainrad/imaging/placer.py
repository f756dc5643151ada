"""Carry one region of a case from its masks to each sequence."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from brainrad.core.case import Case, Mask, Region
from brainrad.core.errors import InputError
from brainrad.imaging.lesions import center, pick_lesion
from brainrad.imaging.motion import Aligner, Move, reference_of
from brainrad.imaging.parenchyma import PLACEMENT
from brainrad.imaging.slices import widest_slice
from brainrad.imaging.transfer import drawn_region, transfer
from brainrad.imaging.volume import Patch, Volume

WHAT = {"tumor": "tumor mask", "parenchyma": "parenchyma region"}
# Masks of one tumor lie nearer than this, even where the patient moved.
APART_MM = 30.0


@dataclass(eq=False)
class Remarks:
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


@dataclass(eq=False)
class Placer:
    """Places one region on sequence after sequence, preparing each mask and mapping it to each grid once."""

    kind: str
    case: Case
    region: Region
    aligner: Aligner
    found: Remarks
    _drawn: dict[Mask, Volume] = field(default_factory=dict)
    _placed: dict[tuple[object, ...], Placed] = field(default_factory=dict)

    def on(self, sequence: str) -> Placed:
        mask = self.region.own.get(sequence, self.region.shared)
        what, volume = WHAT[self.kind], self.aligner.volumes[sequence]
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
        self.found.diagnostics.setdefault(f"{self.kind}_segments", ", ".join(mask.segments))
        return self._lesion(drawn, what) if self.kind == "tumor" else drawn

    def _lesion(self, drawn: Volume, what: str) -> Volume:
        first = next((center(earlier) for earlier in self._drawn.values()), None)
        lesion = pick_lesion(drawn, self.case.options.lesion, what=what, near=first)
        self.found.warnings += lesion.warnings
        self.found.notes += lesion.notes
        if first is None:
            ml = float(np.count_nonzero(lesion.region.array)) * drawn.voxel_ml
            self.found.diagnostics |= {"tumor_volume_ml": round(ml, 6), "lesions": float(lesion.among)}
        elif (mm := np.linalg.norm(center(lesion.region) - first)) > APART_MM:
            self.found.warnings.append(
                f"The {what} lies {mm:.0f} mm from the others. Check that it is the same lesion."
            )
        return lesion.region

    def _move(self, mask: Mask, sequence: str) -> Move:
        if self.case.options.align == "never" or len(self.case.scans) == 1:
            return Move()
        drawn, what = self._drawn[mask], WHAT[self.kind]
        reference = reference_of(mask, drawn, self.case, self.aligner.volumes)
        reason = reference.reason or "for want of a sequence that shares its grid"
        self.found.notes.append(f"The {what} counts as drawn on {reference.sequence}, {reason}.")
        self.found.diagnostics.setdefault("drawn_on", reference.sequence)
        if not self._placed:
            # A mask of another examination is refused as such, before any registration is tried.
            transfer(drawn, self.aligner.volumes[reference.sequence], what=what, where=reference.sequence)
        move = self.aligner.move(reference, sequence, drawn)
        apart = f"{sequence} is {move.mm:.1f} mm from {reference.sequence}"
        if move.matrix is not None:
            self.found.warnings.append(f"The patient moved: {apart}. The outlines were moved to match; check them.")
        elif move.mm > 1:
            self.found.notes.append(f"{apart}, too little to correct.")
        self.found.diagnostics.setdefault(f"{sequence}_moved_mm", 0.0 if move.matrix is None else round(move.mm, 1))
        return move
