"""Regions that are made from the scans: the enhancing part of the tumor, and rings around it."""

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import EDEMA, ENHANCING, Mask, Region
from brainrad.imaging.head import find_head
from brainrad.imaging.place import MIN_ROI_VOXELS, Placement, found_mask
from brainrad.imaging.volume import Patch, Volume

# These rules are part of every stored recipe that uses them. Changing one changes what saved models predict.
ENHANCING_QUANTILE = 0.9
# Air and compact bone are darker than this share of the brain on each of these sequences.
DARK = 0.5
SHOW_BONE = ("T1CE", "T1", "FLAIR", "T2")
# A ring passes through no gap in the bone that is narrower than this, nor between slices that are this thick.
GAP_MM, THICK_MM = 4.0, 2.5


def find_enhancing(placement: Placement) -> Region | None:
    """Take the part of the tumor that is brighter on T1CE than 90% of the edema, which does not enhance."""
    if EDEMA not in placement.case.regions:
        return None
    if "T1CE" not in placement.volumes:
        return Region()
    volume, tumor, edema = placement.volumes["T1CE"], placement.tumor("T1CE").patch, placement.roi(EDEMA, "T1CE")
    if edema is None:
        return Region()
    # One voxel's own value is a threshold that no rescaling can round to the other side.
    threshold = np.quantile(volume.values(edema.patch), ENHANCING_QUANTILE, method="lower")
    bright = Patch(tumor.inside & (volume.array[tumor.box] > threshold), tumor.start).tight()
    if bright.count < MIN_ROI_VOXELS:
        return Region()
    how = f"brighter on T1CE than {ENHANCING_QUANTILE:.0%} of the {EDEMA}"
    placement.remarks.notes.append(
        f"The {ENHANCING} region was found as the {bright.count / tumor.count:.0%} of the tumor that is {how}. "
        "Check its outline."
    )
    return Region(found_mask(bright, volume, reference="T1CE", how=f"found: {how}"))


def find_ring(placement: Placement, mm: int) -> Region:
    """Make a band around the tumor on each sequence from that sequence alone, since patients differ in their others."""
    masks: dict[str, Mask] = {}
    for sequence in placement.sequences:
        volume, tumor = placement.volumes[sequence], placement.tumor(sequence).patch
        band = band_around(tumor, volume.spacing, mm).clipped(volume.array.shape)
        seed = tumor.within(band.box)
        reached = _reached(seed, _is_tissue(volume, band, sequence), volume.spacing)
        ring = Patch(band.inside & reached & ~seed, band.start).tight()
        if ring.count < MIN_ROI_VOXELS:
            continue
        if (lost := 1 - ring.count / (band.count - tumor.count)) >= 0.01:
            placement.remarks.notes.append(
                f"On {sequence}, {lost:.0%} of the {mm} mm ring was left out as air, bone or dark fluid."
            )
        masks[sequence] = found_mask(ring, volume, reference=sequence, how=f"{mm} mm around the tumor")
    return Region(own=masks)


def band_around(patch: Patch, spacing: Floats, mm: float) -> Patch:
    """Grow a region by every voxel whose center is within `mm` of its surface, whatever the slice thickness."""
    reach = (mm / spacing + 0.5).astype(int)
    squared = np.where(np.pad(patch.inside, [(n, n) for n in reach]), np.float32(0), np.float32(np.inf))
    for axis, steps in enumerate(reach):
        before = np.moveaxis(squared, axis, 0)
        after = before.copy()
        for step in range(1, steps + 1):
            farther = before + np.float32(((step - 0.5) * spacing[axis]) ** 2)
            np.minimum(after[step:], farther[:-step], out=after[step:])
            np.minimum(after[:-step], farther[step:], out=after[:-step])
        squared = np.moveaxis(after, 0, axis)
    return Patch(np.ascontiguousarray(squared <= mm**2), patch.start - reach)


def _is_tissue(volume: Volume, band: Patch, sequence: str) -> Array:
    """Mark the voxels in the band's box that are not blank and, where the sequence shows that, not air or bone."""
    head, values = find_head(volume), volume.array[band.box]
    brain = head.values() - head.background
    # With z-scores, the background lies amid the brain's own values.
    if sequence in SHOW_BONE and len(brain) and brain[len(brain) // 10] > 0:
        # The factor keeps whole-number intensities off the threshold, where rounding would decide.
        return np.isfinite(values) & (values > head.background + (DARK + 1e-5) * brain[len(brain) // 2])
    return np.isfinite(values) & (values != head.background)


def _reached(tumor: Array, tissue: Array, spacing: Floats) -> Array:
    """Keep the tissue that the tumor reaches by no narrow gap, so that the marrow and scalp behind bone drop out."""
    radii, box = np.where(spacing < THICK_MM, np.rint(GAP_MM / 2 / spacing), 0).astype(int), _whole(tissue).box
    wide = ~_whole(~(tissue | tumor)).dilated(radii).within(box) | tumor
    if spacing.max() < THICK_MM:
        kept = _joined(tumor, wide)
    else:
        # Brain on one thick slice touches marrow on the next, so each is taken alone, from the tumor's nearest slice.
        seeds, planes = (np.moveaxis(array, spacing.argmax(), 0) for array in (tumor, wide))
        drawn = np.flatnonzero(seeds.any(axis=(1, 2)))
        joined = [_joined(seeds[drawn[np.abs(drawn - z).argmin()]], plane) for z, plane in enumerate(planes)]
        kept = np.stack(joined, axis=int(spacing.argmax()))
    return _whole(kept).dilated(radii).within(box) & tissue


def _joined(seed: Array, inside: Array) -> Array:
    labels = sitk.GetArrayFromImage(sitk.ConnectedComponent(sitk.GetImageFromArray(inside.astype(np.uint8))))
    return np.isin(labels, np.unique(labels[seed & inside]))


def _whole(inside: Array) -> Patch:
    return Patch(inside, np.zeros(3, int))
