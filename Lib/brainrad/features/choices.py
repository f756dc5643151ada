"""How the engine, a parameter file and filters change a study's recipe."""

from dataclasses import replace

from brainrad.core.errors import InputError
from brainrad.core.options import EngineOptions
from brainrad.core.parameters import named_filters
from brainrad.core.recipe import DEFAULT_RADIOMICS, Recipe


def with_engine_options(recipe: Recipe, options: EngineOptions) -> Recipe:
    """Apply the options, and refuse a bad parameter file before the work. Each of them implies `radiomics`."""
    if not (options.engine or options.params or options.filters):
        return recipe
    # These are slow to import, and a parallel run otherwise needs them only in its workers.
    from brainrad.features.params_file import parse_parameters, read_params
    from brainrad.features.pyradiomics import parse_params

    engine = options.engine or recipe.engine
    text = read_params(options.params) if options.params else recipe.params
    recipe = replace(recipe, radiomics=recipe.radiomics or DEFAULT_RADIOMICS, engine=engine, params=text)
    if text is None:
        return replace(recipe, filters=named_filters(options.filters) or recipe.filters)
    if options.filters:
        raise InputError("A parameter file has its own filters. Put them under imageType, and leave out `filters`.")
    if engine == "pyradiomics":
        parse_params(text)
    return replace(recipe, filters=(), parameters=parse_parameters(text) if engine == "builtin" else None)
