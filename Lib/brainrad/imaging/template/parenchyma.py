"""Place the parenchyma by one rule: an even, typical disk of deep cerebellar white matter, clear of the tumor."""

from collections.abc import Iterable

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import EDEMA, PARENCHYMA, Region
from brainrad.core.errors import MaskError
from brainrad.imaging.head import find_head, typical_intensity
from brainrad.imaging.location import HeadFit, fit_head, points_of
from brainrad.imaging.parenchyma import MAX_RELATIVE_SD, PLACED
from brainrad.imaging.place import Placement, found_mask, how_to_give
from brainrad.imaging.template.fit import moved
from brainrad.imaging.volume import Patch, Volume

# These rules decide every ratio of a patient without a drawn parenchyma. Changing one changes what models predict.
_RADIUS_MM, _HALF_HEIGHT_MM = 5.0, 2.5
# The disk's center is sought this far around the deep white matter of either hemisphere, in the template's LPS mm.
_DEEP, _REACH, _STEP_MM = np.array([23.0, 50.0, -35.0]), np.array([15, 18, 8]), 2.5
# The disk stays this far from the tumor, and at a cost within the larger distance, where edema is likeliest.
_CLEAR_MM, _WIDE_BERTH_MM = 5.0, 15.0
# A disk costs its SD and as much as its mean differs from what is typical, as shares, and this for each millimeter that
# it lies from the deep white matter, or within that berth.
_PER_MM = 0.0014
# What is typical is the median of the disks, weighted by a Gaussian of this width around the deep white matter.
_TYPICAL_MM = 8.0
# On these sequences it is their lower quartile, since cortex and its fluid brighten many of them.
_CORTEX_IS_BRIGHT = ("T2", "ADC")
# On these a disk is edema or a cyst where it is this much brighter than most of the brain, or than the darkest tenth
# of the disks.
_FLUID_IS_BRIGHT, _OVER_BRAIN, _OVER_DISKS = ("T2", "FLAIR", "ADC"), 1.5, 1.3
_JUDGED_VOXELS = 500


def find_parenchyma(placement: Placement) -> Region:
    """Place a disk in the cerebellum, or say why the user must draw one."""
    fit = fit_head(placement.case, placement.volumes, placement.remarks.diagnostics.get("drawn_on"))
    if fit is None:
        raise _must_be_drawn("the head template does not fit these scans")
    grid = placement.volumes[fit.sequence]
    offsets = np.stack(np.meshgrid(*[np.arange(-8, 9) * _STEP_MM] * 3), axis=-1).reshape(-1, 3)
    offsets = offsets[((offsets / _REACH) ** 2).sum(axis=1) <= 1]
    wanted = moved(np.r_[_DEEP + offsets, (_DEEP + offsets) * (-1, 1, 1)], fit.matrix)
    # Each disk is centered on a voxel, so the voxels that are judged are those that will be measured.
    indices = np.rint(moved(wanted, np.linalg.inv(grid.affine))).astype(int)
    centers, disk = moved(indices, grid.affine), _disk(grid, placement.volumes.values())
    gaps = _distances(centers, _diseased(placement, fit)) - _RADIUS_MM
    away, costs = np.tile(np.linalg.norm(offsets, axis=1), 2), np.full(len(centers), np.inf)
    clear = gaps >= _CLEAR_MM
    points = centers[clear, None] + points_of(disk, grid, _JUDGED_VOXELS) - grid.affine[:3, 3]
    costs[clear] = _costs(placement, fit, points, np.exp(-((away[clear] / _TYPICAL_MM) ** 2) / 2))
    costs += _PER_MM * (away + np.maximum(_WIDE_BERTH_MM - gaps, 0))
    if not np.isfinite(costs).any():
        raise _must_be_drawn("no part of the deep cerebellum is clear of tumor, edema and fluid on every sequence")
    best = costs.round(6).argmin()
    side = "left" if best < len(offsets) else "right"
    placement.remarks.notes.append(f"The parenchyma was placed in the {side} cerebellum. Check its outline.")
    disk = Patch(disk.inside, disk.start + indices[best]).clipped(grid.array.shape)
    return Region(found_mask(disk, grid, reference=fit.sequence, how=PLACED))


def _must_be_drawn(cause: str) -> MaskError:
    return MaskError(f"There is no parenchyma region, and none can be placed: {cause}. {how_to_give(PARENCHYMA)}")


