"""Patients as plain arrays, which is all that a fold needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.inputs import SITE, Input
from brainrad.stats.predictions import Predictions

Role = Literal["ratio", "imaging", "clinical", "volume"]


def calls(probabilities: Floats, threshold: float | None) -> Array:
    """The class that each patient is given."""
    return probabilities.argmax(axis=1) if threshold is None else (probabilities[:, 1] >= threshold).astype(int)


@dataclass(frozen=True)
class Column:
    """A number that a classifier can be given: an input or, for a category, whether it has one level."""

    name: str
    role: Role
    source: int
    level: int = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """One row per patient or lesion. Further readings are no rows, so that no fold can split them."""

    # Each row's id, and its patient's. They differ only where the rows are lesions.
    patients: Array
    groups: Array
    # Label to full name, and each patient's position among them.
    classes: Mapping[str, str]
    y: Array
    # `x` is patients by encoded inputs.
    inputs: tuple[Input, ...]
    x: Floats
    columns: tuple[Column, ...]
    # The training patients' sites, where there are several, and each patient's position among them or NaN.
    sites: tuple[str, ...]
    site: Floats
    # Patients by readings by inputs, NaN where one is absent, under titles such as "within reader A".
    readings: Mapping[str, Floats]

    @property
    def site_input(self) -> Input:
        return Input(SITE, self.sites, clinical=True)

    @property
    def counts(self) -> Array:
        return np.bincount(self.y, minlength=len(self.classes))

    @property
    def patient_counts(self) -> Array:
        """How many patients each class has, where `counts` gives its rows."""
        return np.array([len(np.unique(self.groups[self.y == k])) for k in range(len(self.classes))])

    @property
    def first_lesions(self) -> Array:
        """The row of each patient's first lesion of each class, for a test that takes its rows to be independent."""
        patient = np.unique(self.groups, return_inverse=True)[1]
        return np.sort(np.unique(patient * len(self.classes) + self.y, return_index=True)[1])

    def having(self, *roles: Role) -> Array:
        """The positions of the columns with these roles."""
        return np.flatnonzero([column.role in roles for column in self.columns])

    def matrix(self, inputs: Iterable[Input]) -> Floats:
        """Patients by the inputs of a pipeline, which may include the site."""
        values = dict(zip(self.inputs, self.x.T, strict=True)) | {self.site_input: self.site}
        return np.column_stack([values[one] for one in inputs])

    def predictions(self, probabilities: Floats, threshold: float | None) -> Predictions:
        """What one fixed model with these probabilities and this threshold says of the patients."""
        return Predictions(
            y=self.y,
            probabilities=probabilities,
            calls=calls(probabilities, threshold),
            classes=tuple(self.classes),
            patients=self.patients,
            groups=self.groups,
        )

    def take(self, rows: Array) -> "Dataset":
        readings = {name: values[rows] for name, values in self.readings.items()}
        return replace(
            self,
            patients=self.patients[rows],
            groups=self.groups[rows],
            y=self.y[rows],
            x=self.x[rows],
            site=self.site[rows],
            readings=readings,
        )
