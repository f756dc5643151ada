"""The paper's own order of steps: select on all patients first, then split them, for every cell of the grid."""

import hashlib
import shutil
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from brainrad.charts.chart import Table
from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import OutputError
from brainrad.core.files import new_file
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.core.text import capitalized, duration
from brainrad.papers.gbm_vs_met.charts import grid_charts, roc_charts
from brainrad.papers.gbm_vs_met.grid import AUC, MEASURES, NO_WAVELET, WaveletGrid, paper_cells
from brainrad.papers.paper_order import paper_order_findings
from brainrad.report.findings import Findings
from brainrad.stats.predictions import Predictions
from brainrad.studies.search import Candidate
from brainrad.training.candidates import choose_candidates
from brainrad.training.classifiers import fitting, new_classifier, versions
from brainrad.training.fit import Fit, View
from brainrad.training.folds import FOLDS, assign_folds, split_patients
from brainrad.training.run import TrainingRun

REPEATS = 100
TEST_SHARE = 0.3
_SELECTED_FIRST = "Features were selected on the scored patients too, which also voids any test."


def _fit_and_score(task: tuple[Floats, Array], *, y: Array, classifiers: Sequence[str], seed: int) -> Floats:
    """Probabilities, as classifiers by test patients by classes."""
    x, test = task
    view = View(np.arange(x.shape[1]))
    with fitting():
        fits = (Fit(view, new_classifier(name, seed).fit(x[~test], y[~test])) for name in classifiers)
        return np.array([fit.probabilities(x[test]) for fit in fits])


@dataclass(frozen=True, eq=False, kw_only=True)
class _GridInputs:
    """What the classifiers are given, without wavelets and with each bank."""

    features: dict[str, Floats]
    y: Array
    groups: Array
    classifiers: tuple[str, ...]
    seed: int

    @property
    def cells(self) -> list[Candidate]:
        return [Candidate(features, name) for features in self.features for name in self.classifiers]

    @cached_property
    def digest(self) -> str:
        """A hash of all that a repeat's result depends on, besides its folds."""
        arrays = [self.y, self.groups, *self.features.values()]
        settings = repr((self.cells, self.seed, versions(), [x.shape for x in arrays]))
        return hashlib.sha256(b"".join([settings.encode(), *(x.tobytes() for x in arrays)])).hexdigest()

    def score(self, tests: Array, stage: str, progress: Progress) -> Floats:
        """Cells by patients by classes. Each row of `tests` masks the patients that one round of fits leaves out."""
        work = partial(_fit_and_score, y=self.y, classifiers=self.classifiers, seed=self.seed)
        done = iter(run_all(work, [(x, test) for test in tests for x in self.features.values()], stage, progress))
        probabilities = np.zeros((len(self.cells), len(self.y), self.y.max() + 1))
        for test in tests:
            probabilities[:, test] = np.concatenate([next(done) for _ in self.features])
        return probabilities


def _load_checkpoint(path: Path) -> Floats | None:
    """A finished repeat, or None where its file is absent or damaged, which the file's checksum shows."""
    with suppress(OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile), path.open("rb") as file:
        return np.load(file)["probabilities"]
    return None


def _cross_validate(
    inputs: _GridInputs, repeats: int, *, checkpoints: Path | None, fold_seconds: float, progress: Progress
) -> WaveletGrid:
    """Each finished repeat is kept in `checkpoints` for a stopped run to resume. A finished run removes the folder."""
    folds = np.array([assign_folds(inputs.y, FOLDS, (inputs.seed, r), inputs.groups) for r in range(repeats)])
    paths = {r: checkpoints / f"{inputs.digest}-{r}.npz" for r in range(repeats)} if checkpoints else {}
    found = {r: stored for r, path in paths.items() if (stored := _load_checkpoint(path)) is not None}
    missing, fits = [r for r in range(repeats) if r not in found], FOLDS * len(inputs.cells)
    resumed = f", {len(found)} of {repeats} repeats resumed" if found else ""
    stage = f"Paper's folds (about {duration(len(missing) * FOLDS * fold_seconds)} in all{resumed})"

    def show(finished: int, _: str, done: int, total: int) -> None:
        progress(stage, finished * fits + done * fits // total, len(missing) * fits)

    for finished, r in enumerate(missing):
        found[r] = inputs.score(folds[r] == np.arange(FOLDS)[:, None], stage, partial(show, finished))
        if paths:
            # A full or read-only disk costs only the time to fit again.
            with suppress(OutputError), new_file(paths[r], overwrite=True) as staged:
                np.savez(staged, probabilities=found[r])
    if checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)
        with suppress(OSError):  # The cache folder goes too, unless it holds measurements.
            checkpoints.parent.rmdir()
    by_cell = zip(inputs.cells, np.stack([found[r] for r in range(repeats)], axis=1), strict=True)
    return WaveletGrid(
        {cell: Predictions(y=inputs.y, probabilities=p, folds=folds, groups=inputs.groups) for cell, p in by_cell}
    )


