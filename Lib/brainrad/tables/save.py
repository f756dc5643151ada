"""Write columns as CSV, TSV or xlsx. Needs only the standard library, and openpyxl for xlsx."""

import csv
import gzip
import io
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from brainrad.core.errors import OutputError
from brainrad.core.files import PathLike, check_free, new_file
from brainrad.core.packages import explain_missing_packages
from brainrad.core.text import as_cell
from brainrad.tables.sheet import SHEET_SUFFIXES, cell_text


def check_suffix(path: PathLike) -> None:
    if not Path(path).name.lower().endswith(SHEET_SUFFIXES):
        raise OutputError(f"The name of a table must end in one of {', '.join(SHEET_SUFFIXES)}, unlike {path}.")


def check_target(path: PathLike, *, overwrite: bool) -> None:
    """Refuse, before the work, a table that could not be saved after it."""
    check_suffix(path)
    if os.path.isdir(path):
        raise OutputError(f"{path} is a folder. Give the table's own name.")
    check_free(path, overwrite=overwrite)
    try:
        folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def save_sheet(columns: Mapping[str, Sequence[object]], path: PathLike, *, overwrite: bool = False) -> None:
    """Save columns under their names."""
    save_rows([tuple(columns), *zip(*columns.values(), strict=True)], path, overwrite=overwrite)


def save_rows(rows: Iterable[Sequence[object]], path: PathLike, *, overwrite: bool = False) -> None:
    """Save rows, the header first. Numbers keep every digit, text stays text, and None and NaN are empty."""
    check_suffix(path)
    name = Path(path).name.lower()
    with new_file(path, overwrite=overwrite) as staged:
        if name.endswith(".xlsx"):
            staged.write_bytes(_workbook(rows))
            return
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t" if name.endswith((".tsv", ".tsv.gz", ".txt")) else ",")
        writer.writerows([as_cell(cell) if isinstance(cell, str) else cell_text(cell) for cell in row] for row in rows)
        # Excel takes a file for UTF-8 only by its byte order mark, which plain ASCII does not need.
        data = text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")
        staged.write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


def _workbook(rows: Iterable[Sequence[object]]) -> bytes:
    with explain_missing_packages():
        import openpyxl
    book = openpyxl.Workbook()
    page = book.worksheets[0]
    page.freeze_panes = "B2"
    for line, row in enumerate(rows, 1):
        for position, value in enumerate(row, 1):
            if text := re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", cell_text(value)):
                # Left to itself, openpyxl runs "=1+1" as a formula and rounds numbers to 16 digits.
                page.cell(line, position, text).data_type = "s" if isinstance(value, str) else "n"
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
