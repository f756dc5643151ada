"""A CSV, TSV or xlsx file as named columns. Needs only the standard library, and openpyxl for xlsx."""

import csv
import gzip
import io
import itertools
import re
import statistics
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from brainrad.core.errors import BrainradError, LimitError, TableError
from brainrad.core.files import PathLike
from brainrad.core.packages import explain_missing_packages
from brainrad.core.text import from_cell
from brainrad.tables.columns import is_id

MAX_BYTES = 250_000_000
MAX_CELLS = 10_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # as in Excel
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".csv.gz", ".tsv.gz")

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")  # io.StringIO would take four bytes a character
_TOP = 30  # the rows among which the header is sought
_SUMMARY_ROWS: dict[str, Callable[[list[float]], float]] = {
    r"(grand )?totals?|sum": sum,
    "mean|average": statistics.fmean,
    "median": statistics.median,
    r"sd|st(an)?d(ard)?\.? ?(dev\w*)?": statistics.stdev,
    "min(imum)?": min,
    "max(imum)?": max,
    "count": len,
}
_IS_SUMMARY = re.compile(f"({'|'.join(_SUMMARY_ROWS)}):?", re.IGNORECASE)
# What stands for a workbook's formula that was saved without its result.
UNSTORED = "=(no stored value)"

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """A table whose columns have no roles yet."""

    name: str
    # A column is all text, as every column of a file is, or else all numbers with None for those that are missing.
    columns: dict[str, list[Any]]
    # Each row's line in the file, for messages.
    lines: list[int]
    # The file's separator and the name of its folder, where it has them.
    separator: str = ""
    folder: str = ""

    def is_text(self, title: str) -> bool:
        return isinstance(self.columns[title][0], str)

    def text(self, title: str) -> list[str]:
        """Return a column as text, as ids and labels are even where they are written as numbers."""
        return self.columns[title] if self.is_text(title) else list(map(cell_text, self.columns[title]))

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"


def read_sheet(path: PathLike) -> Sheet:
    path = Path(path)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise TableError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    _check_size(path.name, size=len(data))
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        separator, lines = "", _workbook_lines(path.name, data)
    else:
        separator, lines = _text_lines(path.name, data)
    return replace(make_sheet(path.name, lines), separator=separator, folder=path.absolute().parent.name)


