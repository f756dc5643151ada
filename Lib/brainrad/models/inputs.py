"""The columns that a model reads, and how rows become its matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Value
from brainrad.core.errors import ModelError


@dataclass(frozen=True)
class Input:
    """A number or, with `levels`, a category that is coded as its position among them."""

    name: str
    levels: tuple[str, ...] = ()
    clinical: bool = False

    def code(self, value: Value) -> float:
        """The value's number; NaN where it is missing."""
        if value is None or value != value or value == "":
            return np.nan
        try:
            if self.levels:
                return [level.casefold() for level in self.levels].index(str(value).strip().casefold())
            return float(value)
        except ValueError:
            expected = "one of " + ", ".join(self.levels) if self.levels else "a number"
            raise ModelError(f"{self.name} must be {expected}, but is {value!r}.") from None


def encode(inputs: Sequence[Input], rows: Iterable[Mapping[str, Value]]) -> Floats:
    """Rows by inputs."""
    codes = [[column.code(row.get(column.name)) for column in inputs] for row in rows]
    return np.array(codes, dtype=float).reshape(len(codes), len(inputs))
