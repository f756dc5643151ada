"""What was measured on one patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brainrad.core.arrays import Array, Floats
from brainrad.core.notices import SYNTHETIC
from brainrad.core.plain import stored
from brainrad.core.text import listed, screenful


@stored("Outline")
@dataclass(frozen=True, eq=False, kw_only=True)
class Outline:
    """A small axial picture of one region on one sequence, anterior up and the patient's right on the left."""

    sequence: str
    region: str
    gray: Array  # uint8, rows by columns, square pixels
    mask: Array  # bool, the same shape
    # The region's center on this slice, in LPS mm, for views to jump to.
    center: tuple[float, float, float]
    # How far alignment moved the mask.
    moved_mm: float = 0.0
    # All of the region on this sequence's voxels, cropped to its box, for slice views. A cohort does not keep it.
    inside: Array | None = None
    affine: Floats | None = None


@stored("Measurement")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Measurement:
    """A row of features. `warnings` ask for a second look; `notes` say what was done."""

    features: Mapping[str, float]
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outlines: tuple[Outline, ...] = ()
    # Facts that are not features, such as tumor_volume_ml. Tables keep them as diagnostics_* columns.
    diagnostics: Mapping[str, float | str] = field(default_factory=dict)
    synthetic: bool = False

    def __repr__(self) -> str:
        lines = [f"Measurement of {len(self.features)} features: {listed(self.features, 4)}"]
        if self.synthetic:
            lines.append(SYNTHETIC)
        return screenful([*lines, *(f"Warning: {warning}" for warning in self.warnings)])
