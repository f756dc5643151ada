"""Local binary patterns within slices, as PyRadiomics takes them from scikit-image."""

import math

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.parameters import ImageType
from brainrad.features.engine.boxes import padded, padded_box, positions
from brainrad.features.engine.source import Intensities
from brainrad.imaging.volume import Patch

# The axes of a slice's rows and columns, by the axis across the slices.
_PLANES = {0: (1, 2), 1: (0, 2), 2: (1, 0)}


def local_binary_patterns(image: Intensities, roi: Patch, settings: ImageType) -> Array:
    """Return the pattern of each voxel of the region, in the image's pixel type."""
    center, circle = _samples(image, roi, settings)
    count, method = settings.lbp_2d_samples, settings.lbp_2d_method
    brighter = circle >= center
    if method == "var":
        patterns = ((circle * circle).sum(axis=0) - circle.sum(axis=0) ** 2 / count) / count
    elif method == "uniform":
        changes = (brighter[1:] != brighter[:-1]).sum(axis=0)
        patterns = np.where(changes <= 2, brighter.sum(axis=0), count + 1)
    else:
        patterns = 2 ** np.arange(count, dtype=np.int64) @ brighter
        if method == "ror":
            turns = [(patterns >> n | patterns << count - n) & 2**count - 1 for n in range(count)]
            patterns = np.min(turns, axis=0)
    # What does not fit an integer type wraps around, as it does in PyRadiomics.
    return (patterns if image.dtype.kind == "f" else patterns.astype(np.int64)).astype(image.dtype)


def _samples(image: Intensities, roi: Patch, settings: ImageType) -> tuple[Floats, Floats]:
    """Return the region's voxels, and a row for each point on the circle around them. Beyond the image lies 0."""
    reach = math.ceil(settings.lbp_2d_radius)
    window = padded_box(roi.box, reach, image.shape)
    block = padded(image.read(window).astype(np.float64), (reach, reach, reach))
    steps, flat = np.array(block.strides) // block.itemsize, block.ravel()
    indices = positions(np.flatnonzero(roi.inside), roi.inside.shape) + roi.start[:, None]
    places = steps @ (indices - np.array([[side.start - reach] for side in window]))
    down, across = _PLANES[settings.force_2d_dimension]

    def between(axis: int, offset: float) -> tuple[int, int, Floats]:
        # The weight is rounded along with the voxel's index, and that decides a comparison in a flat area.
        weight = indices[axis] + offset - (indices[axis] + math.floor(offset))
        return math.floor(offset) * steps[axis], math.ceil(offset) * steps[axis], weight

    circle = []
    for angle in 2 * np.pi * np.arange(settings.lbp_2d_samples) / settings.lbp_2d_samples:
        top, bottom, row_weight = between(down, np.round(-settings.lbp_2d_radius * np.sin(angle), 5))
        left, right, weight = between(across, np.round(settings.lbp_2d_radius * np.cos(angle), 5))
        upper, lower = (
            (1 - weight) * flat.take(places + row + left) + weight * flat.take(places + row + right)
            for row in (top, bottom)
        )
        circle.append((1 - row_weight) * upper + row_weight * lower)
    return flat.take(places), np.array(circle)
