"""The shape features of a region in one slice, from its marching-squares outline."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import padded
from brainrad.features.engine.diameters import diameters
from brainrad.features.engine.shape import principal_variances


def shape_2d_features(inside: Array, spacing: Floats) -> dict[str, float]:
    """`inside` is the region in its bounding box, and has two axes, as has `spacing`."""
    box, spacing_3d = padded(inside[None]), np.r_[1, spacing]
    flat = box[1].view(np.uint8)
    patterns = flat[:-1, :-1] + 2 * flat[:-1, 1:] + 4 * flat[1:, :-1] + 8 * flat[1:, 1:]
    # Squares of four pixel centers, by which of their corners are inside. Opposite corners are not joined.
    squares = np.bincount(patterns.ravel(), minlength=16)
    corners = squares[[1, 2, 4, 8]].sum() + 2 * squares[[6, 9]].sum()
    notches = squares[[7, 11, 13, 14]].sum()
    along_rows, along_columns = squares[[3, 12]].sum(), squares[[5, 10]].sum()
    area = (corners / 8 + 7 * notches / 8 + (along_rows + along_columns) / 2 + squares[15]) * spacing.prod()
    perimeter = (corners + notches) * np.hypot(*spacing) / 2 + along_columns * spacing[0] + along_rows * spacing[1]
    _, minor, major = 4 * np.sqrt(principal_variances(box, spacing_3d))
    sphericity = 2 * np.sqrt(np.pi * area) / perimeter
    return {
        "Elongation": minor / major,
        "MajorAxisLength": major,
        "MaximumDiameter": diameters(box, spacing_3d)[0],
        "MeshSurface": area,
        "MinorAxisLength": minor,
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "PixelSurface": np.count_nonzero(inside) * spacing.prod(),
        "SphericalDisproportion": 1 / sphericity,
        "Sphericity": sphericity,
    }
