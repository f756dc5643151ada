"""Outlines as another reader might have drawn them, about a millimeter away."""

from collections.abc import Callable

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.volume import Patch

# From a region and the voxels that make a millimeter along each axis, to another region.
Change = Callable[[Patch, Array], Patch]


def millimeter(patch: Patch, spacing: Floats, *, flat: bool) -> Array:
    """Voxels along each axis: at least one within a slice, and none across thick slices or out of a flat region."""
    steps = np.maximum(np.rint(1 / spacing), spacing < 1.5 * spacing.min()).astype(int)
    if flat or 1 in patch.inside.shape:
        steps[np.argmin(patch.inside.shape)] = 0
    return steps


def grown(patch: Patch, steps: Array) -> Patch:
    return _combined(patch, steps, np.logical_or)


def shrunk(patch: Patch, steps: Array) -> Patch:
    return _combined(patch, steps, np.logical_and)


def shifted_left(patch: Patch, steps: Array) -> Patch:
    """Or upward, where the slices are sagittal."""
    return Patch(patch.inside, patch.start + steps * [0, 0, 1] + steps * [not steps[2], 0, 0])


def shifted_forward(patch: Patch, steps: Array) -> Patch:
    """Or downward, where the slices are coronal."""
    return Patch(patch.inside, patch.start - steps * [0, 1, 0] - steps * [not steps[1], 0, 0])


CHANGES: tuple[Change, ...] = (grown, shrunk, shifted_left, shifted_forward)


def _combined(patch: Patch, steps: Array, combine: np.ufunc) -> Patch:
    """Dilation or erosion by the ellipsoid with semi-axes `steps`."""
    padded = np.pad(patch.inside, [(n, n) for n in steps])
    result = padded.copy()
    for offset in np.array(list(np.ndindex(*(2 * steps + 1)))) - steps:
        if ((offset / np.maximum(steps, 1)) ** 2).sum() <= 1:
            combine(result, np.roll(padded, offset, axis=(0, 1, 2)), out=result)
    return Patch(result, patch.start - steps)
