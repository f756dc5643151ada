"""What a model remembers of its training cohort: group figures, and never a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.plain import stored
from brainrad.models.shapes import indices, positive, require, require_numbers

COVERAGE = 0.9
# Past this many SDs a deviation counts logarithmically, since radiomic features have heavy tails.
_KNEE = 4.0
# What a value of zero or less counts as, in SDs, where every training patient's was positive.
_NOT_POSITIVE = -50.0


def to_axis(x: Floats, logged: Array) -> Floats:
    """`x` with the logarithm of its `logged` columns, which is minus infinity for zero or less."""
    with np.errstate(divide="ignore"):
        return np.where(logged, np.log(np.maximum(x, 0)), x)


def from_axis(values: Floats, logged: Array) -> Floats:
    return np.where(logged, np.exp(values * logged), values)


def deviations(values: Floats, means: Floats, sds: Floats) -> Floats:
    """Z-scores with softened tails."""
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
        """Squared Mahalanobis distance for each row of deviations. Missing columns are left out."""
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


@stored("Reference")
@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingReference:
    """`means` (classes by inputs) and the within-class `sds` are of the logarithm where `logged`."""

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

    def typical(self, classes: Sequence[int]) -> Floats:
        """The inputs of a patient midway between these classes."""
        return from_axis(self.means[list(classes)].mean(axis=0), self.logged)

    def check(self, names: Sequence[str], classes: int) -> None:
        width = len(names)
        indices(self.used, width, None)
        require(self.logged.dtype == bool and self.logged.shape == (width,), "the reference does not fit the inputs")
        require_numbers(self.means, classes, width)
        positive(self.sds, width)
        if self.cutoffs is not None:
            require_numbers(self.cutoffs, classes)
        for limits in self.ranges:
            indices(limits.columns, width, None)
            positive(limits.noise, len(limits.columns))
            require_numbers(limits.loadings, len(limits.columns), None)
            require(limits.limit > 0 and 0 < limits.loadings.shape[1] <= len(limits.columns), "a range is empty")
        for density in self.densities:
            require(density.name in names and len(density.grid) > 1, "a density does not fit the inputs")
            require_numbers(density.grid, None)
            require_numbers(density.values, classes, len(density.grid))
