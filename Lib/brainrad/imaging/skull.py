"""Whether a scan shows the skull, or was stripped of it."""

import numpy as np

from brainrad.imaging.head import Head
from brainrad.imaging.volume import Volume

_BELOW_TOP_MM = (35, 45, 55)
_RAYS = 48
# Bone lies this far under the skin, and is darker than this share of both the scalp and the brain behind it. A
# stripped brain can have dark fluid under a thin rim, or dark white matter under its cortex.
_SCALP_MM, _BONE_MM, _BONE = 4, 22, 0.6
# The skin's least contrast with the air, as a share of the brain's.
_SKIN = 0.25
# A sulcus can look like bone too, but on less than this share of the rays.
_MIN_RAYS = 0.5


def shows_skull(volume: Volume, head: Head) -> bool | None:
    """Look for dark bone under the skin, along rays through the upper head. Without air around it, give None."""
    if not head.inner.any():
        return None
    brain = float(np.median(np.abs(head.sample[head.inner] - head.background)))
    areas = (np.abs(head.sample - head.background) > _SKIN * brain).sum(axis=(1, 2))
    if not areas.any():
        return None
    top = np.flatnonzero(areas > areas.max() / 10)[-1] * head.step[0]
    slices = np.unique(np.maximum(top - np.rint(_BELOW_TOP_MM / volume.spacing[0]), 0)).astype(int)
    center = np.argwhere(head.inner)[:, 1:].mean(axis=0) * head.step[1:]
    angles = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)[:, None]
    # Each ray runs inward in steps of a millimeter.
    offsets = np.stack([np.sin(angles), np.cos(angles)], axis=-1) * np.arange(140, 0, -1)[:, None]
    indices = np.clip(np.rint(center + offsets / volume.spacing[1:]), 0, np.array(volume.array.shape[1:]) - 1)
    rows, columns = np.moveaxis(indices.astype(int), -1, 0)
    rays = np.nan_to_num(np.abs(volume.array[slices[:, None, None], rows, columns] - head.background) / brain)
    rays = rays[(rays[..., 0] < _SKIN) & (rays.max(axis=-1) > _SKIN)]
    if len(rays) < _RAYS * len(slices) / 2:
        return None
    steps = np.minimum((rays > _SKIN).argmax(axis=1)[:, None] + np.arange(_BONE_MM), rays.shape[1] - 1)
    under_skin = np.take_along_axis(rays, steps, axis=1)
    scalp, behind = (np.maximum.accumulate(under_skin[:, ::way], axis=1)[:, ::way] for way in (1, -1))
    bone = under_skin < _BONE * np.minimum(scalp, behind).clip(max=1)
    return bool(bone[:, _SCALP_MM:].any(axis=1).mean() > _MIN_RAYS)
