"""Preprocessing as data. Training fits these steps and applies the very same code as prediction.

Each has `apply`, and `check(width)`, which returns the width of its output, or raises ValueError unless its arrays
fit a matrix of that width.
"""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.plain import stored
from brainrad.models.shapes import require, require_indices, require_numbers, require_positive

_MAX_FILTER_LENGTH = 128


@stored("Expand")
@dataclass(frozen=True, eq=False)
class Expand:
    """Copy each of `columns` or, where its level is not -1, say whether it has that level. Missing stays missing."""

    columns: Array
    levels: Array

    def apply(self, x: Floats) -> Floats:
        x = x[:, self.columns]
        return np.where((self.levels < 0) | np.isnan(x), x, x == self.levels)

    def check(self, width: int) -> int:
        require_indices(self.columns, width, None)
        require_numbers(self.levels, len(self.columns))
        return len(self.columns)


@stored("Impute")
@dataclass(frozen=True, eq=False)
class Impute:
    """Fill missing values."""

    fill: Floats

    def apply(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.fill, x)

    def check(self, width: int) -> int:
        require_numbers(self.fill, width)
        return width


@stored("Log")
@dataclass(frozen=True, eq=False)
class Log:
    """Take the natural logarithm of some columns."""

    columns: Array

    def apply(self, x: Floats) -> Floats:
        x = x.copy()
        x[:, self.columns] = np.log(x[:, self.columns])
        return x

    def check(self, width: int) -> int:
        require_indices(self.columns, width, None)
        return width


@stored("Harmonize")
@dataclass(frozen=True, eq=False)
class Harmonize:
    """ComBat's shift and scale, with one row per site. The last column, which is consumed, holds the site.

    A missing value stays missing, and a patient of unknown site stays as measured.
    """

    scale: Floats
    shift: Floats

    def apply(self, x: Floats) -> Floats:
        site = np.nan_to_num(x[:, -1]).astype(int)
        return np.where(np.isnan(x[:, -1:]), x[:, :-1], x[:, :-1] * self.scale[site] + self.shift[site])

    def check(self, width: int) -> int:
        require_numbers(self.scale, None, width - 1)
        require_numbers(self.shift, *self.scale.shape)
        return width - 1


@stored("Scale")
@dataclass(frozen=True, eq=False)
class Standardize:
    """Turn each column into z-scores."""

    mean: Floats
    sd: Floats

    def apply(self, x: Floats) -> Floats:
        return (x - self.mean) / self.sd

    def check(self, width: int) -> int:
        require_numbers(self.mean, width)
        require_positive(self.sd, width)
        return width


@stored("Select")
@dataclass(frozen=True, eq=False)
class Select:
    """Keep some columns, in this order."""

    columns: Array

    def apply(self, x: Floats) -> Floats:
        return x[:, self.columns]

    def check(self, width: int) -> int:
        require_indices(self.columns, width, None)
        return len(self.columns)


@stored("Project")
@dataclass(frozen=True, eq=False)
class LinearProjection:
    """Replace the columns by named weighted sums of them, such as a rad-score beside the clinical values."""

    names: tuple[str, ...]
    weights: Floats
    offsets: Floats

    def apply(self, x: Floats) -> Floats:
        return x @ self.weights.T + self.offsets

    def check(self, width: int) -> int:
        require_numbers(self.weights, len(self.names), width)
        require_numbers(self.offsets, len(self.names))
        return len(self.names)


@stored("Wavelet")
@dataclass(frozen=True, eq=False)
class Wavelet:
    """The 36 summaries of one level of a 2D wavelet transform of the features, in the order of WAVELET_OUTPUTS.

    `layout` has one row per sequence and one column per feature name. It holds column numbers, or -1 for a zero.
    `down` and `across` are each a low-pass and a high-pass matrix, with the boundary rule folded in.
    """

    bank: str
    layout: Array
    down: Floats
    across: Floats

    def apply(self, x: Floats) -> Floats:
        signal = np.where(self.layout < 0, 0.0, x[:, self.layout])
        filtered = [self.down[i] @ signal @ self.across[j].T for i, j in ((0, 0), (1, 0), (0, 1), (1, 1))]
        bands = np.stack(filtered, axis=1).reshape(len(x), 4, filtered[0].shape[1] * filtered[0].shape[2])
        flat = signal.reshape(len(x), self.layout.size)
        whole = [(flat**2).sum(axis=1), np.abs(np.diff(flat)).sum(axis=1)]
        return np.column_stack([_band_statistics(bands), _regressions(bands), *whole])

    def check(self, width: int) -> int:
        require_indices(self.layout + 1, width + 1, None, None)
        for filters, length in zip((self.down, self.across), self.layout.shape, strict=True):
            require_numbers(filters, 2, None, length)
            require(0 < filters.shape[1] <= length + _MAX_FILTER_LENGTH, "a wavelet band has an impossible size")
        return len(WAVELET_OUTPUTS)


def _ratio(a: Floats, b: Floats) -> Floats:
    """Divide, and give zero where `b`, a sum of squares of z-scores, is only rounding."""
    return np.divide(a, b, out=np.zeros_like(a), where=b > 1e-18)


def _band_statistics(bands: Floats) -> Floats:
    energy = (bands**2).sum(axis=2)
    share = _ratio(bands**2, energy[..., None])
    entropy = -(share * np.log2(np.where(share > 0, share, 1.0))).sum(axis=2)
    statistics = [function(bands, axis=2) for function in (np.max, np.min, np.mean, np.median, np.std)]
    return np.stack([*statistics, entropy, energy], axis=2).reshape(len(bands), 28)


def _regressions(bands: Floats) -> Floats:
    centered = bands - bands.mean(axis=2, keepdims=True)
    approximation, details = centered[:, :1], centered[:, 1:]
    spread = (approximation**2).sum(axis=2)
    slope = _ratio((approximation * details).sum(axis=2), spread)
    residual = ((details - slope[..., None] * approximation) ** 2).sum(axis=2)
    error = np.sqrt(_ratio(residual, spread * (bands.shape[2] - 2)))
    return np.stack([slope, error], axis=2).reshape(len(bands), 6)


WAVELET_OUTPUTS = (
    *(
        f"{band} {name}"
        for band in ("cA", "cH", "cV", "cD")
        for name in ("maximum", "minimum", "mean", "median", "SD", "entropy", "energy")
    ),
    *(f"{band} {name}" for band in ("cH", "cV", "cD") for name in ("slope", "slope error")),
    "input energy",
    "input waveform length",
)

Step = Expand | Impute | Log | Harmonize | Standardize | Select | LinearProjection | Wavelet


def apply_steps(steps: tuple[Step, ...], x: Floats) -> Floats:
    for step in steps:
        x = step.apply(x)
    return x
