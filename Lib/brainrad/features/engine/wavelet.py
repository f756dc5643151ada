"""PyRadiomics' wavelet images: PyWavelets' stationary transform, from its filter taps.

The sums run in PyWavelets' order and precision. In a flat area a high-pass image is 0 but for rounding, and 0 is the
edge of a bin.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.parameters import ImageType
from brainrad.features.engine.boxes import check_box_size, positions
from brainrad.features.engine.source import Intensities
from brainrad.imaging.volume import Patch

# This many voxels at a time stay in the processor's cache.
_CHUNK = 16384


def wavelet_images(image: Intensities, roi: Patch, settings: ImageType) -> Iterator[tuple[str, Array]]:
    """Yield each image's name and its values in the region. A name's letters stand for x, y and z."""
    axes, size = settings.axes[::-1], len(settings.low_pass)
    rounds = settings.start_level + settings.level
    # A voxel's value draws on this many voxels before it and after it, in each round.
    before, after = (np.array([count if axis in axes else 0 for axis in range(3)]) for count in _reach(size))
    block = _periodic(image, roi.start - rounds * before, roi.start + roi.inside.shape + rounds * after)
    steps = np.array(block.strides) // block.itemsize
    places = steps @ positions(np.flatnonzero(roi.inside), roi.inside.shape)
    taps = {"L": _taps(settings.low_pass, settings, block.dtype), "H": _taps(settings.high_pass, settings, block.dtype)}

    def bands(flat: Array, name: str, letters: str, rounds_left: int) -> Iterator[tuple[str, Array]]:
        if len(name) == len(axes):
            yield name, flat
            return
        axis = axes[len(name)]
        # The image's index of each plane of the result, and how many taps reach from there past the image's end.
        planes = np.arange(roi.inside.shape[axis] + rounds_left * (size - 1))
        length = image.shape[axis] + image.shape[axis] % 2
        beyond = (roi.start[axis] - rounds_left * before[axis] + planes) % length + after[axis] + 1 - length
        for letter in letters:
            band = _convolved(flat, steps[axis], taps[letter])
            # PyWavelets adds those taps in reverse, which rounds otherwise if there are more than two.
            for plane in planes[beyond > 2]:
                where = np.arange(block.size).reshape(block.shape).take(plane, axis)
                where = where[where < len(band)]
                order = [*reversed(range(beyond[plane])), *range(beyond[plane], size)]
                band[where] = sum(taps[letter][n] * flat[where + (size - 1 - n) * steps[axis]] for n in order)
            yield from bands(band, name + letter, letters, rounds_left)

    smooth, prefix = block.ravel(), ""
    for done in range(1, rounds + 1):
        level = done - settings.start_level
        prefix = "wavelet" if level == 1 else f"wavelet{level}"
        for name, flat in bands(smooth, "", "LH" if level > 0 else "L", rounds - done):
            if "H" in name:
                yield f"{prefix}-{name}", flat[(rounds - done) * (before @ steps) :].take(places)
            else:
                smooth = flat
    yield f"{prefix}-{'L' * len(axes)}", smooth.take(places)


def _reach(size: int) -> tuple[int, int]:
    return size - 1 - size // 2, size // 2


def _taps(taps: Sequence[float], settings: ImageType, dtype: np.dtype) -> Array:
    if dtype == np.float32 and settings.wavelet.startswith("coif"):
        # PyWavelets scales its table of coiflets in the image's precision.
        return (np.array(taps) / math.sqrt(2)).astype(dtype) * np.float32(math.sqrt(2))
    return np.array(taps, dtype)


def _periodic(image: Intensities, start: Array, stop: Array) -> Array:
    """Read a box of the image repeated without end. An axis of odd length is first lengthened by its first voxel."""
    check_box_size((stop - start).tolist())
    if start.min() >= 0 and (stop <= image.shape).all():
        block = image.read(tuple(map(slice, start, stop)))
    else:
        sides = zip(start, stop, image.shape, strict=True)
        block = image.read(np.ix_(*(np.arange(first, last) % (n + n % 2) % n for first, last, n in sides)))
    return np.ascontiguousarray(block, np.float32 if block.dtype == np.float32 else np.float64)


def _convolved(flat: Array, step: int, taps: Array) -> Array:
    """Convolve along the axis whose voxels are `step` apart. The result is shorter by the filter's length."""
    span = (len(taps) - 1) * step
    result, scratch = np.empty(len(flat) - span, flat.dtype), np.empty(_CHUNK, flat.dtype)
    for start in range(0, len(result), _CHUNK):
        total = result[start : start + _CHUNK]
        size, last = len(total), start + span
        np.multiply(flat[last : last + size], taps[0], out=total)
        term = scratch[:size]
        for tap in taps[1:]:
            last -= step
            total += np.multiply(flat[last : last + size], tap, out=term)
    return result
