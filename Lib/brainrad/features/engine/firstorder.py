"""The first-order features."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.matrices import entropy


def _dot(a: Floats, b: Floats) -> float:
    """Multiply without BLAS, whose threads would make the last digits depend on the number of cores."""
    return float(np.einsum("i,i", a, b))


def _sorted(values: Array) -> Floats:
    if values.itemsize > 2:
        return np.sort(values).astype(np.float64, copy=False)
    # Small integers are sorted faster by counting them.
    low = int(values.min())
    counts = np.bincount(np.subtract(values, low, dtype=np.intp))
    return np.repeat(np.arange(float(low), low + len(counts)), counts)


def _percentiles(ordered: Floats, percents: tuple[int, ...]) -> Floats:
    """Do what `np.percentile` does, without sorting again."""
    places = (len(ordered) - 1) * (np.array(percents) / 100)
    below = places.astype(np.intp)
    low, high, share = ordered[below], ordered.take(below + 1, mode="clip"), places - below
    return np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))


def first_order_features(values: Array, level_counts: Array, voxel_volume: float, shift: float = 0) -> dict[str, float]:
    """Compute them all. `shift` is added to the intensities in the energies and their root."""
    x = _sorted(values)
    p = level_counts / len(x)
    p10, p25, median, p75, p90 = _percentiles(x, (10, 25, 50, 75, 90))
    # Two voxels have none between their 10th and 90th percentiles.
    robust = x[np.searchsorted(x, p10) : np.searchsorted(x, p90, side="right")] if len(x) > 2 else x
    mean = x.mean()
    deviation = x - mean
    square = deviation * deviation
    variance = square.mean()
    energy = len(x) * (variance + (mean + shift) ** 2) if shift else _dot(x, x)
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,
        "Entropy": entropy(p[None])[0],
        "InterquartileRange": p75 - p25,
        "Kurtosis": _dot(square, square) / len(x) / variance**2 if variance else 0,
        "Maximum": x[-1],
        "MeanAbsoluteDeviation": _mean_distance(x, mean),
        "Mean": mean,
        "Median": median,
        "Minimum": x[0],
        "Range": x[-1] - x[0],
        "RobustMeanAbsoluteDeviation": _mean_distance(robust, robust.mean()),
        "RootMeanSquared": np.sqrt(energy / len(x)),
        "Skewness": _dot(square, deviation) / len(x) / variance**1.5 if variance else 0,
        "StandardDeviation": np.sqrt(variance),
        "TotalEnergy": energy * voxel_volume,
        "Uniformity": p @ p,
        "Variance": variance,
    }


def _mean_distance(values: Floats, center: float) -> float:
    distances = values - center
    return np.abs(distances, out=distances).mean()
