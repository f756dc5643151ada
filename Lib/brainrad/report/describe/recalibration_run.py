"""The report's words, tables and figures for the recalibration of a finished model."""

from dataclasses import replace

from brainrad.report.describe.formulas import formula
from brainrad.report.describe.methods import recipe_sentences, software
from brainrad.report.describe.patients import describe_patients
from brainrad.report.describe.performance import (
    MAIN_CHARTS,
    performance_charts,
    performance_evidence,
    predictions_table,
    with_patient_groups,
)
from brainrad.report.describe.shift import describe_shift
from brainrad.report.findings import Findings
from brainrad.report.result import Result, Section
from brainrad.stats.predictions import AUC_INTERVAL
from brainrad.training.calibration import threshold_rule
from brainrad.training.folds import FOLDS
from brainrad.training.recalibration import REPEATS, SAME_ID, RecalibrationRun
from brainrad.training.summary import head_count


def _change(run: RecalibrationRun) -> tuple[str, dict[str, object]]:
    """What was fitted, as a sentence and as metrics."""
    model, slope, shifts = run.model, run.calibration.slope, run.calibration.intercepts
    intercepts = dict(zip(model.classes, (shifts - shifts[0]).tolist(), strict=True))
    terms = ", ".join(f"{label} {value:z.3f}".replace("-", "−") for label, value in intercepts.items())
    words = (
        f"A class's new probability is in proportion to exp(intercept + {slope:.3f} × ln(old probability)), with the"
        f" intercepts {terms}."
    )
    if model.threshold is not None:
        words = (
            f"New log odds = {formula(shifts[1] - shifts[0], [('old log odds', slope)])}. It calls a patient positive"
            f" from a probability of {model.threshold:.3f}."
        )
    if run.has_local_range:
        words += (
            " Many of these patients lay outside the model's range, so the range and the charts of the features were"
            " learned from this cohort too."
        )
    return words, {
        "slope": slope,
        "intercepts": intercepts,
        "threshold": model.threshold,
        "local_range": run.has_local_range,
    }


def _method(run: RecalibrationRun) -> str:
    threshold = "" if run.model.threshold is None else f" The threshold {threshold_rule(run.sensitivity)}."
    return (
        f"The model ({run.model.title}) kept its features and weights. A slope on its log probabilities and an"
        " intercept for each class were fitted by logistic regression, with a weak prior on a slope of"
        f" 1.{threshold} All this was repeated within each fold of a cross-validation, stratified and by patient"
        f" ({FOLDS} folds; repeats: {REPEATS}; seed {run.seed})."
    )


def _performance(run: RecalibrationRun) -> Section:
    words = "After recalibration, each patient was scored by a calibration that was fitted without them."
    if len(run.model.classes) == 2:
        words += (
            " It changes nobody's rank, so the two AUCs differ only because the first is a mean over folds, with the"
            " wider interval of cross-validation."
        )
    return Section(
        title="Performance",
        paragraphs=(words,),
        charts=performance_charts({"after": run.after, "before": run.before}),
        main=MAIN_CHARTS,
    )


def describe_recalibration(run: RecalibrationRun) -> Result:
    model, first, (change, fitted) = run.model, run.validation, _change(run)
    frame, measured, method = first.frame[run.rows], recipe_sentences(first.table.recipe), _method(run)
    turned_away = {
        str(one.patient): one.verdict for one, kept in zip(first.patients, run.rows, strict=True) if not kept
    }
    who = head_count(list(frame["label"]), model.classes, run.after.patient_count)
    opening = (f"The model was recalibrated on {who}.", model.validation.summary, model.limits[0])
    figures, before = run.after.metrics(), run.before.metrics()
    found = Findings(warnings=first.warnings)
    if first.marked_train and not first.training_ids:
        marked = f"The table's split marks {first.marked_train} of the patients as train."
        found += Findings(warnings=(f"{marked} If the model was trained on them, the new one is too sure of itself.",))
    if figures["brier"] >= before["brier"]:
        found += Findings(
            warnings=("Recalibrating did not improve the probabilities here. The model as it was will do.",)
        )
    left_out = {**first.left_out, **turned_away, **dict.fromkeys(first.training_ids, SAME_ID)}
    found += describe_patients(frame, first.table, classes=model.classes, left_out=left_out, notes=first.table.notes)
    found += Findings(
        sections=(_performance(run), Section(title="What changed", paragraphs=(change,), main=())),
        methods=(" ".join([*measured.values(), model.provenance, method, AUC_INTERVAL]), software()),
        metrics={"patients": run.after.patient_count, "estimate": figures, "before": before, "recalibration": fitted},
        evidence={
            **measured,
            **performance_evidence(run.after, opening[1]),
            "uncertainty": AUC_INTERVAL,
            "final_model": model.provenance,
            "updating": f"{method} {change}",
        },
    )
    # The warning of a shift is what recalibrating answers.
    found += replace(describe_shift(first), warnings=())
    # As the split train, so that validating the new model knows these patients by their ids.
    predictions = with_patient_groups(predictions_table({"train": run.after}), first.table)
    return found.result(model, opening, predictions, trained=True, synthetic=model.synthetic)
