"""The report's words, tables and figures for the validation of a finished model."""

from brainrad.report.describe.methods import recipe_sentences, software
from brainrad.report.describe.patients import describe_patients, patient_list
from brainrad.report.describe.performance import performance_charts, performance_evidence, predictions_table
from brainrad.report.findings import Findings
from brainrad.report.result import Result, Section
from brainrad.stats.predictions import AUC_INTERVAL
from brainrad.training.summary import head_count
from brainrad.training.validation import ValidationRun


def _overlap_warning(run: ValidationRun) -> str | None:
    """Warn where the model was, or may have been, trained on these patients."""
    optimistic = "If this model was trained on them, these figures are optimistic and are no validation."
    if run.is_training_cohort:
        return "These are the very patients that it was trained on, so the figures are optimistic and no validation."
    if run.training_ids:
        return (
            f"{len(run.training_ids)} of the patients have the id of a training patient, and are listed in "
            f"patients/training-ids.csv. {optimistic}"
        )
    if run.marked_train:
        return f"The table's split marks {run.marked_train} of the patients as train. {optimistic}"
    return None


def describe_validation(run: ValidationRun, paper: Findings | None = None) -> Result:
    """All that is said of the run. `paper` is the study's own analysis, which follows the common sections."""
    model, overlap, cohorts = run.model, _overlap_warning(run), {"validation": run.predictions}
    auc, figures, measured = run.predictions.auc(), run.predictions.metrics(), recipe_sentences(run.table.recipe)
    but = f"; it gave no diagnosis for {run.no_diagnosis} more, who are not in the figures" if run.no_diagnosis else ""
    area = f"The AUC was {auc}" if auc else "All were of one class, so there is no AUC"
    opening = (
        f"The model was applied unchanged to {head_count(list(run.frame['label']), model.classes)}{but}.",
        f"{area}; accuracy was {figures['accuracy']:.2f} and macro F1 {figures['macro_f1']:.2f}.",
        # A model's own figures can depend on the sequences that it is given.
        overlap or f"For comparison, its own validation: {run.patients[0].model.validation.summary}",
    )
    method = (
        f"The model ({model.title}) was applied with its own preprocessing, calibration and threshold. "
        f"{model.provenance} {AUC_INTERVAL}"
    )
    charts = performance_charts(cohorts)
    if run.training_ids:
        labels = dict.fromkeys(run.training_ids, "train")
        charts += (patient_list("training-ids", "Patients with a training patient's id", "Earlier split", labels),)
    found = Findings(warnings=(overlap, *run.warnings) if overlap else run.warnings)
    found += describe_patients(
        run.frame, run.table, classes=model.classes, left_out=run.left_out, notes=run.table.notes
    )
    found += Findings(
        sections=(Section(title="Performance", charts=charts),),
        methods=(" ".join([*measured.values(), method]),),
        metrics={
            "patients": len(run.frame),
            "no_diagnosis": run.no_diagnosis,
            "estimate": figures,
            "may_hold_training_patients": bool(overlap),
        },
        evidence={
            **measured,
            **performance_evidence(run.predictions, opening[1]),
            "uncertainty": AUC_INTERVAL,
            "final_model": model.provenance,
        },
    )
    found += (paper or Findings()) + Findings(methods=(software(),))
    synthetic = model.synthetic or run.table.synthetic
    return found.result(model, opening, predictions_table(cohorts), trained=False, synthetic=synthetic)
