"""What is measured and how. A recipe travels with every table and is frozen into every model."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from brainrad.core.case import PARENCHYMA, TUMOR
from brainrad.core.errors import InputError
from brainrad.core.options import Engine
from brainrad.core.parameters import ImageType, Parameters
from brainrad.core.plain import stored

# The version of the measuring algorithm. A change that alters any feature's value takes a new one, and recipes of
# earlier versions must go on being measured as they were. Version 2 made the directional _SD features variances.
RECIPE_VERSION = 2


def is_spread(column: str) -> bool:
    """Whether the feature is the spread over the four angles, which Analysis Kit names SD and gives as a variance."""
    return bool(re.search(r"_AllDirection_offset\d+_SD$", column))


@stored("Texture")
@dataclass(frozen=True, kw_only=True)
class PreprocessingSettings:
    """How an image becomes gray levels. Give `bin_width` or `bin_count`."""

    # In mm along x, y and z; 0 keeps that axis as it is, and None all three.
    spacing: tuple[float, float, float] | None = None
    bin_width: float | None = None
    bin_count: int | None = None
    normalize: bool = False

    @property
    def is_possible(self) -> bool:
        """Whether an image can be measured with these, which a damaged file may not allow."""
        return (
            all(0 <= size < math.inf for size in self.spacing or ())
            and (self.bin_width is None or 0 < self.bin_width < math.inf)
            and (self.bin_count is None or self.bin_count >= 2)
        )


DEFAULT_RADIOMICS = PreprocessingSettings(spacing=(1.0, 1.0, 1.0), bin_count=32, normalize=True)


@stored("Recipe")
@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The features of a study, for each of `sequences` that a case has."""

    sequences: tuple[str, ...]
    # What the tumor mask is meant to include, in words.
    tumor_includes: str
    # Tumor and parenchyma means and their ratio: ADC_Tumor, ADC_Parenchyma, ADC_Ratio.
    ratios: bool = False
    # The PyRadiomics set: T1CE_original_glcm_Contrast.
    radiomics: PreprocessingSettings | None = None
    # The directional set: T1CE_Inertia_angle45_offset1.
    directional: PreprocessingSettings | None = None
    engine: Engine = "builtin"
    # The text of a PyRadiomics parameter file, which then replaces the settings in `radiomics`.
    params: str | None = None
    # That file as the builtin engine reads it.
    parameters: Parameters | None = None
    # The filtered images that `radiomics` measures too: T1CE_wavelet-LLH_glcm_Contrast.
    filters: tuple[ImageType, ...] = ()
    # The regions that are measured as the tumor is, by name: T2_edema_original_glcm_Contrast.
    regions: tuple[str, ...] = ()
    # The widths in mm of bands around the tumor, which are regions too: T2_ring5_original_glcm_Contrast.
    rings: tuple[int, ...] = ()
    # The features that compare two regions: T2_enhancing_vs_edema_MedianContrast.
    contrasts: bool = False
    # Where the lesion lies: location_brainstem.
    location: bool = False
    version: int = RECIPE_VERSION

    @property
    def drawn_regions(self) -> tuple[str, ...]:
        """The regions that a user can outline, the tumor first."""
        return (TUMOR, PARENCHYMA, *self.regions) if self.ratios else (TUMOR, *self.regions)

    @property
    def ring_names(self) -> dict[str, int]:
        """Each ring's name as a region, with its width."""
        return {f"ring{mm}": mm for mm in self.rings}

    @property
    def has_sds(self) -> bool:
        """Whether its spreads over the angles are standard deviations, and not variances."""
        return self.version == 1

    def with_regions(self, regions: Iterable[str] = (), rings: Iterable[int] = ()) -> "Recipe":
        """Add regions and rings, and with them the features that compare regions. Their order does not matter."""
        names, widths = tuple(sorted({*self.regions, *regions})), tuple(sorted({*self.rings, *rings}))
        return replace(self, regions=names, rings=widths, contrasts=self.contrasts or bool(names or widths))

    def __post_init__(self) -> None:
        if self.version == 1 and not self.directional:
            # Both versions measure it alike, so they must compare as equal.
            object.__setattr__(self, "version", 2)
        if self.version > RECIPE_VERSION:
            raise InputError(
                f"These features were measured by a newer release, with version {self.version} of the recipe. This one "
                f"measures up to version {RECIPE_VERSION}. Update BrainTumorRadiomics to use them."
            )


def recipe_from_format_1(plain: Any) -> Any:
    """Migrate the JSON of a recipe, or None, from a model, table or scene of format 1."""
    return None if plain is None else {**plain, "version": 1}
