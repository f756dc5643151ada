"""The paper's Tables 2 to 8, the heat map of filter bank by classifier, and the classifiers' ROC curves."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from brainrad.charts.chart import Cell, Chart, Heading, Heatmap, Plot, Table
from brainrad.charts.performance import roc_chart
from brainrad.papers.gbm_vs_met.grid import ACCURACY, AUC, F1, MEASURES, NO_WAVELET, WaveletGrid
from brainrad.report.describe.search import classifier_title
from brainrad.studies.search import Candidate

_CALLS = "The likelier class is called, without calibration. F1 is the positive class's, or the mean of three or more."


def _folds(grid: WaveletGrid) -> str:
    return f"Means over {len(next(iter(grid.measures.values())))} folds."


def _dropped(grid: WaveletGrid) -> str:
    full = len(grid.measures) == (len(grid.banks) + 1) * len(grid.classifiers)
    return "" if full else " Empty cells were dropped early: slow classifiers ran only where the fast ones did best."


def _without_wavelets(grid: WaveletGrid) -> Table:
    return Table(
        key="table-2",
        title="Classifiers without wavelets (as in the paper's Table 2)",
        caption=f"{_folds(grid)} {_CALLS}",
        columns=("Classifier", *MEASURES),
        rows=tuple(
            (classifier_title(name), *grid.measures[Candidate(NO_WAVELET, name)].mean(axis=0).tolist())
            for name in grid.classifiers
        ),
    )


def _means(grid: WaveletGrid, features: str, measure: int) -> list[float]:
    return [grid.mean(Candidate(features, name), measure) for name in grid.classifiers]


def _by_bank(grid: WaveletGrid, number: int, measure: int) -> Table:
    return Table(
        key=f"table-{number}",
        title=f"{MEASURES[measure]} by filter bank (as in the paper's Table {number})",
        caption=_folds(grid) + _dropped(grid),
        columns=("Bank", *map(classifier_title, grid.classifiers)),
        rows=tuple((bank, *_means(grid, bank, measure)) for bank in grid.banks),
    )


def _gain_row(grid: WaveletGrid, classifier: str, measure: int) -> tuple[Cell, ...]:
    best, plain = grid.best_bank(classifier, measure), Candidate(NO_WAVELET, classifier)
    after, before, p = grid.mean(best, measure), grid.mean(plain, measure), grid.p_value(best, plain, measure)
    change = round(100 * (after / before - 1)) if before else None
    adjusted = None if p is None else min(1.0, p * len(grid.banks))
    return classifier_title(classifier), best.features, after, before, change, adjusted


def _gain(grid: WaveletGrid, number: int, measure: int) -> Table:
    caption = "Corrected resampled t-tests."
    if len(grid.banks) > 1:
        caption += (
            f" The best of {len(grid.banks)} banks tends to look better by chance alone, so p is multiplied by "
            f"{len(grid.banks)} (Bonferroni)."
        )
    return Table(
        key=f"table-{number}",
        title=f"{MEASURES[measure]} with and without wavelets (as in the paper's Table {number})",
        caption=caption,
        columns=("Classifier", "Best bank", "With wavelets", "Without", "Change (%)", Heading("p", "p-value")),
        rows=tuple(_gain_row(grid, name, measure) for name in grid.classifiers),
    )


def _heat_map(grid: WaveletGrid) -> Heatmap:
    values = np.array([_means(grid, features, AUC) for features in (NO_WAVELET, *grid.banks)])
    return Heatmap(
        key="wavelet-grid",
        title="AUC by filter bank and classifier",
        caption=f"{_folds(grid)} The highest cell owes part of its lead to chance.{_dropped(grid)}",
        row_title="Filter bank",
        column_title="Classifier",
        value_title="AUC",
        rows=("No wavelet", *grid.banks),
        columns=tuple(map(classifier_title, grid.classifiers)),
        values=values,
        # A scale fitted to the cells would make noise look like structure.
        value_range=(min(0.5, np.floor(10 * np.nanmin(values)) / 10), 1.0),
    )


def grid_charts(grid: WaveletGrid) -> tuple[Chart, ...]:
    """The heat map and Tables 2 to 8, or Table 2 alone where there are no wavelets."""
    if not grid.banks:
        return (_without_wavelets(grid),)
    return (
        _heat_map(grid),
        _without_wavelets(grid),
        *(_by_bank(grid, number, measure) for number, measure in ((3, ACCURACY), (4, F1), (5, AUC))),
        *(_gain(grid, number, measure) for number, measure in ((6, AUC), (7, ACCURACY), (8, F1))),
    )


def _roc_curves(grid: WaveletGrid, cells: list[Candidate], group: str) -> Plot:
    curves = {}
    for cell in cells:
        name = classifier_title(cell.classifier)
        curves[name if cell.features == NO_WAVELET else f"{name}, {cell.features}"] = grid.cells[cell]
    chart = roc_chart(curves, key=f"roc-{group.replace(' ', '-')}", title=f"ROC curves {group}")
    if cells[0].features != NO_WAVELET and len(grid.banks) > 1:
        return replace(chart, caption=f"{chart.caption} Each classifier has its best bank, which flatters it.")
    return chart


def roc_charts(grid: WaveletGrid) -> tuple[Chart, ...]:
    """ROC curves with and without wavelets, and a test for each pair of classifiers. It needs two classes."""
    groups = {"Without wavelets": [Candidate(NO_WAVELET, name) for name in grid.classifiers]}
    if grid.banks:
        groups["With wavelets"] = [grid.best_bank(name) for name in grid.classifiers]
    columns = ["A", "B"]
    for group in groups:
        columns += [Heading("AUC of A", group=group), Heading("AUC of B", group=group), Heading("p", "p-value", group)]
    rows = []
    for a, b in combinations(range(len(grid.classifiers)), 2):
        row: list[Cell] = [classifier_title(grid.classifiers[a]), classifier_title(grid.classifiers[b])]
        for cells in groups.values():
            row += [grid.mean(cells[a], AUC), grid.mean(cells[b], AUC), grid.p_value(cells[a], cells[b])]
        rows.append(tuple(row))
    table = Table(
        key="roc-tests",
        title="Differences in AUC between classifiers",
        caption="Corrected resampled t-tests, not adjusted for the number of pairs or the choice of bank.",
        columns=tuple(columns),
        rows=tuple(rows),
    )
    return (*(_roc_curves(grid, cells, group.lower()) for group, cells in groups.items()), table)
