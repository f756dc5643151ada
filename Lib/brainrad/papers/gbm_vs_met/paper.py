"""What the paper's own order of steps gives, marked optimistic and set beside the honest estimate."""

from collections.abc import Sequence
from dataclasses import replace

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Chart, Table
from brainrad.papers.gbm_vs_met.curves import roc_charts
from brainrad.papers.gbm_vs_met.grid import AUC, MEASURES, PLAIN
from brainrad.papers.gbm_vs_met.protocol import REPEATS, Replication
from brainrad.papers.gbm_vs_met.tables import grid_charts
from brainrad.papers.optimistic import optimistic
from brainrad.report.describe.search import capitalized
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.studies.search import Candidate
from brainrad.training.folds import FOLDS
from brainrad.training.run import TrainingRun


def _marked(chart: Chart) -> Chart:
    caption = f"Features were selected on the scored patients too, which also voids any test. {chart.caption}"
    return optimistic(replace(chart, caption=caption))


def _beside(run: TrainingRun, found: Replication, best: Candidate) -> Table:
    honest = with_interval(run.estimate.value, (run.estimate.low, run.estimate.high))
    return Table(
        key="paper",
        title="The paper's order of steps beside the honest estimate",
        caption=f"The best cell is the {best.title}.",
        columns=("Method", "AUC", "Reading"),
        rows=(
            ("Every step inside the validation", honest, "Honest: quote this one"),
            ("Paper's order, best cell over the folds", f"{found.grid.mean(best, AUC):.2f}", "Optimistic"),
            ("Paper's order, that cell in the 70/30 split", f"{found.split[best][AUC]:.2f}", "Optimistic"),
        ),
    )


def _split_table(found: Replication, best: Candidate) -> Table:
    cells = dict.fromkeys([*(cell for cell in found.split if cell.features == PLAIN), best])
    return Table(
        key="split",
        title="The 70/30 split",
        caption=f"Classifiers were fitted on {len(found.grid.y) - found.tested} patients and scored on {found.tested}.",
        columns=("Pipeline", *MEASURES),
        rows=tuple((capitalized(cell.title), *found.split[cell]) for cell in cells),
    )


def _method(run: TrainingRun, found: Replication) -> str:
    words = (
        "For comparison with the paper's order of steps, filtering, z-scoring and the LASSO were also fitted once on "
        f"all {len(run.data.y)} training patients. Only then were the {len(found.split)} cells scored, in one "
        f"stratified 70/30 split and in {found.repeats} × {FOLDS} folds"
    )
    words += "." if found.repeats == REPEATS else f" (the paper has {REPEATS} × {FOLDS})."
    recipe = run.cohorts.table.recipe
    if recipe and (recipe.params or recipe.radiomics != run.study.paper_recipe.radiomics):
        words += " The features were not extracted with the paper's settings, which `extract --paper` gives."
    return words


def _named(values: Sequence[float]) -> dict[str, float]:
    return {name.lower(): value for name, value in zip(MEASURES, values, strict=True)}


def describe_paper(run: TrainingRun, found: Replication) -> Findings:
    grid, method = found.grid, _method(run, found)
    best = grid.best(grid.folds)
    sentence = (
        f"The paper's order of steps gives an AUC of {grid.mean(best, AUC):.2f}, which is optimistic: it selects "
        f"features on the patients that it scores, and takes the best of {len(grid.folds)} cells. "
        f"The honest estimate is {run.estimate}."
    )
    charts = (*grid_charts(grid), _split_table(found, best), *(roc_charts(grid) if len(run.data.classes) == 2 else ()))
    section = Section(
        title="The paper's order of steps (optimistic)",
        paragraphs=(sentence, method),
        charts=(_beside(run, found, best), *map(_marked, charts)),
    )
    metrics = {
        "optimistic": True,
        "sentence": sentence,
        **vars(best),
        **_named(grid.folds[best].mean(axis=0).tolist()),
        "cells": len(grid.folds),
        "repeats": found.repeats,
        "split": {"test_patients": found.tested, **_named(found.split[best])},
    }
    return Findings(sections=(section,), metrics={"paper": metrics}, methods=(method,), warnings=(sentence,))
