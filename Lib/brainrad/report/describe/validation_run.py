"""Test a finished model on a labelled table. Nothing is fitted."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from brainrad.core.errors import InputError, TableError
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.papers.csf_dissemination.published import validate_published
from brainrad.report.describe.methods import recipe_sentences, software, versions
from brainrad.report.describe.patients import describe_patients, head_count
from brainrad.report.describe.performance import Scored, performance_charts, performance_evidence, predictions_table
from brainrad.report.result import Result, Section
from brainrad.stats.outcomes import positive_class
from brainrad.studies.catalog import STUDIES
from brainrad.tables.predict import check_table, predict_table
from brainrad.tables.table import FeatureTable
from brainrad.training.checks import check_copies
from brainrad.training.cohort_split import labelled_patients
from brainrad.training.estimate import held_out_auc
from brainrad.training.labels import class_of
from brainrad.training.overlap import training_rows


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
        remedy = f" Name the one that means {list(model.classes)[-1]} with --positive." * (len(model.classes) == 2)
        raise TableError(
            f"The table's labels ({listed(labels.unique())}) are not the model's ({listed(model.classes)}).{remedy}"
        )
    return named


def _overlap(frame: pd.DataFrame, model: Model, trained_on: Collection[str]) -> str | None:
    """Short of proof, a sign that some of these patients were trained on."""
    optimistic = "If this model was trained on them, these figures are optimistic and are no validation."
    if len(same := frame.index[frame.index.isin(list(trained_on))]):
        return f"{len(same)} of the patients have the id of a training patient ({listed(same, 3)}). {optimistic}"
    if "split" in frame and not model.shipped and (marked := (frame["split"] == "train").sum()):
        return f"The table marks {marked} of the patients as `train`. {optimistic}"
    return None


def _scored(model: Model, labels: pd.Series, predictions: list[Prediction]) -> Scored:
    classes = tuple(model.classes)
    y = np.array([classes.index(label) for label in labels])
    probabilities = np.array([[(one.probabilities or {})[label] for label in classes] for one in predictions])
    return Scored(
        key="validation",
        title="Validation",
        classes=classes,
        patients=labels.index.to_numpy(str),
        y=y,
        probabilities=probabilities[None],
        calls=np.array([[classes.index(str(one.call)) for one in predictions]]),
        auc=held_out_auc(y, probabilities),
    )


def _opening(model: Model, frame: pd.DataFrame, scored: Scored, refused: int, overlap: str | None) -> tuple[str, ...]:
    but = f"; it gave no diagnosis for {refused} more, who are not in the figures" if refused else ""
    area = f"The AUC was {scored.auc}" if scored.auc else "All were of one class, so there is no AUC"
    return (
        f"The model was applied unchanged to {head_count(frame['label'], model.classes)}{but}.",
        f"{area}; accuracy was {scored.figures['accuracy']:.2f} and macro F1 {scored.figures['macro_f1']:.2f}.",
        overlap or f"For comparison, its own validation: {model.validation.summary}",
    )


def validate_model(
    model: Model, table: FeatureTable, *, positive: str | None = None, trained_on: Collection[str] = ()
) -> Result:
    """`trained_on` are the ids of the training patients, where they are known."""
    frame, left_out = labelled_patients(table)
    frame = frame.copy().assign(label=_labels(frame["label"], model, positive))
    warnings = list(check_table(model, table))
    check_copies(frame, table.imaging)
    for patient, label in frame["label"][~frame["label"].isin(list(model.classes))].items():
        left_out[patient] = f"The model does not know the label {label}."
    frame = frame[~frame.index.isin(list(left_out))]
    seen, overlap = training_rows(model, frame), None
    if seen.all():
        overlap = "These are the very patients that it was trained on, so the figures are optimistic and no validation."
    else:
        left_out |= dict.fromkeys(frame.index[seen], "The model was trained on this patient.")
        frame = frame[~seen]
        overlap = _overlap(frame, model, trained_on)
    predictions = predict_table(model, replace(table, frame=frame.reset_index()))
    refused = {str(one.patient): one.verdict for one in predictions if one.probabilities is None}
    if len(refused) == len(predictions):
        raise TableError(f"The model gives no diagnosis for any patient of this table. {predictions[0].verdict}")
    frame = frame.drop(index=list(refused)).drop(columns="split", errors="ignore")
    given = [one for one in predictions if one.probabilities is not None]
    scored = _scored(model, frame["label"], given)
    published = validate_published(model, given, scored)
    # The shipped model's own figures depend on the sequences that it is given.
    opening = _opening(predictions[0].model, frame, scored, len(refused), overlap)
    found = describe_patients(frame, table, classes=model.classes, left_out=left_out | refused, notes=table.notes)
    warnings = [*([overlap] if overlap else []), *warnings, *found.warnings]
    measured = recipe_sentences(table.recipe)
    uncertainty = "The AUC's 95% interval is DeLong's or, where that has no width, Wilson's."
    method = (
        f"The model ({model.title}) was applied with its own preprocessing, calibration and threshold. "
        f"{model.provenance} {uncertainty}"
    )
    return Result(
        model=model,
        trained=False,
        opening=opening,
        sections=(
            *found.sections,
            Section(title="Performance", charts=performance_charts([scored])),
            *published.sections,
        ),
        methods=(" ".join([*measured.values(), method]), software(versions())),
        metrics={
            "study": model.study,
            "patients": len(frame),
            "no_diagnosis": len(refused),
            "estimate": scored.figures,
            "may_hold_training_patients": bool(overlap),
            **found.metrics,
            **published.metrics,
            "warnings": warnings,
        },
        predictions=predictions_table([scored]),
        evidence={
            **found.evidence,
            **measured,
            **performance_evidence(scored, opening[1]),
            "uncertainty": uncertainty,
            "final_model": model.provenance,
        },
        warnings=tuple(warnings),
        synthetic=model.synthetic or table.synthetic,
    )
