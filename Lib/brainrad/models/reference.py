"""What a model remembers of its training cohort, which is never a row, and whether a patient is like that cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.plain import stored
from brainrad.models.inputs import RATIO
from brainrad.models.shapes import require, require_indices, require_numbers, require_positive

COVERAGE = 0.9
# Past this many SDs a deviation counts logarithmically, since radiomic features have heavy tails.
_KNEE = 4.0
# What a value of zero or less counts as, in SDs, where every training patient's was positive.
_NOT_POSITIVE = -50.0
# A range is judged where the patient has this share of its inputs.
MIN_SHARE_PRESENT = 0.75
# A swap is believed where undoing it lowers the squared distance by this much: a likelihood ratio of 400.
_SWAP_GAIN = 12.0
_MAX_OUTLIERS = 5


def to_axis(x: Floats, logged: Array) -> Floats:
    """Take the logarithm of the `logged` columns, which is minus infinity for zero or less."""
    with np.errstate(divide="ignore"):
        return np.where(logged, np.log(np.maximum(x, 0)), x)


def from_axis(values: Floats, logged: Array) -> Floats:
    """Undo `to_axis`."""
    return np.where(logged, np.exp(values * logged), values)


def deviations(values: Floats, means: Floats, sds: Floats) -> Floats:
    """Give z-scores with softened tails."""
    z = np.nan_to_num((values - means) / sds, nan=np.nan, neginf=_NOT_POSITIVE)
    return np.clip(z, -_KNEE, _KNEE) * (1 + np.log(np.maximum(np.abs(z) / _KNEE, 1)))


@stored("Range")
@dataclass(frozen=True, eq=False, kw_only=True)
class InputRange:
    """How some inputs vary together within a class: their covariance is diag(noise) + loadings @ loadings.T."""

    columns: Array
    noise: Floats
    loadings: Floats
    # The squared distance per input past which a patient is outside.
    limit: float

    def distances(self, z: Floats) -> Floats:
        """Give the squared Mahalanobis distance of each row of deviations. Missing columns are left out."""
        present = ~np.isnan(z).any(axis=0)
        scale = np.sqrt(self.noise[present])
        z, loadings = z[:, present] / scale, self.loadings[present] / scale[:, None]
        along = z @ loadings
        shared = along * np.linalg.solve(np.eye(loadings.shape[1]) + loadings.T @ loadings, along.T).T
        return (z**2).sum(axis=1) - shared.sum(axis=1)


@stored("Density")
@dataclass(frozen=True, eq=False, kw_only=True)
class Density:
    """The density of one input in each class, as classes by grid points."""

    name: str
    grid: Floats
    values: Floats


@dataclass(frozen=True, kw_only=True)
class Outlier:
    """An input that puts a patient out of range, and what the nearest class of training patients would have had."""

    name: str
    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class OutOfRange:
    """Why a patient is out of range. `swapped` names what seems to be, such as "T1 and T2"."""

    outliers: tuple[Outlier, ...]
    swapped: str | None = None


@stored("Reference")
@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingReference:
    """Group figures. `means` (classes by inputs) and the within-class `sds` are of the logarithm where `logged`."""

    # The inputs that can change the probabilities.
    used: Array
    logged: Array
    # A category has its commonest level in every class.
    means: Floats
    sds: Floats
    # The widest is last.
    ranges: tuple[InputRange, ...]
    densities: tuple[Density, ...]
    # The probability below which each class is ruled out, from patients that the model had not seen.
    cutoffs: Floats | None = None
    # The further regions that some training patients lacked, so that the validation holds for others who do.
    optional_regions: tuple[str, ...] = ()
    # Each class's own SDs, as classes by inputs, where the model keeps them.
    class_sds: Floats | None = None

    def typical(self, classes: Sequence[int]) -> Floats:
        """The inputs of a patient midway between these classes."""
        return from_axis(self.means[list(classes)].mean(axis=0), self.logged)

    def out_of_range(self, row: Floats, names: Sequence[str], min_share: float) -> OutOfRange | None:
        """Say why a coded row is unlike every class, judging each range of whose inputs it has `min_share`."""
        if not self.ranges:
            return None
        ratios = np.where([name.endswith(RATIO) for name in names], row, np.nan)
        if swapped := self._likely_swap(ratios, names):
            return OutOfRange(outliers=self._outliers(self.ranges[-1], ratios, names), swapped=swapped)
        for limits in self.ranges:
            present = np.count_nonzero(~np.isnan(row[limits.columns]))
            if present >= min_share * len(limits.columns) and self._distance(limits, row) > limits.limit * present:
                return OutOfRange(outliers=self._outliers(limits, row, names))
        return None

    def _deviations(self, limits: InputRange, row: Floats) -> Floats:
        """Give classes by the range's inputs."""
        return deviations(to_axis(row, self.logged), self.means, self.sds)[:, limits.columns]

    def _distance(self, limits: InputRange, row: Floats) -> float:
        return float(limits.distances(self._deviations(limits, row)).min())

    def _outliers(self, limits: InputRange, row: Floats, names: Sequence[str]) -> tuple[Outlier, ...]:
        z = self._deviations(limits, row)
        nearest = limits.distances(z).argmin()
        sizes = np.nan_to_num(np.abs(z[nearest]))
        # Where none stands out alone, their combination does.
        count = min(_MAX_OUTLIERS, int((sizes > 2.5).sum()) or 3, int((sizes > 0).sum()))
        low, high = from_axis(self.means[nearest] + np.outer([-2, 2], self.sds), self.logged).tolist()
        worst = limits.columns[np.argsort(-sizes, kind="stable")[:count]]
        return tuple(Outlier(name=names[i], value=float(row[i]), low=low[i], high=high[i]) for i in worst)

    def _likely_swap(self, ratios: Floats, names: Sequence[str]) -> str | None:
        """Swapped ratios can each look ordinary, so a distance alone misses many. Undoing each swap shows more."""
        widest = self.ranges[-1]
        given = [i for i in widest.columns if not np.isnan(ratios[i])]
        if not given or (ratios[given] <= 0).any() or (distance := self._distance(widest, ratios)) < _SWAP_GAIN:
            return None
        undone, what = min((self._distance(widest, row), what) for what, row in _swaps(ratios, given, names))
        return what if undone < min(distance - _SWAP_GAIN, widest.limit * len(given)) else None

    def check(self, names: Sequence[str], classes: int) -> None:
        """Raise ValueError, naming the fault, unless the figures fit these inputs and classes."""
        width = len(names)
        for columns in (self.used, *(limits.columns for limits in self.ranges)):
            require_indices(columns, width, None)
            require(len(set(columns.tolist())) == len(columns), "the reference repeats an input")
        require(self.logged.dtype == bool and self.logged.shape == (width,), "the reference does not fit the inputs")
        require_numbers(self.means, classes, width)
        require_positive(self.sds, width)
        if self.class_sds is not None:
            require_positive(self.class_sds, classes, width)
        if self.cutoffs is not None:
            require_numbers(self.cutoffs, classes)
        for limits in self.ranges:
            require_positive(limits.noise, len(limits.columns))
            require_numbers(limits.loadings, len(limits.columns), None)
            require(0 < limits.limit < np.inf, "a range has no limit")
            require(0 < limits.loadings.shape[1] <= len(limits.columns), "a range is empty")
        for density in self.densities:
            require(density.name in names and len(density.grid) > 1, "a density does not fit the inputs")
            require_numbers(density.grid, None)
            require_numbers(density.values, classes, len(density.grid))
            require((density.values >= 0).all(), "a density is negative")


def _swaps(ratios: Floats, given: list[int], names: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    with np.errstate(divide="ignore", over="ignore"):
        inverted = 1 / ratios
    yield "tumor and parenchyma", inverted
    for pair in combinations(given, 2):
        row = ratios.copy()
        row[list(pair)] = ratios[list(reversed(pair))]
        yield " and ".join(names[i].removesuffix(RATIO) for i in pair), row
