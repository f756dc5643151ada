"""One patient's inputs. Files and Slicer nodes both become a Case before anything is measured."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brainrad.core.options import Align

if TYPE_CHECKING:
    import SimpleITK as sitk

SEQUENCES = ("T1", "T2", "FLAIR", "T1CE", "DWI", "ADC")
TUMOR, PARENCHYMA = "tumor", "parenchyma"

# One cell of a table: a number, a category, or nothing.
Value = float | str | None


@dataclass(frozen=True)
class Role:
    """What a file or node is to a patient: a sequence's scan, a region's mask, or a region's mask on one sequence."""

    region: str | None = None
    sequence: str | None = None

    def __str__(self) -> str:
        """The name in spreadsheets of paths and in saved scenes: ADC, tumor or tumor_ADC."""
        return "_".join(filter(None, (self.region, self.sequence)))

    @classmethod
    def parse(cls, name: str) -> Role:
        """Read a name that `str` gave. Sequences are in upper case, and regions in lower case."""
        region, _, sequence = name.rpartition("_")
        return cls(region or None, sequence) if sequence.isupper() else cls(name)


@dataclass(frozen=True, eq=False)
class Scan:
    """A 3D scalar image in LPS space, in any axis order. `name` is what messages call it."""

    image: sitk.Image
    name: str
    # DICOM tags where known, keyed as SimpleITK does: "0018|0010".
    tags: Mapping[str, str] = field(default_factory=dict)
    synthetic: bool = False


@dataclass(frozen=True, eq=False)
class Mask:
    """A uint8 image of 0 and 1 on any grid. `segments` names what was joined to make it."""

    image: sitk.Image
    name: str
    segments: tuple[str, ...] = ()
    # The sequence that is its reference volume, where the source records one.
    reference: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    # Label values that were asked for and that the source does not hold.
    absent: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Region:
    """A mask that serves all sequences, masks of single sequences, or both."""

    shared: Mask | None = None
    own: Mapping[str, Mask] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """Scans by sequence, the regions drawn on them and the clinical values."""

    scans: Mapping[str, Scan]
    tumor: Region
    parenchyma: Region | None = None
    clinical: Mapping[str, Value] = field(default_factory=dict)
    drawn_on: str | None = None
    align: Align = "auto"
    # Which of several separate lesions to measure, from 1 for the largest, which is the default; 0 for all as one.
    lesion: int | None = None

    @property
    def synthetic(self) -> bool:
        return any(scan.synthetic for scan in self.scans.values())
