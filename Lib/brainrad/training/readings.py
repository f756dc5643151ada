"""A table may hold several readings of a patient. The first is trained on; the others serve the ICC alone."""

import numpy as np
import pandas as pd

from brainrad.core.arrays import Floats
from brainrad.core.errors import TableError
from brainrad.imaging.names import PERTURBED, split_reader
from brainrad.tables.columns import GROUP
from brainrad.tables.table import FeatureTable
from brainrad.training.screening import MIN_PATIENTS_FOR_ICC

MASK_CHANGES = "under small changes of the mask"


def patients_of(frame: pd.DataFrame) -> pd.Series:
    """Each row's patient, in a frame from `patient_rows`. Several lesions may share one."""
    return frame[GROUP] if GROUP in frame else frame.index.to_series()


def first_lesions(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep a patient's first lesion of each class, for a test that takes its rows to be independent."""
    return frame.drop_duplicates([GROUP, "label"]) if GROUP in frame else frame


def patient_rows(table: FeatureTable) -> pd.DataFrame:
    """Give each patient's first reading, indexed by patient, and refuse readings that disagree."""
    frame = table.frame
    repeated = frame[frame.duplicated([name for name in ("patient", "reader") if name in frame])]
    if len(repeated):
        raise TableError(
            f"Patient {repeated['patient'].iloc[0]} is a duplicate: they have two rows and no two readers."
        )
    patients = frame.groupby("patient", sort=False)
    for name in ("label", "site", "split", GROUP):
        if name in frame and len(conflicting := patients[name].nunique().loc[lambda count: count > 1]):
            raise TableError(
                f"The readings of patient {conflicting.index[0]} differ in their {name}. Give each the same."
            )
    return table.first_readings().set_index("patient")


def rereadings(frame: pd.DataFrame, patients: pd.Index, names: list[str]) -> dict[str, Floats]:
    """Patients by readings by `names`, for each comparison of readings that enough of these patients have."""
    if "reader" not in frame:
        return {}
    rows = frame[frame["patient"].isin(patients)].set_index("patient")
    readings = {split_reader(name): own for name, own in rows.groupby("reader") if len(own) >= MIN_PATIENTS_FOR_ICC}

    def enough(keys: list[tuple[str, int]]) -> bool:
        common = np.all([patients.isin(readings[key].index) for key in keys], axis=0)
        return len(keys) > 1 and common.sum() >= MIN_PATIENTS_FOR_ICC

    perturbed = [key for key in readings if key[0] == PERTURBED]
    firsts = sorted((key for key in readings if key[1] == 1 and key not in perturbed), key=lambda k: -len(readings[k]))
    # Readers who shared out the patients are each compared with the one who read most.
    panels = [firsts] if enough(firsts) else [[firsts[0], other] for other in firsts[1:]]
    groups = {f"between readers {', '.join(reader for reader, _ in panel)}": panel for panel in panels}
    groups |= {f"within reader {reader}": [key for key in readings if key[0] == reader] for reader, _ in firsts}
    readings["", 0] = rows[~rows.index.duplicated()]
    groups[MASK_CHANGES] = [("", 0), *perturbed]
    return {
        title: np.stack([readings[key].reindex(index=patients, columns=names).to_numpy(float) for key in keys], axis=1)
        for title, keys in groups.items()
        if enough(keys)
    }
