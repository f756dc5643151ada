"""Tables of one version of the recipe as tables of another."""

from dataclasses import replace

from brainrad.core.recipe import Recipe, is_spread
from brainrad.tables.table import FeatureTable


def in_version_of(table: FeatureTable, recipe: Recipe | None) -> FeatureTable:
    """Return the table as that recipe's version would have measured it. A variance is exactly the square of an SD."""
    ours = table.recipe
    if not (ours and recipe and ours.directional and recipe.directional) or {ours.version, recipe.version} != {1, 2}:
        return table
    # Tables are merged before their columns have roles.
    frame, columns = table.frame.copy(), list(filter(is_spread, table.frame.select_dtypes("number")))
    frame[columns] = frame[columns] ** (2 if ours.has_sds else 0.5)
    return replace(table, frame=frame, recipe=replace(ours, version=recipe.version))
