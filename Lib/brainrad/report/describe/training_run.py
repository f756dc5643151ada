"""The report's words, tables and figures for a training run. Nothing here changes the run or its model."""

import numpy as np

from brainrad.core.text import listed
from brainrad.models.inputs import SITE
from brainrad.report.describe.comparison import describe_comparison
from brainrad.report.describe.design import describe_sample_size, flow_diagram
from brainrad.report.describe.equation import describe_equation, with_scores
from brainrad.report.describe.formulas import describe_formulas, describe_nomogram
from brainrad.report.describe.learning import describe_learning
from brainrad.report.describe.methods import describe_methods, software
from brainrad.report.describe.patients import describe_patients, patient_list
from brainrad.report.describe.performance import (
    MAIN_CHARTS,
    performance_charts,
    performance_evidence,
    predictions_table,
    with_missed_classes,
    with_patient_groups,
)
from brainrad.report.describe.search import describe_baselines, describe_search, describe_sites
from brainrad.report.describe.subgroups import describe_subgroups
from brainrad.report.findings import Findings
from brainrad.report.result import Result, Section
from brainrad.training.run import TrainingRun
from brainrad.training.summary import held_out_words


def _missing_value_warnings(run: TrainingRun) -> list[str]:
    """Warn of held-out patients who were scored without a value that the model reads."""
    read = [i for i, one in enumerate(run.pipeline.inputs) if one in run.model.used or one.name == SITE]
    warnings = []
    for split, data in run.cohorts.held_out.items():
        gaps = np.isnan(run.inputs(data)[:, read])
        if gaps.any():
            names = [run.pipeline.inputs[i].name for i in np.compress(gaps.any(axis=0), read)]
            warnings.append(
                f"In {gaps.any(axis=1).sum()} {split} {run.predictions[split].unit}s, {listed(names)} is missing or "
                "has a value that training never saw. They were scored without it."
            )
    return warnings


def _performance(run: TrainingRun) -> Findings:
    main, metrics = run.predictions["train"], {"estimate": run.predictions["train"].metrics()}
    evidence, warnings = performance_evidence(main, run.model.validation.summary), _missing_value_warnings(run)
    charts = performance_charts(run.predictions)
    out_of_range: dict[str, str] = {}
    for key, data in run.cohorts.held_out.items():
        metrics[key] = {"patients": run.predictions[key].patient_count, **run.predictions[key].metrics()}
        evidence[f"{key}_test"] = f"On held-out patients, {held_out_words(key, run.predictions[key])}."
        # A prediction would turn these away, which is why `validate` can give other figures.
        rows = zip(data.patients, run.inputs(data), strict=True)
        if outside := {str(patient): key for patient, row in rows if run.model.out_of_range(row)}:
            out_of_range |= outside
            warnings.append(
                f"{len(outside)} of the {len(data.y)} {key} {run.predictions[key].unit}s lie outside the model's "
                "range, and are listed in patients/out-of-range.csv. They are in the figures, but a prediction would "
                "give them no diagnosis."
            )
    if out_of_range:
        charts += (patient_list("out-of-range", "Held-out patients outside the model's range", "Split", out_of_range),)
    words = "Each patient was scored by a pipeline that was chosen, fitted and calibrated without them."
    section = Section(title="Performance", paragraphs=(words,), charts=charts, main=MAIN_CHARTS)
    return Findings(sections=(section,), metrics=metrics, evidence=evidence, warnings=tuple(warnings))


def describe_training(run: TrainingRun, paper: Findings | None = None) -> Result:
    """All that is said of the run. `paper` is the study's own analysis, which follows the common sections."""
    cohorts, model = run.cohorts, run.model
    counts = dict(zip(model.classes, model.counts, strict=True))
    patients = run.predictions["train"].patient_count
    found = Findings(
        metrics={"patients": patients, "classes": counts, "seed": run.settings.seed}, warnings=cohorts.warnings
    )
    found += describe_patients(
        cohorts.frame,
        cohorts.table,
        classes=model.classes,
        left_out=cohorts.left_out,
        notes=cohorts.notes,
        diagram=flow_diagram(run),
    )
    found += _performance(run) + describe_subgroups(run.predictions["train"], cohorts.frame) + describe_search(run)
    found += describe_baselines(run) + describe_methods(run)
    found += describe_equation(run) + describe_sample_size(run) + describe_learning(run)
    if run.sites:
        found += describe_sites(run, run.sites)
    if run.logistic:
        found += describe_comparison(run.logistic) + describe_formulas(run, run.logistic)
        found += describe_nomogram(run, run.logistic)
    if paper:
        found += paper
    found += Findings(methods=(software(tuple(candidate.classifier for candidate in run.candidates.compared)),))
    headline = with_missed_classes(model.validation.summary, run.predictions["train"], model.classes)
    opening = (model.provenance, headline, model.limits[0])
    predictions = with_patient_groups(with_scores(predictions_table(run.predictions), run), cohorts.table)
    return found.result(model, opening, predictions, trained=True, synthetic=model.synthetic)
