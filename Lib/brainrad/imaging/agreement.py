"""Whether two overviews show the same anatomy in the same place.

Any two heads can be laid on each other, so this looks inside: do the edges there run the same way in both?
"""

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.overview import AIR

_CHANCE_SHIFT_MM = 8.0
_OUTLINE_MM = 4.0
_MIN_POINTS = 50
_PLAIN = 1.3


def _edges(voxels: Array, spacing: Floats) -> Array:
    """Gradients at every other voxel in plane, and NaN at the head's outline and beyond."""
    reach = np.maximum(np.round(_OUTLINE_MM / spacing), 1).astype(int)
    padded = np.pad(voxels, [(r, r) for r in reach]).astype(np.float32)

    def shifted(axis: int, by: int) -> Array:
        starts = reach + by * (np.arange(3) == axis)
        return padded[tuple(map(slice, starts, starts + voxels.shape, (1, 2, 2)))]

    gradients = np.stack([(shifted(axis, 1) - shifted(axis, -1)) / float(spacing[axis]) for axis in range(3)])
    around = [shifted(axis, side * reach[axis]) for axis in range(3) for side in (-1, 1)]
    gradients[:, np.minimum.reduce(around) <= AIR] = np.nan
    return gradients


def _parallel(first: Array, second: Array) -> float:
    """The mean squared cosine between gradients, weighted toward where both images have an edge."""
    inside = ~np.isnan(first[0] + second[0])
    if inside.sum() < _MIN_POINTS:
        return np.nan
    first, second = first[:, inside], second[:, inside]
    squares = [(gradients**2).sum(axis=0) + 1e-6 for gradients in (first, second)]
    # The cap keeps a few bright edges, such as the scalp's, from deciding alone.
    weights = np.prod([np.minimum(square, square.mean()) for square in squares], axis=0)
    return float(np.average((first * second).sum(axis=0) ** 2 / (squares[0] * squares[1]), weights=weights))


def edge_agreement(fixed: sitk.Image, moving: sitk.Image, pose: sitk.Transform) -> float:
    """How much better the edges agree at `pose` than 8 mm away. About 0 for two different heads."""
    spacing = np.array(fixed.GetSpacing()[::-1])
    first = _edges(sitk.GetArrayViewFromImage(fixed), spacing)
    second = _edges(sitk.GetArrayFromImage(sitk.Resample(moving, fixed, pose, sitk.sitkLinear)), spacing)
    shifts = np.maximum(np.round(_CHANCE_SHIFT_MM / (spacing * (1, 2, 2))), 1).astype(int)
    chance = [_parallel(first, np.roll(second, shifts[axis], axis + 1)) for axis in range(3)]
    return float(np.nan_to_num(_parallel(first, second) - np.mean(chance)))


def is_plain(image: sitk.Image) -> bool:
    """Whether it is even but for noise and a few edges. Anatomy differs far more over 8 mm than over 2."""
    voxels = np.moveaxis(sitk.GetArrayViewFromImage(image), 2 - int(np.argmin(image.GetSpacing())), 0)
    voxels = np.where(voxels > AIR, voxels, np.nan)
    bends = [np.abs(voxels[: -2 * n] - 2 * voxels[n:-n] + voxels[2 * n :]) for n in (1, 4)]
    near, far = (bend[np.isfinite(bend)] for bend in bends)
    return not (near.size and far.size) or bool(np.median(far) <= _PLAIN * np.median(near) + 1)
