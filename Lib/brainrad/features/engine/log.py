"""The Laplacian of Gaussian that PyRadiomics takes from ITK, as one small matrix per axis and order.

ITK runs Deriche's recursive filters over the whole image. The matrices hold those filters' responses, and only the
rows that the region needs. Each pass is rounded to float32, as it is in ITK.
"""

import math
from collections.abc import Iterator

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError
from brainrad.features.engine.boxes import occupied, only_planes, padded_box
from brainrad.features.engine.source import Intensities
from brainrad.features.engine.spline import along_axis
from brainrad.imaging.volume import Patch

# Deriche's fit (INRIA report 1893, 1993), with ITK's figures: the response at x sigmas is the real part of
# the sum of amplitude * exp(rate * x).
_RATES = np.array([-1.3932 + 0.6681j, -1.3732 + 2.0787j])
_GAUSSIAN = np.array([1.3530 - 1.8151j, -0.3531 - 0.0902j])
_SECOND_DERIVATIVE = np.array([-1.3563 - 5.2318j, 0.3446 + 2.2355j])
# The response has fallen to 1e-12 at the first of these many sigmas, and below the last bit at the second.
_REACH, _TAIL = 20, 32


def log_name(sigma: float) -> str:
    return f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D"


def log_images(
    image: Intensities, roi: Patch, spacing: Floats, sigmas: tuple[float, ...]
) -> Iterator[tuple[str, Array]]:
    """Yield each image's name and its values in the region."""
    widest = max(sigmas)
    if min(image.shape) < 4 or (image.shape < np.ceil(widest / spacing) + 1).any():
        size = " × ".join(map(str, image.shape[::-1]))
        raise ImageError(
            f"The image, as cropped around the region, is {size} voxels, which is too small for a LoG filter of "
            f"{widest:g} mm. Leave that filter out."
        )
    window = padded_box(roi.box, math.ceil(_REACH * widest / spacing.min()), image.shape)
    samples = image.read(window).astype(np.float64, copy=False)
    # Planes between a region's islands are left out.
    used = occupied(roi.inside)
    rows = [np.flatnonzero(kept) + at - side.start for kept, at, side in zip(used, roi.start, window, strict=True)]
    voxels = np.flatnonzero(only_planes(roi.inside, used))
    for sigma in sigmas:
        smoothing, curvature = zip(*map(_matrices, sigma / spacing, rows, samples.shape), strict=True)
        total = np.zeros(len(voxels), np.float32)
        for axis in (2, 1, 0):
            array = along_axis(curvature[axis] * sigma**2, samples, axis)
            for other in (2, 1, 0):
                if other != axis:
                    array[...] = array.astype(np.float32)
                    array = along_axis(smoothing[other], array, other)
            term = array.take(voxels).astype(np.float32).astype(np.float64)
            total = (total + term * (1 / spacing[axis] ** 2)).astype(np.float32)
        yield log_name(sigma), total


def _matrices(sigma: float, rows: Array, size: int) -> tuple[Floats, Floats]:
    """Return the matrices that smooth, and that take the second derivative. `sigma` is in voxels."""
    distances = np.arange(size + math.ceil(_TAIL * sigma) + 1.0)
    waves = np.exp(np.outer(distances / sigma, _RATES))
    waves[distances > _TAIL * sigma] = 0
    gaussian, second = (waves * _GAUSSIAN).real.sum(axis=1), (waves * _SECOND_DERIVATIVE).real.sum(axis=1)
    # The first leaves a constant as it is. The second gives 0 for a constant, and 1 for half a parabola.
    gaussian /= 2 * gaussian.sum() - gaussian[0]
    second -= gaussian * (2 * second.sum() - second[0])
    second /= (second * distances**2).sum()
    apart = np.abs(rows[:, None] - np.arange(size))

    def matrix(response: Floats) -> Floats:
        # The first and last voxels go on without end.
        tails, weights = response[::-1].cumsum()[::-1], response.take(apart)
        weights[:, 0], weights[:, -1] = tails[rows], tails[size - 1 - rows]
        return weights

    return matrix(gaussian), matrix(second)
