"""Test a finished model on a labeled table. Nothing is fitted."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import BrainradError, InputError, ModelError, TableError
from brainrad.core.files import PathLike
from brainrad.core.options import ColumnOptions, ValidateOptions
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.stats.outcomes import positive_class
from brainrad.stats.predictions import Predictions
from brainrad.studies.catalog import STUDIES
from brainrad.studies.classes import class_of
from brainrad.studies.shipped import load_model
from brainrad.tables.columns import GROUP
from brainrad.tables.predict import check_table, predict_table
from brainrad.tables.read import Source, read_table
from brainrad.tables.sheet import read_sheet
from brainrad.tables.table import FeatureTable
from brainrad.tables.versions import in_version_of
from brainrad.training.checks import check_copies
from brainrad.training.cohort_split import encode_frame, labeled_patients
from brainrad.training.dataset import calls
from brainrad.training.readings import patients_of

DIGEST = "training cohort digest"
COHORTS = "fitted cohorts"
TRAINED_ON = "The model was trained on this patient."


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationRun:
    """What a model said of a table's patients."""

    model: Model
    table: FeatureTable
    # One row per patient who could be scored, in range or not, indexed by patient. Then what a prediction says of
    # each, their coded inputs, and their probabilities.
    frame: pd.DataFrame
    patients: tuple[Prediction, ...]
    inputs: Floats
    predictions: Predictions
    # Patient to the reason, for everybody else, and to the label for those of them who could not be scored.
    left_out: Mapping[str, str]
    unscored: Mapping[str, str]
    # This cohort, as `fitted_cohorts` writes one.
    digest: str
    # Signs that the model was trained on these patients: the proof, the ids that recur, and the count marked "train".
    is_training_cohort: bool
    training_ids: tuple[str, ...]
    marked_train: int
    # What could not be checked of the way that the table was measured.
    warnings: tuple[str, ...]

    @property
    def in_range(self) -> Array:
        """Which of the patients a prediction gives a diagnosis."""
        return np.array([one.probabilities is not None for one in self.patients])


def cohort_digest(model: Model, frame: pd.DataFrame) -> str:
    """One hash of the whole cohort's imaging features, in any order. It says nothing of any single patient."""
    inputs = [one for one in model.used if not one.clinical] or [
        one for one in model.pipeline.inputs if not one.clinical
    ]
    rows = sorted(" ".join(f"{value:.5g}" for value in row) for row in encode_frame(frame, inputs))
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def fitted_cohorts(model: Model) -> list[str]:
    """The size and digest, as "91:4f2a", of each cohort that the model was trained or recalibrated on."""
    if COHORTS in model.settings:
        return model.settings[COHORTS].split()
    return [f"{sum(model.counts)}:{model.settings[DIGEST]}"] if DIGEST in model.settings else []


def _fitted_rows(model: Model, frame: pd.DataFrame) -> Array:
    """The patients of each of those cohorts that is the whole table, its train split, its start or its end."""
    seen = np.zeros(len(frame), dtype=bool)
    for size, _, digest in (one.partition(":") for one in fitted_cohorts(model)):
        # What an earlier cohort leaves may be the next.
        rest = np.flatnonzero(~seen)
        guesses = [rest[: int(size)], rest[-int(size) :]]
        if "split" in frame:
            guesses.append(np.flatnonzero(frame["split"] == "train"))
        for rows in guesses:
            if len(rows) == int(size) and cohort_digest(model, frame.iloc[rows]) == digest:
                seen[rows] = True
    return seen


def _labels(labels: pd.Series, model: Model, positive: str | None) -> pd.Series:
    """The table's labels in the model's spelling."""
    aliases = STUDIES[model.study].aliases if model.study in STUDIES else {}
    named = labels.map(lambda label: class_of(label, model.classes, aliases))
    if positive is not None:
        if len(model.classes) != 2:
            raise InputError(f"A positive class applies to two classes, and the model has {len(model.classes)}.")
        no, yes = model.classes
        event = positive_class(named, class_of(str(positive), model.classes, aliases))
        if event == no:
            raise InputError(f"This model's positive class is {yes}, and cannot be changed to {no}.")
        return named.map(lambda label: yes if label == event else no)
    if not named.isin(list(model.classes)).any():
        message = f"The table's labels ({listed(labels.unique())}) are not the model's ({listed(model.classes)})."
        if len(model.classes) == 2:
            message += f" Name the one that means {list(model.classes)[-1]} with `positive`."
        raise TableError(message)
    return named


