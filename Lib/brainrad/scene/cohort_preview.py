"""One scan of a cohort's patient with the regions as they are chosen, read on a thread for the slice views."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, TUMOR, Mask, Role, Scan
from brainrad.core.errors import BrainradError
from brainrad.core.options import RegionOptions
from brainrad.imaging.masks import Segmentation
from brainrad.imaging.read import read_scan
from brainrad.imaging.segments import holds_region, region_file
from brainrad.imaging.volume import Volume, share_grid
from brainrad.scene.cohort_check import read_mask
from brainrad.scene.grids import to_ras
from brainrad.scene.patients import ScanVoxels, scan_voxels
from brainrad.scene.selection import EASIEST_TO_DRAW_ON

# What stands for a segment that is part of no region.
UNCHOSEN = "unchosen"
_MAX_UNCHOSEN = 8


@dataclass(frozen=True)
class Preview:
    name: str
    scan: ScanVoxels
    regions: tuple[tuple[str, sitk.Image], ...]
    # The middle of the first region's largest slice, in RAS.
    center: tuple[float, float, float] | None


def read_preview(entry: CohortEntry, options: RegionOptions) -> Preview | None:
    """Show what can be read. The grid says why the rest cannot."""
    read, regions = None, list[tuple[str, Mask]]()
    with suppress(BrainradError):
        if path := entry.files.get(Role(TUMOR)):
            regions = _regions(read := read_mask(entry, path), options)
    first = Volume.stored(regions[0][1].image).oriented() if regions else None
    if not (found := _drawing_scan(entry, options.drawn_on or (read.reference if read else None), first)):
        return None
    images = tuple((region, mask.image) for region, mask in regions)
    return Preview(f"{entry.name} {found[0]}", scan_voxels(found[1]), images, _center(first) if first else None)


def _regions(read: Segmentation, options: RegionOptions) -> list[tuple[str, Mask]]:
    choices = {TUMOR: options.tumor_segment, PARENCHYMA: options.parenchyma_segment}
    choices |= {name: given for name, given in (options.regions or {}).items() if region_file(given)[0] is None}
    regions = []
    for region, choice in choices.items():
        with suppress(BrainradError):
            if region == TUMOR or holds_region(read.segments, choice, region):
                regions.append((region, read.mask(choice, region)))
    chosen = {name for _region, mask in regions for name in mask.segments}
    for segment in [one for one in read.segments if not (one.empty or one.name in chosen)][:_MAX_UNCHOSEN]:
        with suppress(BrainradError):
            regions.append((UNCHOSEN, read.mask(segment.id or segment.name)))
    return regions


def _drawing_scan(entry: CohortEntry, stated: str | None, mask: Volume | None) -> tuple[str, Scan] | None:
    """Return the stated sequence, or else the first on whose voxels the mask lies, or else the first."""
    paths = {str(match.role): match.path for match in entry.spare_scans}
    paths |= {str(role): path for role, path in entry.files.items() if not role.region}
    first = None
    for sequence in filter(paths.__contains__, dict.fromkeys([stated or "", *EASIEST_TO_DRAW_ON, *paths])):
        with suppress(BrainradError):
            scan = read_scan(paths[sequence], sequence=sequence)
            if sequence == stated or not mask or share_grid(mask, Volume.stored(scan.image).oriented()):
                return sequence, scan
            first = first or (sequence, scan)
    return first


def _center(mask: Volume) -> tuple[float, float, float]:
    z = np.count_nonzero(mask.array, axis=(1, 2)).argmax()
    x, y, height = mask.point(np.array([z, *np.argwhere(mask.array[z]).mean(axis=0)]))
    return to_ras((x, y, height))
