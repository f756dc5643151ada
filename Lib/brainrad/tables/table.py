"""A feature table in memory, whatever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from brainrad.core.recipe import Recipe
from brainrad.tables.columns import RESERVED, SPLITS

__all__ = ["RESERVED", "SPLITS", "FeatureTable"]


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureTable:
    """A row a patient, or a reading where there is a `reader` column.

    `frame` always has `patient`. Reserved columns and categories are text, all else is float, and missing is NaN.
    It may also hold diagnostics_* columns, which are never features.
    A `reader` of A#2 is A's second reading. A patient's first row is the reading to train on.
    """

    frame: pd.DataFrame
    imaging: tuple[str, ...]
    clinical: tuple[str, ...] = ()
    recipe: Recipe | None = None
    synthetic: bool = False
    # Patient to the reason why extraction left them out.
    left_out: Mapping[str, str] = field(default_factory=dict)
    # What reading the table decided, such as the columns that it set aside.
    notes: tuple[str, ...] = ()
