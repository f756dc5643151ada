"""Features that compare two regions. Multiplying a scan by a positive number, or adding one to it, alters none."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from brainrad.core.case import EDEMA, TUMOR
from brainrad.features.engine.shape import principal_variances
from brainrad.imaging.volume import Patch, Volume


@dataclass(frozen=True, kw_only=True)
class RegionSummary:
    """PyRadiomics' VoxelVolume, MajorAxisLength, Median and InterquartileRange of a region."""

    volume: float
    diameter: float
    median: float
    spread: float


def summarize(volume: Volume, patch: Patch) -> RegionSummary:
    """Summarize a region on the scan's own voxels, without normalizing or resampling."""
    low, median, high = np.percentile(volume.values(patch).astype(np.float64), [25, 50, 75]).tolist()
    return RegionSummary(
        volume=patch.count * float(volume.spacing.prod()),
        diameter=4 * math.sqrt(principal_variances(patch.inside, volume.spacing)[-1]),
        median=median,
        spread=high - low,
    )


def inside_out(regions: Iterable[str], rings: Iterable[str] = ()) -> list[str]:
    """Order the further regions, the tumor and the rings so that each is compared with those around it."""
    names = set(regions)
    return [*sorted(names - {EDEMA}), TUMOR, *(names & {EDEMA}), *rings]


def contrast_features(summaries: Mapping[str, RegionSummary]) -> dict[str, float]:
    """Compare each region with each later one. A feature that would divide by a spread of zero is left out."""
    features: dict[str, float] = {}
    for (name, one), (versus, other) in combinations(summaries.items(), 2):
        pair = {
            "LogVolumeRatio": math.log(one.volume / other.volume),
            "LogDiameterRatio": math.log(one.diameter / other.diameter),
        }
        if other.spread:
            pair["MedianContrast"] = (one.median - other.median) / other.spread
        if one.spread and other.spread:
            pair["LogSpreadRatio"] = math.log(one.spread / other.spread)
        features |= {f"{name}_vs_{versus}_{feature}": value for feature, value in pair.items()}
    return features
