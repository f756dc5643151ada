"""The features before any model: densities, their overlap, scatter plots and correlations."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np

from brainrad.charts.chart import Chart, Heatmap, Panels, Plot, Series, Table
from brainrad.charts.colors import class_colors
from brainrad.core.arrays import Floats
from brainrad.papers.posterior_fossa.measures import Measures
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.compare import pearson
from brainrad.stats.density import density_grid, kde, overlap
from brainrad.training.dataset import Dataset

_GRID_POINTS = 128


def overlaps(data: Dataset, measures: Measures) -> Floats:
    """Features by pairs of classes."""
    pairs = list(combinations(range(len(data.classes)), 2))
    return np.array([[overlap(one[data.y == a], one[data.y == b]) for a, b in pairs] for one in measures.values.T])


def _density(data: Dataset, name: str, values: Floats) -> Plot:
    samples = [values[data.y == number] for number in range(len(data.classes))]
    grid = density_grid(samples, _GRID_POINTS)
    if np.nanmin(values) > 0:
        grid = grid[grid >= 0]
    colors = class_colors(list(data.classes))
    series = tuple(
        Series(name=data.classes[label], x=grid, y=density, color=colors[label])
        for label, sample in zip(data.classes, samples, strict=True)
        if (density := kde(sample, grid)) is not None
    )
    return Plot(key=name, title=name, x_title=name, y_title="Density", series=series)


def _scatter(data: Dataset, measures: Measures, across: int, up: int) -> Plot:
    x, y, colors = measures.values[:, across], measures.values[:, up], class_colors(list(data.classes))
    series = tuple(
        Series(name=name, x=x[data.y == number], y=y[data.y == number], style="points", color=colors[label])
        for number, (label, name) in enumerate(data.classes.items())
    )
    x_title, y_title = measures.names[across], measures.names[up]
    title = f"{y_title} against {x_title}"
    return Plot(key=f"{x_title}-{y_title}", title=title, x_title=x_title, y_title=y_title, series=series)


def _scatter_matrices(data: Dataset, measures: Measures, densities: list[Plot]) -> list[Panels]:
    # A column of plots shares its axis, and the densities' tails would squeeze the points.
    lows, highs = np.nanmin(measures.values, axis=0), np.nanmax(measures.values, axis=0)
    spans = zip(densities, lows, highs, (highs - lows) / 20, strict=True)
    diagonal = [replace(plot, x_range=(float(low - room), float(high + room))) for plot, low, high, room in spans]
    matrices = []
    for kind, words in (("Ratio", "ratios"), ("Tumor", "tumor means")):
        columns = [column for column, name in enumerate(measures.names) if name.endswith(kind)]
        if len(columns) > 1:
            plots = tuple(
                None if across > up else diagonal[up] if across == up else _scatter(data, measures, across, up)
                for up, across in product(columns, repeat=2)
            )
            key, title = f"scatter-{kind.lower()}", f"The {words} in pairs"
            caption = "A point is a patient. The densities are on the diagonal."
            matrices.append(Panels(key=key, title=title, caption=caption, plots=plots, columns=len(columns)))
    return matrices


def _correlations(measures: Measures) -> tuple[Heatmap, Table]:
    (r, p), names, known = pearson(measures.values), measures.names, np.isfinite(measures.values)
    caption = "Pearson's r over all tumor types together, so it includes the differences between them."
    heatmap = Heatmap(
        key="correlation",
        title="Correlation between features",
        caption=caption,
        row_title="",
        column_title="",
        value_title="Pearson's r",
        rows=names[1:],
        columns=names[:-1],
        values=np.where(np.tri(len(names), k=-1), r, np.nan)[1:, :-1],
        value_range=(-1.0, 1.0),
        diverging=True,
    )
    table = Table(
        key="correlations",
        title="Correlations and their p-values",
        caption="Two-sided, and not adjusted for the number of pairs.",
        columns=("Feature", "With", "Patients", "r", "p"),
        rows=tuple(
            (names[a], names[b], int((known[:, a] & known[:, b]).sum()), float(r[a, b]), float(p[a, b]))
            for a, b in combinations(range(len(names)), 2)
        ),
    )
    return heatmap, table


def explore(data: Dataset, measures: Measures, shared: Floats) -> Findings:
    """`shared` is from `overlaps`."""
    pairs = tuple(map("-".join, combinations(data.classes, 2)))
    densities = [_density(data, name, values) for name, values in zip(measures.names, measures.values.T, strict=True)]
    charts: list[Chart] = [
        Panels(
            key="densities",
            title="Each feature's density by tumor type",
            caption="Gaussian kernel estimates with Scott's bandwidth. Each has an area of 1.",
            plots=tuple(densities),
            columns=min(len(densities), 3),
        ),
        Heatmap(
            key="overlap",
            title="Overlap of the densities",
            caption="The area under both curves: 0 where a feature parts two types, and 1 where it cannot.",
            row_title="",
            column_title="Tumor types",
            value_title="Overlap",
            rows=measures.names,
            columns=pairs,
            values=shared,
            value_range=(0.0, 1.0),
        ),
        *_scatter_matrices(data, measures, densities),
        *(_correlations(measures) if len(measures.names) > 1 else ()),
    ]
    words = f"The {len(data.y)} training patients, as measured. Nothing here is used to fit or choose the model."
    by_pair = {pair: dict(zip(measures.names, one, strict=True)) for pair, one in zip(pairs, shared.T, strict=True)}
    return Findings(
        sections=(Section(title="The features", paragraphs=(words,), charts=tuple(charts)),),
        metrics={"overlap": by_pair},
        methods=(
            "Class densities are Gaussian kernel estimates with Scott's bandwidth, and the overlap of two is the "
            "area under both. Correlations are Pearson's, on the patients who have both features.",
        ),
    )