def replicate(run: TrainingRun, *, checkpoints: Path | None, progress: Progress) -> tuple[WaveletGrid, WaveletGrid]:
    """The grids of the repeated folds and of the 70/30 split, with every cell that the table can feed."""
    cells, y = paper_cells(choose_candidates(run.data, run.study.full).compared), run.data.y
    with fitting():
        names = dict.fromkeys(cell.features for cell in cells)
        features = {name: run.fitter.view(name).apply(run.fitter.z) for name in names}
    classifiers = tuple(dict.fromkeys(cell.classifier for cell in cells))
    inputs = _GridInputs(
        features=features, y=y, groups=run.data.groups, classifiers=classifiers, seed=run.settings.seed
    )
    rows = np.arange(len(y))
    test = np.isin(rows, split_patients(y, inputs.groups, test_share=TEST_SHARE, seed=inputs.seed)[1])
    # The split costs what one fold does, on these very workers, and so times the rest.
    start = time.monotonic()
    by_cell = zip(inputs.cells, inputs.score(test[None], "Paper's 70/30 split", progress), strict=True)
    seconds, repeats = time.monotonic() - start, run.options.repeats or REPEATS
    split = WaveletGrid(
        {cell: Predictions(y=y, probabilities=p, groups=inputs.groups).subset(test) for cell, p in by_cell}
    )
    return _cross_validate(inputs, repeats, checkpoints=checkpoints, fold_seconds=seconds, progress=progress), split


def _method(run: TrainingRun, cells: int, repeats: int) -> str:
    words = (
        "For comparison with the paper's order of steps, filtering, z-scoring and the LASSO were also fitted once on "
        f"all {len(run.data.y)} training patients. Only then were the {cells} cells scored, in one "
        f"stratified 70/30 split and in {repeats} × {FOLDS} folds"
    )
    words += "." if repeats == REPEATS else f" (the paper has {REPEATS} × {FOLDS})."
    recipe = run.cohorts.table.recipe
    if recipe and (recipe.params or recipe.radiomics != run.study.paper_recipe.radiomics):
        words += " The features were not extracted with the paper's settings."
    return words


def describe_replication(run: TrainingRun, grid: WaveletGrid, split: WaveletGrid) -> Findings:
    """The paper's tables from the two grids that `replicate` gives."""
    best = grid.best(grid.cells)
    tested, repeats = len(split.cells[best]), len(grid.cells[best].calls)
    shown = dict.fromkeys([*(cell for cell in split.cells if cell.features == NO_WAVELET), best])
    table = Table(
        key="split",
        title="The 70/30 split",
        caption=f"Classifiers were fitted on {len(run.data.y) - tested} patients and scored on {tested}.",
        columns=("Pipeline", *MEASURES),
        rows=tuple((capitalized(cell.title), *split.measures[cell][0].tolist()) for cell in shown),
    )
    charts = [*grid_charts(grid), table]
    if len(run.data.classes) == 2:
        charts += roc_charts(grid)

    def of_best(source: WaveletGrid) -> dict[str, float]:
        return {name.lower(): source.mean(best, measure) for measure, name in enumerate(MEASURES)}

    return paper_order_findings(
        run,
        auc=grid.mean(best, AUC),
        flaw=f"it selects features on the patients that it scores, and takes the best of {len(grid.cells)} cells",
        method=_method(run, len(grid.cells), repeats),
        paragraphs=[f"The best cell is the {best.title}. In the 70/30 split its AUC is {split.mean(best, AUC):.2f}."],
        charts=[replace(chart, caption=f"{_SELECTED_FIRST} {chart.caption}") for chart in charts],
        metrics={
            "features": best.features,
            "classifier": best.classifier,
            **of_best(grid),
            "cells": len(grid.cells),
            "repeats": repeats,
            "split": {"test_patients": tested, **of_best(split)},
        },
    )
