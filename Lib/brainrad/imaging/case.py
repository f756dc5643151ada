"""From a patient's files to a Case."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeAlias

from brainrad.core.case import Case, Mask, Region, Value
from brainrad.core.errors import InputError
from brainrad.core.options import Align
from brainrad.imaging.masks import Segmentation, SegmentChoice, read_segmentation
from brainrad.imaging.read import Source, read_scan

# One mask, or masks by sequence, among which the key None serves every other sequence.
Masks: TypeAlias = Source | Mapping[str, Source] | Mapping[str | None, Source]


def read_case(
    volumes: Mapping[str, Source],
    tumor: Masks,
    *,
    tumor_segment: SegmentChoice = None,
    parenchyma: Masks | None = None,
    parenchyma_segment: SegmentChoice = None,
    drawn_on: str | None = None,
    align: Align = "auto",
    lesion: int | None = None,
    clinical: Mapping[str, Value] | None = None,
) -> Case:
    """Reads the files. A parenchyma segment with no file of its own is looked for in the tumor's."""
    read_once = cache(read_segmentation)

    def read(source: Source) -> Segmentation:
        return read_once(os.fspath(source)) if isinstance(source, str | os.PathLike) else read_segmentation(source)

    if parenchyma is None and parenchyma_segment is not None:
        parenchyma = tumor
        if isinstance(tumor, Mapping):
            parenchyma = {
                name: file for name, file in tumor.items() if not name or read(file).holds(parenchyma_segment)
            }
    case = Case(
        scans={name.upper(): read_scan(source, sequence=name.upper()) for name, source in volumes.items()},
        tumor=_region(tumor, tumor_segment, read),
        parenchyma=None if parenchyma is None else _region(parenchyma, parenchyma_segment, read),
        clinical=dict(clinical or {}),
        drawn_on=drawn_on and drawn_on.upper(),
        align=align,
        lesion=lesion,
    )
    regions = (case.tumor, case.parenchyma or Region())
    masks = {mask.name for region in regions for mask in (region.shared, *region.own.values()) if mask}
    if both := [sequence for sequence, scan in case.scans.items() if scan.name in masks]:
        raise InputError(f"One file is given both as a mask and as {both[0]}. Give the scan as {both[0]}.")
    return case


def _region(masks: Masks, segment: SegmentChoice, read: Callable[[Source], Segmentation]) -> Region:
    if not isinstance(masks, Mapping):
        return Region(read(masks).mask(segment))
    own = {name.upper(): _own_mask(read(source), segment) for name, source in masks.items() if name}
    shared = [read(source).mask(segment) for name, source in masks.items() if not name]
    return Region(shared[0] if shared else None, own)


def _own_mask(segmentation: Segmentation, segment: SegmentChoice) -> Mask:
    """A plain mask of one label needs no segment, though the segmentation beside it is chosen from by name."""
    names = "".join(one.name for one in segmentation.segments)
    by_name = any(letter.isalpha() for letter in str(segment or ""))
    return segmentation.mask(None if by_name and len(segmentation.segments) == 1 and names.isdecimal() else segment)
