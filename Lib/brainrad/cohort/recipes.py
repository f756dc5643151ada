"""A study's recipe, as the options of an extraction change it."""

from dataclasses import replace
from typing import get_args

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.options import Engine
from brainrad.core.recipe import Recipe
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.study import Study


def chosen_recipe(
    study: Study,
    *,
    paper: bool = False,
    radiomics: bool = False,
    engine: Engine | None = None,
    params: PathLike | None = None,
    tumor_includes: str | None = None,
) -> Recipe:
    """Naming an engine or a parameter file adds the PyRadiomics set to a study that has none, as `radiomics` does."""
    recipe = study.paper_recipe if paper else study.recipe
    if engine not in (None, *get_args(Engine)):
        raise InputError(f"The engine is builtin or pyradiomics, not {engine!r}.")
    if params and engine == "builtin":
        raise InputError("A parameter file needs the pyradiomics engine.")
    if recipe.radiomics is None and (radiomics or engine or params):
        recipe = replace(recipe, radiomics=GBM_VS_MET.recipe.radiomics)
    if params:
        recipe = replace(recipe, engine="pyradiomics", params=_checked_params(params))
    return replace(recipe, engine=engine or recipe.engine, tumor_includes=tumor_includes or recipe.tumor_includes)


def _checked_params(path: PathLike) -> str:
    # Slow to import, and a parallel run needs them only in its workers.
    from brainrad.features.pyradiomics import settings_of
    from brainrad.features.single import read_params

    text = read_params(path)
    settings_of(text)
    return text
