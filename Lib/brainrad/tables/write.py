"""Write feature tables, whole or a patient at a time."""

import os
import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from brainrad.core.case import Value
from brainrad.core.errors import InputError, OutputError, TableError
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.recipe import Recipe
from brainrad.tables.columns import DIAGNOSTICS, RESERVED, is_diagnostic, is_radiomic, standard_name
from brainrad.tables.read import read_table
from brainrad.tables.records import read_records
from brainrad.tables.save import check_suffix, save_sheet
from brainrad.tables.sheet import Sheet, cell_text, read_sheet
from brainrad.tables.stamp import Stamp, check_same_recipe, stamp_columns, take_stamp
from brainrad.tables.table import FeatureTable

Row = Mapping[str, Value]
WARNINGS = f"{DIAGNOSTICS}warnings"

_LOCK_WAIT_SECONDS = 10
_LOCK_STALE_SECONDS = 120


def write_table(table: FeatureTable, path: PathLike, *, overwrite: bool = False) -> None:
    """Save `table` with its recipe, its synthetic mark and who was left out."""
    cells = {str(name): column.tolist() for name, column in table.frame.items()}
    stamp = Stamp(table.recipe, table.synthetic, table.left_out)
    save_sheet(cells | stamp_columns(stamp, len(table.frame)), path, overwrite=overwrite)


def measured_cells(measurement: Measurement) -> dict[str, Value]:
    """A measurement's part of a row."""
    diagnostics = {DIAGNOSTICS + name: value for name, value in measurement.diagnostics.items()}
    return {**measurement.features, **diagnostics, WARNINGS: " ".join(measurement.warnings)}


def save_rows(rows: Sequence[Row], stamp: Stamp, path: PathLike | None, *, overwrite: bool = False) -> FeatureTable:
    """The table of `rows`, as it will read back. It is saved only if it does."""
    names = dict.fromkeys(
        [*(name for name in RESERVED if any(name in row for row in rows)), *(n for r in rows for n in r)]
    )
    cells: dict[str, Sequence[Value]] = {
        name: [row.get(name) for row in rows] for name in sorted(names, key=is_diagnostic)
    }
    cells |= stamp_columns(stamp, len(rows))
    text = {name: [cell_text(cell) for cell in column] for name, column in cells.items()}
    table = read_table(Sheet(Path(path).name if path else "the table", text, list(range(2, len(rows) + 2))))
    if path:
        save_sheet(cells, path, overwrite=overwrite)
    return table


def add_patient(
    table_path: PathLike,
    patient: str,
    label: str | None,
    measurement: Measurement,
    recipe: Recipe,
    clinical: Mapping[str, Value] | None = None,
    *,
    reader: str | None = None,
    replace: bool = False,
) -> FeatureTable:
    """Append one patient to a table, or start it. With `replace`, their earlier measurement gives way."""
    path, patient = Path(table_path), patient.strip()
    if not patient:
        raise InputError("Give the patient an id.")
    check_suffix(path)
    row: dict[str, Value] = {"patient": patient, "label": label, **({"reader": reader} if reader else {})}
    row |= {standard_name(name): value for name, value in (clinical or {}).items()}
    with _locked(path):
        stamp, rows = _earlier_rows(path) if path.exists() else (Stamp(recipe, measurement.synthetic), [])
        check_same_recipe(stamp.recipe, recipe, f"{path.name} and this patient")
        if stamp.synthetic != measurement.synthetic:
            raise TableError(f"Phantoms and real patients cannot share {path.name}. Choose another table.")
        rows = _with_row(rows, {**row, **measured_cells(measurement)}, path, replace=replace)
        left_out = {name: reason for name, reason in stamp.left_out.items() if name != patient}
        return save_rows(rows, Stamp(recipe, stamp.synthetic, left_out), path, overwrite=True)


def _with_row(rows: list[Row], row: Row, path: Path, *, replace: bool) -> list[Row]:
    *keys, key = [(str(each["patient"]).casefold(), each.get("reader")) for each in (*rows, row)]
    if key not in keys:
        return [*rows, row]
    if not replace:
        raise TableError(f"{path.name} already has patient {row['patient']}. Give another id, or replace the row.")
    return [_renewed(old, row) if own == key else old for own, old in zip(keys, rows, strict=True)]


def _renewed(old: Row, new: Row) -> Row:
    """The new measurement, with the label, variables and notes that only the old row has."""
    kept = {name: value for name, value in old.items() if not is_radiomic(name) and not is_diagnostic(name)}
    return kept | {name: value for name, value in new.items() if value is not None or name not in kept}


def _earlier_rows(path: Path) -> tuple[Stamp, list[Row]]:
    """Everything in the table, with the columns that the user added, such as notes."""
    stamp, sheet = take_stamp(read_sheet(path))
    if path.suffix.lower() == ".xlsx":
        with zipfile.ZipFile(path) as book:
            if sum(name.startswith("xl/worksheets/sheet") for name in book.namelist()) > 1:
                raise TableError(f"{path.name} has other worksheets, which adding a patient would lose. Move them out.")
    records = read_records(sheet)
    if "patient" not in records.columns:
        raise TableError(f"{path.name} has no patient column.")
    cells = records.columns | {name: sheet.columns[name] for name in records.set_aside}
    return stamp, [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Keep two people who add patients to one shared table from losing each other's rows."""
    lock = path.with_name(f".{path.name}.lock")
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while not _take(lock):
        if time.monotonic() > deadline:
            raise OutputError(f"Someone else is writing to {path}. Try again in a moment.")
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _take(lock: Path) -> bool:
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        if lock.exists() and time.time() - os.path.getmtime(lock) > _LOCK_STALE_SECONDS:
            lock.unlink()
        lock.touch(exist_ok=False)
    except (FileExistsError, FileNotFoundError):
        return False
    except OSError as error:
        raise OutputError(f"Cannot write in {lock.parent}: {error.strerror}.") from error
    return True
