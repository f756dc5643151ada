"""A study's recipe, as the options of an extraction change it."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.recipe import Engine, Recipe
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
        recipe = replace(recipe, engine="pyradiomics", params=_checked_params(Path(params)))
    return replace(recipe, engine=engine or recipe.engine, tumor_includes=tumor_includes or recipe.tumor_includes)


def _checked_params(path: Path) -> str:
    from brainrad.features.pyradiomics import settings_of

    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from error
    settings_of(text)
    return text