def _diseased(placement: Placement, fit: HeadFit) -> Floats:
    """Return points of the tumor, of any other lesions in its mask, and of the edema where that is outlined."""
    regions = [(placement.tumor(fit.sequence).patch, placement.volumes[fit.sequence])]
    regions += [(Patch.of(lesion.others.array), lesion.others) for lesion in placement.lesions if lesion.others]
    if EDEMA in placement.case.regions and (edema := placement.roi(EDEMA, fit.sequence)):
        regions.append((edema.patch, edema.grid))
    return np.concatenate([points_of(patch, grid) for patch, grid in regions])


def _distances(centers: Floats, points: Floats) -> Floats:
    """Return the distance from each center to the nearest point."""
    squares = centers @ (-2 * points.T)
    squares += (points**2).sum(axis=1)
    return np.sqrt(np.maximum(squares.min(axis=1) + (centers**2).sum(axis=1), 0))


def _disk(grid: Volume, scans: Iterable[Volume]) -> Patch:
    """Return a disk around the grid's first voxel, in the plane of its slices and as thick as those of any scan."""
    half_height = max(_HALF_HEIGHT_MM, *(0.51 * scan.spacing.max() for scan in scans))
    reach = np.ceil(max(_RADIUS_MM, half_height) / grid.spacing).astype(int)
    mm = (np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach) * grid.spacing
    across = int(np.argmax(grid.spacing.round(1)))
    in_plane = np.linalg.norm(np.delete(mm, across, axis=-1), axis=-1)
    return Patch((in_plane <= _RADIUS_MM + 1e-3) & (np.abs(mm[..., across]) <= half_height + 1e-3), -reach).tight()


def _costs(placement: Placement, fit: HeadFit, points: Floats, weights: Floats) -> Floats:
    """Say how uneven and how unusual each disk is. The cost is infinite where it will not do on some sequence."""
    judged, sound = {}, np.ones(len(points), bool)
    for sequence, volume in placement.volumes.items():
        values = _values(placement, fit, sequence, points)
        means, sds = values.mean(axis=1), values.std(axis=1)
        sound &= np.isfinite(means)
        # Z-scores have no typical intensity. The ratio refuses them in plainer words.
        if brain := typical_intensity(find_head(volume).values()):
            judged[sequence] = means, sds
            sound &= sds < MAX_RELATIVE_SD * means
            if sequence in _FLUID_IS_BRIGHT:
                sound &= means < _OVER_BRAIN * brain
    for sequence, (means, _) in judged.items():
        if sequence in _FLUID_IS_BRIGHT and sound.any():
            sound &= means < _OVER_DISKS * _quantile(means[sound], weights[sound], 0.1)
    squares = np.where(sound, 0.0, np.inf)
    for sequence, (means, sds) in judged.items() if sound.any() else ():
        typical = _quantile(means[sound], weights[sound], 0.25 if sequence in _CORTEX_IS_BRIGHT else 0.5)
        squares[sound] += ((sds + np.abs(means - typical))[sound] / typical) ** 2 / len(judged)
    return np.sqrt(squares)


def _quantile(means: Floats, weights: Floats, share: float) -> float:
    # Older NumPy has no weighted quantile.
    order = means.argsort()
    return float(np.interp(share * weights.sum(), weights[order].cumsum(), means[order]))


def _values(placement: Placement, fit: HeadFit, sequence: str, points: Floats) -> Floats:
    """Return a sequence's values at the fitted sequence's points. They are NaN where it is blank or has ended."""
    volume, to_index = placement.volumes[sequence], np.linalg.inv(placement.volumes[sequence].affine)
    if placement.case.options.align != "never":
        grid, tumor = placement.volumes[fit.sequence], placement.tumor(fit.sequence).patch
        motion = placement.aligner.motion(fit.sequence, sequence, Volume(tumor.inside, grid.cropped(tumor.box).affine))
        if motion.matrix is not None:
            to_index = to_index @ np.linalg.inv(motion.matrix)
    indices = np.rint(moved(points, to_index)).astype(int)
    inside = np.clip(indices, 0, np.array(volume.array.shape) - 1)
    values = volume.array[tuple(np.moveaxis(inside, -1, 0))].astype(float)
    return np.where((inside == indices).all(axis=-1) & np.isfinite(values) & (values != 0), values, np.nan)
