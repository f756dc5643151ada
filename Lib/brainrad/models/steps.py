"""Preprocessing as data. Training fits these steps and applies the very same code as prediction."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Impute:
    """Fill missing values."""

    fill: Floats

    def apply(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.fill, x)


@dataclass(frozen=True, eq=False)
class Log:
    """Take the natural logarithm of some columns."""

    columns: Array

    def apply(self, x: Floats) -> Floats:
        x = x.copy()
        x[:, self.columns] = np.log(x[:, self.columns])
        return x


@dataclass(frozen=True, eq=False)
class Scale:
    """Z-score."""

    mean: Floats
    sd: Floats

    def apply(self, x: Floats) -> Floats:
        return (x - self.mean) / self.sd


@dataclass(frozen=True, eq=False)
class Select:
    """Keep some columns, in this order."""

    columns: Array

    def apply(self, x: Floats) -> Floats:
        return x[:, self.columns]


Step = Impute | Log | Scale | Select
