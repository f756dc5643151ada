"""The columns that a model reads, and how rows become its matrix."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import TUMOR, Value
from brainrad.core.errors import ModelError
from brainrad.core.feature_names import split_feature_name
from brainrad.core.plain import stored

# The input that ComBat reads. It says where a patient was scanned, and is not a feature.
SITE = "site"
# How the name of a tumor-to-parenchyma ratio ends.
RATIO = "_Ratio"


@stored("Input")
@dataclass(frozen=True)
class Input:
    """A number or, with `levels`, a category that is coded as its position among them."""

    name: str
    levels: tuple[str, ...] = ()
    clinical: bool = False

    @property
    def sequence(self) -> str | None:
        """The sequence that it is measured on, where its name says so."""
        return None if self.clinical else split_feature_name(self.name).sequence

    @property
    def further_regions(self) -> tuple[str, ...]:
        """The regions besides the tumor that it is measured in, where its name says so."""
        regions = () if self.clinical else split_feature_name(self.name).regions
        return tuple(region for region in regions if region != TUMOR)

    def code(self, value: Value) -> float:
        """Give the value's number, or NaN where it is missing."""
        if value is None or value != value or value == "":
            return np.nan
        with suppress(ValueError):
            if self.levels:
                # A column of levels such as 1 and 2 is read as numbers.
                text = f"{value:g}" if isinstance(value, float) else str(value).strip()
                return [level.casefold() for level in self.levels].index(text.casefold())
            if math.isfinite(number := float(value)):
                return number
        expected = "one of " + ", ".join(self.levels) if self.levels else "a number"
        raise ModelError(f"{self.name} must be {expected}, but is {value!r}.")


def encode(inputs: Sequence[Input], rows: Iterable[Mapping[str, Value]]) -> Floats:
    """Code the rows as a matrix of patients by inputs."""
    codes = [[column.code(row.get(column.name)) for column in inputs] for row in rows]
    return np.array(codes, dtype=float).reshape(len(codes), len(inputs))
