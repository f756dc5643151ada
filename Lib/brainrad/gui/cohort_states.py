"""What the steps of the Cohort tab say about their state."""

from pathlib import Path

from slicer.i18n import tr as _

from brainrad.gui.cohort_columns import ColumnsStep
from brainrad.gui.steps import State
from brainrad.scene.cohort_check import CohortCheck

PATIENTS, REGIONS, COLUMNS, TRAIN, RESULTS = range(5)


def patients_summary(check: CohortCheck, table: Path | None, *, is_reading: bool) -> str:
    if not check.rows:
        if is_reading:
            return _("Looking for patients...")
        return _("The patients are those of {name}.").format(name=table.name) if table and check.table else ""
    kept = [row for row in check.rows if not row.entry.left_out]
    groups = {
        _("{count} with a problem"): [row for row in kept if row.problems],
        _("{count} with segments to choose in step 2"): [row for row in kept if row.segment_problem],
        _("{count} with a warning"): [row for row in kept if row.is_usable and row.warnings],
        _("{count} without a label"): [row for row in kept if not row.entry.values.get("label")],
        _("{count} left out"): [row for row in check.rows if row.entry.left_out],
    }
    said = [_("{count} patients").format(count=len({row.entry.patient for row in check.rows}))]
    said += [text.format(count=len({row.entry.patient for row in rows})) for text, rows in groups.items() if rows]
    if check.unread:
        said.append(_("{count} masks still to check").format(count=check.unread))
    return f"{', '.join(said)}."


def step_states(
    check: CohortCheck, columns: ColumnsStep, *, is_current: bool, has_results: bool
) -> list[tuple[State, str]]:
    """Return each step's state and a word or two. `is_current` tells whether the feature table can be used."""
    train: tuple[State, str] = ("next", _("ready")) if is_current and not columns.blocker else ("waiting", "")
    if is_current and has_results:
        train = "done", ""
    results: tuple[State, str] = ("done", "") if has_results else ("waiting", "")
    return [
        _patients(check),
        _regions(check, is_current=is_current),
        _columns(check, columns),
        train,
        results,
    ]


def _patients(check: CohortCheck) -> tuple[State, str]:
    if check.matching.error:
        return "problem", _("error")
    if not check.rows:
        return ("done", _("table")) if check.table else ("next", _("choose"))
    usable = [row for row in check.rows if not row.problems]
    count, total = (len({row.entry.patient for row in rows}) for rows in (usable, check.rows))
    words = str(count) if count == total else _("{count} of {total}").format(count=count, total=total)
    kept = [row for row in check.rows if not row.entry.left_out]
    if any(row.problems for row in kept):
        return "problem", words
    return "warning" if any(row.warnings for row in kept) else "done", words


def _regions(check: CohortCheck, *, is_current: bool) -> tuple[State, str]:
    if is_current:
        return "warning" if check.segment_problems else "done", _("done")
    if check.segment_problems:
        return "problem", _("choose")
    if check.table:
        return "problem", _("error") if check.table.error else _("outdated")
    return ("next", _("extract")) if check.rows else ("waiting", "")


def _columns(check: CohortCheck, columns: ColumnsStep) -> tuple[State, str]:
    if not (check.rows or check.choices):
        return "waiting", ""
    if not columns.counts:
        return "problem", _("no labels")
    sizes = list(map(str, columns.counts.values()))
    words = " + ".join(sizes) if len(sizes) <= 3 else _("{count} classes").format(count=len(sizes))
    return "problem" if columns.blocker else "done", words
