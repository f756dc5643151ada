"""ITK's cubic B-spline again, with every operation in its order, for the voxels whose last bit matters.

Where a new voxel falls on an old one, ITK computes 100 as 99.99999999999999 or as 100.00000000000001, which truncate
and bin differently. ITK has that rounding only when it runs on the whole image. This has it from the region's
surroundings, because the spline's recursions forget where they began.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.source import Intensities, filled
from brainrad.features.engine.spline import HORIZON, POLE, mirrored

# A difference falls below the last bit within 28 voxels, and then survives each further voxel one time in four.
MARGIN = 40
# This many voxels are evaluated at a time, and this many filtered, to stay in the processor's cache.
_CHUNK, _SLAB = 4096, 800_000


def _first_coefficient(lines: Floats) -> Floats:
    size, power = len(lines), POLE
    if size > HORIZON:
        total = lines[0].copy()
        for line in lines[1:HORIZON]:
            total += power * line
            power *= POLE
        return total
    inverse, mirror_power = 1 / POLE, float(POLE) ** (size - 1.0)
    total = lines[0] + mirror_power * lines[-1]
    mirror_power *= mirror_power * inverse
    for line in lines[1:-1]:
        total += (power + mirror_power) * line
        power, mirror_power = power * POLE, mirror_power * inverse
    return total / (1 - power * power)


def _gain(size: int) -> float:
    return (1 - POLE) * (1 - 1 / POLE) if size > 1 else 1


def _turned(array: Array, convert: Callable[[Array], Array] = np.asarray) -> Floats:
    """Bring the last axis to the front, and apply the filter's gain."""
    result = np.asarray(convert(array.transpose(2, 0, 1).copy()), np.float64)
    result *= _gain(len(result))
    return result


def _coefficients(lines: Floats, knots: Array) -> Floats:
    """Filter along the first axis, in place, and return the planes at `knots`."""
    if len(lines) > 1:
        lines[0] = _first_coefficient(lines)
        planes, scratch = list(lines), np.empty_like(lines[0])
        for before, plane in pairwise(planes):
            plane += np.multiply(before, POLE, out=scratch)
        lines[-1] = POLE / (POLE * POLE - 1) * (POLE * lines[-2] + lines[-1])
        for index in range(len(lines) - 2, knots.min() - 1, -1):
            np.multiply(np.subtract(planes[index + 1], planes[index], out=scratch), POLE, out=planes[index])
    return lines[knots]


def _weights(places: Floats) -> tuple[Array, Floats]:
    """Return the first of the four knots around each place, and their weights."""
    second = np.floor(places.astype(np.float32)).astype(np.intp)
    w = places - second
    last = 1 / 6 * w * w * w
    first = 1 / 6 + 0.5 * w * (w - 1) - last
    third = w + first - 2 * last
    return second - 1, np.array([first, 1 - first - third - last, third, last])


def interpolate_as_itk(image: Intensities, places: Sequence[Floats], wanted: Array) -> Floats:
    """Return the values at the indices `wanted`, in 3 rows, of the grid that lies at `places` in the image."""
    firsts, weights = zip(*map(_weights, places), strict=True)
    used = [first[indices.min() : indices.max() + 1] for first, indices in zip(firsts, wanted, strict=True)]
    knots = [mirrored(np.arange(at[0], at[-1] + 4), size) for at, size in zip(used, image.shape, strict=True)]
    window = tuple(slice(max(along.min() - MARGIN, 0), along.max() + MARGIN + 1) for along in knots)
    samples = filled(image.stored[window])
    along_z, along_y, along_x = (along - side.start for along, side in zip(knots, window, strict=True))
    # Each turn brings the next axis to the front, and the third brings all back to their places.
    lines = np.empty((len(samples), len(along_y), len(along_x)))
    thickness = max(_SLAB // samples[0].size, 1)
    for start in range(0, len(samples), thickness):
        slab = _coefficients(_turned(samples[start : start + thickness], image.of), along_x)
        lines[start : start + thickness] = _coefficients(_turned(slab), along_y).transpose(2, 0, 1)
    lines *= _gain(len(lines))
    array = _coefficients(lines, along_z)
    _, rows, columns = array.shape
    flat, values = array.ravel(), np.zeros(wanted.shape[1])
    # On an old voxel the fourth weight is too small to change a sum.
    fourth = (np.abs(each[3].take(indices)).max() for each, indices in zip(weights, wanted, strict=True))
    taps = [4 if weight > 1e-36 else 3 for weight in fourth]
    for start in range(0, len(values), _CHUNK):
        indices, total = wanted[:, start : start + _CHUNK], values[start : start + _CHUNK]
        z, y, x = (first.take(index) - at[0] for first, index, at in zip(firsts, indices, used, strict=True))
        corners = (z * rows + y) * columns + x
        of_z, of_y, of_x = (each.take(index, axis=1) for each, index in zip(weights, indices, strict=True))
        in_plane = of_y[: taps[1], None] * of_x[: taps[2]]
        for k, j, i in product(*map(range, taps)):
            term = in_plane[j, i] * of_z[k]
            term *= flat[(k * rows + j) * columns + i :].take(corners)
            total += term
    return values
