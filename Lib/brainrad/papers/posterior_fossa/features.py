"""The paper's features before any model: their densities, overlap, scatter plots and correlations."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from brainrad.charts.chart import Chart, Heading, Heatmap, Panels, Plot, Series, Table
from brainrad.charts.colors import class_colors
from brainrad.core.arrays import Floats
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.density import density_grid, kde, overlap
from brainrad.training.dataset import Dataset
from brainrad.training.run import TrainingRun

_GRID_POINTS = 128


def paper_features(run: TrainingRun) -> pd.DataFrame:
    """The training patients' ratios as measured and, in the paper's order of steps, the two means behind each."""
    frame = run.cohorts.frame.loc[run.data.patients]
    names = [run.data.columns[column].name for column in run.data.having("ratio")]
    if run.options.paper:
        wanted = {name.removesuffix("Ratio") + kind for name in names for kind in ("Tumor", "Parenchyma", "Ratio")}
        known = frame[[name for name in run.cohorts.table.imaging if name in wanted]]
        # A column that is empty for a whole class would give the label away.
        names = list(known.columns[(known.nunique() > 1) & known.notna().groupby(frame["label"]).any().all()])
    return frame[names].astype(float)


def density_overlaps(data: Dataset, features: pd.DataFrame) -> Floats:
    """The overlap of two classes' densities, as features by pairs of classes."""
    pairs = list(combinations(range(len(data.classes)), 2))
    return np.array([[overlap(one[data.y == a], one[data.y == b]) for a, b in pairs] for one in features.to_numpy().T])


def density_plot(data: Dataset, name: str, values: Floats) -> Plot:
    """The density of one feature in each class."""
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


def _scatter(data: Dataset, features: pd.DataFrame, x_title: str, y_title: str) -> Plot:
    x, y, colors = features[x_title].to_numpy(), features[y_title].to_numpy(), class_colors(list(data.classes))
    series = tuple(
        Series(name=name, x=x[data.y == number], y=y[data.y == number], style="points", color=colors[label])
        for number, (label, name) in enumerate(data.classes.items())
    )
    title = f"{y_title} against {x_title}"
    return Plot(key=f"{x_title}-{y_title}", title=title, x_title=x_title, y_title=y_title, series=series)


def _scatter_matrices(data: Dataset, features: pd.DataFrame, densities: dict[str, Plot]) -> Iterator[Panels]:
    def panel(across: str, up: str) -> Plot:
        if across != up:
            return _scatter(data, features, across, up)
        # A column of plots shares its axis, and the density's tails would squeeze the points.
        low, high = float(features[up].min()), float(features[up].max())
        return replace(densities[up], x_range=(low - (high - low) / 20, high + (high - low) / 20))

    for kind, words in (("Ratio", "ratios"), ("Tumor", "tumor means")):
        names = [name for name in features if name.endswith(kind)]
        if len(names) > 1:
            places = product(range(len(names)), repeat=2)
            yield Panels(
                key=f"scatter-{kind.lower()}",
                title=f"The {words} in pairs",
                caption="A point is a patient. The densities are on the diagonal.",
                plots=tuple(None if across > up else panel(names[across], names[up]) for up, across in places),
                columns=len(names),
                scatter_matrix=True,
            )


def correlation_charts(features: pd.DataFrame) -> tuple[Heatmap, Table]:
    """Pearson's r of each pair of features, on the patients who have both."""
    r, names = features.corr(min_periods=3), tuple(features)
    rows = []
    for a, b in combinations(names, 2):
        both = features[[a, b]].dropna()
        p = np.nan if np.isnan(r[a][b]) else pearsonr(both[a], both[b]).pvalue
        rows.append((a, b, len(both), float(r[a][b]), float(p)))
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
        columns=("Feature", "With", "Patients", "r", Heading("p", "p-value")),
        rows=tuple(rows),
    )
    return heatmap, table


def describe_features(data: Dataset, features: pd.DataFrame, overlaps: Floats) -> Findings:
    """The section on the features. `overlaps` is from `density_overlaps`."""
    pairs = tuple(map("-".join, combinations(data.classes, 2)))
    densities = {name: density_plot(data, name, features[name].to_numpy()) for name in features}
    charts: list[Chart] = [
        Panels(
            key="densities",
            title="Each feature's density by tumor type",
            caption="Gaussian kernel estimates with Scott's bandwidth. Each has an area of 1.",
            plots=tuple(densities.values()),
            columns=min(len(densities), 3),
        ),
        Heatmap(
            key="overlap",
            title="Overlap of the densities",
            caption="The area under both curves: 0 where a feature parts two types, and 1 where it cannot.",
            row_title="",
            column_title="Tumor types",
            value_title="Overlap",
            rows=tuple(features),
            columns=pairs,
            values=overlaps,
            value_range=(0.0, 1.0),
        ),
        *_scatter_matrices(data, features, densities),
    ]
    if len(densities) > 1:
        charts += correlation_charts(features.iloc[data.first_lesions])
    who = f"The {len(data.y)} training patients, as measured."
    if len(data.first_lesions) < len(data.y):
        who = f"The {len(data.y)} training lesions, as measured. Correlations take each patient's first."
    words = f"{who} Nothing here is used to fit or choose the model."
    by_pair = {pair: dict(zip(features, one, strict=True)) for pair, one in zip(pairs, overlaps.T, strict=True)}
    return Findings(
        sections=(Section(title="The features", paragraphs=(words,), charts=tuple(charts)),),
        metrics={"overlap": by_pair},
        methods=(
            "Class densities are Gaussian kernel estimates with Scott's bandwidth, and the overlap of two is the "
            "area under both. Correlations are Pearson's, on the patients who have both features.",
        ),
    )
