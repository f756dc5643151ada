"""A training run's design: the flow of patients and steps, and whether there were enough patients."""

import math
from dataclasses import asdict

import numpy as np

from brainrad.charts.chart import Flow, Table
from brainrad.core.text import counted
from brainrad.report.describe.patients import left_out_words
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.sample_size import cox_snell_r2, riley_sample_size
from brainrad.tables.columns import GROUP
from brainrad.training.readings import patients_of
from brainrad.training.run import TrainingRun

# Outside these, the patients needed grow without bound or the formula fails.
_AUC_LIMITS = (0.6, 0.95)


def _candidate_variables(run: TrainingRun) -> int:
    """The tumor's volume has a column of its own for the simpler model, and is no further candidate."""
    return len(run.data.having("ratio", "imaging", "clinical"))


def flow_diagram(run: TrainingRun) -> Flow:
    """The patients at each step, from the table to the tests of the final model."""
    cohorts, main = run.cohorts, run.predictions["train"]
    analyzed, repeats = patients_of(cohorts.frame).nunique(), len(main.calls)
    held_out = {key: counted(run.predictions[key].patient_count, "patient") for key in cohorts.held_out}
    lesions = f" with {len(main)} lesions" if len(main) > main.patient_count else ""
    choice = f", choice among {len(run.candidates.eligible)} pipelines" if len(run.candidates.eligible) > 1 else ""
    # What was left out is counted in rows.
    rows = counted(len(cohorts.frame) + len(cohorts.left_out), "lesion" if GROUP in cohorts.frame else "patient")
    steps = {f"{rows} in the table": left_out_words(cohorts.left_out)}
    if held_out:
        aside = "\n".join(f"Held out for the {key} test: {count}" for key, count in held_out.items())
        steps[f"{counted(analyzed, 'patient')} analyzed"] = aside
    steps[f"Training: {main.patient_count} patients{lesions}, {counted(_candidate_variables(run), 'variable')}"] = ""
    folds = f"{counted(repeats, 'repeat')} of {len(run.nested.outer_folds) // repeats} folds"
    steps[f"Nested cross-validation, {folds}. Within each: preprocessing, selection{choice} and calibration"] = ""
    steps[f"Final model on all training patients, with {counted(len(run.model.used), 'input')}"] = ""
    if held_out:
        steps["Tested once: " + ", ".join(f"{key} test, {count}" for key, count in held_out.items())] = ""
    return Flow(
        key="flow",
        title="Flow of patients and steps",
        caption="Nothing was fitted or chosen on a patient that it was scored on.",
        steps=tuple(steps),
        asides=tuple(steps.values()),
    )


def describe_sample_size(run: TrainingRun) -> Findings:
    """Riley's criteria for the candidate variables and for the final model's, at the AUC that the run reached."""
    main = run.predictions["train"]
    rarest = np.sort([len(np.unique(main.groups[main.y == number])) for number in range(len(main.classes))])[:2]
    # With more classes, the two rarest need the most patients, and the rest come along in their present shares.
    prevalence, scale = float(rarest[0] / rarest.sum()), max(main.patient_count / rarest.sum(), 1)
    auc = float(np.clip(run.estimate.value, *_AUC_LIMITS))
    counts = {
        "All candidate variables": _candidate_variables(run),
        "The final model's inputs": max(len(run.model.used), 1),
    }
    sizes = {
        name: riley_sample_size(count, prevalence, cox_snell_r2(auc, prevalence)) for name, count in counts.items()
    }
    needed = [math.ceil(size.patients * scale) for size in sizes.values()]
    words = (
        f"By Riley's criteria, a model with an AUC of {auc:.2f} needs {needed[0]:,} patients for "
        f"{counted(_candidate_variables(run), 'candidate variable')}, and would need {needed[1]:,} had the final "
        f"model's inputs been fixed in advance. This run had {main.patient_count}."
    )
    caption = (
        "Riley et al., BMJ 2020, for one parameter per variable. Shrinkage: the coefficients need shrinking by at most "
        "10%. Optimism: Nagelkerke's R² is overstated by at most 0.05. Overall risk: it is known to within 0.05. The "
        "AUC is this run's own, kept between 0.60 and 0.95; a study protocol should state one in advance."
    )
    if len(main.classes) > 2:
        caption += " The criteria are applied to the two rarest classes, and scaled to the whole cohort."
    table = Table(
        key="sample-size",
        title="Patients needed by Riley's criteria",
        caption=caption,
        columns=("For", "Parameters", "Shrinkage", "Optimism", "Overall risk"),
        rows=tuple(
            (name, counts[name], *(math.ceil(patients * scale) for patients in asdict(size).values()))
            for name, size in sizes.items()
        ),
    )
    return Findings(
        sections=(Section(title="Sample size", paragraphs=(words,), charts=(table,), main=()),),
        metrics={"sample_size": {"auc": auc, "for_candidates": needed[0], "for_final_model": needed[1]}},
        evidence={"sample_size": words},
    )