def cell_text(value: object) -> str:
    """Return a typed cell as a CSV file would hold it."""
    if value is None or value != value:
        return ""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Turn rows into columns, with None where a row lacks one."""
    return {title: [row.get(title) for row in rows] for title in dict.fromkeys(t for row in rows for t in row)}


def typed_sheet(name: str, columns: Mapping[str, Sequence[Any]], lines: Sequence[int] = ()) -> Sheet:
    """Make a sheet of Python values. Columns of numbers stay numbers, and all others become text."""
    typed: dict[str, list[Any]] = {}
    for title, cells in columns.items():
        kinds = set(map(type, cells)) - {type(None)}
        if all(issubclass(kind, Real) and kind is not bool for kind in kinds):
            typed[title] = [cell if cell == cell else None for cell in cells]
        else:
            typed[title] = list(map(cell_text, cells))
    return Sheet(name, typed, list(lines or range(2, 2 + max(map(len, typed.values()), default=0))))


def make_sheet(name: str, lines: Sequence[Line]) -> Sheet:
    """Find the table among numbered rows of text, without empty rows and what stands above its header."""
    lines = [line for line in lines if any(line[1])]
    if not lines:
        raise TableError(f"{name} is empty.")
    start = _header_position(lines)
    header = lines[start][1]
    if sum(bool(re.fullmatch(r"-?\d+[.,]\d+", title)) for title in header) > len(header) / 3:
        raise TableError(f"{name}, line {lines[start][0]}: expected the names of the columns, but found numbers.")
    _check_size(name, columns=len(header), cells=len(header) * len(lines))
    body = [line for line in lines[start + 1 :] if line[1] != header and not _is_comment(line[1], header)]
    # "Total" is a row of totals only among names. In a column of categories it is a kind of resection.
    if is_id(header[0]) or len({cells[0] for _, cells in body}) == len(body):
        body = [line for line in body if not _is_summary(line[1], body)]
    if not body:
        raise TableError(f"{name} has no rows under its header.")
    named = max(position for position, title in enumerate(header, 1) if title)
    for number, cells in body:
        # A lost or extra separator would put every later value under the wrong name.
        if len(cells) < named or any(cells[len(header) :]):
            raise TableError(
                f"{name}, line {number}: there are {len(cells)} cells, but the header on line {lines[start][0]} has "
                f"{len(header)}. Look for a lost or extra separator, or a file that was cut short."
            )
    columns: dict[str, list[str]] = {}
    by_column = itertools.zip_longest(*(cells for _, cells in body), fillvalue="")
    for position, (title, column) in enumerate(zip(header, by_column, strict=False)):
        if title in columns:
            raise TableError(f"{name} has two columns named {title!r}. Rename or delete one.")
        if title or any(column):
            columns[title or f"Unnamed: {position}"] = list(column)
    return Sheet(name, columns, [number for number, _ in body])


def _is_summary(cells: list[str], body: Sequence[Line]) -> bool:
    """Tell a row of totals from a patient named Sum, who has a label or values of their own."""
    if not _IS_SUMMARY.fullmatch(cells[0]):
        return False
    others = [row for _, row in body if not _IS_SUMMARY.fullmatch(row[0])]
    summarize = next(f for name, f in _SUMMARY_ROWS.items() if re.fullmatch(f"({name}):?", cells[0], re.IGNORECASE))
    agree = []
    for cell, column in list(zip(cells, itertools.zip_longest(*others, fillvalue=""), strict=False))[1:]:
        known = [value for value in map(_rough_number, column) if value is not None]
        if not known and all(column) and (cell in column or not cell):
            return not cell
        if (value := _rough_number(cell)) is not None and len(known) > 1:
            digits = len(cell.replace(",", ".").partition(".")[2])
            agree.append(abs(value - summarize(known)) <= 0.51 * 10**-digits + 1e-6 * abs(value))
    return bool(others) and sum(agree) >= 0.75 * len(agree)


def _rough_number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d\d?)?", cell) else None


def _check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    limits = {"bytes": MAX_BYTES, "columns": MAX_COLUMNS, "cells": MAX_CELLS, "rows": MAX_ROWS}
    for found, (unit, limit) in zip((size, columns, cells, rows), limits.items(), strict=True):
        if found > limit:
            raise LimitError(f"{name} is too large: a table may have {limit:,} {unit}.")


def _header_position(lines: Sequence[Line]) -> int:
    """Find the first well-filled row, and by preference one that names the patient column."""
    filled = [sum(map(bool, cells)) for _, cells in lines[:_TOP]]
    full = [position for position, count in enumerate(filled) if count > max(filled) / 2]
    return next((position for position in full[:5] if any(map(is_id, lines[position][1][:_TOP]))), full[0])


def _is_comment(cells: list[str], header: list[str]) -> bool:
    return next(filter(None, cells)).startswith("# ") and len(cells) < len(header)


def _text_lines(name: str, data: bytes) -> tuple[str, list[Line]]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TableError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    if "\0" in text:
        raise TableError(f"{name} is damaged or is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")
    top = text[:2_000_000].splitlines()[:_TOP]
    (_, width), separator = max(((_regularity(top, each), each) for each in _SEPARATORS), key=lambda pair: pair[0])
    rows = max(text.count("\n"), text.count("\r"))
    _check_size(name, rows=rows, cells=rows + text.count(separator), columns=width)
    text = re.sub(rf'(?<!")" +(?=[{separator}\r\n])', '"', text)
    # Unless it is strict, a quote that is never closed swallows the rows below.
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise TableError(f"{name}, line {reader.line_num}: {error}. Look for a stray quote.") from None
    if "'" in text:
        lines = [(number, [from_cell(cell) for cell in cells]) for number, cells in lines]
    return separator, lines


def _regularity(lines: Iterable[str], separator: str) -> tuple[int, int]:
    """Count the most lines of equal width, and give that width. csv.Sniffer trips on titles and decimal commas."""
    counts = Counter("".join(line.split('"')[::2]).count(separator) for line in lines)
    return max(((rows, width) for width, rows in counts.items() if width), default=(0, 0))


def _workbook_lines(name: str, data: bytes) -> list[Line]:
    with explain_missing_packages():
        import openpyxl
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(name, size=sum(part.file_size for part in archive.infolist()))
        xml = b"".join(archive.read(part) for part in archive.namelist() if "worksheets/" in part)
        with warnings.catch_warnings(action="ignore"):  # about styles and other things that we do not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            # Formulas and merged cells show only in a whole reading, which is slower.
            whole = openpyxl.load_workbook(io.BytesIO(data)) if re.search(rb"<(\w+:)?(f|mergeCell)\b", xml) else None
            visible = [page for page in book.worksheets if page.sheet_state == "visible"]
            pages = {page.title: _page_lines(name, page, whole and whole[page.title]) for page in visible}
    except BrainradError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise TableError(f"{name} is not an .xlsx workbook, or is damaged or protected by a password.") from error
    filled = [title for title, lines in pages.items() if lines]
    titles = [title for title in filled if any(map(is_id, pages[title][_header_position(pages[title])][1]))] or filled
    if len(titles) > 1:
        raise TableError(f"{name} has several tables ({', '.join(titles)}). Save each as a file of its own.")
    return pages[titles[0]] if titles else []


def _page_lines(name: str, page: Any, whole: Any) -> list[Line]:
    """Read a worksheet's stored values. `whole` is the same worksheet with its formulas, where it has any."""
    page.reset_dimensions()  # some programs record them wrongly
    lines: list[tuple[int, list[str]]] = []
    width = 0
    merged = [area for area in whole.merged_cells.ranges if area.min_col == area.max_col] if whole else []
    for number, row in enumerate(page.iter_rows(), 1):
        cells = [from_cell(cell_text(cell.value)) for cell in row]
        for position, cell in enumerate(row if whole else ()):
            if cell.value is None and cell.data_type == "n" and whole.cell(number, position + 1).data_type == "f":
                cells[position] = UNSTORED
        if any(cells):
            # A value that is merged down over several rows is stored in the first alone.
            for area in (area for area in merged if area.min_row < number <= area.max_row):
                cells += [""] * (area.min_col - len(cells))
                top = next((above for line, above in lines if line == area.min_row), [])
                cells[area.min_col - 1] = "".join(top[area.min_col - 1 : area.min_col])
            lines.append((number, cells))
            width = max(width, len(cells))
            _check_size(name, cells=width * len(lines))
    return [(number, cells + [""] * (width - len(cells))) for number, cells in lines]
