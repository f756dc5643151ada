"""Array helpers for the box around a region."""

import math
from collections.abc import Sequence

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.errors import LimitError
from brainrad.imaging.volume import Box

MAX_BOX_VOXELS = 20_000_000


def padded_box(box: Box, margin: int, shape: Sequence[int]) -> Box:
    return tuple(slice(max(s.start - margin, 0), min(s.stop + margin, n)) for s, n in zip(box, shape, strict=True))


def padded(inside: Array, margins: Sequence[int] = (1, 1, 1)) -> Array:
    """Surround an array with zeros. On a small region, `np.pad` takes longer than the features that follow."""
    result = np.zeros([size + 2 * margin for size, margin in zip(inside.shape, margins, strict=True)], inside.dtype)
    result[tuple(slice(margin, margin + size) for size, margin in zip(inside.shape, margins, strict=True))] = inside
    return result


def occupied(inside: Array) -> list[Array]:
    """Tell, for each axis, which of its planes hold any of the region."""
    shadow = np.logical_or.reduce(inside)
    return [np.logical_or.reduce(inside, axis=(1, 2)), shadow.any(axis=1), shadow.any(axis=0)]


def only_planes(inside: Array, planes: Sequence[Array]) -> Array:
    for axis, kept in enumerate(planes):
        inside = inside if kept.all() else inside.compress(kept, axis=axis)
    return inside


def positions(flat: Array, shape: tuple[int, ...]) -> Array:
    """Do what `np.unravel_index` does, as one array of 3 rows and several times faster."""
    x = flat.astype(np.int32)
    y = x // shape[2]
    z = y // shape[1]
    return np.array([z, y - z * shape[1], x - y * shape[2]])


def check_box_size(shape: Sequence[float]) -> None:
    if math.prod(shape) > MAX_BOX_VOXELS:
        size = " × ".join(f"{n:,.12g}" for n in shape[::-1])
        raise LimitError(
            f"The region's box would be {size} voxels; the limit is {MAX_BOX_VOXELS:,} in all. "
            "Use a coarser `spacing`, or check the mask for stray voxels and the header for its unit."
        )
