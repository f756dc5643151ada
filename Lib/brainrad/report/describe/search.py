"""What the search compared, what it deployed, and what simpler models and the site alone achieve."""

from collections import Counter

import numpy as np

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Table
from brainrad.core.text import capitalized, listed
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.intervals import Auc, auc_metrics
from brainrad.studies.search import CLASSIFIERS, FEATURES, KEEP_ROWS, Candidate
from brainrad.training.run import TrainingRun
from brainrad.training.sites import SiteCheck
from brainrad.training.summary import baseline_words, site_verdict

_MAX_ROWS = 20


def classifier_title(classifier: str) -> str:
    return capitalized(CLASSIFIERS[classifier])


def auc_cell(auc: Auc | None) -> str | None:
    return with_interval(auc.value, auc.interval) if auc else None


def describe_baselines(run: TrainingRun) -> Findings:
    found = run.baselines
    absent = [FEATURES[name].removeprefix("the ") for name in ("volume", "clinical") if name not in found]
    words = f"The AUC was {run.estimate.value:.2f} for the model, against {baseline_words(run)}." if found else ""
    if absent:
        words += f" The table has no {' and no '.join(absent)} to compare with."
    caption = "These are logistic regressions on the same folds."
    if "volume" in found:
        caption += " Volume enters as its logarithm."
    table = Table(
        key="baselines",
        title="The model beside simpler ones",
        caption=caption,
        columns=("Model", "AUC"),
        rows=(
            ("This model", auc_cell(run.estimate)),
            *((f"{capitalized(FEATURES[name])} alone", auc_cell(auc)) for name, auc in found.items()),
        ),
    )
    return Findings(
        sections=(
            Section(title="Simpler models", paragraphs=(words.strip(),), charts=(table,) if found else (), main=()),
        ),
        metrics={"baselines": {name: auc_metrics(auc) for name, auc in found.items()}},
        evidence={"baselines": words.strip()} if found else {},
    )


def _status(run: TrainingRun, candidate: Candidate) -> str:
    if candidate == run.nested.choice.candidate:
        return "deployed"
    return (
        "keeps training rows" if candidate.classifier in KEEP_ROWS and candidate not in run.candidates.eligible else ""
    )


def _candidates_table(run: TrainingRun, areas: dict[Candidate, float]) -> Table:
    wins = Counter(outer.choice.candidate for outer in run.nested.outer_folds)
    ranked = sorted(areas, key=lambda candidate: -areas[candidate])
    shown = [c for rank, c in enumerate(ranked) if rank < _MAX_ROWS or c == run.nested.choice.candidate]
    caption = "On the outer folds."
    columns: dict[str, list[Cell]] = {"Pipeline": [capitalized(c.title) for c in shown]}
    columns["AUC"] = [areas[c] for c in shown]
    if len(run.candidates.eligible) > 1:
        caption += " The best of many is optimistic: quote the estimate under Performance, which allows for the choice."
        columns[f"Chosen in outer folds, of {len(run.nested.outer_folds)}"] = [wins[c] for c in shown]
    columns["Note"] = [_status(run, c) for c in shown]
    if len(shown) < len(run.candidates.compared):
        caption += f" These are the best {len(shown)} of {len(run.candidates.compared)}."
    return Table(
        key="candidates",
        title="Candidate pipelines",
        caption=caption,
        columns=tuple(columns),
        rows=tuple(zip(*columns.values(), strict=True)),
    )


def describe_search(run: TrainingRun) -> Findings:
    scored = {candidate: run.candidate_predictions(candidate) for candidate in run.candidates.compared}
    areas = {candidate: float(own.fold_aucs().mean()) for candidate, own in scored.items() if own}
    choice, used = run.nested.choice, [one.name for one in run.model.used]
    patients = run.predictions["train"].patient_count
    final = f"The deployed model is the {choice.candidate.title}, fitted on all {patients} training patients."
    final += f" It reads {listed(used)}." if used else " No variable entered it, so it gives everybody the same risk."
    if choice.threshold is not None:
        positive = list(run.model.classes.values())[-1]
        final += f" It calls a patient positive ({positive}) from a probability of {choice.threshold:.3f}."
    paragraphs = [final]
    metrics = {
        "model": {**vars(choice.candidate), "threshold": choice.threshold, "inputs": used},
        "candidates": [{**vars(candidate), "auc": area} for candidate, area in areas.items()],
    }
    if selections := [outer.split.selection for outer in run.nested.outer_folds if outer.split.selection]:
        sizes, too_few = [len(one.selected) for one in selections], sum(one.too_few for one in selections)
        paragraphs.append(
            f"In the {len(sizes)} outer folds the LASSO kept a median of {np.median(sizes):g} features "
            f"({min(sizes)} to {max(sizes)})."
        )
        if too_few:
            paragraphs[-1] += (
                f" In {too_few}, its best penalty kept fewer than two, and the first two on its path were taken."
            )
        metrics["selection"] = {"folds": len(sizes), "median_features": np.median(sizes), "fewer_than_two": too_few}
    charts = (_candidates_table(run, areas),) if len(areas) > 1 else ()
    return Findings(
        sections=(Section(title="The model", paragraphs=tuple(paragraphs), charts=charts, main=()),),
        metrics=metrics,
        evidence={"final_model": " ".join(paragraphs)},
        warnings=run.candidates.notes,
    )


def describe_sites(run: TrainingRun, sites: SiteCheck) -> Findings:
    each, rows = {}, []
    for name, counts in zip(run.data.sites, sites.counts.astype(int).tolist(), strict=True):
        auc = accuracy = None
        if predictions := sites.each.get(name):
            auc, accuracy = predictions.auc(), predictions.metrics()["accuracy"]
        each[name] = {"patients": sum(counts), "accuracy": accuracy, **auc_metrics(auc)}
        rows.append((name, *counts, auc_cell(auc), accuracy))
    caption = (
        "The whole search ran on the other sites. A site of one class has no AUC, "
        "and one without which a class is too small to train on has no figures."
    )
    if run.settings.combat:
        caption += " ComBat cannot correct a site that it has not seen."
    table = Table(
        key="sites",
        title="Leave-one-site-out validation",
        caption=caption,
        columns=("Site left out", *(f"Patients, {label}" for label in run.data.classes), "AUC", "Accuracy"),
        rows=tuple(rows),
    )
    words = site_verdict(sites)
    if sites.left_out is not None:
        words += f" Within a site that was left out of training, the AUC averages {sites.left_out:.2f}."
    figures = {"site_alone_auc": sites.alone, "site_p": sites.p, "leave_one_out_auc": sites.left_out, "each": each}
    within = {f"within_site_{key}": value for key, value in auc_metrics(sites.within).items()}
    return Findings(
        sections=(Section(title="Sites", paragraphs=(words,), charts=(table,), main=()),),
        metrics={"sites": figures | within},
        evidence={"heterogeneity": words},
    )
