"""The baseline table: each variable compared between outcomes, and between cohorts."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from brainrad.charts.cells import UNDEFINED
from brainrad.charts.chart import Cell, Heading, Table
from brainrad.core.arrays import Array, Floats
from brainrad.core.text import capitalized
from brainrad.stats.compare import (
    GroupTest,
    compare_counts,
    compare_means,
    compare_ranks,
    is_skewed,
    standardized_difference,
)

# A column that is free text would otherwise list, and so identify, every patient.
_MAX_LEVELS = 12
_COHORT_ORDER = {"train": 0, "internal": 1, "external": 2}


def _mean_and_sd(values: Floats) -> str:
    if len(values) < 2:
        return f"{values[0]:.4g}" if len(values) else UNDEFINED
    mean, sd = values.mean(), values.std(ddof=1)
    decimals = max(1 - math.floor(math.log10((sd if np.ptp(values) else abs(mean)) or 1)), 0)
    return f"{mean:.{decimals}f} ± {sd:.{decimals}f}" if decimals < 7 else f"{mean:.2e} ± {sd:.1e}"


def _median_and_quartiles(values: Floats) -> str:
    if not len(values):
        return UNDEFINED
    low, median, high = (f"{float(f'{value:.3g}'):g}" for value in np.percentile(values, [25, 50, 75]))
    return f"{median} ({low}–{high})"


def _count(has: Array) -> str:
    return f"{has.sum()} ({has.mean():.0%})" if len(has) else UNDEFINED


def _typed(column: ArrayLike) -> tuple[Array, Array]:
    """The values as floats or else as text, and which are known. A column of two codes is a category."""
    cells = np.asarray(column, dtype=object)
    known = np.array([bool(v) if isinstance(v, str) else isinstance(v, Real) and math.isfinite(v) for v in cells])
    present = set(cells[known])
    if any(isinstance(v, str | bool) for v in present) or (len(present) <= 2 and present <= {0, 1, 2}):
        return np.array([f"{v:g}" if isinstance(v, float) else str(v) for v in cells]), known
    return np.where(known, cells, np.nan).astype(float), known


def _has_smd(blocks: list[list[Array]]) -> bool:
    """A standardized difference needs two classes, and there is room for it beside one cohort only."""
    return len(blocks) == 1 and len(blocks[0]) == 2


def _variable_rows(
    name: str, column: ArrayLike, blocks: list[list[Array]], cohorts: list[Array]
) -> Iterator[list[Cell]]:
    """The rows of one variable. `blocks` holds, for each cohort, which patients have each outcome."""
    values, known = _typed(column)
    numeric = values.dtype.kind == "f"
    skewed = numeric and is_skewed(values[known])
    summary = _median_and_quartiles if skewed else _mean_and_sd
    levels = [] if numeric else np.unique(values[known]).tolist()
    if len(levels) > _MAX_LEVELS:
        name, levels = f"{name} ({len(levels)} categories, not compared)", []

    def compare(groups: list[Array]) -> GroupTest | None:
        if numeric:
            return (compare_ranks if skewed else compare_means)([values[group] for group in groups])
        return compare_counts([[np.sum(values[g] == level) for g in groups] for level in levels]) if levels else None

    tests = [compare(groups) for groups in blocks]
    if len(cohorts) > 1:
        tests.append(compare(cohorts))
    head: list[Cell] = [capitalized(name)]
    has_smd = _has_smd(blocks)
    for groups, test in zip(blocks, tests, strict=False):
        head += [*(summary(values[g & known]) if numeric else "" for g in groups), test.p if test else None]
        if has_smd:
            numbers = values if numeric else values == (levels or [""])[0]
            difference = standardized_difference(*(numbers[group & known] for group in groups))
            head.append(f"{difference:.2f}" if difference is not None and len(levels) <= 2 else None)
    head += [test.p if test else None for test in tests[len(blocks) :]]
    yield [*head, " or ".join(sorted({test.test for test in tests if test}))]

    details = [(level, values == level, known) for level in levels]
    if not known.all():
        details.append(("missing", ~known, np.ones_like(known)))
    for level, has, among in details:
        cells = [cell for groups in blocks for cell in (*(_count(has[group & among]) for group in groups), "")]
        yield [f"\N{EM SPACE}{level}", *cells, *[""] * (len(head) - len(cells))]


def baseline_table(
    variables: Mapping[str, ArrayLike],
    labels: ArrayLike,
    *,
    classes: Mapping[str, str] | None = None,
    cohorts: ArrayLike | None = None,
    key: str = "baseline",
    title: str = "Baseline characteristics",
) -> Table:
    """Summarize each variable for each class in each cohort. `classes` gives the name of each label."""
    outcome = np.asarray(labels, dtype=str)
    cohort = np.full(len(outcome), "") if cohorts is None else np.asarray(cohorts, dtype=str)
    names = sorted(set(cohort.tolist()), key=lambda name: (_COHORT_ORDER.get(name, len(_COHORT_ORDER)), name))
    classes = classes or {label: label for label in np.unique(outcome).tolist()}
    members = [cohort == name for name in names]
    blocks = [[member & (outcome == label) for label in classes] for member in members]

    columns, sizes = ["Characteristic"], list[Cell](["Patients"])
    for name, groups in zip(names, blocks, strict=True):
        group = name.capitalize() if len(names) > 1 else ""
        columns += [*(Heading(name, group=group) for name in classes.values()), Heading("p", "p-value", group)]
        sizes += [*(int(rows.sum()) for rows in groups), ""]
    caption = "Mean ± SD, median (quartiles) if skewed, or patients (% of those with a value). P is unadjusted."
    if _has_smd(blocks):
        columns.append("SMD")
        caption += " SMD is the standardized mean difference."
    if len(names) > 1:
        columns.append(Heading("p", "p-value", "Between cohorts"))
    columns.append("Test")
    rows = [sizes + [""] * (len(columns) - len(sizes))]
    for name, column in variables.items():
        rows += _variable_rows(name, column, blocks, members)
    return Table(
        key=key,
        title=title,
        caption=caption,
        columns=tuple(columns),
        rows=tuple(map(tuple, rows)),
    )
