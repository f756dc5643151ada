"""A phantom cohort on disk: one folder per patient, and a sheet of labels."""

from pathlib import Path

from brainrad.core.case import Value
from brainrad.core.files import OutputFolder, PathLike
from brainrad.core.notices import SYNTHETIC
from brainrad.core.progress import Progress, no_progress
from brainrad.samples.patients import phantom_labels, phantom_patient, write_patient
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study
from brainrad.tables.save import save_sheet
from brainrad.tables.sheet import columns_of

DEFAULT_PATIENTS = 40


def write_cohort(
    study: Study | PathLike,
    folder: PathLike,
    *,
    patients: int = DEFAULT_PATIENTS,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Path:
    """Write `patients` phantoms, with the study's classes in turn, and return the folder."""
    study = find_study(study)
    rows = []
    output = OutputFolder(Path(folder), overwrite)
    output.check(["labels.csv", "README.txt"])
    with output.filling() as stage:
        for index in range(patients):
            progress("Making phantoms", index, patients)
            rows.append(_write_one(study, stage, seed, index))
        save_sheet(columns_of(rows), stage / "labels.csv")
        (stage / "README.txt").write_text(f"{SYNTHETIC}\n", encoding="utf-8")
    progress("Making phantoms", patients, patients)
    return Path(folder)


def _write_one(study: Study, folder: Path, seed: int, index: int) -> dict[str, Value]:
    labels = phantom_labels(study)
    patient, label = f"phantom-{index + 1:03d}", labels[index % len(labels)]
    # Far from the small seeds of single phantoms, which stay new to a model trained here.
    case = phantom_patient(study, label, seed=(seed + 1) * 1_000_000 + index)
    write_patient(case, folder / patient)
    return {"patient": patient, "label": label, **case.clinical}
