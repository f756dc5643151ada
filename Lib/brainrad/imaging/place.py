"""Put a case's regions on each of its sequences, with every check on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.case import SEQUENCES, Case, Region
from brainrad.core.errors import ImageError, InputError, MaskError
from brainrad.imaging import series
from brainrad.imaging.head import Head, find_head, typical_intensity
from brainrad.imaging.identity import check_same_examination
from brainrad.imaging.motion import Aligner
from brainrad.imaging.parenchyma import clear_of_tumor, parenchyma_warnings
from brainrad.imaging.placer import WHAT, Placed, Placer, Remarks
from brainrad.imaging.read import scalar_volume
from brainrad.imaging.tags import Tags
from brainrad.imaging.volume import Patch, Volume

MIN_VOXELS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class SequenceROIs:
    """One sequence, oriented, with the regions on its grid."""

    sequence: str
    volume: Volume
    head: Head
    tumor: Placed
    parenchyma: Placed | None


def place(case: Case, sequences: Sequence[str], *, parenchyma: bool) -> tuple[list[SequenceROIs], Remarks]:
    """A site for each of `sequences` that the case has."""
    _check_settings(case, sequences)
    wanted = [sequence for sequence in sequences if sequence in case.scans]
    volumes = {name: _oriented(case, name) for name in SEQUENCES if name in case.scans}
    check_same_examination(_all_tags(case))
    series.check_distinct(volumes)
    found = Remarks(series.check_tags({name: case.scans[name].tags for name in volumes}))

    aligner = Aligner(volumes)
    tumors = Placer("tumor", case, case.tumor, aligner, found)
    references = Placer("parenchyma", case, case.parenchyma or Region(), aligner, found)
    sites, brightness = [], {}
    for name in wanted:
        volume, tumor, reference = volumes[name], tumors.on(name), None
        values = _checked_values(volume, tumor.patch, f"On {name}, the tumor mask", found)
        head = find_head(volume)
        tissue = head.values(without=tumor.patch)
        if brain := typical_intensity(tissue):
            found.warnings += series.check_fluid(name, tissue / brain)
            brightness[name] = float(np.sort(values)[len(values) * 9 // 10]) / brain
        if parenchyma:
            reference = references.on(name)
            clear, warnings = clear_of_tumor(reference.patch, tumor.patch, name)
            _checked_values(volume, clear, f"On {name}, the parenchyma region", found)
            found.warnings += warnings + parenchyma_warnings(volume, clear, name, brain)
            reference = replace(reference, patch=clear)
        sites.append(SequenceROIs(sequence=name, volume=volume, head=head, tumor=tumor, parenchyma=reference))
    found.warnings += series.check_enhancement(brightness)
    return sites, found


def _check_settings(case: Case, sequences: Sequence[str]) -> None:
    own = [*case.tumor.own, *(case.parenchyma.own if case.parenchyma else ())]
    if unknown := [name for name in (*case.scans, *own) if name not in SEQUENCES]:
        raise InputError(f"There is no sequence called {unknown[0]}. Use {', '.join(SEQUENCES)}.")
    if not any(name in case.scans for name in sequences):
        raise InputError(f"No volume that is needed was given. Give {' or '.join(sequences)}.")
    if case.options.align == "auto" and case.options.drawn_on not in (None, *case.scans):
        raise InputError(
            f"The mask is said to be drawn on {case.options.drawn_on}. Give that volume too, to align the others to."
        )


def _all_tags(case: Case) -> dict[str, Tags]:
    known = {name: scan.tags for name, scan in case.scans.items()}
    for kind, region in (("tumor", case.tumor), ("parenchyma", case.parenchyma or Region())):
        known |= {f"the {WHAT[kind]} of {name}": mask.tags for name, mask in region.own.items()}
        known[f"the {WHAT[kind]}"] = region.shared.tags if region.shared else {}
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


def _checked_values(volume: Volume, patch: Patch, subject: str, found: Remarks) -> Array:
    values = volume.array[patch.box][patch.inside]
    if len(values) < MIN_VOXELS:
        raise MaskError(f"{subject} covers too few voxels: {len(values)}, where {MIN_VOXELS} are needed.")
    if values.dtype.kind == "f" and (missing := np.count_nonzero(~np.isfinite(values))):
        raise ImageError(f"{subject} holds {missing} NaN or infinite of {len(values)} voxels. Outline around them.")
    blank = 1 - np.count_nonzero(values) / len(values)
    if blank > 0.5:
        raise MaskError(f"{subject} lies mostly on blank voxels ({blank:.0%} are 0). Check that it fits this scan.")
    if blank > 0.05:
        found.warnings.append(f"{subject} lies partly on blank voxels ({blank:.0%} are 0). Check its outline.")
    return values
