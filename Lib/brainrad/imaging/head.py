"""The inner part of the head, which is mostly brain whether or not the skull was stripped."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.imaging.volume import Patch, Volume

# These rules are part of every stored recipe that normalizes. Changing one changes what saved models predict.
STEP_MM = 4.0
FOREGROUND = 0.1
INNER = 0.7
SCALE = 100.0
# This factor keeps whole-number intensities off the foreground's threshold, where rounding would decide.
_OFF_THRESHOLD = 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Head:
    """A volume's voxels about every 4 mm, and which of them lie in the inner head."""

    sample: Floats
    step: Array
    inner: Array
    background: float
    ml: float

    def values(self, without: Patch | None = None) -> Floats:
        """Return the inner head's intensities in order, leaving out a region."""
        inner = self.inner
        if without is not None:
            part = without.inside[
                tuple(slice(i, None, n) for i, n in zip(-without.start % self.step, self.step, strict=True))
            ]
            inner = inner & ~Patch(part, -(-without.start // self.step)).within(tuple(slice(0, n) for n in inner.shape))
        return np.sort(self.sample[inner])


def find_head(volume: Volume) -> Head:
    """Fit an ellipsoid to what differs from the air around the head, and keep its inner 70% by radius."""
    step = np.clip(np.rint(STEP_MM / volume.spacing), 1, np.maximum(np.array(volume.array.shape) // 16, 1)).astype(int)
    sample = volume.array[:: step[0], :: step[1], :: step[2]].astype(np.float64, order="C")
    finite = np.isfinite(sample)
    edges = sample[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    background = float(np.median(np.where(np.isfinite(edges), edges, 0)))
    contrast = np.abs(sample - background)
    contrast[~finite] = 0
    present = contrast > 0
    if not present.any():
        return Head(sample, step, present, background, 0.0)
    foreground = contrast > FOREGROUND * _OFF_THRESHOLD * _bright(contrast)
    counts = [foreground.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
    z, y, x = (_squared_radius(count) for count in counts)
    inner = present & (z[:, None, None] + y[:, None] + x <= INNER**2)
    return Head(sample, step, inner, background, float(counts[0].sum() * step.prod() * volume.voxel_ml))


def _bright(contrast: Floats) -> float:
    """Return the contrast that 2% of the volume exceeds; the greatest, where the head fills less than that."""
    ordered = np.sort(contrast, axis=None)
    return float(ordered[int(0.98 * ordered.size)] or ordered[-1])


def _squared_radius(counts: Array) -> Floats:
    """Square the offsets along one axis, in units of the semi-axis, whose square is five times the variance."""
    offsets = np.arange(len(counts)) - np.average(np.arange(len(counts)), weights=counts)
    return offsets**2 / (5 * (np.average(offsets**2, weights=counts) + 1 / 12))


def typical_intensity(tissue: Floats) -> float | None:
    """Return the median of the inner head's values, or None where they are too few or do not start at zero."""
    return float(tissue[len(tissue) // 2]) if len(tissue) >= 500 and tissue[len(tissue) // 10] > 0 else None


def normalization(head: Head) -> tuple[float, float]:
    """Return the (offset, scale) that put the inner head's typical intensity at 0 and its robust SD at 100."""
    values = head.values()

    def mean(low: float, high: float) -> float:
        return float(values[int(low * len(values)) : int(high * len(values)) + 1].mean())

    # Quartiles as means over a band do not jump with whole-number intensities.
    spread = (mean(0.7, 0.8) - mean(0.2, 0.3)) / 1.349 if len(values) else 0.0
    if not len(values) or spread <= 1e-9 * np.abs(values).max():
        raise ImageError("The head is blank or of one intensity, so it cannot be normalized. Give the original scan.")
    return mean(0.25, 0.75), SCALE / spread
