"""Intensities become gray levels, counted from 1."""

import math

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ImageError, LimitError
from brainrad.core.parameters import ImageType
from brainrad.core.recipe import PreprocessingSettings

DEFAULT_BIN_WIDTH = 25.0
MAX_LEVELS = 1024
# A wavelet's low-pass image spans nearly three times the range of the original.
MAX_FILTERED_LEVELS = 2048
# Intensities that differ by less than this share of their size differ by rounding alone.
_FLAT = 1e-11
_STEPS_IN_A_BIN = 2**27

Bins = PreprocessingSettings | ImageType


def _width(settings: Bins) -> float:
    return settings.bin_width or DEFAULT_BIN_WIDTH


def _level_count(low: float, high: float, settings: Bins) -> float:
    return settings.bin_count or high // _width(settings) - low // _width(settings) + 1


def is_flat(low: float, high: float) -> bool:
    return high - low <= _FLAT * max(abs(low), abs(high))


def checked_range(values: Array) -> tuple[float, float]:
    """Return the lowest and highest value, which must differ."""
    low, high = float(values.min()), float(values.max())
    if is_flat(low, high):
        raise ImageError(
            f"Every voxel of the region is {low:g}: one gray level, at any bin width. Check the image and the mask."
        )
    return low, high


def check_levels(values: Array, settings: Bins) -> None:
    """Refuse values that would give one gray level, or too many."""
    low, high = checked_range(values)
    width, count = _width(settings), _level_count(low, high, settings)
    if 1 < count <= MAX_LEVELS:
        return
    found = f"The region's intensities, {low:g} to {high:g}, give"
    if settings.bin_count:
        raise LimitError(f"The bin count must be from 2 to {MAX_LEVELS:,}, not {count:,}.")
    remedy = f"Use a `bin_width` near {(high - low) / 32:.2g}, or a `bin_count` as the studies' default recipes do."
    if count == 1:
        raise ImageError(f"{found} one gray level at a bin width of {width:g}. {remedy}")
    raise LimitError(
        f"{found} {count:,.12g} gray levels at a bin width of {width:g}; the limit is {MAX_LEVELS:,}. {remedy}"
    )


def check_filtered_levels(values: Array, settings: Bins, image: str) -> None:
    """Refuse a filtered image with too many levels. One level is usual among filters, and is measured."""
    low, high = float(values.min()), float(values.max())
    if not math.isfinite(high - low):
        raise ImageError(f"The {image} image is not defined on this region, since the scan is empty around it.")
    if (count := _level_count(low, high, settings)) > MAX_FILTERED_LEVELS:
        raise LimitError(
            f"The {image} image has {count:,.12g} gray levels; the limit is {MAX_FILTERED_LEVELS:,}. "
            "Use wider bins or a bin count."
        )


def gray_levels(values: Array, settings: Bins) -> Array:
    """Bin as PyRadiomics does: `bin_count` equal bins, or edges at the multiples of `bin_width`."""
    low, high = values.min(), values.max()
    if values.dtype.kind != "f":
        low, high = float(low), float(high)
    # Edges are rounded in a float image's own precision, and that decides the level of a voxel that lies on one.
    if settings.bin_count:
        if low == high:
            # NumPy's histogram, and so PyRadiomics, puts a lone value in the middle.
            return np.full(len(values), settings.bin_count // 2 + 1, np.intp)
        edges = np.linspace(low, high, settings.bin_count + 1)[:-1].astype(np.float64)
        width = (float(high) - float(low)) / settings.bin_count
    else:
        width = _width(settings)
        edges = np.arange(low - low % width, high + 2 * width, width, dtype=np.float64)
        width = edges[1] - edges[0]
    # The nearest edge, then the side of it: np.digitize's answer without its search.
    nearest = ((values - (edges[0] - width / 2)) * (1 / width)).astype(np.intp)
    upper = np.append(edges, np.inf)
    upper[0] = -np.inf
    return nearest + (values >= upper.take(nearest))


def snap_off_bin_edges(values: Floats, settings: Bins) -> Floats:
    """Move `values` by under 1e-8 of a bin, so that rounding noise decides no comparison.

    Values that differ only by noise become equal, and one on a bin's edge goes just inside the upper bin.
    Otherwise a change of the scanner's unit would move whole groups of voxels to another gray level.
    """
    low, high = checked_range(values)
    anchor, width = (low, (high - low) / settings.bin_count) if settings.bin_count else (0.0, _width(settings))
    step = width / _STEPS_IN_A_BIN
    steps = np.rint((values - anchor) / step)
    moved = anchor + (steps + 0.5) * step
    # With a bin count the extremes define the edges, so they stay.
    return np.where(steps == 0, low, np.minimum(moved, high)) if settings.bin_count else moved
