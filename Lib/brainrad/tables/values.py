"""Read a sheet's columns as numbers in either decimal convention or as categories, or set them aside."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from brainrad.core.case import Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ColumnOptions
from brainrad.imaging.names import words
from brainrad.tables import columns
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.sheet import Sheet

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "nat", "null", "-", "--", "–", "—", "?", ".", "\\n"}
# These may be a category, as in "enhancement: none", so they are missing only among numbers.
_NO_NUMBER = _MISSING | {"none", "unknown", "missing", "inf", "-inf", "+inf", "infinity", "-infinity"}
_SPACES = "'’ \u00a0\u202f\u2009"
_NUMBER = {
    point: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?"
    )
    for point, group in (".,", ",.")
}
_TO_PYTHON = {point: str.maketrans(f"{point}−", ".-", group + _SPACES) for point, group in (".,", ",.")}
_WITH_UNIT = re.compile(r"[\d.,]+ ?(y|yo|yrs?|years?|mo?|months?|d|days?|mm|cm|ml|cc|kg|%)", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PATTERNS = {
    "a date": re.compile(
        rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|(\d\d?[- ])?{_MONTH}[-. ]+\d[\d, ]*|\d\d?:\d\d)([ T:].*)?$"
        r"|(19|20)\d\d(0[1-9]|1[012])[0-3]\d$",
        re.IGNORECASE,
    ),
    "a path": re.compile(r"[a-z]:[\\/]|[.~]*[\\/]|.*\.(nii|gz|nrrd|nhdr|mha|mhd|dcm)$", re.IGNORECASE),
}
_SPLIT = re.compile(r"(train|internal|external)(?:ing)?(?: (?:validation|test))?(?: (?:set|cohort))?")
_MAX_CATEGORY_LENGTH = 60
# A column with more categories than this is no predictor.
MAX_CATEGORIES = 12


def read_columns(
    sheet: Sheet, options: ColumnOptions | None = None, recorded: ColumnRoles | None = None
) -> tuple[dict[str, list[Any]], ColumnRoles]:
    """Return the columns under their standard names, and their roles. Only what is not `recorded` is inferred.

    A column is a list of floats with NaN for missing, or of text with None. Which of the unrecorded ones are imaging
    is left open, since that depends on the tables that this one is merged with.
    """
    options, recorded = options or ColumnOptions(), recorded or ColumnRoles()
    imaging, clinical, categorical = (
        set(map(str.casefold, names)) for names in (recorded.imaging, recorded.clinical, recorded.categorical)
    )
    named = {"patient": options.id_column, "label": options.label_column}
    chosen = {role: columns.find_column(sheet.columns, name, sheet.name) for role, name in named.items() if name}
    known = imaging | clinical
    reserved = columns.reserved_columns([t for t in sheet.columns if t.casefold() not in known], sheet.name, chosen)
    typed: dict[str, list[Any]] = {role: _reserved(sheet, role, title) for role, title in reserved.items()}
    set_aside = {}
    points = decimal_points(sheet)
    for title in sheet.columns:
        if title in reserved.values():
            continue
        name, key = columns.standard_name(title), title.casefold()
        if name in typed or (name != title and name in sheet.columns):
            raise TableError(f"{sheet.name} has two columns for {name}. Rename or delete {title!r}.")
        if columns.is_diagnostic(title):
            typed[title] = _diagnostic(sheet, title, points)
        elif key in imaging or columns.is_radiomic(name) or name == "age":
            typed[name] = numbers(sheet, title, points, required=True) or []
        elif key not in known and (kind := columns.kind_by_name(title) or _kind_by_cells(sheet, title)):
            set_aside[title] = kind
        elif key not in categorical and (found := numbers(sheet, title, points)):
            typed[name] = found
        elif is_free_text(levels := categories(sheet.text(title))) and key not in known:
            set_aside[title] = "free text"
        else:
            typed[name] = levels
    return typed, ColumnRoles(
        reserved=reserved,
        imaging=tuple(name for name in typed if name.casefold() in imaging),
        clinical=tuple(name for name in typed if name.casefold() in clinical),
        categorical=tuple(name for name in typed if name.casefold() in categorical),
        set_aside=set_aside,
    )


def _reserved(sheet: Sheet, role: str, title: str) -> list[str | None]:
    cells = sheet.text(title)
    if role == "patient":  # NA may be someone's initials.
        if "" in cells:
            raise TableError(f"{sheet.where(cells.index(''))}: the patient is missing. Fill it in, or delete the row.")
        return list(cells)
    # A column of 0 and 1 with a gap comes out of pandas as 0.0 and 1.0.
    levels = categories([re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell) for cell in cells])
    if role != "split":
        return levels
    matches = [level and _SPLIT.fullmatch(words(level)) for level in levels]
    for row, (level, match) in enumerate(zip(levels, matches, strict=True)):
        if level and not match:
            raise TableError(f"{sheet.where(row)}: {title} is {level!r}. Write one of {', '.join(columns.SPLITS)}.")
    return [match[1] if match else None for match in matches]


def _diagnostic(sheet: Sheet, title: str, points: set[str]) -> list[Any]:
    # Nothing is computed from these, so a mixed column stays text. So do segments, where 1,4 is two labels.
    with suppress(TableError):
        if not title.endswith("_segments") and (found := numbers(sheet, title, points)):
            return found
    return [cell or None for cell in sheet.text(title)]


def parse_value(text: str) -> Value:
    """Read one value that a user typed: a number with either decimal mark, a category, or None for missing."""
    text = text.strip()
    fitting = [point for point in ".," if _NUMBER[point].fullmatch(text)]
    if not fitting:
        return None if is_missing(text) else text
    if len(fitting) > 1 and "," in text:
        raise InputError(f"In {text}, the comma may be decimal or may group thousands. Write it with a point, or none.")
    return float(text.translate(_TO_PYTHON[fitting[0]]))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def decimal_points(sheet: Sheet) -> set[str]:
    """Find the decimal marks that the sheet uses beyond doubt. They settle what 1,234 or 1.234 means in it."""
    points = set()
    for title in (title for title in sheet.columns if sheet.is_text(title) and not columns.is_diagnostic(title)):
        for cell in sheet.columns[title][:50]:
            if len(fitting := [point for point in ".," if _NUMBER[point].fullmatch(cell)]) == 1:
                points.add(fitting[0])
                break
    return points


def numbers(sheet: Sheet, column: str, points: set[str], *, required: bool = False) -> list[float] | None:
    """Return the column's numbers with NaN for missing, or None where it holds words. A typo is refused."""
    cells = sheet.columns[column]
    if not sheet.is_text(column):
        return [float(cell) if cell is not None and math.isfinite(cell) else math.nan for cell in cells]
    if "," not in points and "_" not in "".join(cells):
        with suppress(ValueError):
            return [value if math.isfinite(value) else math.nan for value in map(float, cells)]
    present = {row: cell for row, cell in enumerate(cells) if cell.casefold() not in _NO_NUMBER}
    misfits = {point: [row for row, cell in present.items() if not _NUMBER[point].fullmatch(cell)] for point in ".,"}
    fitting = [point for point in ".," if not misfits[point]]
    if not fitting:
        if required or sum(map(looks_numeric, present.values())) >= len(present) / 2:
            row = min(misfits.values(), key=len)[0]
            raise TableError(
                f"{sheet.where(row)}: {column} holds numbers, but here it is {cells[row][:40]!r}. Write a plain number "
                "like the others, or leave the cell empty. If these are categories, give them all names."
            )
        return None
    if not present and not required and any(cell.casefold() == "none" for cell in cells):
        return None
    point = fitting[0] if len(fitting) == 1 else _decimal_point(sheet, column, present, points)
    values = {row: float(cell.translate(_TO_PYTHON[point])) for row, cell in present.items()}
    return [values[row] if math.isfinite(values.get(row, math.nan)) else math.nan for row in range(len(cells))]


