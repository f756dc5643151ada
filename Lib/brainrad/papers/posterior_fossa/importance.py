"""Which features the models lean on, and the paper's thesis: those whose densities overlap least."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from brainrad.charts.chart import Cell, Chart, Heatmap, Panels, Plot, Series, Table
from brainrad.charts.colors import PALETTE
from brainrad.core.arrays import Floats
from brainrad.core.text import listed
from brainrad.papers.posterior_fossa.features import density_plot
from brainrad.papers.posterior_fossa.tasks import EXPLAINED, SPLITS, Task
from brainrad.report.describe.search import classifier_title
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.studies.search import CLASSIFIERS
from brainrad.training.dataset import Dataset

_KINDS = {"random-forest": "decrease in impurity", "xgboost": "gain"}
_MAX_NAMED = 6


def _spearman(a: Floats, b: Floats) -> float:
    """Spearman's correlation over the cells that both have. It is NaN where it is undefined."""
    return float(pd.DataFrame({"a": a.ravel(), "b": b.ravel()}).corr("spearman", min_periods=3)["a"]["b"])


def _signed(rho: float) -> str:
    return "undefined" if np.isnan(rho) else f"{rho:z.2f}".replace("-", "−")


def _importance_chart(names: tuple[str, ...], tasks: list[Task], classifier: str, means: Floats) -> Heatmap:
    return Heatmap(
        key=f"importance-{classifier}",
        title=f"{classifier_title(classifier)} importance",
        caption=f"Each feature's share of the {_KINDS[classifier]} in training, averaged over the {SPLITS} splits.",
        row_title="",
        column_title="Task",
        value_title="Importance",
        rows=names,
        columns=tuple(task.name for task in tasks),
        values=means,
        value_range=(0.0, float(means.max()) or 1.0),
    )


def _importance_table(names: tuple[str, ...], tasks: list[Task], classifiers: list[str]) -> Table:
    return Table(
        key="all-importances",
        appendix=True,
        title="Importances of every task and split",
        columns=("Task", "Classifier", "Feature", "Mean", "SD", *(f"Split {n + 1}" for n in range(SPLITS))),
        rows=tuple(
            (task.name, classifier_title(classifier), name, float(one.mean()), float(one.std(ddof=1)), *one.tolist())
            for task in tasks
            for classifier in classifiers
            for name, one in zip(names, task.importances(classifier).T, strict=True)
        ),
    )


def _permutation_chart(names: tuple[str, ...], task: Task) -> Heatmap:
    falls = [np.array([one.permutation for one in fits]).mean(axis=0) for fits in task.fits.values()]
    return Heatmap(
        key="importance-permutation",
        title=f"Permutation importance on {task.name}",
        caption=f"Each feature is shuffled among a split's test patients. The mean of the {SPLITS} splits.",
        row_title="",
        column_title="",
        value_title="Fall in macro F1",
        rows=names,
        columns=tuple(map(classifier_title, task.fits)),
        values=np.column_stack(falls),
        diverging=True,
    )


def _thesis_plot(pairs: list[Task], overlaps: Floats, classifier: str, means: Floats) -> Plot:
    return Plot(
        key=f"thesis-{classifier}",
        title=f"{classifier_title(classifier)}: Spearman's ρ = {_signed(_spearman(overlaps, means))}",
        x_title="Overlap of the densities",
        y_title="Importance",
        x_range=(0.0, 1.0),
        series=tuple(
            Series(name=task.name, x=x, y=y, style="points", color=color)
            for task, x, y, color in zip(pairs, overlaps.T, means.T, cycle(PALETTE), strict=False)
        ),
    )


