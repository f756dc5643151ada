"""The report's words, tables and figures for the validation of a finished model."""

from dataclasses import replace

import numpy as np

from brainrad.charts.chart import Table
from brainrad.core.text import capitalized
from brainrad.report.describe.methods import recipe_sentences, software
from brainrad.report.describe.patients import describe_patients, patient_list
from brainrad.report.describe.performance import (
    MAIN_CHARTS,
    performance_charts,
    performance_evidence,
    predictions_table,
    with_columns,
    with_missed_classes,
    with_patient_groups,
)
from brainrad.report.describe.shift import describe_shift
from brainrad.report.describe.subgroups import describe_subgroups
from brainrad.report.findings import Findings
from brainrad.report.result import Result, Section
from brainrad.stats.predictions import AUC_INTERVAL, Predictions
from brainrad.training.summary import head_count
from brainrad.training.validation import ValidationRun


def _overlap_warning(run: ValidationRun) -> str | None:
    """Warn where the model was, or may have been, trained on these patients."""
    optimistic = "If this model was trained on them, these figures are optimistic and are no validation."
    if run.is_training_cohort:
        return "These are the very patients that it was trained on, so the figures are optimistic and no validation."
    if run.training_ids:
        return (
            f"{len(run.training_ids)} of the {run.predictions.unit}s have the id of a training patient, and are listed "
            f"in patients/training-ids.csv. {optimistic}"
        )
    if run.marked_train:
        return f"The table's split marks {run.marked_train} of the patients as train. {optimistic}"
    return None


def _figures(predictions: Predictions) -> str:
    auc, figures = predictions.auc(), predictions.metrics()
    area = f"the AUC was {auc}" if auc else "there is no AUC, since all were of one class"
    names = ("sensitivity", "specificity") if auc and len(predictions.classes) == 2 else ("accuracy", "macro_f1")
    first, second = (name.replace("_f1", " F1") for name in names)
    return f"{area}; {first} was {figures[names[0]]:.2f} and {second} {figures[names[1]]:.2f}"


def _cohorts(run: ValidationRun) -> tuple[dict[str, Predictions], str]:
    """All patients, then those in range where they are not all, and the sentences on both."""
    cohorts, outside = {"validation": run.predictions}, int(np.sum(~run.in_range))
    if not outside:
        return cohorts, f"{capitalized(_figures(run.predictions))}."
    words = f"In all of them {_figures(run.predictions)}."
    if not run.in_range.any():
        return cohorts, f"{words} None is within the model's range, so a prediction would give them no diagnosis."
    inside = run.predictions.subset(run.in_range)
    words += f" A prediction would give no diagnosis for {outside}; in the other {len(inside)}, {_figures(inside)}."
    return cohorts | {"in-range": inside}, words


def _predictions(run: ValidationRun) -> Table:
    """A row for every patient with one of the model's labels, even where there are no probabilities."""
    table = predictions_table({"validation": run.predictions})
    blank = (None,) * (len(table.columns) - 3)
    unscored = ((patient, label, "validation", *blank) for patient, label in run.unscored.items())
    reasons = {str(one.patient): one.verdict for one in run.patients if one.probabilities is None}
    return with_columns(
        replace(table, rows=(*table.rows, *unscored)),
        {
            "in_range": {patient: "no" if patient in reasons else "yes" for patient in run.frame.index},
            "no_diagnosis": reasons | {patient: run.left_out[patient] for patient in run.unscored},
        },
    )


def describe_validation(run: ValidationRun, paper: Findings | None = None) -> Result:
    """All that is said of the run. `paper` is the study's own analysis, which follows the common sections."""
    model, overlap, (cohorts, headline) = run.model, _overlap_warning(run), _cohorts(run)
    measured, patients = recipe_sentences(run.table.recipe), run.predictions.patient_count
    but = f"; {len(run.unscored)} more could not be scored" if run.unscored else ""
    opening = (
        f"The model was applied unchanged to {head_count(list(run.frame['label']), model.classes, patients)}{but}.",
        with_missed_classes(headline, run.predictions, model.classes),
        # A model's own figures can depend on the sequences that it is given.
        overlap or f"For comparison, its own validation: {run.patients[0].model.validation.summary}",
    )
    method = (
        f"The model ({model.title}) was applied with its own preprocessing, calibration and threshold, to patients"
        f" within its range and outside it alike. {model.provenance} {AUC_INTERVAL}"
    )
    charts = performance_charts(cohorts)
    if run.training_ids:
        labels = dict.fromkeys(run.training_ids, "train")
        charts += (patient_list("training-ids", "Patients with a training patient's id", "Earlier split", labels),)
    found = Findings(warnings=(overlap, *run.warnings) if overlap else run.warnings)
    found += describe_patients(
        run.frame, run.table, classes=model.classes, left_out=run.left_out, notes=run.table.notes
    )
    inside = cohorts.get("in-range")
    found += Findings(
        sections=(Section(title="Performance", charts=charts, main=MAIN_CHARTS),),
        methods=(" ".join([*measured.values(), method]),),
        metrics={
            "patients": patients,
            "no_diagnosis": int(np.sum(~run.in_range)) + len(run.unscored),
            "estimate": run.predictions.metrics(),
            "in_range": {"patients": inside.patient_count, **inside.metrics()} if inside else None,
            "may_hold_training_patients": bool(overlap),
        },
        evidence={
            **measured,
            **performance_evidence(run.predictions, headline),
            "uncertainty": AUC_INTERVAL,
            "final_model": model.provenance,
        },
    )
    found += describe_subgroups(run.predictions, run.frame) + describe_shift(run)
    found += (paper or Findings()) + Findings(methods=(software(),))
    synthetic = model.synthetic or run.table.synthetic
    predictions = with_patient_groups(_predictions(run), run.table)
    return found.result(model, opening, predictions, trained=False, synthetic=synthetic)
