"""PyRadiomics' classes of features on one region, under its names and in its order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeVar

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
# A batch of this many places and cells of its matrices stays in the processor's cache.
_BATCH_CELLS = 500_000
# The settings that the images of a batch share.
_counting = attrgetter("axes", "distances", "symmetrical_glcm", "weighting_norm", "gldm_a")
_NORM_ORDERS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}


class Measured(NamedTuple):
    """The original or a filtered image: the name that starts its features' names, and its values in the region."""

    name: str
    values: Array
    settings: ImageType


def intensity_features(
    inside: Array, spacing: Floats, classes: Sequence[FeatureClass], images: Iterable[Measured]
) -> dict[str, float]:
    """Compute the first-order and texture features of one region on each of the images."""
    wanted = {chosen.name: chosen_names(chosen) for chosen in classes if not chosen.name.startswith("shape")}
    features: dict[str, float] = {}
    grids: dict[tuple[object, ...], GrayLevelGrid] = {}
    for batch, levels in _batches(images, inside.size):
        axes, reach = batch[0].settings.axes, max(batch[0].settings.distances)
        if known := grids.get(key := (len(batch), axes, reach)):
            grid = known.with_levels(levels)
        else:
            grid = grids[key] = GrayLevelGrid(levels, inside, reach=reach, depth=reach, axes=axes)
        matrices = _Matrices(batch, grid, inside, spacing)
        for image, *rows in zip(batch, *map(matrices.features, wanted, wanted.values()), strict=True):
            for (class_name, names), row in zip(wanted.items(), rows, strict=True):
                features |= {f"{image.name}_{class_name}_{name}": float(row[name]) for name in names}
    return features


def _batches(images: Iterable[Measured], box: int) -> Iterator[tuple[list[Measured], Array]]:
    """Group the images that are counted together, and give their gray levels.

    On a small region, calling NumPy takes longer than the counting does.
    """
    batch: list[Measured] = []
    levels: list[Array] = []
    top = 0
    for image in images:
        own = gray_levels(image.values, image.settings)
        top = max(top, highest := int(own.max()))
        is_full = (len(batch) + 1) * (box + len(directions(image.settings.distances)) * top**2) > _BATCH_CELLS
        if batch and (is_full or _counting(image.settings) != _counting(batch[0].settings)):
            yield batch, np.array(levels)
            batch, levels, top = [], [], highest
        batch.append(image)
        levels.append(own.astype(np.uint16))
    if batch:
        yield batch, np.array(levels)


class _Matrices:
    """The texture matrices of a batch of images. Each is counted only if a feature needs it."""

    def __init__(self, batch: Sequence[Measured], grid: GrayLevelGrid, inside: Array, spacing: Floats) -> None:
        self.batch, self.grid, self.inside, self.spacing = batch, grid, inside, spacing
        self.image = batch[0].settings
        self.steps = directions(axes=self.image.axes)

    def features(self, class_name: str, names: Sequence[str]) -> list[dict[str, float]]:
        """Return one class of features for each image."""
        grid, image = self.grid, self.image
        match class_name:
            case "firstorder":
                return [
                    first_order_features(one.values, counts, self.spacing.prod(), one.settings.voxel_array_shift)
                    for one, counts in zip(self.batch, grid.counts, strict=True)
                ]
            case "glcm":
                return self._averaged(GLCM, names, self._glcm())
            case "gldm":
                return self._averaged(GLDM, names, Sizes(dependences(grid, image.distances, image.gldm_a)))
            case "glrlm":
                return self._averaged(GLRLM, names, self._glrlm())
            case "glszm":
                return self._averaged(GLSZM, names, Sizes(*zone_sizes(grid)))
        return list(map(ngtdm_features, grid.counts, tone_differences(grid, image.distances)))

    def _averaged(
        self, formulas: Mapping[str, Callable[[Terms], Floats]], names: Sequence[str], terms: Terms
    ) -> list[dict[str, float]]:
        """Average each formula over the directions."""
        values = np.array([formulas[name](terms) for name in names]).reshape(len(names), -1, len(self.batch))
        return [dict(zip(names, row, strict=True)) for row in values.mean(axis=1).T.tolist()]

    def _combined(self, matrices: Array, kept: Array, weights: Floats | None) -> Array:
        """Keep some directions' matrices or, given their weights, add them up."""
        if weights is None and kept.all():
            return matrices
        chosen = matrices.reshape(len(kept), -1, *matrices.shape[1:])[kept]
        return np.concatenate(chosen) if weights is None else np.einsum("d,d...", weights[kept], chosen)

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
        weights = np.exp(-(self._lengths(steps) ** 2)) if image.weighting_norm else None
        pairs = self._combined(pairs, paired, weights)
        if weights is not None and not pairs.any():
            raise MaskError("The voxels are so far apart that weightingNorm gives every pair a weight of 0.")
        return Glcm(pairs, np.tile(grid.counts, (len(pairs) // grid.images, 1)), symmetric=image.symmetrical_glcm)

    def _glrlm(self) -> Sizes:
        if "lined" not in self.grid.shared:
            pairs = zip(self.steps, self._paired(self.steps), strict=True)
            self.grid.shared["lined"] = np.array([paired or _share_a_line(self.inside, d) for d, paired in pairs])
        lined = self.grid.shared["lined"]
        if not lined.any():
            raise MaskError("No two voxels of the region lie on one line, so it has no texture.")
        weights = self._lengths(self.steps) if self.image.weighting_norm else None
        return Sizes(self._combined(self._pairs_and_runs[1], lined, weights))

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
        return np.linalg.norm(steps * self.spacing, _NORM_ORDERS[self.image.weighting_norm], axis=1)


def _share_a_line(inside: Array, direction: Direction) -> bool:
    """Tell whether any two voxels lie on one line in `direction`. PyRadiomics counts runs only in such directions."""
    axis = direction.index(1)
    if inside.shape[axis] == 1:
        return False
    places = np.argwhere(inside).T
    feet = places - np.outer(direction, places[axis])
    return np.unique(feet, axis=1).shape[1] < places.shape[1]
