"""How a scan looks outside the tumor: its fluid, its vessels and its air."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.head import Head, typical_intensity
from brainrad.imaging.volume import Patch, Volume, bounding_box

# A vessel or a sulcus stands out by this share of the brain's intensity from what lies this far to either side.
_LINE_CONTRAST, _LINE_MM = 0.3, 2.0


@dataclass(frozen=True, kw_only=True)
class Shares:
    """The shares of part of the head that are over twice and under half as bright as brain, and that are thin lines."""

    bright: float
    dark: float
    bright_lines: float
    dark_lines: float


@dataclass(frozen=True, eq=False)
class Appearance:
    """A scan with its inner head and its tumor. Intensities count in units of `brain`, which must not be None."""

    volume: Volume
    head: Head
    tumor_patch: Patch

    @cached_property
    def brain(self) -> float | None:
        return typical_intensity(self.head.values(without=self.tumor_patch))

    @cached_property
    def tumor(self) -> float:
        """The intensity of the tumor's brightest part."""
        return float(np.percentile(self.volume.values(self.tumor_patch), 90) / self.brain)

    @property
    def offset(self) -> float:
        """The intensity below which even the air's noise does not reach, where the air is darker than the brain."""
        corners = self.head.sample[:, [0, 0, -1, -1], [0, -1, 0, -1]]
        # Five median deviations are over three SDs, which a magnitude image's noise cannot keep clear of zero.
        floor = self.head.background - 5 * np.median(np.abs(np.nan_to_num(corners) - self.head.background))
        # A scan that is cropped to the tumor has brain in its corners, and tells nothing.
        is_air = self.head.ml > 300 and self.head.background <= self.head.values()[self.head.inner.sum() // 100]
        return float(floor / self.brain) if is_air else 0.0

    @cached_property
    def whole(self) -> Shares:
        """The shares of the inner head."""
        return _shares(self._voxels)

    @cached_property
    def upper(self) -> Shares:
        """The shares of its upper half, which holds none of the skull base's bone, air and fat."""
        return _shares(self._voxels[:, self._voxels.shape[1] // 2 :])

    @cached_property
    def _voxels(self) -> Floats:
        """Rows of intensity, ridge height and valley depth, every 2 mm in the inner head's slices, from the foot up."""
        step = np.maximum(np.rint(_LINE_MM / self.volume.spacing), 1).astype(int)
        step[0] = self.head.step[0]
        box = bounding_box(self.head.inner) or (slice(0, 1),) * 3
        grid = tuple(slice(at.start * n, at.stop * n, by) for at, n, by in zip(box, self.head.step, step, strict=True))
        voxels = (self.volume.array[grid] / self.brain).astype(np.float32)
        indices = [np.arange(count)[side] for count, side in zip(self.volume.array.shape, grid, strict=True)]
        inside = self.head.inner[np.ix_(*(index // n for index, n in zip(indices, self.head.step, strict=True)))]
        inside &= ~self.tumor_patch.within(self.volume.box)[grid] & np.isfinite(voxels)
        padded = np.pad(voxels, [(0, 0), (1, 1), (1, 1)], mode="edge")
        around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))[inside].reshape(-1, 9).T.copy()
        # Each of the first four neighbors lies opposite one of the last four.
        center, one, other = around[4], around[:4], around[:4:-1]
        return np.array(
            [center, center - np.maximum(one, other).min(axis=0), np.minimum(one, other).max(axis=0) - center]
        )


def _shares(voxels: Floats) -> Shares:
    values, ridges, valleys = voxels

    def share(chosen: Array) -> float:
        return np.count_nonzero(chosen) / max(len(values), 1)

    return Shares(
        bright=share(values > 2.001),
        dark=share(values < 0.499),
        bright_lines=share((ridges > _LINE_CONTRAST) & (values > 1 + _LINE_CONTRAST)),
        dark_lines=share((valleys > _LINE_CONTRAST) & (values < 1 - _LINE_CONTRAST)),
    )