def _scored(one: Prediction) -> tuple[Floats, Floats] | None:
    """A patient's coded inputs and probabilities, even where the model turns them away. None where it has none."""
    if one.probabilities is None and not one.objections:
        return None
    row = one.model.encode(one.features)
    try:
        return row, one.model.row_probabilities(row)
    except ModelError:
        return None


def validate_given(model: Model | PathLike, table: Source, options: ValidateOptions) -> ValidationRun:
    """Open the model and the table as the user gave them, and validate."""
    return validate_model(
        load_model(model),
        read_table(table, **options.part(ColumnOptions).given()),
        options,
        trained_on=[] if isinstance(model, Model) else _training_patients(Path(model)),
    )


def _training_patients(model: Path) -> list[str]:
    """The ids in the predictions that training left beside the model, where they are still there."""
    if model.name == "model.brainrad":
        with suppress(BrainradError, KeyError):
            columns = read_sheet(model.with_name("predictions.csv")).columns
            rows = zip(columns["patient"], columns.get(GROUP, columns["patient"]), columns["split"], strict=True)
            return [one for *ids, split in rows if split == "train" for one in ids]
    return []


def validate_model(
    model: Model, table: FeatureTable, options: ValidateOptions, *, trained_on: Collection[str] = ()
) -> ValidationRun:
    """Apply the model to the labeled patients. `trained_on` are the training patients' ids, where they are known."""
    table = in_version_of(table, model.recipe)
    frame, left_out = labeled_patients(table)
    frame = frame.copy().assign(label=_labels(frame["label"], model, options.positive))
    warnings = check_table(model, table)
    check_copies(frame, table.imaging)
    for patient, label in frame["label"][~frame["label"].isin(list(model.classes))].items():
        left_out[patient] = f"The model does not know the label {label}."
    frame = frame[~frame.index.isin(list(left_out))]
    seen = _fitted_rows(model, frame)
    if not seen.all():
        seen = patients_of(frame).isin(patients_of(frame)[seen]).to_numpy()
        left_out |= dict.fromkeys(frame.index[seen], TRAINED_ON)
        frame = frame[~seen]
    patients = predict_table(model, replace(table, frame=frame.reset_index()))
    scored = {one: found for one in patients if (found := _scored(one))}
    if not scored:
        raise TableError(f"The model cannot score any patient of this table. {patients[0].verdict}")
    unscored = {str(one.patient): one.verdict for one in patients if one not in scored}
    rows, classes = frame.drop(index=list(unscored)), tuple(model.classes)
    known = list(trained_on)
    inputs, probabilities = map(np.array, zip(*scored.values(), strict=True))
    return ValidationRun(
        model=model,
        table=table,
        frame=rows.drop(columns="split", errors="ignore"),
        patients=tuple(scored),
        inputs=inputs,
        predictions=Predictions(
            y=np.array([classes.index(label) for label in rows["label"]]),
            probabilities=probabilities,
            calls=calls(probabilities, model.threshold),
            classes=classes,
            patients=rows.index.to_numpy(str),
            groups=patients_of(rows).to_numpy(str),
        ),
        left_out=left_out | unscored,
        unscored=frame["label"][list(unscored)].to_dict(),
        digest=f"{len(frame)}:{cohort_digest(model, frame)}",
        is_training_cohort=bool(seen.all()),
        training_ids=tuple(frame.index[frame.index.isin(known) | patients_of(frame).isin(known)]),
        # A model without a digest was trained on no user's table.
        marked_train=int((frame["split"] == "train").sum()) if "split" in frame and DIGEST in model.settings else 0,
        warnings=tuple(warnings),
    )
