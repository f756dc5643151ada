"""Overviews: small, evenly scaled copies of scans, and whether two of them show the same anatomy.

Any two heads can be laid on each other, so the comparison looks inside: do the edges run the same way in both?
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.volume import Volume, round_header_values

_VOXEL_MM = 2.0
_MIN_VOXELS = 24
_MARGIN_MM = 10.0
# An overview's gray levels up to this one are air.
AIR = 12
# Just over 255, and irrational, which keeps whole-number intensities off the edges between gray levels.
_GRAY_RANGE = 81.3 * np.pi
# Origins are rounded to this many steps per mm. Headers hold round numbers, so the cut lies at an odd fraction.
_ORIGIN_STEPS, _OFF_CENTER_CUT = 128, 0.37

_CHANCE_SHIFT_MM = 8.0
_OUTLINE_MM = 4.0
_MIN_POINTS = 50
_PLAIN = 1.3

_Result = TypeVar("_Result")
_REMEMBERED = 64
_results: OrderedDict[tuple[object, ...], Any] = OrderedDict()
_lock = threading.Lock()
_UNKNOWN = object()


def remembered(compute: Callable[..., _Result], *overviews: sitk.Image, **options: bool) -> _Result:
    """Call `compute`, unless it was lately called with the same options on overviews with the same contents."""
    digest = hashlib.sha256()
    for image in overviews:
        digest.update(np.r_[image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection()].tobytes())
        digest.update(sitk.GetArrayViewFromImage(image).tobytes())
    key = (compute, digest.digest(), *options.items())
    result: _Result | object = _results.get(key, _UNKNOWN)
    if result is _UNKNOWN:
        # Outside the lock, so that several pairs can be registered at once.
        result = compute(*overviews, **options)
        with _lock:
            _results[key] = result
            if len(_results) > _REMEMBERED:
                _results.popitem(last=False)
    return cast(_Result, result)


def rounded_image(volume: Volume) -> sitk.Image:
    """Round the header, so that the optimizer takes the same path from a node as from a file."""
    image = volume.image()
    image.SetSpacing(volume.spacing[::-1].tolist())
    image.SetOrigin(round_header_values(np.array(image.GetOrigin()), 2).tolist())
    image.SetDirection(round_header_values(np.array(image.GetDirection()), 4).tolist())
    return image


def _block_sums(voxels: Array, factors: Array) -> Array:
    is_small = voxels.dtype.kind in "iu" and voxels.itemsize <= 2 and factors.prod() < 2**15
    for axis, factor in enumerate(factors):
        whole = voxels.shape[axis] // factor * factor
        parts = [voxels[(slice(None),) * axis + (slice(start, whole, factor),)] for start in range(factor)]
        # Small whole numbers add up exactly in half the memory.
        voxels = parts[0].astype(np.int32 if is_small else np.float64)
        for part in parts[1:]:
            voxels += part
    return voxels


def _gray(voxels: Array) -> Array:
    """Scale intensities of any unit to 0 to 255. Voxels that are not finite count as air."""
    finite = np.isfinite(voxels)
    sample = voxels[::2, ::2, ::2][finite[::2, ::2, ::2]]
    low, high = np.percentile(sample, [0.5, 99.7]) if sample.size else (0.0, 0.0)
    if high <= low:
        low, high = voxels.min(where=finite, initial=np.inf), voxels.max(where=finite, initial=-np.inf)
    if high <= low:
        return np.zeros(voxels.shape, np.uint8)
    scaled = (np.where(finite, voxels, low) - low) * (_GRAY_RANGE / (high - low))
    return np.clip(scaled + 0.5, 0, 255).astype(np.uint8)


def overview(volume: Volume) -> sitk.Image:
    """Reduce the head and a margin of air to uint8 voxels of about 2 mm, in the scan's own physical space."""
    # One voxel carries the header, which spares a copy of the scan.
    image = rounded_image(volume.cropped((slice(0, 1),) * 3))
    spacing, size = np.array(image.GetSpacing()).round(4), np.array(volume.array.shape[::-1])
    factors = np.maximum(np.minimum(np.floor(_VOXEL_MM / spacing + 0.4), size // _MIN_VOXELS), 1).astype(int)
    small = sitk.GetImageFromArray(_gray(_block_sums(volume.array, factors[::-1])))
    small.SetSpacing((spacing * factors).tolist())
    corner = np.array(image.TransformContinuousIndexToPhysicalPoint(((factors - 1) / 2).tolist()))
    # Rounded, so that a file and the node loaded from it give the very same overview.
    small.SetDirection((np.round(image.GetDirection(), 4) + 0.0).tolist())
    small.SetOrigin((np.floor(corner * _ORIGIN_STEPS + _OFF_CENTER_CUT) / _ORIGIN_STEPS).tolist())
    head = sitk.GetArrayViewFromImage(small) > AIR
    if not head.any():
        return small
    margins = np.ceil(_MARGIN_MM / (spacing * factors)).astype(int)
    filled = [np.flatnonzero(head.any(axis=others)) for others in ((0, 1), (0, 2), (1, 2))]
    return small[
        tuple(slice(int(max(at[0] - pad, 0)), int(at[-1] + 1 + pad)) for at, pad in zip(filled, margins, strict=True))
    ]


def _edges(voxels: Array, spacing: Floats) -> Array:
    """Compute gradients at every other voxel in plane, and NaN at the head's outline and beyond."""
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
    """Average the squared cosine between gradients, weighted toward where both images have an edge."""
    inside = ~np.isnan(first[0] + second[0])
    if inside.sum() < _MIN_POINTS:
        return np.nan
    first, second = first[:, inside], second[:, inside]
    squares = [(gradients**2).sum(axis=0) + 1e-6 for gradients in (first, second)]
    # The cap keeps a few bright edges, such as the scalp's, from deciding alone.
    weights = np.prod([np.minimum(square, square.mean()) for square in squares], axis=0)
    return float(np.average((first * second).sum(axis=0) ** 2 / (squares[0] * squares[1]), weights=weights))


def edge_agreement(fixed: sitk.Image, moving: sitk.Image, pose: sitk.Transform) -> float:
    """Measure how much better the edges agree at `pose` than 8 mm away. It is about 0 for two different heads."""
    spacing = np.array(fixed.GetSpacing()[::-1])
    first = _edges(sitk.GetArrayViewFromImage(fixed), spacing)
    second = _edges(sitk.GetArrayFromImage(sitk.Resample(moving, fixed, pose, sitk.sitkLinear)), spacing)
    return agreement(first, second, np.maximum(np.round(_CHANCE_SHIFT_MM / (spacing * (1, 2, 2))), 1).astype(int))


def agreement(first: Array, second: Array, shifts: Iterable[int]) -> float:
    """Measure how much more parallel two fields of gradients are than when shifted by this much along each axis."""
    chance = [_parallel(first, np.roll(second, shift, axis + 1)) for axis, shift in enumerate(shifts)]
    return float(np.nan_to_num(_parallel(first, second) - np.mean(chance)))


def is_plain(image: sitk.Image) -> bool:
    """Tell whether it is even but for noise and a few edges. Anatomy differs far more over 8 mm than over 2."""
    voxels = np.moveaxis(sitk.GetArrayViewFromImage(image), 2 - int(np.argmin(image.GetSpacing())), 0)
    voxels = np.where(voxels > AIR, voxels, np.nan)
    bends = [np.abs(voxels[: -2 * n] - 2 * voxels[n:-n] + voxels[2 * n :]) for n in (1, 4)]
    near, far = (bend[np.isfinite(bend)] for bend in bends)
    return not (near.size and far.size) or bool(np.median(far) <= _PLAIN * np.median(near) + 1)
