"""Performance by sex, age and site."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Table
from brainrad.core.arrays import Array
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.intervals import auc_metrics
from brainrad.stats.predictions import Predictions
from brainrad.tables.values import MAX_CATEGORIES


def _subgroups(frame: pd.DataFrame) -> Iterator[tuple[str, Array]]:
    """Each subgroup's name and its rows. Age is cut at its median."""
    for name in ("sex", "age", "site"):
        if name not in frame or frame[name].nunique() < 2:
            continue
        column = frame[name]
        if name == "age" and pd.api.types.is_numeric_dtype(column):
            cut = float(f"{column.median():.2g}")
            yield f"Age under {cut:g}", (column < cut).to_numpy()
            yield f"Age {cut:g} or over", (column >= cut).to_numpy()
        elif column.nunique() <= MAX_CATEGORIES:
            for level in sorted(column.dropna().unique()):
                shown = f"{level:g}" if isinstance(level, float) else level
                yield f"{name.capitalize()}: {shown}", (column == level).to_numpy(dtype=bool, na_value=False)


def describe_subgroups(predictions: Predictions, frame: pd.DataFrame) -> Findings:
    """The figures of each subgroup that the table allows. `frame` is indexed by the ids of `predictions`."""
    rates = ("sensitivity", "specificity") if len(predictions.classes) == 2 else ("accuracy",)
    rows: list[tuple[Cell, ...]] = []
    metrics = {}
    for name, members in _subgroups(frame.loc[predictions.patients]):
        if members.any():
            part = predictions.subset(members)
            # A subgroup has too few patients in one fold, so the folds are pooled.
            auc, own = part.auc_within(np.zeros(len(part))), part.rates()
            estimates = {"auc": auc, **{rate: own[rate] for rate in rates}}
            cells = (with_interval(one.value, one.interval) if one else None for one in estimates.values())
            rows.append((name, part.patient_count, *cells))
            values = {key: one.value if one else None for key, one in estimates.items()}
            metrics[name] = {"patients": part.patient_count, **values, **auc_metrics(auc)}
    if not rows:
        return Findings()
    table = Table(
        key="subgroups",
        title="Performance by subgroup",
        caption="In brackets, 95% intervals. Subgroups are small, so intervals that overlap widely show no difference.",
        columns=("Subgroup", "Patients", "AUC", *map(str.capitalize, rates)),
        rows=tuple(rows),
    )
    return Findings(
        sections=(Section(title="Subgroups", charts=(table,), main=(table.key,)),),
        metrics={"subgroups": metrics},
        evidence={"subgroups": "Subgroups has the performance by sex, age and site, as far as the table gives them."},
    )
