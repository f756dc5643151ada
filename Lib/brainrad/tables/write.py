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
from brainrad.core.options import ColumnOptions
from brainrad.core.recipe import Recipe
from brainrad.imaging.names import PERTURBED, UNNAMED
from brainrad.tables.columns import GROUP, RESERVED, is_diagnostic, is_radiomic, standard_name
from brainrad.tables.read import open_source, table_from_sheets
from brainrad.tables.save import check_suffix, patient_row, row_roles, save_stamped
from brainrad.tables.sheet import columns_of, typed_sheet
from brainrad.tables.stamp import Stamp, check_same_recipe
from brainrad.tables.table import FeatureTable
from brainrad.tables.values import parse_value, read_columns

Row = Mapping[str, Value]

_LOCK_WAIT_SECONDS = 10
_LOCK_STALE_SECONDS = 120


def write_table(table: FeatureTable, path: PathLike, *, overwrite: bool = False) -> None:
    """Save a table with its recipe, its columns' roles, its synthetic mark and who was left out."""
    columns = {str(name): column.tolist() for name, column in table.frame.items()}
    save_stamped(columns, table.stamp, path, overwrite=overwrite)


def table_from_rows(
    rows: Sequence[Row], stamp: Stamp, path: PathLike | None, *, overwrite: bool = False
) -> FeatureTable:
    """Make a table of typed rows. Where there is a path, save them there once they have passed a table's checks."""
    found = columns_of(rows)
    if GROUP in found:
        # A patient who was not listed by lesion is a group of one.
        found[GROUP] = [group or patient for group, patient in zip(found[GROUP], found["patient"], strict=True)]
    order = [*(name for name in RESERVED if name in found), *sorted(found, key=is_diagnostic)]
    columns = {name: found[name] for name in order}
    sheet = typed_sheet(Path(path).name if path else "the table", columns)
    table = table_from_sheets([(stamp.with_types_of(columns), sheet)], ColumnOptions())
    if path:
        save_stamped(columns, stamp, path, overwrite=overwrite)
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
    """Append one patient to a table, or start it.

    With `replace`, their earlier measurement gives way: that of `reader`, or by default the one that is trained on.
    """
    path, patient = Path(table_path), patient.strip()
    if not patient:
        raise InputError("Give the patient an id.")
    check_suffix(path)
    known: dict[str, Value] = {"patient": patient, "label": label}
    for name, value in (clinical or {}).items():
        known[standard_name(name)] = parse_value(value) if isinstance(value, str) else value
    with _locked(path):
        stamp, rows = _earlier_rows(path) if path.exists() else (Stamp(recipe, measurement.synthetic), [])
        check_same_recipe(stamp.recipe, recipe, f"{path.name} and this patient")
        if stamp.synthetic != measurement.synthetic:
            raise TableError(f"Phantoms and real patients cannot share {path.name}. Choose another table.")
        earlier = _reading(rows, patient, reader)
        if earlier is None:
            has_readers = reader or any(row.get("reader") for row in rows)
            rows.append(patient_row({**known, "reader": reader or UNNAMED} if has_readers else known, measurement))
        elif replace:
            rows = _with_replaced(rows, earlier, known, measurement)
        else:
            raise TableError(f"{path.name} already has patient {patient}. Give another id, or replace the row.")
        left_out = {name: reason for name, reason in stamp.left_out.items() if name != patient}
        roles = stamp.roles | row_roles(known, measurement.features)
        return table_from_rows(rows, Stamp(recipe, stamp.synthetic, left_out, roles), path, overwrite=True)


def _is_of(row: Row, patient: Value) -> bool:
    return str(row["patient"]).casefold() == str(patient).casefold()


def _is_perturbed(row: Row) -> bool:
    return str(row.get("reader")).casefold().startswith(f"{PERTURBED}#")


def _reading(rows: Sequence[Row], patient: str, reader: str | None) -> Row | None:
    """Find the patient's reading by `reader`, or without one their first reading."""
    for row in rows:
        is_by_reader = not reader or str(row.get("reader") or UNNAMED).casefold() == reader.casefold()
        if _is_of(row, patient) and is_by_reader and not _is_perturbed(row):
            return row
    return None


def _with_replaced(rows: Sequence[Row], earlier: Row, known: Row, measurement: Measurement) -> list[Row]:
    """Put a new measurement in place of an earlier reading, and the values given into all of the patient's rows."""
    given = {name: value for name, value in known.items() if value is not None}
    # Perturbed masks are made from the first reading, so they go with it.
    is_first = earlier is _reading(rows, str(known["patient"]), None)
    replaced: list[Row] = []
    for row in rows:
        if row is earlier:
            kept = {name: value for name, value in row.items() if not is_radiomic(name) and not is_diagnostic(name)}
            replaced.append(patient_row({**known, **kept, **given}, measurement))
        elif not _is_of(row, known["patient"]):
            replaced.append(row)
        elif not (is_first and _is_perturbed(row)):
            replaced.append({**row, **given})
    return replaced


def _earlier_rows(path: Path) -> tuple[Stamp, list[Row]]:
    """Read everything in the table, with the columns that the user added, such as notes."""
    stamp, sheet = open_source(path)
    if path.suffix.lower() == ".xlsx":
        with zipfile.ZipFile(path) as book:
            if sum(name.startswith("xl/worksheets/sheet") for name in book.namelist()) > 1:
                raise TableError(f"{path.name} has other worksheets, which adding a patient would lose. Move them out.")
    columns, roles = read_columns(sheet, recorded=stamp.roles)
    if "patient" not in columns:
        raise TableError(f"{path.name} has no patient column.")
    columns |= {title: sheet.columns[title] for title in roles.set_aside}
    rows: list[Row] = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Stamp(stamp.recipe, stamp.synthetic, stamp.left_out, roles), rows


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