def looks_numeric(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _WITH_UNIT))


def _decimal_point(sheet: Sheet, column: str, present: dict[int, str], points: set[str]) -> str:
    """Choose the decimal mark of a column that reads either way, or refuse it."""
    for row, cell in present.items():
        if ("," in cell and len(points) != 1) or ("." in cell and "," in points):
            raise TableError(
                f"{sheet.where(row)}: {column} is {cell}, where the mark may be a decimal point or may group "
                "thousands. Save the numbers with a decimal point and no grouping, or as .xlsx."
            )
    return "," if points == {","} else "."


def categories(cells: Sequence[str | None]) -> list[str | None]:
    """Return the cells with None where missing, and the commonest spelling for those that are the same word."""
    counts = Counter(cell for cell in cells if cell and not is_missing(cell))
    word = {cell: " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".") for cell in counts}
    spelling = {word[cell]: cell for cell, _ in reversed(counts.most_common())}
    return [spelling[word[cell]] if cell in word else None for cell in cells]


def _kind_by_cells(sheet: Sheet, title: str) -> str | None:
    """Say why a column with these cells is never a feature, if that is so."""
    if not sheet.is_text(title) and any(cell and cell % 1 for cell in sheet.columns[title]):
        return None  # Only whole numbers can be dates or ids.
    present = [cell for cell in sheet.text(title) if not is_missing(cell)]
    for kind, pattern in _PATTERNS.items():
        if sum(bool(pattern.match(cell[:300])) for cell in present[:50]) > len(present[:50]) / 2:
            return kind
    if len(set(present)) == len(present) >= 8 and all(cell.isdecimal() and len(cell) < 19 for cell in present):
        whole = [int(cell) for cell in present]
        if max(whole) - min(whole) == len(whole) - 1 or whole == sorted(whole):
            return "a row number"
        if len(set(map(len, present))) == 1 and len(present[0]) > 5:
            return "an identifier"
    return None


def is_free_text(cells: Sequence[str | None]) -> bool:
    """Whether words are too varied or too long to be categories."""
    present = [cell for cell in cells if cell]
    levels = set(present)
    are_many = len(levels) > min(MAX_CATEGORIES, max(6, len(present) / 2))
    return are_many or any(len(level) > _MAX_CATEGORY_LENGTH for level in levels)
