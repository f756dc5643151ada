"""From a patient's files to a Case."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, TUMOR, Case, Mask, Region, Value
from brainrad.core.errors import EmptyMaskError, InputError
from brainrad.core.options import Align, RegionOptions, region_name
from brainrad.imaging.masks import Segmentation, read_segmentation
from brainrad.imaging.read import Source, read_scan
from brainrad.imaging.segments import SegmentChoice, holds_region, lacks_region, region_file

# One mask, or masks by sequence, among which the key None serves every other sequence.
Masks: TypeAlias = Source | Mapping[str, Source] | Mapping[str | None, Source]
_Segmentations: TypeAlias = Mapping[str | None, Segmentation]


def read_case(
    volumes: Mapping[str, Source],
    tumor: Masks,
    *,
    tumor_segment: SegmentChoice = None,
    parenchyma: Masks | None = None,
    parenchyma_segment: SegmentChoice = None,
    regions: Mapping[str, SegmentChoice | Masks] | None = None,
    drawn_on: str | None = None,
    align: Align = "auto",
    lesion: int | None = None,
    accept: str | Sequence[str] = (),
    clinical: Mapping[str, Value] | None = None,
) -> Case:
    """Read one patient's scans and masks.

    Parameters
    ----------
    volumes
        A file, DICOM folder or SimpleITK image for each sequence, such as ``{"T2": "t2.nii.gz"}``.
    tumor, parenchyma
        A mask for all sequences, or masks by sequence, among which the key None serves the rest. A parenchyma
        region without a mask of its own is looked for in the tumor's.
    tumor_segment, parenchyma_segment
        A segment's name, ID or label value, or several joined by commas. By default, the segment that is named
        for the region, or the only one.
    regions
        Further regions by name, such as ``{"edema": 2}``. Each is segments of the tumor's mask, a mask of its own,
        "FILE:SEGMENTS", masks by sequence, or "none" where the patient has no such region. Segments
        called Edema and Enhancing need no choice.
    drawn_on
        The sequence that the mask was drawn on.
    align
        "auto" moves the mask where the patient moved between sequences, and "never" leaves it.
    lesion
        Which of several lesions to measure, from 1 for the largest; 0 joins them.
    accept
        Checks to overrule, such as "fluid", once you have looked at the scans. The result records them.
    clinical
        Clinical values by name.

    Returns
    -------
    The Case, which `predict` takes.

    Examples
    --------
    >>> case = brainrad.read_case({"T2": "t2.nii.gz", "ADC": "adc.nii.gz"}, "seg.seg.nrrd")
    >>> list(case.regions)
    """
    options = RegionOptions.from_keywords({"drawn_on": drawn_on, "align": align, "lesion": lesion, "accept": accept})
    scans = {name.upper(): read_scan(source, sequence=name.upper()) for name, source in volumes.items()}
    read_once = cache(partial(read_segmentation, scans=scans))

    def read(masks: Masks) -> dict[str | None, Segmentation]:
        sources = masks.items() if isinstance(masks, Mapping) else [(None, masks)]
        return {
            sequence.upper() if sequence else None: (
                read_once(os.fspath(source)) if isinstance(source, str | os.PathLike) else read_segmentation(source)
            )
            for sequence, source in sources
        }

    tumor_masks = read(tumor)
    chosen = {TUMOR: _region(tumor_masks, tumor_segment, TUMOR)}
    if parenchyma is None:
        parenchyma_masks = _masks_holding(tumor_masks, parenchyma_segment, PARENCHYMA)
    else:
        parenchyma_masks = read(parenchyma)
    if parenchyma_masks:
        chosen[PARENCHYMA] = _region(parenchyma_masks, parenchyma_segment, PARENCHYMA)
    named = {name: None for name in (EDEMA, ENHANCING) if _masks_holding(tumor_masks, None, name)}
    for name, source in (named | {region_name(name): source for name, source in (regions or {}).items()}).items():
        masks, choice = _region_source(source)
        if masks is not None:
            chosen[name] = _further_region(_read_own(read, masks), choice, name)
        else:
            holding = tumor_masks if choice is not None else _masks_holding(tumor_masks, None, name)
            chosen[name] = _further_region(holding, choice, name)
    case = Case(scans=scans, regions=chosen, clinical=dict(clinical or {}), options=options)
    mask_names = {mask.name for mask in case.masks.values()}
    if both := [sequence for sequence, scan in scans.items() if scan.name in mask_names]:
        raise InputError(f"One file is given both as a mask and as {both[0]}. Give the scan as {both[0]}.")
    return case


def _region_source(given: SegmentChoice | Masks) -> tuple[Masks | None, SegmentChoice]:
    """Split what was given for a further region into its own masks, if it has any, and its segments."""
    if isinstance(given, str):
        return region_file(given)
    if isinstance(given, int | np.integer):
        return None, int(given)
    if given is None or isinstance(given, Sequence):
        return None, given
    return given, None


def _read_own(read: Callable[[Masks], _Segmentations], masks: Masks) -> _Segmentations:
    """A segmentation program writes an empty file for a region that the patient does not have."""
    try:
        return read(masks)
    except EmptyMaskError:
        return {}


def _further_region(masks: _Segmentations, choice: SegmentChoice, region: str) -> Region:
    holding = {sequence: one for sequence, one in masks.items() if not lacks_region(one.segments, choice)}
    chosen = {sequence: segmentation.mask(choice, region) for sequence, segmentation in holding.items()}
    return Region(chosen.get(None), {sequence: mask for sequence, mask in chosen.items() if sequence})


def _masks_holding(masks: _Segmentations, choice: SegmentChoice, region: str) -> _Segmentations:
    """Keep the masks that hold `region`. The shared one must hold a segment that was asked for, or be refused."""
    return {
        sequence: segmentation
        for sequence, segmentation in masks.items()
        if holds_region(segmentation.segments, choice, region) or (sequence is None and choice not in (None, ""))
    }


def _region(masks: _Segmentations, choice: SegmentChoice, region: str) -> Region:
    own = {sequence: _own_mask(masks[sequence], choice, region) for sequence in masks if sequence}
    return Region(masks[None].mask(choice, region) if None in masks else None, own)


def _own_mask(segmentation: Segmentation, choice: SegmentChoice, region: str) -> Mask:
    """A plain mask of one label needs no choice, though the segmentation beside it is chosen from by name."""
    is_plain = len(segmentation.segments) == 1 and segmentation.segments[0].name.isdecimal()
    by_name = any(letter.isalpha() for letter in str(choice or ""))
    return segmentation.mask(None if is_plain and by_name else choice, region)
