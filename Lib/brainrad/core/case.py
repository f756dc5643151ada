"""One patient's inputs. Files and Slicer nodes both become a Case before anything is measured."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brainrad.core.options import RegionOptions

if TYPE_CHECKING:
    import SimpleITK as sitk

# The sequences that are recognized and checked. A case may have any others, such as SWI.
SEQUENCES = ("T1", "T2", "FLAIR", "T1CE", "DWI", "ADC")
TUMOR, PARENCHYMA, EDEMA, ENHANCING = "tumor", "parenchyma", "edema", "enhancing"

# One cell of a table: a number, a category, or nothing.
Value = float | str | None


def in_usual_order(sequences: Iterable[str]) -> list[str]:
    """Put the sequences in the order of SEQUENCES, followed by any others in alphabetical order."""
    present = set(sequences)
    return [name for name in SEQUENCES if name in present] + sorted(present.difference(SEQUENCES))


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


@dataclass(frozen=True)
class FileGrid:
    """All the voxels of a file, slices first, and the matrix that takes their index to LPS mm.

    A NIfTI file whose qform and sform disagree has a second matrix, the one that it was not read with.
    """

    shape: list[int]
    affines: list[list[list[float]]]


@dataclass(frozen=True, eq=False)
class Scan:
    """A 3D scalar image in LPS space, in any axis order. `name` is what messages call it."""

    image: sitk.Image = field(repr=False)
    name: str
    # DICOM tags where known, keyed as SimpleITK does: "0018|0010".
    tags: Mapping[str, str] = field(default_factory=dict, repr=False)
    synthetic: bool = False
    grid: FileGrid | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Mask:
    """A uint8 image of 0 and 1 on any grid. `segments` names what was joined to make it."""

    image: sitk.Image = field(repr=False)
    name: str
    segments: tuple[str, ...] = ()
    # The sequence that is its reference volume, where the source records one.
    reference: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Label values that were asked for and that the source does not hold.
    absent: tuple[str, ...] = ()
    grid: FileGrid | None = field(default=None, repr=False)
    # Every label value of the source, where that is a plain label map.
    labels: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Region:
    """A mask that serves all sequences, masks of single sequences, or both. With neither, the patient has none."""

    shared: Mask | None = None
    own: Mapping[str, Mask] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Case:
    """One patient's scans by sequence, regions by name and clinical values."""

    scans: Mapping[str, Scan]
    regions: Mapping[str, Region]
    clinical: Mapping[str, Value] = field(default_factory=dict)
    # How the regions reach each sequence. Their segments have been chosen already.
    options: RegionOptions = field(default_factory=RegionOptions)

    @property
    def tumor(self) -> Region:
        return self.regions.get(TUMOR, Region())

    @property
    def parenchyma(self) -> Region | None:
        return self.regions.get(PARENCHYMA)

    @property
    def masks(self) -> dict[Role, Mask]:
        """Every mask of every region. A shared mask's role has no sequence."""
        return {
            Role(name, sequence): mask
            for name, region in self.regions.items()
            for sequence, mask in [(None, region.shared), *region.own.items()]
            if mask
        }

    @property
    def synthetic(self) -> bool:
        return any(scan.synthetic for scan in self.scans.values())

    def __repr__(self) -> str:
        masks = [str(role) for role in self.masks]
        return f"Case(scans={list(self.scans)}, masks={masks}, clinical={list(self.clinical)})"
