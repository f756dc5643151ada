"""Train or validate, and write the run's folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from brainrad.core.errors import BrainradError
from brainrad.core.files import PathLike, check_free, new_folder
from brainrad.core.options import TrainOptions
from brainrad.core.parallel import workers
from brainrad.core.progress import Progress, no_progress
from brainrad.models.model import Model
from brainrad.report.describe.training_run import describe_run
from brainrad.report.describe.validation_run import validate_model
from brainrad.report.result import Result
from brainrad.report.study import write_run
from brainrad.studies.catalog import find_study
from brainrad.studies.shipped import load_model
from brainrad.studies.study import Study
from brainrad.tables.read import Source, read_table
from brainrad.tables.sheet import read_sheet
from brainrad.training.run import train_model


def _word(source: object, placeholder: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else placeholder


def _flags(options: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in options.items():
        if name in ("combat", "paper"):
            words += [f"--{name}"] * bool(value)
        elif value is not None:
            # A label such as -ve would be read as an option.
            words += [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]
    return words


def _again(out: PathLike) -> str:
    """A folder for the reproducing command, which would refuse the one that this run takes."""
    return f"{os.path.abspath(out) if Path(out).name in ('', '..') else Path(out)}-again"


def train(
    study: str | Study,
    *tables: Source,
    out: PathLike | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    positive: str | None = None,
    search: Literal["quick", "full"] = "quick",
    classifier: str | None = None,
    repeats: int | None = None,
    seed: int = 0,
    combat: bool = False,
    paper: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Result:
    """Validate the study's search on the tables and fit its model. With `out`, write the model and its report there."""
    study = find_study(study)
    chosen = {"positive": positive, "search": search, "classifier": classifier, "repeats": repeats, "seed": seed}
    chosen |= {"combat": combat, "paper": paper}
    options = TrainOptions(**chosen, out=out, jobs=jobs, scheduler=scheduler)
    folder = None if out is None else Path(out)
    if folder:
        check_free(folder, overwrite=overwrite)
    table = read_table(*tables, id_column=id_column, label_column=label_column)
    with workers(jobs, scheduler):
        result = describe_run(train_model(study, table, options, progress=progress), progress=progress)
        if folder:
            flags = _flags({"out": _again(folder), "id": id_column, "label": label_column, **chosen})
            command = ["brainrad", "train", study.name, *(_word(source, "TABLE") for source in tables), *flags]
            with new_folder(folder, overwrite=overwrite) as stage:
                write_run(result, stage, command=command, progress=progress)
    return result


def _training_ids(model: Model | PathLike) -> list[str]:
    """From the predictions that training left beside the model, where they are still there."""
    if not isinstance(model, Model) and Path(model).name == "model.brainrad":
        with suppress(BrainradError, KeyError):
            columns = read_sheet(Path(model).with_name("predictions.csv")).columns
            return [
                patient for patient, split in zip(columns["patient"], columns["split"], strict=True) if split == "train"
            ]
    return []


def validate(
    model: Model | PathLike,
    table: Source,
    *,
    out: PathLike | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    positive: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Result:
    """Test a model, or "posterior-fossa" for the shipped one, on a labelled table. With `out`, write a report."""
    if out is not None:
        check_free(out, overwrite=overwrite)
    result = validate_model(
        model if isinstance(model, Model) else load_model(model),
        read_table(table, id_column=id_column, label_column=label_column),
        positive=positive,
        trained_on=_training_ids(model),
    )
    if out is not None:
        flags = _flags({"out": _again(out), "id": id_column, "label": label_column, "positive": positive})
        command = ["brainrad", "validate", _word(model, "MODEL"), _word(table, "TABLE"), *flags]
        with new_folder(out, overwrite=overwrite) as stage:
            write_run(result, stage, command=command, progress=progress)
    return result
