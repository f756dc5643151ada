"""A feature table in memory, whatever file it came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brainrad.core.recipe import Recipe
from brainrad.core.text import counted, listed
from brainrad.tables.columns import GROUP, ColumnRoles
from brainrad.tables.segments import recorded_segments
from brainrad.tables.stamp import Stamp

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FeatureTable:
    """One row per patient, or per reading where there is a `reader` column.

    Attributes
    ----------
    frame
        The DataFrame, which always has `patient`. Where the rows are lesions, that tells them apart and
        `patient_group` says whose they are. Reserved columns and categories are text, all else is float, and
        missing is NaN. Its diagnostics_* columns are never features. A patient's first row is the reading to train
        on, and a `reader` of A#2 is A's second reading.
    roles
        What each column is for.
    recipe
        How the features were measured, where that is known.
    synthetic
        Whether any patient is a phantom.
    left_out
        Why each patient who could not be measured was left out.
    notes
        What reading the table decided, such as the columns that it set aside. Reports repeat these.
    cohort_notes
        What an extraction noticed. These name patients and files, so no report holds them.
    name
        What messages call the table.
    """

    frame: pd.DataFrame
    roles: ColumnRoles
    recipe: Recipe | None = None
    synthetic: bool = False
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cohort_notes: tuple[str, ...] = ()
    name: str = "the table"

    @property
    def imaging(self) -> tuple[str, ...]:
        """The names of the imaging features."""
        return self.roles.imaging

    @property
    def clinical(self) -> tuple[str, ...]:
        """The names of the clinical predictors."""
        return self.roles.clinical

    def first_readings(self) -> pd.DataFrame:
        """Give the rows of each patient's first reader, filled in with what their other rows say of the patient."""
        frame = self.frame
        if "reader" not in frame:
            return frame
        shared = [name for name in ("label", "site", "split", GROUP, *self.roles.variables) if name in frame]
        filled = frame.fillna(frame.groupby("patient")[shared].transform("first")) if shared else frame
        readers = frame["reader"].fillna("")
        return filled[readers == readers.groupby(frame["patient"]).transform("first")]

    @property
    def summary(self) -> str:
        """A few sentences on how the table was read. They name no patient and no file."""
        said = self.roles.summary
        if GROUP in self.frame:
            lesions, patients = self.frame["patient"].nunique(), self.frame[GROUP].nunique()
            said += f" The rows are {counted(lesions, 'lesion')} of {counted(patients, 'patient')}."
        if segments := recorded_segments(self.frame).get("tumor segments"):
            said += f" Tumor segments: {segments}."
        return said

    @property
    def stamp(self) -> Stamp:
        """What the table records about itself when it is saved."""
        return Stamp(self.recipe, self.synthetic, self.left_out, self.roles)

    def __repr__(self) -> str:
        patients = self.frame.drop_duplicates("patient")
        facts = [f"{len(patients)} patients in {len(self.frame)} rows", f"{len(self.imaging)} imaging features"]
        if GROUP in patients:
            facts[0] = f"{len(patients)} lesions of {patients[GROUP].nunique()} patients in {len(self.frame)} rows"
        if "label" in patients:
            counts = patients["label"].value_counts()
            facts.append(f"labels {listed(f'{label} ({count})' for label, count in counts.items()) or 'missing'}")
        if self.clinical:
            facts.append(f"clinical {listed(self.clinical)}")
        if self.left_out:
            facts.append(f"{len(self.left_out)} left out")
        if self.synthetic:
            facts.append("synthetic")
        return f"<FeatureTable: {'; '.join(facts)}>"
