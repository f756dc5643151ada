"""The shape features."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.features.engine.boxes import padded
from brainrad.features.engine.diameters import diameters
from brainrad.features.engine.mesh import area_and_volume

ShapeFunction = Callable[[Array, Floats], dict[str, float]]


def principal_variances(inside: Array, spacing: Floats) -> Floats:
    """Return the eigenvalues of the covariance of the voxels' positions, ascending, from the three projections."""
    covariance = np.empty((3, 3))
    for a, b in combinations(range(3), 2):
        counts = np.einsum(inside.view(np.uint8), [0, 1, 2], [a, b], dtype=np.int32)
        joint = counts / counts.sum()
        pa, pb = joint.sum(axis=1), joint.sum(axis=0)
        da, db = (np.arange(len(p)) - np.arange(len(p)) @ p for p in (pa, pb))
        covariance[a, a], covariance[b, b] = pa @ da**2, pb @ db**2
        covariance[a, b] = covariance[b, a] = da @ joint @ db
    return np.linalg.eigvalsh(covariance * np.outer(spacing, spacing)).clip(0)


def shape_features(inside: Array, spacing: Floats) -> dict[str, float]:
    """Compute the shape features. `inside` is the region in its bounding box."""
    box = padded(inside)
    area, volume = area_and_volume(box, spacing)
    if abs(volume) < 1e-9 * spacing.prod():
        raise MaskError("The region is a few scattered voxels, whose surface encloses no volume.")
    in_slice, in_column, in_row, in_space = diameters(box, spacing)
    least, minor, major = 4 * np.sqrt(principal_variances(inside, spacing))
    sphericity = (36 * np.pi * volume**2) ** (1 / 3) / area
    return {
        "Compactness1": volume / np.sqrt(np.pi * area**3),
        "Compactness2": sphericity**3,
        "Elongation": minor / major,
        "Flatness": least / major,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": in_column,
        "Maximum2DDiameterRow": in_row,
        "Maximum2DDiameterSlice": in_slice,
        "Maximum3DDiameter": in_space,
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "SphericalDisproportion": 1 / sphericity,
        "Sphericity": sphericity,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "VoxelVolume": np.count_nonzero(inside) * spacing.prod(),
    }


@lru_cache(maxsize=8)
def _remembered(voxels: bytes, shape: tuple[int, ...], spacing: tuple[float, ...]) -> dict[str, float]:
    return shape_features(np.frombuffer(voxels, bool).reshape(shape), np.array(spacing))


def shared_shape_features(inside: Array, spacing: Floats) -> dict[str, float]:
    """Compute `shape_features` once for the sequences that have the same region."""
    return dict(_remembered(inside.tobytes(), inside.shape, tuple(spacing)))
