"""A sheet's columns under their standard names and with their types. Feature tables and label sheets share this."""

import re
from dataclasses import dataclass
from typing import Any

from brainrad.core.errors import TableError
from brainrad.imaging.names import words
from brainrad.tables import columns, values
from brainrad.tables.sheet import Sheet

_SPLIT = re.compile(r"(train|internal|external)(?:ing)?(?: (?:validation|test))?(?: (?:set|cohort))?")


@dataclass(frozen=True, kw_only=True)
class Records:
    """Each column is a list of floats, with NaN for missing, or of text, with None."""

    columns: dict[str, list[Any]]
    # The file's name of each column that is no feature, and what it is instead.
    set_aside: dict[str, str]


def read_records(sheet: Sheet, chosen: dict[str, str] | None = None) -> Records:
    """`chosen` maps reserved columns to the names that the user gave for them."""
    reserved = columns.reserved_columns(sheet.columns, sheet.name, chosen or {})
    typed: dict[str, list[Any]] = {role: _reserved(sheet, role, name) for role, name in reserved.items()}
    set_aside = {}
    points = values.decimal_points(sheet)
    for name, cells in sheet.columns.items():
        if name in reserved.values():
            continue
        standard = columns.standard_name(name)
        if standard in typed or (standard != name and standard in sheet.columns):
            raise TableError(f"{sheet.name} has two columns for {standard}. Rename or delete {name!r}.")
        if columns.is_diagnostic(name):
            typed[name] = _diagnostic(sheet, name, points)
        elif columns.is_radiomic(standard) or standard == "age":
            typed[standard] = values.numbers(sheet, name, points, required=True) or []
        elif kind := columns.kind_by_name(name) or values.kind_by_cells(cells):
            set_aside[name] = kind
        elif numbers := values.numbers(sheet, name, points):
            typed[standard] = numbers
        elif values.is_free_text(levels := values.categories(cells)):
            set_aside[name] = "free text"
        else:
            typed[standard] = levels
    return Records(columns=typed, set_aside=set_aside)


def set_aside_notes(set_aside: dict[str, str]) -> list[str]:
    named = columns.listed((f"{name} ({kind})" for name, kind in set_aside.items()), 12)
    return [f"Not used as features: {named}."] if set_aside else []


def _reserved(sheet: Sheet, role: str, name: str) -> list[str | None]:
    cells = sheet.columns[name]
    if role == "patient":  # NA may be someone's initials
        if "" in cells:
            raise TableError(f"{sheet.where(cells.index(''))}: the patient is missing. Fill it in, or delete the row.")
        return list(cells)
    # A column of 0 and 1 with a gap comes out of pandas as 0.0 and 1.0.
    levels = values.categories([re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell) for cell in cells])
    if role != "split":
        return levels
    matches = [level and _SPLIT.fullmatch(words(level)) for level in levels]
    for row, (level, match) in enumerate(zip(levels, matches, strict=True)):
        if level and not match:
            raise TableError(f"{sheet.where(row)}: {name} is {level!r}. Write one of {', '.join(columns.SPLITS)}.")
    return [match[1] if match else None for match in matches]


def _diagnostic(sheet: Sheet, name: str, points: set[str]) -> list[Any]:
    try:
        numbers = None if name.endswith("_segments") else values.numbers(sheet, name, points)  # 1,4 is two labels
    except TableError:  # nothing is computed from these, so a mixed one stays text
        numbers = None
    return numbers or [cell or None for cell in sheet.columns[name]]
