"""The edema, which lies around the tumor and never in it."""

from collections.abc import Collection

import numpy as np

from brainrad.core.checks import overrule
from brainrad.core.errors import MaskError
from brainrad.imaging.volume import Patch

# Edema has more surface toward the brain than toward the tumor, so the tumor covers under half of it.
MAX_COVERED = 0.55
MIN_SHARE_OUTSIDE = 0.05


def outside_tumor(edema: Patch, tumor: Patch) -> Patch:
    """Take the tumor out of the edema, which is often painted over it."""
    outside = edema.without(tumor)
    if outside.count < MIN_SHARE_OUTSIDE * edema.count:
        raise MaskError("The edema lies within the tumor. Choose the tumor core alone with `tumor_segment`.")
    return outside


def covered_share(region: Patch, cover: Patch) -> float:
    """Return the share of a region's voxel faces that lie against `cover`."""
    padded = Patch(np.pad(region.inside, 1), region.start - 1)
    covering, faces, covered = cover.within(padded.box), 0, 0
    for axis in range(3):
        for step in (-1, 1):
            beside = np.roll(padded.inside, step, axis) & ~padded.inside
            faces += int(np.count_nonzero(beside))
            covered += int(np.count_nonzero(beside & covering))
    return covered / faces


def check_surrounds(edema: Patch, tumor: Patch, accept: Collection[str]) -> list[str]:
    """Refuse edema that the tumor encloses, as when their labels are swapped. Return the warning if overruled."""
    if covered_share(edema, tumor) <= MAX_COVERED:
        return []
    swapped = MaskError("The tumor surrounds the edema, so their segments seem to be swapped.")
    return [overrule("edema", swapped, accept)]
