"""In-plane co-occurrence and run-length features by angle and offset, under the names of GE's Analysis Kit."""

from collections.abc import Callable

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.errors import MaskError
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.firstorder import first_order_features
from brainrad.features.engine.glcm import GLCM, Glcm, ratio
from brainrad.features.engine.grid import GrayLevelGrid
from brainrad.features.engine.levels import gray_levels
from brainrad.features.engine.matrices import pairs_and_runs
from brainrad.features.engine.roi import ROIVoxels
from brainrad.features.engine.sizes import GLRLM, GLSZM, Formulas, Sizes
from brainrad.features.engine.zones import zone_sizes

OFFSETS = (1, 4, 7)
# Counterclockwise on a slice shown with its first row on top, as steps in (row, column).
ANGLES = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}


def _haralick_correlation(m: Glcm) -> Floats:
    """Follow ITK: levels count from 0, and the mean and variance are those of the matrix's row sums."""
    return ratio(m.k @ m.p @ m.k - 1 / m.ng**2, np.var(m.px - m.px[:, :1], axis=1), otherwise=1)


_PAIRS: dict[str, Callable[[Glcm], Floats]] = {
    "ClusterProminence": GLCM["ClusterProminence"],
    "ClusterShade": GLCM["ClusterShade"],
    "Correlation": GLCM["Correlation"],
    "GLCMEnergy": GLCM["JointEnergy"],
    "GLCMEntropy": GLCM["JointEntropy"],
    "HaralickCorrelation": _haralick_correlation,
    "Inertia": GLCM["Contrast"],
    "InverseDifferenceMoment": GLCM["Idm"],
}
_RUNS: Formulas = {
    "GreyLevelNonuniformity": GLRLM["GrayLevelNonUniformity"],
    "HighGreyLevelRunEmphasis": GLRLM["HighGrayLevelRunEmphasis"],
    "LongRunEmphasis": GLRLM["LongRunEmphasis"],
    "LongRunHighGreyLevelEmphasis": GLRLM["LongRunHighGrayLevelEmphasis"],
    "LongRunLowGreyLevelEmphasis": GLRLM["LongRunLowGrayLevelEmphasis"],
    "LowGreyLevelRunEmphasis": GLRLM["LowGrayLevelRunEmphasis"],
    "RunLengthNonuniformity": GLRLM["RunLengthNonUniformity"],
    "ShortRunEmphasis": GLRLM["ShortRunEmphasis"],
    "ShortRunHighGreyLevelEmphasis": GLRLM["ShortRunHighGrayLevelEmphasis"],
    "ShortRunLowGreyLevelEmphasis": GLRLM["ShortRunLowGrayLevelEmphasis"],
}


def _at_offset(grid: GrayLevelGrid, offset: int, *, sds: bool) -> dict[str, float]:
    directions = [(0, row * offset, column * offset) for row, column in ANGLES.values()]
    pairs, runs = pairs_and_runs(grid, directions)
    if not pairs.any(axis=(1, 2)).all():
        raise MaskError(
            f"The region is too small for the directional features, which pair voxels {offset} apart "
            "along the rows, the columns and both diagonals of a slice."
        )
    glcm, glrlm = Glcm(pairs, grid.counts), Sizes(runs)
    by_angle = {name: formula(glcm) for name, formula in _PAIRS.items()}
    by_angle |= {name: formula(glrlm) for name, formula in _RUNS.items()}
    features = {}
    for name, values in by_angle.items():
        features[f"{name}_AllDirection_offset{offset}"] = values.mean()
        features[f"{name}_AllDirection_offset{offset}_SD"] = values.std() if sds else values.var()
        features |= {f"{name}_angle{angle}_offset{offset}": v for angle, v in zip(ANGLES, values, strict=True)}
    return features


def directional_features(voxels: ROIVoxels, settings: PreprocessingSettings, *, sds: bool = False) -> dict[str, float]:
    """Compute the 324 directional features, and the two others of the published rad-score.

    Those named _SD are variances, as in Analysis Kit, unless `sds` asks for what version 1 of the recipe measured.
    """
    grid = GrayLevelGrid(gray_levels(voxels.values, settings)[None], voxels.inside, reach=max(OFFSETS))
    features = {name: value for offset in OFFSETS for name, value in _at_offset(grid, offset, sds=sds).items()}
    features["kurtosis"] = first_order_features(voxels.values, grid.counts[0], voxels.spacing.prod())["Kurtosis"]
    features["IntensityVariability"] = GLSZM["GrayLevelNonUniformity"](Sizes(*zone_sizes(grid)))[0]
    return {name: float(value) for name, value in features.items()}
