"""What the LASSO selected: its path on all training patients, and how steady its choice is across the folds."""

from collections import Counter
from functools import partial

import numpy as np

from brainrad.charts.chart import Bars, Chart, Plot, Series, Table
from brainrad.charts.colors import GRAY, PALETTE
from brainrad.core.arrays import Array, Floats
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.classifiers import fitting
from brainrad.training.lasso import FOLDS, Lasso, path
from brainrad.training.run import TrainingRun
from brainrad.training.screening import mrmr

_POINTS = 60
_MAX_BARS = 20
_X_TITLE = "log₁₀ of the penalty λ"


def _mark(lasso: Lasso, values: Floats) -> Series:
    x = np.full(2, np.log10(lasso.penalty))
    return Series(name="Chosen penalty", x=x, y=np.array([values.min(), values.max()]), style="dashed")


def _coefficients(run: TrainingRun, y: Array, penalties: Floats) -> Floats:
    """Penalties by stable features."""
    z, count = run.fitter.z[:, run.fitter.stable], run.settings.search.mrmr
    columns = mrmr(z, y, count=count) if count else np.arange(z.shape[1])
    weights = np.zeros((len(penalties), z.shape[1]))
    weights[:, columns] = [some for some, _ in path(z[:, columns], y, penalties)]
    return weights


def _path_chart(run: TrainingRun, lasso: Lasso, y: Array, suffix: str) -> Plot:
    last = min(lasso.penalties[-1], lasso.penalty)
    penalties = np.union1d(np.geomspace(lasso.penalties[0], last, _POINTS), [lasso.penalty])[::-1]
    weights = _coefficients(run, y, penalties)
    curve, kept = partial(Series, x=np.log10(penalties)), np.count_nonzero(lasso.weights)
    named = np.argsort(-np.abs(lasso.weights), kind="stable")[: min(kept, len(PALETTE))]
    others = np.setdiff1d(np.flatnonzero(weights.any(axis=0)), named)
    names = [run.data.columns[column].name for column in run.fitter.stable[named]]
    caption = f"On all training patients. The chosen penalty keeps {kept} of {len(lasso.weights)} features"
    caption += f", and the {len(named)} largest are named." if kept > len(named) else "."
    if lasso.too_few:
        caption += " The penalty of least deviance kept fewer than two, so the first two on the path were taken."
    return Plot(
        key=f"lasso-path{suffix}",
        title=f"LASSO path{suffix}",
        caption=caption,
        x_title=_X_TITLE,
        y_title="Coefficient (log odds per SD)",
        series=(
            *(curve(name="Other features", y=weights[:, i], color=GRAY) for i in others),
            *(curve(name=name, y=weights[:, i], color=c) for name, i, c in zip(names, named, PALETTE, strict=False)),
            _mark(lasso, weights),
        ),
    )


def _deviance_chart(lasso: Lasso, suffix: str) -> Plot:
    curve = partial(Series, name="Deviance", x=np.log10(lasso.penalties), y=lasso.deviance, color=PALETTE[0])
    return Plot(
        key=f"lasso-deviance{suffix}",
        title=f"Choice of the LASSO's penalty{suffix}",
        caption=f"Cross-validated in up to {FOLDS} folds. Smaller penalties were not tried once it stopped improving.",
        x_title=_X_TITLE,
        y_title="Binomial deviance",
        series=(curve(), curve(style="points"), _mark(lasso, lasso.deviance)),
    )


def lasso_charts(run: TrainingRun) -> tuple[Chart, ...]:
    """The path and its cross-validation; with more than two classes, those of each class against the rest."""
    classes, charts = list(run.data.classes), []
    with fitting():
        for k, lasso in enumerate(run.fitter.lassos, start=1 if len(classes) == 2 else 0):
            suffix = f", {classes[k]} against the rest" if len(classes) > 2 else ""
            charts += [_path_chart(run, lasso, (run.data.y == k).astype(int), suffix), _deviance_chart(lasso, suffix)]
    return tuple(charts)


def selection_counts(run: TrainingRun) -> dict[str, int]:
    """In how many outer folds each feature was selected, most first. It has those selected on all patients too."""
    counts = Counter(
        c for outer in run.nested.outer_folds if outer.split.selection for c in outer.split.selection.selected
    )
    with fitting():
        ranked = sorted({*counts, *run.fitter.selected}, key=lambda column: (-counts[column], column))
    return {run.data.columns[column].name: counts[column] for column in ranked}


def frequency_charts(run: TrainingRun) -> tuple[Bars, Table]:
    counts, folds = selection_counts(run), len(run.nested.outer_folds)
    final = {run.data.columns[column].name for column in run.fitter.selected}
    shown = tuple(counts)[:_MAX_BARS]
    caption = (
        "Blue ones were also selected on all training patients. The folds share most of their patients, "
        "so even a feature of pure noise can be selected in all of them."
    )
    if len(shown) < len(counts):
        caption = f"These are the first {len(shown)} of {len(counts)} features. {caption}"
    bars = Bars(
        key="selection-frequency",
        title="How often each feature was selected",
        caption=caption,
        value_title=f"Share of the {folds} outer folds (%)",
        names=shown,
        values=np.array([100 * counts[name] / folds for name in shown]),
        colors=tuple(PALETTE[0] if name in final else GRAY for name in shown),
    )
    table = Table(
        key="selected-features",
        appendix=len(counts) > _MAX_BARS,
        title="Selected features",
        caption="Every feature that the LASSO selected at least once.",
        columns=("Feature", f"Outer folds, of {folds}", "On all training patients"),
        rows=tuple((name, count, "selected" if name in final else "") for name, count in counts.items()),
    )
    return bars, table


def describe_selection(run: TrainingRun) -> Findings:
    section = Section(title="Feature selection", charts=(*lasso_charts(run), *frequency_charts(run)))
    return Findings(sections=(section,), metrics={"selected_in_folds": selection_counts(run)})
