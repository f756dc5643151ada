"""Which features the models lean on, and the paper's thesis: those whose densities overlap least."""

from itertools import cycle

import numpy as np
from scipy.stats import rankdata

from brainrad.charts.chart import Bars, Cell, Chart, Heatmap, Panels, Plot, Series, Table
from brainrad.charts.colors import PALETTE
from brainrad.core.arrays import Floats
from brainrad.core.text import listed
from brainrad.papers.posterior_fossa.permutation import SHUFFLES
from brainrad.papers.posterior_fossa.tasks import EXPLAINED, SPLITS, Task
from brainrad.report.describe.search import classifier_title
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.compare import pearson
from brainrad.studies.search import CLASSIFIERS
from brainrad.training.run import TrainingRun

_MAX_BARS = 15
_KINDS = {"random-forest": "decrease in impurity", "xgboost": "gain"}


def describe_deployed(run: TrainingRun, falls: Floats) -> Findings:
    """`falls` is from `deployed_importance`."""
    mean, sd = falls.mean(axis=0), falls.std(axis=0, ddof=1)
    read = run.fitter.view(run.nested.choice.candidate.features).columns
    ranked = read[np.argsort(-mean[read], kind="stable")]
    names, shown = [run.data.columns[column].name for column in ranked], ranked[:_MAX_BARS]
    bars = Bars(
        key="model-importance",
        title="What the deployed model leans on",
        caption=f"Mean and SD over {len(falls)} folds. Correlated features stand in for each other, and so score low.",
        value_title="Fall in AUC when the feature is shuffled",
        names=tuple(names[:_MAX_BARS]),
        values=mean[shown],
        errors=sd[shown],
    )
    method = (
        f"For permutation importance, the {run.nested.choice.candidate.title} was refitted in each of {len(falls)} "
        f"outer folds, and each feature was shuffled {SHUFFLES} times among the patients left out."
    )
    return Findings(
        sections=(Section(title="Permutation importance", paragraphs=(method,), charts=(bars,)),),
        metrics={"permutation_importance": dict(zip(names, mean[ranked], strict=True))},
        evidence={"explanation": method},
        methods=(method,),
    )


def spearman(a: Floats, b: Floats) -> float:
    """NaN where it is undefined."""
    pairs = np.column_stack([a.ravel(), b.ravel()])
    return float(pearson(rankdata(pairs[np.isfinite(pairs).all(axis=1)], axis=0))[0][0, 1])


def _signed(rho: float) -> str:
    return "undefined" if np.isnan(rho) else f"{rho:z.2f}".replace("-", "−")


def _own_chart(names: tuple[str, ...], tasks: list[Task], classifier: str, means: Floats) -> Heatmap:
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


def _own_table(names: tuple[str, ...], tasks: list[Task], classifiers: list[str]) -> Table:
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
    falls = [np.array([one.permutation for one in outcomes]).mean(axis=0) for outcomes in task.outcomes.values()]
    return Heatmap(
        key="importance-permutation",
        title=f"Permutation importance on {task.name}",
        caption=f"Each feature is shuffled among a split's test patients. The mean of the {SPLITS} splits.",
        row_title="",
        column_title="",
        value_title="Fall in macro F1",
        rows=names,
        columns=tuple(map(classifier_title, task.outcomes)),
        values=np.column_stack(falls),
        diverging=True,
    )


def _thesis_plot(pairs: list[Task], shared: Floats, classifier: str, means: Floats) -> Plot:
    return Plot(
        key=f"thesis-{classifier}",
        title=f"{classifier_title(classifier)}: Spearman's ρ = {_signed(spearman(shared, means))}",
        x_title="Overlap of the densities",
        y_title="Importance",
        x_range=(0.0, 1.0),
        series=tuple(
            Series(name=task.name, x=x, y=y, style="points", color=color)
            for task, x, y, color in zip(pairs, shared.T, means.T, cycle(PALETTE), strict=False)
        ),
    )


def _thesis(tasks: list[Task], shared: Floats, means: dict[str, Floats]) -> tuple[dict[str, float], list[Chart]]:
    pairs = [task for task in tasks if len(task.classes) == 2]
    means = {classifier: values[:, : len(pairs)] for classifier, values in means.items()}
    rho = {classifier: spearman(shared, values) for classifier, values in means.items()}
    panels = Panels(
        key="importance-overlap",
        title="Importance against overlap",
        caption="A point is one feature for one pair of tumor types.",
        plots=tuple(_thesis_plot(pairs, shared, name, means[name]) for name in means if np.isfinite(rho[name])),
        columns=2,
    )
    rows: list[tuple[Cell, ...]] = [
        (task.name, *(spearman(shared[:, k], values[:, k]) for values in means.values()))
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


def describe_importance(names: tuple[str, ...], tasks: list[Task], shared: Floats) -> Findings:
    """`shared` is the overlap of each feature for each pair."""
    own = [name for name in EXPLAINED if name in tasks[0].outcomes]
    means = {name: np.column_stack([task.importances(name).mean(axis=0) for task in tasks]) for name in own}
    rho, thesis = _thesis(tasks, shared, means)
    words = (
        "The paper's thesis is that the less a feature's densities overlap, the more a model leans on it. Spearman's ρ "
        f"of overlap and importance is {listed([f'{_signed(rho[name])} for {CLASSIFIERS[name]}' for name in own])}, "
        "where −1 would be full agreement. Both come from the same patients, so ρ tends to be below 0 even on noise: "
        "it explains the models, and does not show that they are right."
    )
    charts = (
        *(_own_chart(names, tasks, name, means[name]) for name in own),
        _own_table(names, tasks, own),
        _permutation_chart(names, tasks[-1]),
        *thesis,
    )
    return Findings(
        sections=(Section(title="Importance and overlap", paragraphs=(words,) if thesis else (), charts=charts),),
        metrics={"importance_overlap_spearman": rho},
    )
