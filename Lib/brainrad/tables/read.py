"""Feature tables from files or DataFrames."""

import os
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from brainrad.core.errors import InputError, TableError
from brainrad.core.files import PathLike
from brainrad.core.text import listed
from brainrad.imaging.names import has_word, words
from brainrad.tables import columns, values
from brainrad.tables.columns import RESERVED
from brainrad.tables.foreign import by_patient
from brainrad.tables.merge import Part, merge
from brainrad.tables.records import read_records, set_aside_notes
from brainrad.tables.sheet import Sheet, cell_text, make_sheet, read_sheet
from brainrad.tables.stamp import Stamp, stamp_columns, take_stamp
from brainrad.tables.table import FeatureTable

Source: TypeAlias = PathLike | pd.DataFrame | FeatureTable | Sheet


def read_table(*sources: Source, id_column: str | None = None, label_column: str | None = None) -> FeatureTable:
    """One table from any number, which may add patients or add columns for the same patients."""
    if not sources:
        raise InputError("Give at least one table.")
    if len(sources) == 1 and isinstance(sources[0], FeatureTable) and not (id_column or label_column):
        return sources[0]
    sheets = [by_patient(as_sheet(source), (id_column, label_column)) for source in sources]
    wanted = {role: name for role, name in (("patient", id_column), ("label", label_column)) if name}
    for name in wanted.values():
        if not any(_has(sheet, name) for sheet in sheets):
            columns.find_column(sheets[0].columns, name, sheets[0].name)  # says what there is
    # Rows without ids never match those of another table.
    rows = ["row"] if len(sheets) == 1 else [f"table {number} row" for number in range(1, len(sheets) + 1)]
    return _table(merge([_part(sheet, wanted, row) for sheet, row in zip(sheets, rows, strict=True)]))


def _has(sheet: Sheet, name: str) -> bool:
    return name.strip().casefold() in map(str.casefold, sheet.columns)


def as_sheet(source: Source) -> Sheet:
    """Every source takes the same road, as text."""
    if isinstance(source, Sheet):
        return source
    if isinstance(source, str | os.PathLike):
        return read_sheet(source)
    if isinstance(source, FeatureTable):
        stamp = stamp_columns(Stamp(source.recipe, source.synthetic, source.left_out), len(source.frame))
        source = pd.concat([source.frame.reset_index(drop=True), pd.DataFrame(stamp)], axis=1)
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"A table is a path or a DataFrame, not a {type(source).__name__}.")
    if any(source.index.names) or not pd.api.types.is_integer_dtype(source.index):
        source = source.reset_index(allow_duplicates=True)
    rows = [list(source.columns), *source.astype(object).where(source.notna(), None).to_numpy().tolist()]
    return make_sheet("the DataFrame", [(line, [*map(cell_text, row)]) for line, row in enumerate(rows, 1)])


def _part(sheet: Sheet, wanted: dict[str, str], row: str) -> Part:
    stamp, sheet = take_stamp(sheet)
    chosen = {
        role: columns.find_column(sheet.columns, name, sheet.name) for role, name in wanted.items() if _has(sheet, name)
    }
    records = read_records(sheet, chosen)
    typed, set_aside = dict(records.columns), dict(records.set_aside)
    notes = []
    if "patient" not in typed:
        if name := _first_column_of_names(sheet, chosen):
            typed.pop(name, None)
            set_aside.pop(name, None)
            typed["patient"] = sheet.columns[name]
        else:
            typed["patient"] = [f"{row} {number}" for number in range(1, len(sheet.lines) + 1)]
            notes.append(f"{sheet.name} has no patient column, so each row counts as another patient.")
    _check_patients(sheet, typed["patient"], typed.get("reader"))
    notes += set_aside_notes(set_aside)
    return Part(sheet.name, pd.DataFrame(typed), stamp, tuple(notes))


def _first_column_of_names(sheet: Sheet, chosen: dict[str, str]) -> str | None:
    """The first column, where it is named like record_id or holds names, and not merely row numbers."""
    name, cells = next(iter(sheet.columns.items()), ("", []))
    if not all(cells) or name in columns.reserved_columns(sheet.columns, sheet.name, chosen).values():
        return None
    are_names = columns.kind_by_name(name) == "an identifier" or values.is_free_text(cells)
    are_words = all(any(letter.isalpha() and letter not in "eE" for letter in cell) for cell in cells)
    is_id = has_word("id", words(name)) and not columns.is_radiomic(name)
    return name if is_id or (are_names and are_words) else None


def _check_patients(sheet: Sheet, patients: Sequence[str], readers: Sequence[str | None] | None) -> None:
    seen: dict[tuple[str, str | None], int] = {}
    for row, patient in enumerate(patients):
        first = seen.setdefault((patient.casefold(), readers[row] if readers else None), row)
        if first != row:
            raise TableError(
                f"{sheet.where(row)}: patient {patient} is a duplicate of line {sheet.lines[first]}. Delete one row "
                "or, if they are readings of one scan, tell them apart in a `reader` column."
            )


def _table(part: Part) -> FeatureTable:
    frame, (recipe, synthetic, left_out) = part.frame, (part.stamp.recipe, part.stamp.synthetic, part.stamp.left_out)
    features = [name for name in frame if name not in RESERVED and not columns.is_diagnostic(name)]
    numeric = {name: cells.to_numpy() for name, cells in frame[features].items() if cells.dtype.kind == "f"}
    coded = {name for name, cells in numeric.items() if not columns.is_radiomic(name) and _is_coded(cells)}
    found = columns.imaging_columns(numeric, coded, ours=recipe is not None)
    imaging = [name for name in features if name in found]
    notes = list(part.notes)
    added = [name for name in imaging if recipe and name.partition("_")[0] not in recipe.sequences]
    if added:
        recipe = None
        notes.append(f"The recipe does not measure {listed(added)}, so a model from this table applies to tables only.")
    frame = _with_one_spelling(frame, {*RESERVED, *features}.intersection(frame).difference(numeric))
    if any(map(columns.is_radiomic, imaging)):
        unmeasured = frame[imaging].isna().all(axis=1)
        left_out = dict.fromkeys(frame["patient"][unmeasured], "The table has no imaging features.") | dict(left_out)
        frame = frame[~unmeasured].reset_index(drop=True)
        if frame.empty:
            raise TableError(f"Every imaging feature in {part.name} is empty.")
    present = set(frame["patient"])
    return FeatureTable(
        frame=frame[[*(name for name in RESERVED if name in frame), *(name for name in frame if name not in RESERVED)]],
        imaging=tuple(imaging),
        clinical=tuple(name for name in features if name not in found),
        recipe=recipe,
        synthetic=synthetic,
        left_out={patient: reason for patient, reason in left_out.items() if patient not in present},
        notes=tuple(notes),
    )


def _is_coded(cells: np.ndarray) -> bool:
    levels = np.unique(cells[~np.isnan(cells)])
    return len(levels) <= min(5, len(cells) / 2) and bool((levels == levels.round()).all())


def _with_one_spelling(frame: pd.DataFrame, names: set[str]) -> pd.DataFrame:
    frame = frame.copy()
    for name in names:
        cells = [cell if isinstance(cell, str) else None for cell in frame[name]]
        levels = cells if name == "patient" else values.categories(cells)
        frame[name] = pd.Series([np.nan if level is None else level for level in levels], dtype=object)
    return frame
