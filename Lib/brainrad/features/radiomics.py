"""The PyRadiomics features of a study's regions on one sequence."""

from dataclasses import dataclass

from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.features.engine.resample import Normalization
from brainrad.features.single import region_features
from brainrad.imaging.volume import Patch, Volume


@dataclass(frozen=True, eq=False)
class SequenceRadiomics:
    """Measures any number of regions on one volume, and keeps the work that they share."""

    volume: Volume
    recipe: Recipe
    # The head's, where the recipe normalizes and has no parameter file.
    normalization: Normalization | None = None

    def features(self, roi: Patch) -> dict[str, float]:
        """Measure one region, or refuse it as too small or thin. Its values do not depend on the other regions."""
        recipe = self.recipe
        settings = recipe.radiomics or PreprocessingSettings()
        return region_features(
            self.volume, roi, settings, engine=recipe.engine, params=recipe.params, normalization=self.normalization
        )
