"""What a column's cells hold: numbers in either decimal convention, categories, or something to set aside."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from brainrad.core.errors import TableError
from brainrad.tables.columns import is_diagnostic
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
_MAX_LEVELS = 20
_LONGEST_LEVEL = 60


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def decimal_points(sheet: Sheet) -> set[str]:
    """The decimal marks that the sheet uses beyond doubt. They settle what 1,234 or 1.234 means in it."""
    points = set()
    for cells in (cells for name, cells in sheet.columns.items() if not is_diagnostic(name)):
        for cell in cells[:50]:
            if len(fitting := [point for point in ".," if _NUMBER[point].fullmatch(cell)]) == 1:
                points.add(fitting[0])
                break
    return points


def numbers(sheet: Sheet, column: str, points: set[str], *, required: bool = False) -> list[float] | None:
    """The column's numbers, NaN where missing; None where it holds words. A number with a typo is refused."""
    cells = sheet.columns[column]
    if "," not in points and "_" not in "".join(cells):
        with suppress(ValueError):
            return [value if math.isfinite(value) else math.nan for value in map(float, cells)]
    present = {row: cell for row, cell in enumerate(cells) if cell.casefold() not in _NO_NUMBER}
    misfits = {point: [row for row, cell in present.items() if not _NUMBER[point].fullmatch(cell)] for point in ".,"}
    fitting = [point for point in ".," if not misfits[point]]
    if not fitting:
        if required or sum(map(_looks_numeric, present.values())) >= len(present) / 2:
            row = min(misfits.values(), key=len)[0]
            raise TableError(
                f"{sheet.where(row)}: {column} holds numbers, but here it is {cells[row][:40]!r}. Write a plain number "
                "like the others, or leave the cell empty. If these are categories, give them all names."
            )
        return None
    if not present and not required and any(cell.casefold() == "none" for cell in cells):
        return None
    point = fitting[0] if len(fitting) == 1 else _settle(sheet, column, present, points)
    values = {row: float(cell.translate(_TO_PYTHON[point])) for row, cell in present.items()}
    return [values[row] if math.isfinite(values.get(row, math.nan)) else math.nan for row in range(len(cells))]


def _looks_numeric(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _WITH_UNIT))


def _settle(sheet: Sheet, column: str, present: dict[int, str], points: set[str]) -> str:
    """The decimal mark of a column that reads either way."""
    for row, cell in present.items():
        if ("," in cell and len(points) != 1) or ("." in cell and "," in points):
            raise TableError(
                f"{sheet.where(row)}: {column} is {cell}, where the mark may be a decimal point or may group "
                "thousands. Save the numbers with a decimal point and no grouping, or as .xlsx."
            )
    return "," if points == {","} else "."


def categories(cells: Sequence[str | None]) -> list[str | None]:
    """The cells with None where missing, and the commonest spelling for those that are the same word."""
    counts = Counter(cell for cell in cells if cell and not is_missing(cell))
    word = {cell: " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".") for cell in counts}
    spelling = {word[cell]: cell for cell, _ in reversed(counts.most_common())}
    return [spelling[word[cell]] if cell in word else None for cell in cells]


def kind_by_cells(cells: Sequence[str]) -> str | None:
    """Why a column with these cells is never a feature, if so."""
    present = [cell for cell in cells if not is_missing(cell)]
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
    return len(levels) > min(_MAX_LEVELS, max(6, len(present) / 2)) or any(len(x) > _LONGEST_LEVEL for x in levels)
