"""Write any table as CSV, TSV or xlsx. Needs only what Slicer bundles, and openpyxl for xlsx."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from brainrad.core.case import Value
from brainrad.core.errors import OutputError
from brainrad.core.facts import DIAGNOSTICS
from brainrad.core.files import PathLike, new_file
from brainrad.core.measurement import Measurement
from brainrad.core.packages import explain_missing_packages
from brainrad.core.recipe import Recipe
from brainrad.core.text import as_cell
from brainrad.tables.columns import ColumnRoles, is_feature, is_radiomic, kind_by_name
from brainrad.tables.sheet import SHEET_SUFFIXES, cell_text, columns_of
from brainrad.tables.stamp import Stamp, stamp_columns

WARNINGS = f"{DIAGNOSTICS}warnings"


def check_suffix(path: PathLike) -> None:
    if not Path(path).name.lower().endswith(SHEET_SUFFIXES):
        raise OutputError(f"The name of a table must end in one of {', '.join(SHEET_SUFFIXES)}, unlike {path}.")


def patient_row(known: Mapping[str, Value], measurement: Measurement) -> dict[str, Value]:
    """Return a measured patient's row. `known` holds the reserved columns and the clinical values."""
    diagnostics = {DIAGNOSTICS + name: value for name, value in measurement.diagnostics.items()}
    return {**known, **measurement.features, **diagnostics, WARNINGS: " ".join(measurement.warnings)}


def row_roles(known: Iterable[str], features: Iterable[str]) -> ColumnRoles:
    """Return the roles of the columns that `patient_row` makes from these."""
    unused = [name for name in known if is_feature(name) and not (is_radiomic(name) or kind_by_name(name))]
    return ColumnRoles(imaging=tuple(dict.fromkeys(features)), unused=tuple(dict.fromkeys(unused)))


def save_patient(
    path: PathLike,
    patient: str,
    measurement: Measurement,
    recipe: Recipe,
    clinical: Mapping[str, Value] | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Save one patient as a feature table, in the form that an extraction writes."""
    known = {"patient": patient, **(clinical or {})}
    stamp = Stamp(recipe, measurement.synthetic, roles=row_roles(known, measurement.features))
    save_stamped(columns_of([patient_row(known, measurement)]), stamp, path, overwrite=overwrite)


def save_stamped(
    columns: Mapping[str, Sequence[object]], stamp: Stamp, path: PathLike, *, overwrite: bool = False
) -> None:
    """Save the columns of a feature table, followed by those of its stamp."""
    stamped = stamp_columns(stamp.with_types_of(columns), len(columns["patient"]))
    save_sheet({**columns, **stamped}, path, overwrite=overwrite)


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
