"""The 18 first-order features."""

import numpy as np

from brainrad.core.arrays import Array
from brainrad.features.engine.matrices import entropy


def first_order_features(values: Array, level_counts: Array, voxel_volume: float) -> dict[str, float]:
    x = np.sort(values).astype(np.float64, copy=False)
    p = level_counts / len(x)
    p10, p25, median, p75, p90 = np.percentile(x, (10, 25, 50, 75, 90))
    # Two voxels have none between their 10th and 90th percentiles.
    robust = x[np.searchsorted(x, p10) : np.searchsorted(x, p90, side="right")] if len(x) > 2 else x
    mean, energy = x.mean(), x @ x
    deviation = x - mean
    square = deviation * deviation
    variance = square.mean()
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,
        "Entropy": entropy(p[None])[0],
        "InterquartileRange": p75 - p25,
        "Kurtosis": square @ square / len(x) / variance**2,
        "Maximum": x[-1],
        "MeanAbsoluteDeviation": np.abs(deviation).mean(),
        "Mean": mean,
        "Median": median,
        "Minimum": x[0],
        "Range": x[-1] - x[0],
        "RobustMeanAbsoluteDeviation": np.abs(robust - robust.mean()).mean(),
        "RootMeanSquared": np.sqrt(energy / len(x)),
        "Skewness": square @ deviation / len(x) / variance**1.5,
        "TotalEnergy": energy * voxel_volume,
        "Uniformity": p @ p,
        "Variance": variance,
    }
