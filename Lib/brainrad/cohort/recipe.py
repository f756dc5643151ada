"""The recipe by which a cohort is measured. Needs only what Slicer bundles."""

from collections.abc import Collection
from dataclasses import replace

from brainrad.core.options import RecipeOptions
from brainrad.core.recipe import DEFAULT_RADIOMICS, Recipe
from brainrad.features.choices import with_engine_options
from brainrad.studies.shipped import with_named_regions
from brainrad.studies.study import Study


def chosen_recipe(study: Study, options: RecipeOptions, regions: Collection[str] = ()) -> Recipe:
    """Return the study's recipe as the options change it."""
    recipe = study.paper_recipe if options.paper else study.recipe
    recipe = replace(recipe, sequences=options.sequences or recipe.sequences).with_regions(rings=options.rings)
    recipe = with_named_regions(study, recipe, regions)
    if options.location:
        recipe = replace(recipe, location=True)
    if recipe.radiomics is None and options.radiomics:
        recipe = replace(recipe, radiomics=DEFAULT_RADIOMICS)
    return replace(with_engine_options(recipe, options), tumor_includes=options.tumor_includes or recipe.tumor_includes)
