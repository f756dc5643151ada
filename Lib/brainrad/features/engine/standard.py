"""PyRadiomics' 107 default features of a region, under its names and in its order."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.firstorder import first_order_features
from brainrad.features.engine.glcm import GLCM, Glcm
from brainrad.features.engine.grid import DIRECTIONS, Direction, GrayLevelGrid
from brainrad.features.engine.levels import gray_levels
from brainrad.features.engine.matrices import dependences, pairs_and_runs, tone_differences
from brainrad.features.engine.ngtdm import ngtdm_features
from brainrad.features.engine.roi import ROIVoxels
from brainrad.features.engine.shape import shape_features
from brainrad.features.engine.sizes import GLDM, GLRLM, GLSZM, Sizes
from brainrad.features.engine.zones import zone_sizes

Terms = TypeVar("Terms")


def _averaged(formulas: Mapping[str, Callable[[Terms], Floats]], terms: Terms) -> dict[str, float]:
    """Average each formula over the directions."""
    return dict(zip(formulas, np.mean([formula(terms) for formula in formulas.values()], axis=1), strict=True))


def _share_a_line(inside: Array, direction: Direction) -> bool:
    """Tell whether any two voxels lie on one line in `direction`. PyRadiomics counts runs only in such directions."""
    places = np.argwhere(inside).T
    feet = places - np.outer(direction, places[direction.index(1)])
    return np.unique(feet, axis=1).shape[1] < places.shape[1]


def standard_features(
    voxels: ROIVoxels,
    settings: PreprocessingSettings,
    *,
    shape: Callable[[Array, Floats], dict[str, float]] = shape_features,
) -> dict[str, float]:
    grid = GrayLevelGrid(gray_levels(voxels.values, settings), voxels.inside)
    pairs, runs = pairs_and_runs(grid, DIRECTIONS)
    paired = pairs.sum(axis=(1, 2)) > 0
    if not paired.any():
        raise MaskError("No two voxels of the region touch, so it has no texture.")
    lined = [has_pair or _share_a_line(voxels.inside, d) for d, has_pair in zip(DIRECTIONS, paired, strict=True)]
    families = {
        "shape": shape(voxels.inside, voxels.spacing),
        "firstorder": first_order_features(voxels.values, grid.counts, voxels.spacing.prod()),
        "glcm": _averaged(GLCM, Glcm(pairs[paired])),
        "gldm": _averaged(GLDM, Sizes(dependences(grid))),
        "glrlm": _averaged(GLRLM, Sizes(runs[lined])),
        "glszm": _averaged(GLSZM, Sizes(*zone_sizes(grid))),
        "ngtdm": ngtdm_features(grid.counts, tone_differences(grid)),
    }
    return {f"original_{family}_{name}": float(v) for family, found in families.items() for name, v in found.items()}
