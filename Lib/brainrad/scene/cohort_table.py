"""A cohort's feature table as the Cohort tab sees it: with the labels and the patients that the grid shows."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.labels import known_variables
from brainrad.core.errors import BrainradError, InputError, TableError
from brainrad.core.facts import DIAGNOSTICS
from brainrad.core.text import listed
from brainrad.studies.classes import MIN_CLASS_SIZE, class_of, find_classes
from brainrad.studies.study import Study
from brainrad.tables.choices import ColumnChoices, column_choices
from brainrad.tables.columns import GROUP, is_diagnostic, is_radiomic
from brainrad.tables.save import WARNINGS, row_roles, save_stamped
from brainrad.tables.sheet import Sheet, cell_text, columns_of, read_sheet
from brainrad.tables.stamp import take_stamp
from brainrad.tables.values import categories


@dataclass(frozen=True, kw_only=True)
class TableFacts:
    """What a feature table says of its patients, or why it cannot be read."""

    error: str = ""
    rows: int = 0
    choices: ColumnChoices | None = None
    # The clinical predictors that the table itself records.
    clinical: tuple[str, ...] = ()
    lesions: Mapping[str, int] = field(default_factory=dict)
    warnings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)


def table_facts(path: Path) -> TableFacts | None:
    """Return None where there is no such file."""
    return _facts(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else None


@lru_cache(maxsize=4)
def _facts(path: Path, _modified: int) -> TableFacts:
    try:
        whole = read_sheet(path)
        (stamp, sheet), choices = take_stamp(whole), column_choices(whole)
    except BrainradError as error:
        return TableFacts(error=str(error))
    lesions: dict[str, int] = {}
    warnings: dict[str, tuple[str, ...]] = {}
    for name, count, warning in zip(
        *(_cells(sheet, title) for title in ("patient", f"{DIAGNOSTICS}lesions", WARNINGS)), strict=True
    ):
        for patient in {name, _owner(name)}:
            lesions.setdefault(patient, int(count) if count.isdecimal() else 1)
            if warning:
                warnings.setdefault(patient, (warning,))
    return TableFacts(
        rows=len(sheet.lines),
        choices=choices,
        clinical=stamp.roles.clinical,
        lesions=lesions,
        warnings=warnings,
        left_out=stamp.left_out,
    )


def _cells(sheet: Sheet, title: str) -> list[str]:
    return sheet.text(title) if title in sheet.columns else [""] * len(sheet.lines)


def _owner(row_id: str) -> str:
    return re.sub(r" lesion \d+$", "", row_id)


def save_as_shown(table: Path, entries: Sequence[CohortEntry], left_out: Mapping[str, str], out: Path) -> None:
    """Copy the table's features for `entries`, with their labels and clinical values in place of the table's own."""
    stamp, sheet = take_stamp(read_sheet(table))
    by_patient = {entry.patient: entry for entry in entries}
    known = {}
    for line, name in enumerate(_cells(sheet, "patient")):
        if entry := by_patient.get(name):
            known[line] = {"patient": name, **entry.values}
        elif entry := by_patient.get(_owner(name)):
            known[line] = {"patient": name, **entry.values, GROUP: entry.values.get(GROUP) or entry.patient}
    if not known:
        raise TableError(f"No patient of the grid is in {table.name}.")
    columns = columns_of(list(known.values()))
    imaging = [title for title in sheet.columns if is_radiomic(title) or title in stamp.roles.imaging]
    for title in imaging:
        columns[title] = [_number(sheet.columns[title][line]) for line in known]
    for title in (title for title in sheet.columns if title == "reader" or is_diagnostic(title)):
        columns[title] = [sheet.columns[title][line] for line in known]
    roles = row_roles(known_variables(entries), imaging)
    save_stamped(columns, replace(stamp, left_out=left_out, roles=roles), out, overwrite=True)


def _number(cell: str) -> float | str:
    with suppress(ValueError):
        return float(cell)
    return cell


def class_counts(study: Study, entries: Collection[CohortEntry]) -> Counter[str]:
    """Count the training patients of each class."""
    trained = [entry for entry in entries if entry.values.get("split") in (None, "train")]
    labels = categories([cell_text(entry.values.get("label")) for entry in trained])
    pairs = {
        (class_of(label, study.classes, study.aliases), entry.values.get(GROUP) or entry.patient)
        for label, entry in zip(labels, trained, strict=True)
        if label
    }
    return Counter(sorted(label for label, _ in pairs))


def class_problem(study: Study, counts: Mapping[str, int], positive: str | None) -> str:
    """Say why training would refuse these classes, if it would."""
    if not counts:
        return "No patient has a label. Choose the `label_column`, or type the labels in the grid of patients."
    if few := [f"{label} has {count}" for label, count in counts.items() if count < MIN_CLASS_SIZE]:
        return f"Training needs {MIN_CLASS_SIZE} or more patients in each class, and {listed(few)}."
    try:
        find_classes(counts, study, positive)
    except TableError as error:
        return str(error)
    except InputError:
        return "Choose the `positive`: the one that sensitivity refers to."
    return ""
