"""PyRadiomics' classes of features on one region, under its names and in its order."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import LimitError, MaskError
from brainrad.core.parameters import FeatureClass, ImageType
from brainrad.features.engine.firstorder import first_order_features
from brainrad.features.engine.glcm import GLCM, Glcm
from brainrad.features.engine.grid import Direction, GrayLevelGrid, directions
from brainrad.features.engine.levels import MAX_FILTERED_LEVELS, gray_levels
from brainrad.features.engine.matrices import dependences, pairs_and_runs, tone_differences
from brainrad.features.engine.names import chosen_names
from brainrad.features.engine.ngtdm import ngtdm_features
from brainrad.features.engine.sizes import GLDM, GLRLM, GLSZM, Sizes
from brainrad.features.engine.zones import zone_sizes

Terms = TypeVar("Terms")
_MAX_CELLS = 13 * (MAX_FILTERED_LEVELS + 1) ** 2
_NORM_ORDERS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}


class IntensityFeatures:
    """Computes the first-order and texture features of one region, on any number of images."""

    def __init__(self, inside: Array, spacing: Floats, classes: Sequence[FeatureClass]) -> None:
        self.inside, self.spacing = inside, spacing
        self.classes = [chosen for chosen in classes if not chosen.name.startswith("shape")]
        self._grids: dict[tuple[int, tuple[int, ...]], GrayLevelGrid] = {}

    def of(self, values: Array, image: ImageType, prefix: str) -> dict[str, float]:
        """Measure one image, given its values in the region."""
        matrices = _Matrices(values, self._grid(gray_levels(values, image), image), image, self)
        features: dict[str, float] = {}
        for chosen in self.classes:
            names = chosen_names(chosen)
            found = matrices.features(chosen.name, names)
            features |= {f"{prefix}_{chosen.name}_{name}": float(found[name]) for name in names}
        return features

    def _grid(self, levels: Array, image: ImageType) -> GrayLevelGrid:
        reach = max(image.distances)
        if known := self._grids.get((reach, image.axes)):
            return known.with_levels(levels)
        grid = GrayLevelGrid(levels, self.inside, reach=reach, depth=reach, axes=image.axes)
        return self._grids.setdefault((reach, image.axes), grid)


class _Matrices:
    """The texture matrices of one image. Each is counted only if a feature needs it."""

    def __init__(self, values: Array, grid: GrayLevelGrid, image: ImageType, region: IntensityFeatures) -> None:
        self.values, self.grid, self.image, self.region = values, grid, image, region
        self.steps = directions(axes=image.axes)

    def features(self, class_name: str, names: Sequence[str]) -> Mapping[str, float]:
        grid, image = self.grid, self.image
        match class_name:
            case "firstorder":
                voxel_volume = self.region.spacing.prod()
                return first_order_features(self.values, grid.counts, voxel_volume, image.voxel_array_shift)
            case "glcm":
                return _averaged(GLCM, names, self._glcm())
            case "gldm":
                return _averaged(GLDM, names, Sizes(dependences(grid, image.distances, image.gldm_a)))
            case "glrlm":
                return _averaged(GLRLM, names, self._glrlm())
            case "glszm":
                return _averaged(GLSZM, names, Sizes(*zone_sizes(grid)))
        return ngtdm_features(grid.counts, tone_differences(grid, image.distances))

    @cached_property
    def _pairs_and_runs(self) -> tuple[Array, Array]:
        return pairs_and_runs(self.grid, self.steps)

    def _glcm(self) -> Glcm:
        grid, image = self.grid, self.image
        steps = directions(image.distances, image.axes)
        if len(steps) * grid.top**2 > _MAX_CELLS:
            raise LimitError(
                f"The parameter file's distances give {len(steps):,} directions, which is too many for "
                f"{grid.top:,} gray levels. Use shorter distances or wider bins."
            )
        pairs, _ = self._pairs_and_runs if steps == self.steps else pairs_and_runs(grid, steps)
        paired = self._paired(steps)
        if not paired.any():
            apart = "touch" if steps == self.steps else "are as far apart as the parameter file's distances"
            raise MaskError(f"No two voxels of the region {apart}, so it has no texture.")
        if image.weighting_norm:
            pairs = np.einsum("d,dij->ij", np.exp(-(self._lengths(steps) ** 2)), pairs)[None]
            if not pairs.any():
                raise MaskError("The voxels are so far apart that weightingNorm gives every pair a weight of 0.")
        elif not paired.all():
            pairs = pairs[paired]
        return Glcm(pairs, symmetric=image.symmetrical_glcm, lone_level=np.count_nonzero(grid.counts) == 1)

    def _glrlm(self) -> Sizes:
        if "lined" not in self.grid.shared:
            pairs = zip(self.steps, self._paired(self.steps), strict=True)
            self.grid.shared["lined"] = [bool(paired or _share_a_line(self.region.inside, d)) for d, paired in pairs]
        lined = self.grid.shared["lined"]
        if not any(lined):
            raise MaskError("No two voxels of the region lie on one line, so it has no texture.")
        runs = self._pairs_and_runs[1][lined]
        if self.image.weighting_norm:
            runs = np.einsum("d,dij->ij", self._lengths(self.steps)[lined], runs)[None]
        return Sizes(runs)

    def _paired(self, steps: tuple[Direction, ...]) -> Array:
        """Tell in which directions the region has any two neighbors."""
        grid = self.grid
        if steps not in grid.shared:
            gaps = map(grid.offset, steps)
            grid.shared[steps] = np.array([(grid.inside[:-gap] & grid.inside[gap:]).any() for gap in gaps])
        return grid.shared[steps]

    def _lengths(self, steps: Sequence[Direction]) -> Floats:
        """Measure each step in mm, by the weighting's norm."""
        if self.image.weighting_norm not in _NORM_ORDERS:
            return np.ones(len(steps))
        return np.linalg.norm(steps * self.region.spacing, _NORM_ORDERS[self.image.weighting_norm], axis=1)


def _averaged(
    formulas: Mapping[str, Callable[[Terms], Floats]], names: Sequence[str], terms: Terms
) -> dict[str, float]:
    """Average each formula over the directions."""
    values = np.array([formulas[name](terms) for name in names])
    return dict(zip(names, (values.sum(axis=1) / values.shape[1]).tolist(), strict=True))


def _share_a_line(inside: Array, direction: Direction) -> bool:
    """Tell whether any two voxels lie on one line in `direction`. PyRadiomics counts runs only in such directions."""
    axis = direction.index(1)
    if inside.shape[axis] == 1:
        return False
    places = np.argwhere(inside).T
    feet = places - np.outer(direction, places[axis])
    return np.unique(feet, axis=1).shape[1] < places.shape[1]
