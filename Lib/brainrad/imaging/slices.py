"""Choose an axial slice of a region, and picture it."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.measurement import Outline
from brainrad.imaging.volume import Patch, Volume

THUMBNAIL_PIXELS = 256


def widest_slice(patch: Patch, spacing: Floats) -> int:
    """Return the slice of largest diameter. Ties go to the larger area, then the more central slice, then the lower."""
    areas = np.count_nonzero(patch.inside, axis=(1, 2))
    middle = np.average(np.arange(len(areas)), weights=areas)
    left = patch.inside.argmax(axis=2) * spacing[2]
    right = (patch.inside.shape[2] - 1 - patch.inside[:, :, ::-1].argmax(axis=2)) * spacing[2]

    def rank(z: int) -> tuple[float, ...]:
        # The two farthest voxels are ends of rows.
        y = np.flatnonzero(patch.inside[z].any(axis=1))
        squared = (right[z, y, None] - left[z, y]) ** 2 + ((y[:, None] - y) * spacing[1]) ** 2
        return round(float(squared.max()), 6), areas[z], -abs(z - middle), -z

    return int(patch.start[0]) + max(np.flatnonzero(areas).tolist(), key=rank)


def fullest_slice(patch: Patch) -> int:
    return int(patch.start[0] + np.count_nonzero(patch.inside, axis=(1, 2)).argmax())


def on_slice(patch: Patch, z: int) -> Patch:
    return Patch(patch.within((slice(z, z + 1), *patch.box[1:])), np.array([z, *patch.start[1:]]))


def outline(volume: Volume, patch: Patch, z: int, *, sequence: str, region: str, moved_mm: float) -> Outline:
    """Return the whole of slice `z` in square pixels, with the region on it."""
    inside = patch.within((slice(z, z + 1), *volume.box[1:]))[0]
    extent = np.array(inside.shape) * volume.spacing[1:]
    pixels = np.maximum(np.rint(extent / extent.max() * THUMBNAIL_PIXELS).astype(int), 1)
    rows, columns = (((np.arange(m) + 0.5) * n / m).astype(int) for m, n in zip(pixels, inside.shape, strict=True))
    y, x = np.nonzero(inside)
    left, posterior, superior = volume.point([z, y.mean(), x.mean()]).tolist()
    return Outline(
        sequence=sequence,
        region=region,
        gray=_windowed(volume.array[z])[rows][:, columns],
        mask=inside[rows][:, columns],
        center=(left, posterior, superior),
        moved_mm=moved_mm,
        inside=patch.inside,
        affine=volume.cropped(patch.box).affine,
    )


def _windowed(plane: Array) -> Array:
    values = plane.astype(np.float32)
    values[~np.isfinite(values)] = 0
    ordered = np.sort(values[::2, ::2], axis=None)
    low, high = ordered[int(0.01 * len(ordered))], ordered[int(0.998 * len(ordered))]
    return (np.clip((values - low) / ((high - low) or 1), 0, 1) * 255).astype(np.uint8)
