"""Test a finished model on a labelled table. Nothing is fitted."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from brainrad.core.arrays import Array
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ValidateOptions
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.stats.outcomes import positive_class
from brainrad.stats.predictions import Predictions
from brainrad.studies.catalog import STUDIES
from brainrad.tables.predict import check_table, predict_table
from brainrad.tables.table import FeatureTable
from brainrad.training.checks import check_copies
from brainrad.training.cohort_split import class_of, encode_frame, labelled_patients
from brainrad.training.readings import patients_of

DIGEST = "training cohort digest"
TRAINED_ON = "The model was trained on this patient."


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationRun:
    """What a model said of a table's patients."""

    model: Model
    table: FeatureTable
    # One row per patient who got a diagnosis, indexed by patient, and those patients' predictions singly and together.
    frame: pd.DataFrame
    patients: tuple[Prediction, ...]
    predictions: Predictions
    # Patient to the reason, for everybody else. `no_diagnosis` counts those of them whom the model turned away.
    left_out: Mapping[str, str]
    no_diagnosis: int
    # Signs that the model was trained on these patients: the proof, the ids that recur, and the count marked "train".
    is_training_cohort: bool
    training_ids: tuple[str, ...]
    marked_train: int
    # What could not be checked of the way that the table was measured.
    warnings: tuple[str, ...]


def cohort_digest(model: Model, frame: pd.DataFrame) -> str:
    """One hash of the whole cohort's imaging features, in any order. It says nothing of any single patient."""
    inputs = [one for one in model.used if not one.clinical] or [
        one for one in model.pipeline.inputs if not one.clinical
    ]
    rows = sorted(" ".join(f"{value:.5g}" for value in row) for row in encode_frame(frame, inputs))
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def _training_rows(model: Model, frame: pd.DataFrame) -> Array:
    """Which patients are the training cohort, where that is the whole table, its train split, its start or its end."""
    position, size = np.arange(len(frame)), sum(model.counts)
    guesses = [position < size, position >= len(frame) - size]
    if "split" in frame:
        guesses.append((frame["split"] == "train").to_numpy())
    found = (
        rows
        for rows in guesses
        if rows.sum() == size and cohort_digest(model, frame[rows]) == model.settings.get(DIGEST)
    )
    return next(found, position < 0)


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


def _together(model: Model, frame: pd.DataFrame, patients: list[Prediction]) -> Predictions:
    classes, labels = tuple(model.classes), frame["label"]
    return Predictions(
        y=np.array([classes.index(label) for label in labels]),
        probabilities=np.array([[(one.probabilities or {})[label] for label in classes] for one in patients]),
        calls=np.array([classes.index(str(one.call)) for one in patients]),
        classes=classes,
        patients=labels.index.to_numpy(str),
        groups=patients_of(frame).to_numpy(str),
    )


def validate_model(
    model: Model, table: FeatureTable, options: ValidateOptions, *, trained_on: Collection[str] = ()
) -> ValidationRun:
    """Apply the model to the labelled patients. `trained_on` are the training patients' ids, where they are known."""
    frame, left_out = labelled_patients(table)
    frame = frame.copy().assign(label=_labels(frame["label"], model, options.positive))
    warnings = check_table(model, table)
    check_copies(frame, table.imaging)
    for patient, label in frame["label"][~frame["label"].isin(list(model.classes))].items():
        left_out[patient] = f"The model does not know the label {label}."
    frame = frame[~frame.index.isin(list(left_out))]
    seen = _training_rows(model, frame)
    if not seen.all():
        seen = patients_of(frame).isin(patients_of(frame)[seen]).to_numpy()
        left_out |= dict.fromkeys(frame.index[seen], TRAINED_ON)
        frame = frame[~seen]
    patients = predict_table(model, replace(table, frame=frame.reset_index()))
    refused = {str(one.patient): one.verdict for one in patients if one.probabilities is None}
    if len(refused) == len(patients):
        raise TableError(f"The model gives no diagnosis for any patient of this table. {patients[0].verdict}")
    diagnosed, given = frame.drop(index=list(refused)), [one for one in patients if one.probabilities is not None]
    return ValidationRun(
        model=model,
        table=table,
        frame=diagnosed.drop(columns="split", errors="ignore"),
        patients=tuple(given),
        predictions=_together(model, diagnosed, given),
        left_out=left_out | refused,
        no_diagnosis=len(refused),
        is_training_cohort=bool(seen.all()),
        training_ids=tuple(frame.index[frame.index.isin(list(trained_on))]),
        # A model without a digest was trained on no user's table.
        marked_train=int((frame["split"] == "train").sum()) if "split" in frame and DIGEST in model.settings else 0,
        warnings=tuple(warnings),
    )
