"""Rigid registration of two overviews by mutual information, on one thread so that it repeats exactly."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats

# A turn of one radian counts as this many mm, about the radius of a brain.
_LEVER_MM = 50.0


@dataclass(frozen=True)
class _Level:
    voxel_mm: float
    samples: int
    first_step_mm: float
    last_step_mm: float


_COARSE = _Level(8, 4000, 4, 0.3)
_MIDDLE = _Level(4, 6000, 1.5, 0.15)
_FINE = _Level(0, 18000, 0.5, 0.04)


def _shrunk(image: sitk.Image, level: _Level) -> sitk.Image:
    axes = zip(image.GetSpacing(), image.GetSize(), strict=True)
    factors = [max(1, min(round(level.voxel_mm / step), count // 12)) for step, count in axes]
    return sitk.BinShrink(sitk.Cast(image, sitk.sitkFloat32), factors)


def middle(image: sitk.Image) -> Floats:
    return np.array(image.TransformContinuousIndexToPhysicalPoint([(count - 1) / 2 for count in image.GetSize()]))


class Pair:
    """Two overviews. Transforms take points of `fixed` to points of `moving`."""

    def __init__(self, fixed: sitk.Image, moving: sitk.Image) -> None:
        self._images = {level: (_shrunk(fixed, level), _shrunk(moving, level)) for level in (_COARSE, _MIDDLE, _FINE)}
        self._center = middle(fixed).tolist()

    def pose(self, angles: Floats | None = None, shift: Floats | None = None) -> sitk.Euler3DTransform:
        parameters = [0.0 if part is None else float(part[axis]) for part in (angles, shift) for axis in range(3)]
        return sitk.Euler3DTransform(self._center, *parameters[:3], parameters[3:])

    def rough(self, start: sitk.Euler3DTransform) -> tuple[float, sitk.Euler3DTransform]:
        """The best coarse match near `start`, and its mutual information."""
        return self._climb(start, _COARSE), start

    def refine(self, pose: sitk.Euler3DTransform) -> float:
        """Improve `pose` in place. Returns its mutual information."""
        self._climb(pose, _MIDDLE)
        return self._climb(pose, _FINE)

    def information(self, pose: sitk.Euler3DTransform) -> float:
        """The mutual information at `pose`, on the samples that `refine` ends with."""
        return self._climb(pose, _FINE, steps=0)

    def _climb(self, pose: sitk.Euler3DTransform, level: _Level, steps: int = 60) -> float:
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
