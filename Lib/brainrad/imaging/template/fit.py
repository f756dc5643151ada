"""Fit the head template to a scan of any sequence by mutual information, on one thread so that the result repeats."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.head import find_head, typical_intensity
from brainrad.imaging.overview import AIR, edge_agreement
from brainrad.imaging.registration import Level
from brainrad.imaging.volume import Volume

# The middle of the template's brain, and about its radius, in LPS mm.
_CENTER, _LEVER_MM = (0.0, 18.0, 10.0), 55.0
# The degrees of nod and of turn that the fit starts from.
_STARTS = ((-10, 0), (-30, 0), (12, 0), (-10, -20), (-10, 20))
# Fat is cut off at this gray level, which leaves the histogram's bins to the brain.
_BRIGHTEST = 150
# Wearing away this much removes the scalp, and leaves the brain.
_THICK_MM = 6
# Bone is darker, and fat brighter, than these multiples of the brain.
_BONE, _FAT = 0.6, 1.4
# A fit is trusted where the scan holds this share of the brain, the head has a size and shape that heads have, and
# the edges inside it run as the template's do.
_MIN_COVERED, _SCALES, _MAX_STRETCH, _MIN_AGREEMENT = 0.85, (0.5, 1.25), 1.4, 0.012
# A blurred scan has few edges. Without a skull, the brain's outline can vouch for the fit. An ellipsoid reaches 0.91.
_MIN_OVERLAP = 0.92
_MAX_SHIFT_MM = 12.0
# No further fit is tried after one that agrees this well.
_GOOD_AGREEMENT = 0.04


@dataclass(frozen=True, eq=False)
class Template:
    """A T1 scan with its skull, and two maps on the same grid."""

    gray: Volume
    # How far each voxel lies inside the brain. It is negative outside.
    depth_mm: Array
    # From 1, in the order of `core.facts.COMPARTMENTS`, and 0 outside the skull.
    compartments: Array


@cache
def template() -> Template:
    with np.load(Path(__file__).with_name("head.npz")) as stored:
        return Template(Volume(stored["gray"], stored["affine"]), stored["depth_mm"], stored["compartments"])


_COARSE, _FINE = Level(6, 2500, 3, 0.3), Level(3.5, 10000, 1.5, 0.1)
# This level compares the posterior fossa and its surroundings, and only shifts.
_FOSSA = Level(3.5, 4000, 1.5, 0.1)


def moved(points: Array, matrix: Array) -> Floats:
    """Apply a 4 by 4 matrix to points along the last axis."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def fit_template(small: sitk.Image, *, skull: bool) -> Floats | None:
    """Return the matrix from the template's points to an overview's, or None where the fit cannot be trusted."""
    best, best_agreement = None, -math.inf
    for fit in _fits_with_skull(small) if skull else [_fit_to_brain(small)]:
        if not _is_like_a_head(_matrix(fit)) or _covered(Volume.stored(small), _matrix(fit)) < _MIN_COVERED:
            continue
        if (agreement := edge_agreement(_brain(), small, fit)) > best_agreement:
            best, best_agreement = fit, agreement
        if agreement >= _GOOD_AGREEMENT:
            break
    if best is None or (best_agreement < _MIN_AGREEMENT and (skull or _overlap(small, best) < _MIN_OVERLAP)):
        return None
    return _matrix(_shifted_to_fossa(best, small, skull))


