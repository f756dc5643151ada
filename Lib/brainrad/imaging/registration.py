"""Register two overviews rigidly by mutual information, on one thread so that the result repeats exactly."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.imaging.overview import AIR, edge_agreement, is_plain

# Mutual information that rises by this share shows motion beyond doubt.
CLEAR_GAIN = 0.065
# On real scans, edge agreement is above 0.12 for one patient and below 0.07 for two.
_SAME_ANATOMY = 0.08
# Images with no inner detail still count as aligned where shifting one costs this share of the match.
_SHARP_PEAK, _PEAK_SHIFT_MM = 0.2, 6.0
# Between plain test objects, turning a ball or blurring noise gains information too. Motion at least doubles it,
# or adds the larger of these; a gain under the smaller is noise.
_BEYOND_NOISE = (0.02, 0.1)
_RETRY_DEGREES = 20
# A turn of one radian counts as this many mm, about the radius of a brain.
_LEVER_MM = 50.0


@dataclass(frozen=True)
class Level:
    """One resolution of a registration."""

    voxel_mm: float
    samples: int
    first_step_mm: float
    last_step_mm: float

    def shrunk(self, image: sitk.Image, min_voxels: int = 12) -> sitk.Image:
        """Average the image down to this resolution, but to no fewer than `min_voxels` along an axis."""
        axes = zip(image.GetSpacing(), image.GetSize(), strict=True)
        factors = [max(1, min(round(self.voxel_mm / step), count // min_voxels)) for step, count in axes]
        return sitk.BinShrink(sitk.Cast(image, sitk.sitkFloat32), factors)


_COARSE = Level(8, 4000, 4, 0.3)
_MIDDLE = Level(4, 6000, 1.5, 0.15)
_FINE = Level(0, 18000, 0.5, 0.04)


class _Pair:
    """Two overviews. Transforms take points of `fixed` to points of `moving`."""

    def __init__(self, fixed: sitk.Image, moving: sitk.Image) -> None:
        self._images = {level: (level.shrunk(fixed), level.shrunk(moving)) for level in (_COARSE, _MIDDLE, _FINE)}
        self._center = fixed.TransformContinuousIndexToPhysicalPoint([(count - 1) / 2 for count in fixed.GetSize()])

    def pose(self, angles: Floats | None = None, shift: Floats | None = None) -> sitk.Euler3DTransform:
        parameters = [0.0 if part is None else float(part[axis]) for part in (angles, shift) for axis in range(3)]
        return sitk.Euler3DTransform(self._center, *parameters[:3], parameters[3:])

    def rough(self, start: sitk.Euler3DTransform) -> tuple[float, sitk.Euler3DTransform]:
        """Find the best coarse match near `start`, and its mutual information."""
        return self._optimize(start, _COARSE), start

    def refine(self, pose: sitk.Euler3DTransform) -> float:
        """Improve `pose` in place, and return its mutual information."""
        self._optimize(pose, _MIDDLE)
        return self._optimize(pose, _FINE)

    def information(self, pose: sitk.Euler3DTransform) -> float:
        """Return the mutual information at `pose`, on the samples that `refine` ends with."""
        return self._optimize(pose, _FINE, steps=0)

    def _optimize(self, pose: sitk.Euler3DTransform, level: Level, steps: int = 60) -> float:
        fixed, moving = self._images[level]
        method = sitk.ImageRegistrationMethod()
        method.SetNumberOfWorkUnits(1)
        method.SetMetricAsMattesMutualInformation(32)
        method.SetMetricSamplingStrategy(method.RANDOM)
        method.SetMetricSamplingPercentage(min(1.0, level.samples / fixed.GetNumberOfPixels()), seed=1)
        method.MetricUseFixedImageGradientFilterOff()
        method.MetricUseMovingImageGradientFilterOff()
        method.SetInterpolator(sitk.sitkLinear)
        if steps:
            method.SetOptimizerAsRegularStepGradientDescent(level.first_step_mm, level.last_step_mm, steps, 0.6, 1e-9)
        else:
            # MetricEvaluate would visit every voxel; a grid of one point keeps to the samples.
            method.SetOptimizerAsExhaustive([0] * 6)
        method.SetOptimizerScales([_LEVER_MM**2] * 3 + [1.0] * 3)
        method.SetInitialTransform(pose, inPlace=True)
        try:
            method.Execute(fixed, moving)
        except RuntimeError:
            # The images do not overlap at this pose, or one of them is blank.
            return 0.0
        information = -float(method.GetMetricValue())
        return information if np.isfinite(information) and information > 0 else 0.0


@dataclass(frozen=True)
class Registration:
    """The pose that best lays one overview on another, and the share of their mutual information that it gains."""

    pose: sitk.Transform
    gain: float
    same_anatomy: bool = True


def spread_points(image: sitk.Image, least: int) -> Floats:
    """Return six points with the center and spread of the voxels of at least this value, in physical space."""
    voxels = sitk.GetArrayViewFromImage(image)
    indices = np.array(np.unravel_index(np.flatnonzero(voxels >= least), voxels.shape))[::-1]
    steps = np.diag(np.sqrt(3) * indices.std(axis=1))
    around = indices.mean(axis=1) + np.r_[steps, -steps]
    return np.array([image.TransformContinuousIndexToPhysicalPoint(index) for index in around.tolist()])


def register(fixed: sitk.Image, moving: sitk.Image) -> Registration:
    """Register two overviews."""
    pair = _Pair(fixed, moving)
    unmoved = Registration(pair.pose(), 0.0)
    best, most = replace(unmoved, same_anatomy=False), 0.0
    if not (sitk.GetArrayViewFromImage(fixed).any() and sitk.GetArrayViewFromImage(moving).any()):
        return best
    still = pair.information(pair.pose())
    for pose in _rough_poses(pair, fixed, moving):
        information = pair.refine(pose)
        if not most and information < still + np.clip(still, *_BEYOND_NOISE) and is_plain(fixed) and is_plain(moving):
            return unmoved
        if information and edge_agreement(fixed, moving, pose) >= _SAME_ANATOMY:
            return Registration(_rounded(pose), 1 - still / information)
        if information > most:
            best, most = Registration(_rounded(pose), 1 - still / information, same_anatomy=False), information
    shifts = _PEAK_SHIFT_MM * np.r_[np.eye(3), -np.eye(3)]
    around = np.mean([pair.information(pair.pose(shift=shift)) for shift in shifts])
    return unmoved if best.gain <= CLEAR_GAIN and around < (1 - _SHARP_PEAK) * still else best


def _rough_poses(pair: _Pair, fixed: sitk.Image, moving: sitk.Image) -> Iterator[sitk.Euler3DTransform]:
    """Start where the headers put the heads, and then from the best two of several turns of head on head."""
    yield pair.rough(pair.pose())[1]
    shift = spread_points(moving, AIR).mean(axis=0) - spread_points(fixed, AIR).mean(axis=0)
    turns = np.radians([(0, 0, 0), *itertools.product((-_RETRY_DEGREES, _RETRY_DEGREES), repeat=3)])
    found = [pair.rough(pair.pose(turn, shift)) for turn in turns]
    for _, pose in sorted(found, key=lambda scored: -scored[0])[:2]:
        yield pose


def _rounded(pose: sitk.Euler3DTransform) -> sitk.Euler3DTransform:
    """Round a pose far below its accuracy, so that a platform's last digits cannot move a voxel."""
    parameters = np.array(pose.GetParameters())
    pose.SetParameters([*parameters[:3].round(4), *parameters[3:].round(2)])
    return pose