def _thesis(tasks: list[Task], overlaps: Floats, means: dict[str, Floats]) -> tuple[dict[str, float], list[Chart]]:
    pairs = [task for task in tasks if len(task.classes) == 2]
    means = {classifier: values[:, : len(pairs)] for classifier, values in means.items()}
    rho = {classifier: _spearman(overlaps, values) for classifier, values in means.items()}
    panels = Panels(
        key="importance-overlap",
        title="Importance against overlap",
        caption="A point is one feature for one pair of tumor types.",
        plots=tuple(_thesis_plot(pairs, overlaps, name, means[name]) for name in means if np.isfinite(rho[name])),
        columns=2,
    )
    rows: list[tuple[Cell, ...]] = [
        (task.name, *(_spearman(overlaps[:, k], values[:, k]) for values in means.values()))
        for k, task in enumerate(pairs)
    ]
    table = Table(
        key="importance-overlap-by-pair",
        title="Spearman's ρ of importance and overlap",
        caption="The points share patients and are not independent, so no p-value is given.",
        columns=("Task", *map(classifier_title, means)),
        rows=(*rows, ("All pairs", *rho.values())),
    )
    return rho, [panels, table] if panels.plots else []


def _importance_beside_densities(data: Dataset, features: pd.DataFrame, tasks: list[Task], classifier: str) -> Panels:
    """The paper's Figure 6, for the hardest pair, the easiest pair and all types."""
    pairs = sorted(
        (task for task in tasks if len(task.classes) == 2), key=lambda task: task.scores[classifier][:, -1].mean()
    )
    plots = []
    for task in {task.name: task for task in (*pairs[:1], *pairs[-1:], tasks[-1])}.values():
        means = task.importances(classifier).mean(axis=0)
        order = np.argsort(means)
        ranked = [str(name) for name in features.columns[order]]
        top = order[-_MAX_NAMED:]
        points = Series(
            name="", x=means[top], y=np.arange(len(top), 0.0, -1), style="points", labels=tuple(ranked[-_MAX_NAMED:])
        )
        limits: Any = {"x_range": (0.0, 1.6 * float(means.max())), "y_range": (len(top) + 0.5, 0.3)}
        plots.append(
            Plot(key=task.name, title=task.name, x_title="Importance", y_title="Rank", series=(points,), **limits)
        )
        shown = {data.classes[label] for label in task.classes}
        for title, name in (("Most important", ranked[-1]), ("Least important", ranked[0])):
            plot = density_plot(data, name, features[name].to_numpy())
            plots.append(replace(plot, title=title, series=tuple(one for one in plot.series if one.name in shown)))
    return Panels(
        key="importance-densities",
        title=f"{classifier_title(classifier)} importance, and the densities of the best and worst feature",
        caption="From the top: the hardest pair of tumor types, the easiest pair, and all types together.",
        plots=tuple(plots),
        columns=3,
    )


def describe_importance(data: Dataset, features: pd.DataFrame, tasks: list[Task], overlaps: Floats) -> Findings:
    """The section on importance. `overlaps` holds the overlap of each feature's densities for each pair of classes."""
    names = tuple(features)
    own = [name for name in EXPLAINED if name in tasks[0].fits]
    means = {name: np.column_stack([task.importances(name).mean(axis=0) for task in tasks]) for name in own}
    rho, thesis = _thesis(tasks, overlaps, means)
    words = (
        "The paper's thesis is that the less a feature's densities overlap, the more a model leans on it. Spearman's ρ "
        f"of overlap and importance is {listed([f'{_signed(rho[name])} for {CLASSIFIERS[name]}' for name in own])}, "
        "where −1 would be full agreement. Both come from the same patients, so ρ tends to be below 0 even on noise: "
        "it explains the models, and does not show that they are right."
    )
    charts = (
        *(_importance_chart(names, tasks, name, means[name]) for name in own),
        *(_importance_beside_densities(data, features, tasks, name) for name in own[:1]),
        _importance_table(names, tasks, own),
        _permutation_chart(names, tasks[-1]),
        *thesis,
    )
    return Findings(
        sections=(Section(title="Importance and overlap", paragraphs=(words,) if thesis else (), charts=charts),),
        metrics={"importance_overlap_spearman": rho},
    )
