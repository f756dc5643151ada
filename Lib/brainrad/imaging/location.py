"""Where in the head a lesion lies, from the fit of a template."""

from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from brainrad.core import facts
from brainrad.core.arrays import Array, Floats
from brainrad.core.case import Case, Scan
from brainrad.core.feature_names import LOCATION_FEATURES
from brainrad.imaging.head import find_head
from brainrad.imaging.overview import overview, remembered
from brainrad.imaging.skull import shows_skull
from brainrad.imaging.template.fit import fit_template, moved, template
from brainrad.imaging.volume import Patch, Volume

# These are distorted, and show little of a skull that is there, so they are fitted last.
DIFFUSION = ("DWI", "ADC")
_ANATOMICAL = ("T1CE", "T1", "FLAIR", "T2")
# A lesion may be in a compartment where this share of it lies within the fit's error of that compartment.
_MIN_SHARE, _ERROR_MM = 0.25, 5.0
# A lesion is in the midline where each side holds this share of it.
_MIDLINE = 0.2

# A measurement asks for the fit several times. This spares even the overview by which a fit is remembered.
_fits: WeakKeyDictionary[Scan, Floats | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class HeadFit:
    """The matrix from the template's points to those of one sequence."""

    sequence: str
    matrix: Floats


def fit_head(case: Case, volumes: Mapping[str, Volume], drawn_on: object = None) -> HeadFit | None:
    """Fit the template to the first scan that it can be trusted on. A phantom has no anatomy to fit."""
    if case.synthetic:
        return None
    order = dict.fromkeys([*(name for name in _ANATOMICAL if name == drawn_on), *_ANATOMICAL, *DIFFUSION, *volumes])
    for sequence in [name for name in order if name in volumes]:
        scan, volume = case.scans[sequence], volumes[sequence]
        if scan not in _fits:
            skull = shows_skull(volume, find_head(volume))
            _fits[scan] = remembered(fit_template, overview(volume), skull=bool(skull))
        if (matrix := _fits[scan]) is not None:
            return HeadFit(sequence, matrix)
    return None


def points_of(region: Patch, grid: Volume, most: int = 5000) -> Floats:
    """Return the centers of a region's voxels, or of `most` that are spread through it."""
    indices = np.argwhere(region.inside)
    return moved(indices[:: len(indices) // most + 1] + region.start, grid.affine)


def _compartments_at(points: Floats) -> Array:
    """Number the compartment at each of the template's points. Those beyond its edge take the nearest voxel's."""
    head = template()
    indices = np.rint(moved(points, np.linalg.inv(head.gray.affine))).astype(int)
    return head.compartments[tuple(np.moveaxis(np.clip(indices, 0, np.array(head.compartments.shape) - 1), -1, 0))]


@dataclass(frozen=True, kw_only=True)
class Location:
    """Where a lesion lies."""

    # The share of it in each compartment, and the compartments that it may be in.
    shares: Mapping[str, float]
    possible: tuple[str, ...]
    side: str
    # From the midline to its center, in a head of the template's size.
    from_midline_mm: float

    @property
    def compartment(self) -> str:
        return max(self.shares, key=self.shares.__getitem__)

    @property
    def sentence(self) -> str:
        side = "in the midline" if self.side == "midline" else f"on the {self.side}"
        return f"The lesion lies {facts.COMPARTMENTS[self.compartment]}, {side}."

    @property
    def diagnostics(self) -> dict[str, str]:
        possible = " ".join(self.possible)
        return {facts.LOCATION: self.compartment, facts.SIDE: self.side, facts.POSSIBLE_LOCATIONS: possible}

    @property
    def features(self) -> dict[str, float]:
        return dict(zip(LOCATION_FEATURES, [*self.shares.values(), self.from_midline_mm], strict=True))


def locate(fit: HeadFit, lesion: Patch, grid: Volume) -> Location | None:
    """Locate a lesion on the fitted sequence. Give None for one that lies outside the skull."""
    points = moved(points_of(lesion, grid), np.linalg.inv(fit.matrix))
    steps = _ERROR_MM * np.r_[np.zeros((1, 3)), np.eye(3), -np.eye(3)]
    around = _compartments_at(points[:, None] + steps)
    numbers = dict(enumerate(facts.COMPARTMENTS, 1))
    inside = np.count_nonzero(around[:, 0])
    if inside < _MIN_SHARE * len(points):
        return None
    near = {name: np.count_nonzero((around == number).any(axis=1)) / inside for number, name in numbers.items()}
    on_left = np.mean(points[:, 0] > 0)
    return Location(
        shares={name: float(np.count_nonzero(around[:, 0] == number) / inside) for number, name in numbers.items()},
        possible=tuple(name for name, share in near.items() if share >= _MIN_SHARE),
        side="left" if on_left > 1 - _MIDLINE else "right" if on_left < _MIDLINE else "midline",
        from_midline_mm=round(abs(float(points[:, 0].mean())), 2),
    )
