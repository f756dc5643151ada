"""Outlines as another reader might have drawn them, about a millimeter away."""

from collections.abc import Callable

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.volume import Patch

# From a region and the voxels that make a millimeter along each axis, to another region.
Change = Callable[[Patch, Array], Patch]


def millimeter_steps(patch: Patch, spacing: Floats, *, flat: bool) -> Array:
    """Count the voxels in a millimeter: at least one within a slice, none across thick slices or a flat region."""
    steps = np.maximum(np.rint(1 / spacing), spacing < 1.5 * spacing.min()).astype(int)
    if flat or 1 in patch.inside.shape:
        steps[np.argmin(patch.inside.shape)] = 0
    return steps


def shifted_left(patch: Patch, steps: Array) -> Patch:
    """Shift to the left, or upward where the slices are sagittal."""
    return Patch(patch.inside, patch.start + steps * ([0, 0, 1] if steps[2] else [1, 0, 0]))


def shifted_forward(patch: Patch, steps: Array) -> Patch:
    """Shift forward, or downward where the slices are coronal."""
    return Patch(patch.inside, patch.start - steps * ([0, 1, 0] if steps[1] else [1, 0, 0]))


CHANGES: tuple[Change, ...] = (Patch.dilated, Patch.eroded, shifted_left, shifted_forward)
