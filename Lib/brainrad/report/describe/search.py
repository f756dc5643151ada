"""What the search compared, what it deployed, and what simpler models achieve."""

from collections import Counter

import numpy as np

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Table
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.studies.search import CLASSIFIERS, FEATURES, KEEP_ROWS, Candidate
from brainrad.training.estimate import Auc
from brainrad.training.run import TrainingRun

_MAX_ROWS = 20


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def classifier_title(classifier: str) -> str:
    return capitalized(CLASSIFIERS[classifier])


def _shown(auc: Auc) -> str:
    return with_interval(auc.value, (auc.low, auc.high))


def baselines(run: TrainingRun) -> dict[str, Auc]:
    """Under "volume" and "clinical", where the table has them."""
    return {one.features: auc for one in run.candidates.baselines if (auc := run.auc_of(one))}


def baseline_words(run: TrainingRun) -> str:
    return listed([f"{auc.value:.2f} for {FEATURES[name]} alone" for name, auc in baselines(run).items()])


def describe_baselines(run: TrainingRun) -> Findings:
    found = baselines(run)
    absent = [FEATURES[name].removeprefix("the ") for name in ("volume", "clinical") if name not in found]
    words = f"The AUC was {run.estimate.value:.2f} for the model, against {baseline_words(run)}." if found else ""
    if absent:
        words += f" The table has no {' and no '.join(absent)} to compare with."
    table = Table(
        key="baselines",
        title="The model beside simpler ones",
        caption="Logistic regressions on the same folds." + " Volume enters as its logarithm." * ("volume" in found),
        columns=("Model", "AUC"),
        rows=(
            ("This model", _shown(run.estimate)),
            *((f"{capitalized(FEATURES[name])} alone", _shown(auc)) for name, auc in found.items()),
        ),
    )
    return Findings(
        sections=(Section(title="Simpler models", paragraphs=(words.strip(),), charts=(table,) if found else ()),),
        metrics={"baselines": {name: auc.as_metrics() for name, auc in found.items()}},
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


def describe_search(run: TrainingRun, model: Model) -> Findings:
    areas = {c: area for c in run.candidates.compared if (area := run.nested.area(c, run.data.y)) is not None}
    choice, used = run.nested.choice, [one.name for one in model.used]
    final = f"The deployed model is the {choice.candidate.title}, fitted on all {len(run.data.y)} training patients."
    final += f" It reads {listed(used)}." if used else " No variable entered it, so it gives everybody the same risk."
    if choice.threshold is not None:
        positive = list(model.classes.values())[-1]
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
            + f" In {too_few}, its best penalty kept fewer than two, and the first two on its path were taken."
            * bool(too_few)
        )
        metrics["selection"] = {"folds": len(sizes), "median_features": np.median(sizes), "fewer_than_two": too_few}
    charts = (_candidates_table(run, areas),) if len(areas) > 1 else ()
    return Findings(
        sections=(Section(title="The model", paragraphs=tuple(paragraphs), charts=charts),),
        metrics=metrics,
        evidence={"final_model": " ".join(paragraphs)},
        warnings=run.candidates.notes,
    )
