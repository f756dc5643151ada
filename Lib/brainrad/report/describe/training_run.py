"""From a finished search to a model and its result."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from brainrad.core.progress import Progress, no_progress
from brainrad.core.text import listed
from brainrad.models.domain import outside
from brainrad.models.inputs import SITE
from brainrad.models.model import Model, Validation
from brainrad.report.describe.methods import describe_methods, software, versions
from brainrad.report.describe.patients import COHORT_NAMES, describe_patients, head_count
from brainrad.report.describe.performance import Scored, performance_charts, performance_evidence, predictions_table
from brainrad.report.describe.search import baseline_words, describe_baselines, describe_search
from brainrad.report.describe.sites import SiteCheck, check_sites, describe_sites
from brainrad.report.findings import Findings
from brainrad.report.result import Result, Section
from brainrad.training.classifiers import fitting
from brainrad.training.contest import calls
from brainrad.training.deploy import with_reference
from brainrad.training.estimate import held_out_auc
from brainrad.training.overlap import DIGEST, digest
from brainrad.training.run import TrainingRun

_NO_EXTERNAL = "It has not been tested on an external cohort, where it may do worse."


def _cohorts(run: TrainingRun) -> list[Scored]:
    """The cross-validation, then the held-out cohorts as the deployed pipeline scores them."""
    nested, classes = run.nested, tuple(run.data.classes)
    cohorts = [
        Scored(
            key="train",
            title="Cross-validation",
            classes=classes,
            patients=run.data.patients,
            y=run.data.y,
            probabilities=nested.probabilities,
            calls=nested.calls,
            auc=run.estimate,
            folds=nested.folds,
        )
    ]
    for split, data in run.cohorts.held_out.items():
        probabilities = run.pipeline.probabilities(run.inputs(data))
        cohorts.append(
            Scored(
                key=split,
                title=COHORT_NAMES[split],
                classes=classes,
                patients=data.patients,
                y=data.y,
                probabilities=probabilities[None],
                calls=calls(probabilities, nested.choice.threshold)[None],
                auc=held_out_auc(data.y, probabilities),
            )
        )
    return cohorts


def _tested(cohort: Scored) -> str:
    figure = f"AUC was {cohort.auc}" if cohort.auc else f"accuracy was {cohort.figures['accuracy']:.2f}"
    return f"the {figure} in the {cohort.title.lower()} of {len(cohort.y)} patient{'s' * (len(cohort.y) > 1)}"


def _opening(run: TrainingRun, cohorts: list[Scored], sites: SiteCheck | None) -> tuple[str, str, str]:
    """What was trained, how well it does, and how far that carries."""
    frame = run.cohorts.frame
    patients = head_count(frame["label"][frame["split"] == "train"], run.data.classes)
    chosen = f", as the best of {len(run.candidates.eligible)} pipelines" if len(run.candidates.eligible) > 1 else ""
    result = f"In nested cross-validation the AUC was {run.estimate}"
    if run.estimate.low <= 0.5:
        result += ", which does not show that it beats chance"
    elif run.candidates.baselines:
        result += f", against {baseline_words(run)}"
    tests = " and ".join(map(_tested, cohorts[1:])).replace(" and the AUC was", " and")
    carries = f"On held-out patients, {tests}." if tests else _NO_EXTERNAL
    if sites and sites.confounded:
        result, carries = f"{result}; on held-out patients {tests}" if tests else result, sites.verdict
    elif sites and sites.left_out is not None and not tests:
        carries = f"At a site that was left out of training, the AUC averaged {sites.left_out:.2f}."
    return f"The {run.nested.choice.candidate.title} was trained on {patients}{chosen}.", f"{result}.", carries


def _model(run: TrainingRun, cohorts: list[Scored], opening: tuple[str, str, str], packages: dict[str, str]) -> Model:
    data, table, frame = run.data, run.cohorts.table, run.cohorts.frame
    figures = {name: value for name, value in cohorts[0].figures.items() if isinstance(value, float)}
    figures |= {"auc_low": run.estimate.low, "auc_high": run.estimate.high}
    limits = [opening[2], *([] if "external" in run.cohorts.held_out else [_NO_EXTERNAL])]
    model = Model(
        study=run.study.name,
        title=run.study.title,
        classes=data.classes,
        counts=tuple(data.counts.tolist()),
        pipeline=run.pipeline,
        recipe=table.recipe,
        validation=Validation(summary=opening[1], figures=figures),
        provenance=opening[0],
        limits=(*dict.fromkeys(limits), "Any other diagnosis is forced into one of the model's classes."),
        threshold=run.nested.choice.threshold,
        synthetic=table.synthetic,
    )
    with fitting():
        model = with_reference(model, run.inputs(data), data.y, run.nested.probabilities)
    settings = {"seed": str(run.settings.seed), "search": run.options.search, "repeats": str(len(run.nested.folds))}
    settings |= {**vars(run.nested.choice.candidate), DIGEST: digest(model, frame.loc[data.patients]), **packages}
    return replace(model, settings=settings)


def _gaps(run: TrainingRun, model: Model) -> tuple[str, ...]:
    """Held-out patients who were scored without a value that the model reads."""
    read = [i for i, one in enumerate(run.pipeline.inputs) if one in model.used or one.name == SITE]
    warnings = []
    for split, data in run.cohorts.held_out.items():
        gaps = np.isnan(run.inputs(data)[:, read])
        if gaps.any():
            names = [run.pipeline.inputs[i].name for i in np.compress(gaps.any(axis=0), read)]
            warnings.append(
                f"In {gaps.any(axis=1).sum()} {split} patients, {listed(names)} is missing or has a value that "
                "training never saw. They were scored without it."
            )
    return tuple(warnings)


def out_of_range_warnings(run: TrainingRun, model: Model) -> tuple[str, ...]:
    """Held-out patients whom a prediction would turn away, which is why `validate` can give other figures."""
    return tuple(
        f"{len(far)} of the {len(data.y)} {split} patients lie outside the model's range ({listed(far, 3)}). "
        "They are in the figures, but a prediction would give them no diagnosis."
        for split, data in run.cohorts.held_out.items()
        if (far := [str(one) for one, row in zip(data.patients, run.inputs(data), strict=True) if outside(model, row)])
    )


def _performance(run: TrainingRun, cohorts: list[Scored], headline: str) -> Findings:
    held_out = {cohort.key: {"patients": len(cohort.y), **cohort.figures} for cohort in cohorts[1:]}
    evidence = {f"{cohort.key}_test": f"On held-out patients, {_tested(cohort)}." for cohort in cohorts[1:]}
    evidence |= performance_evidence(cohorts[0], headline)
    words = "Each patient was scored by a pipeline that was chosen, fitted and calibrated without them."
    return Findings(
        sections=(Section(title="Performance", paragraphs=(words,), charts=performance_charts(cohorts)),),
        metrics={"estimate": cohorts[0].figures, **held_out},
        evidence=evidence,
    )


def describe_run(run: TrainingRun, *, progress: Progress = no_progress) -> Result:
    """The model and all that is said of it, with the study's own analysis. Call it inside `workers`."""
    sample, data, cohorts, sites = run.cohorts, run.data, _cohorts(run), check_sites(run)
    opening = _opening(run, cohorts, sites)
    packages = versions(tuple(candidate.classifier for candidate in run.candidates.compared))
    model = _model(run, cohorts, opening, packages)
    counts = dict(zip(data.classes, model.counts, strict=True))
    found = Findings(
        metrics={"study": run.study.name, "patients": len(data.y), "classes": counts, "seed": run.settings.seed},
        warnings=sample.warnings + _gaps(run, model) + out_of_range_warnings(run, model),
    )
    found += describe_patients(
        sample.frame, sample.table, classes=data.classes, left_out=sample.left_out, notes=sample.notes
    )
    found += _performance(run, cohorts, opening[1]) + describe_search(run, model) + describe_baselines(run)
    if sites:
        found += describe_sites(run, sites)
    found += describe_methods(run)
    if run.study.name in ("csf-dissemination", "gbm-vs-met", "posterior-fossa"):
        extra = (model,) if run.study.name == "csf-dissemination" else ()
        found += import_module(f"brainrad.papers.{run.study.name.replace('-', '_')}").analyze(
            run, *extra, progress=progress
        )
    return Result(
        model=found.model or model,
        trained=True,
        opening=opening,
        sections=found.sections,
        methods=(*found.methods, software(packages)),
        metrics={**found.metrics, "warnings": list(found.warnings)},
        predictions=predictions_table(cohorts),
        evidence=found.evidence,
        warnings=found.warnings,
        answers=found.answers,
        synthetic=model.synthetic,
    )
