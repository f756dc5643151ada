"""Boxes of voxels, as a slice an axis."""

import math
from collections.abc import Sequence

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.errors import LimitError, MaskError

Box = tuple[slice, ...]
MAX_BOX_VOXELS = 20_000_000


def _span(profile: Array) -> slice:
    filled = np.flatnonzero(profile)
    return slice(int(filled[0]), int(filled[-1]) + 1)


def bounding_box(mask: Array, *, if_empty: str = "The mask is empty.") -> Box:
    by_slice = mask.reshape(len(mask), -1).max(axis=1)
    if not by_slice.any():
        raise MaskError(if_empty)
    slices = _span(by_slice)
    shadow = mask[slices].max(axis=0)
    return slices, _span(shadow.max(axis=1)), _span(shadow.max(axis=0))


def grown(box: Box, margin: int, shape: Sequence[int]) -> Box:
    return tuple(slice(max(s.start - margin, 0), min(s.stop + margin, n)) for s, n in zip(box, shape, strict=True))


def check_size(shape: Sequence[float]) -> None:
    if math.prod(shape) > MAX_BOX_VOXELS:
        size = " × ".join(f"{n:,.0f}" for n in shape[::-1])
        raise LimitError(
            f"The region's box would be {size} voxels; the limit is {MAX_BOX_VOXELS:,} in all. "
            "Use a coarser spacing (--spacing), or check the mask for stray voxels and the header for its unit."
        )