def _matrix(fit: sitk.AffineTransform) -> Floats:
    """Round a fit far below its accuracy, so that a platform's last digits cannot move a voxel."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.reshape(fit.GetMatrix(), (3, 3)).round(3)
    matrix[:3, 3] = np.round(fit.TransformPoint((0, 0, 0)), 1)
    return matrix


def _shifted_to_fossa(fit: sitk.AffineTransform, image: sitk.Image, skull: bool) -> sitk.AffineTransform:
    """Move a fit of the whole head a little, to where the posterior fossa matches best."""
    if skull:
        image = sitk.Minimum(image, float(np.percentile(sitk.GetArrayViewFromImage(image), 95)))
    shifted = sitk.AffineTransform(fit.GetMatrix(), fit.GetTranslation(), _CENTER)
    _optimize(shifted, _shrunk(image, _FOSSA), skull, _FOSSA)
    return shifted if math.dist(shifted.GetTranslation(), fit.GetTranslation()) <= _MAX_SHIFT_MM else fit


def _fit_to_brain(brain: sitk.Image) -> sitk.AffineTransform:
    """Fit the template without its skull, from several starts."""
    coarse, fine = _shrunk(brain, _COARSE), _shrunk(brain, _FINE)
    (center, size), (own_center, own_size) = _center_and_size(fine), _center_and_size(_fixed(False, _FINE)[0])
    scale = size / own_size
    starts = [_start(nod, turn, scale, center + scale * (_CENTER - own_center)) for nod, turn in _STARTS]
    best = max(starts, key=lambda start: _optimize(start, coarse, False, _COARSE))
    _optimize(best, fine, False, _FINE)
    return best


def _fits_with_skull(image: sitk.Image) -> Iterator[sitk.AffineTransform]:
    """Yield fits in turn. Scalp and neck differ too much between heads to lead the search, so the brain does."""
    typical = typical_intensity(find_head(Volume.stored(image)).values()) or AIR
    # Leaving out what is bright parts the scalp from the brain where marrow joins them.
    for ceiling in (_FAT * typical, 255):
        brain = _stripped(image, sitk.BinaryThreshold(image, min(_BONE * typical, 255), min(ceiling, 255)))
        yield (rough := _fit_to_brain(brain))
        brightest = float(np.percentile(sitk.GetArrayViewFromImage(brain), 99.5))
        head = _shrunk(sitk.Minimum(image, brightest), _FINE)
        # Scalp that was left on makes the brain seem larger.
        for scale in (0.92, 1):
            fit = sitk.AffineTransform([scale * entry for entry in rough.GetMatrix()], rough.GetTranslation(), _CENTER)
            _optimize(fit, head, True, _FINE)
            yield fit


def _stripped(image: sitk.Image, tissue: sitk.Image) -> sitk.Image:
    """Find the brain roughly, as the largest thick piece of tissue, and blank the rest."""
    worn, grown = ([max(1, round(mm / step)) for step in image.GetSpacing()] for mm in (_THICK_MM, _THICK_MM + 2))
    thick = sitk.BinaryErode(tissue, worn, boundaryToForeground=False)
    core = sitk.RelabelComponent(sitk.ConnectedComponent(thick)) == 1
    return sitk.Mask(image, sitk.BinaryFillhole(sitk.BinaryDilate(core, grown)))


def _shrunk(image: sitk.Image, level: Level) -> sitk.Image:
    return level.shrunk(image, min_voxels=8)


@cache
def _brain() -> sitk.Image:
    head = template()
    return Volume(head.gray.array * np.clip(head.depth_mm / 2 + 0.5, 0, 1), head.gray.affine).image()


@cache
def _fixed(skull: bool, level: Level) -> tuple[sitk.Image, sitk.Image]:
    """Return the template with or without its skull, and the part of it that is compared, which has no face or neck."""
    head = template()
    image = Volume(np.minimum(head.gray.array, _BRIGHTEST), head.gray.affine).image() if skull else _brain()
    compared = head.depth_mm >= (-20 if skull else -10)
    if level == _FOSSA:
        fossa = Volume(np.isin(head.compartments, (1, 2)), head.gray.affine).image()
        compared = (head.depth_mm >= -10) & (sitk.GetArrayFromImage(sitk.BinaryDilate(fossa, [4] * 3)) > 0)
    return _shrunk(image, level), Volume(compared, head.gray.affine).image()


def _center_and_size(brain: sitk.Image) -> tuple[Floats, float]:
    volume = Volume.stored(brain)
    points = moved(np.argwhere(volume.array > AIR), volume.affine)
    return (points.mean(axis=0), float(np.sqrt(points.var(axis=0).sum()))) if len(points) > 1 else (np.zeros(3), 1.0)


def _start(nod: float, turn: float, scale: float, center: Floats) -> sitk.AffineTransform:
    rotation = sitk.Euler3DTransform(_CENTER, np.radians(nod), 0, np.radians(turn)).GetMatrix()
    return sitk.AffineTransform([scale * entry for entry in rotation], (center - _CENTER).tolist(), _CENTER)


def _optimize(transform: sitk.AffineTransform, moving: sitk.Image, skull: bool, level: Level) -> float:
    """Improve `transform` in place, and return its mutual information."""
    fixed, mask = _fixed(skull, level)
    compared = fixed.GetNumberOfPixels() * float(sitk.GetArrayViewFromImage(mask).mean())
    method = sitk.ImageRegistrationMethod()
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(24)
    method.SetMetricFixedMask(mask)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(level.samples / compared, 1), seed=1)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(level.first_step_mm, level.last_step_mm, 50, 0.7, 1e-9)
    method.SetOptimizerScales([1e12 if level == _FOSSA else _LEVER_MM**2] * 9 + [1.0] * 3)
    method.SetInitialTransform(transform, inPlace=True)
    try:
        method.Execute(fixed, moving)
    except RuntimeError:
        # The images do not overlap, or the scan is blank or too small.
        return 0.0
    return float(np.nan_to_num(-method.GetMetricValue()))


def _is_like_a_head(matrix: Floats) -> bool:
    if not (np.isfinite(matrix).all() and np.linalg.det(matrix) > 0):
        return False
    most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(_SCALES[0] < least <= most < min(_SCALES[1], _MAX_STRETCH * least))


def _covered(scan: Volume, matrix: Floats) -> float:
    """Return the share of the template's brain that the scan holds."""
    head = template()
    brain = 2 * np.argwhere(head.depth_mm[::2, ::2, ::2] > 0)
    indices = moved(brain, np.linalg.solve(scan.affine, matrix @ head.gray.affine))
    return float(((indices > -0.5) & (indices < np.array(scan.array.shape) - 0.5)).all(axis=1).mean())


def _overlap(brain: sitk.Image, fit: sitk.AffineTransform) -> float:
    """Return the Dice coefficient of a stripped brain with the template's."""
    ours, theirs = template().depth_mm > 0, sitk.GetArrayFromImage(sitk.Resample(brain, _brain(), fit)) > AIR
    return float(2 * np.count_nonzero(ours & theirs) / (np.count_nonzero(ours) + np.count_nonzero(theirs)))
