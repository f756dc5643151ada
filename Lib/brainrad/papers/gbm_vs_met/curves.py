"""The classifiers' ROC curves, and a test for each pair of them."""

from dataclasses import replace
from itertools import combinations

from brainrad.charts.chart import Cell, Chart, Plot, Table
from brainrad.charts.performance import Scores, roc_chart
from brainrad.papers.gbm_vs_met.grid import AUC, PLAIN, WaveletGrid
from brainrad.report.describe.search import classifier_title
from brainrad.stats.roc import mean_curve
from brainrad.studies.search import Candidate
from brainrad.training.folds import FOLDS


def _curves(grid: WaveletGrid, cells: list[Candidate], *, key: str, title: str) -> Plot:
    scores = [
        Scores(
            name=classifier_title(cell.classifier) + f", {cell.features}" * (cell.features != PLAIN),
            y=grid.y,
            score=grid.scores[cell][0, :, 1],
            auc=grid.mean(cell, AUC),
            curve=mean_curve(grid.y, grid.scores[cell][..., 1], grid.assigned),
        )
        for cell in cells
    ]
    drawn, folds = len(grid.assigned) * FOLDS, len(grid.folds[cells[0]])
    caption = f"Each curve is the mean of {drawn} folds' curves, and each AUC the mean of all {folds} folds'."
    if cells[0].features != PLAIN and len(grid.banks) > 1:
        caption += " Each classifier has its best bank, which flatters it."
    return replace(roc_chart(scores, key=key, title=title), caption=caption)


def _tests(grid: WaveletGrid, a: Candidate, b: Candidate) -> tuple[Cell, ...]:
    """DeLong's test on the pooled folds would ignore the variability of training, and finds differences in noise."""
    return grid.mean(a, AUC), grid.mean(b, AUC), grid.compare(a, b)


def roc_charts(grid: WaveletGrid) -> tuple[Chart, ...]:
    """Of two classes."""
    groups = {"Without wavelets": [Candidate(PLAIN, name) for name in grid.classifiers]}
    if grid.banks:
        groups["With wavelets"] = [grid.best_bank(name) for name in grid.classifiers]
    curves = (
        _curves(grid, cells, key=f"roc-{title.lower().replace(' ', '-')}", title=f"ROC curves {title.lower()}")
        for title, cells in groups.items()
    )
    names = list(map(classifier_title, grid.classifiers))
    table = Table(
        key="roc-tests",
        title="Differences in AUC between classifiers",
        caption="Corrected resampled t-tests, not adjusted for the number of pairs or the choice of bank.",
        columns=("A", "B", *(f"{title}: {name}" for title in groups for name in ("AUC of A", "AUC of B", "p"))),
        rows=tuple(
            (names[a], names[b], *(value for cells in groups.values() for value in _tests(grid, cells[a], cells[b])))
            for a, b in combinations(range(len(names)), 2)
        ),
    )
    return (*curves, table)
