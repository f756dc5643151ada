"""What a spreadsheet says about each patient: the label, clinical variables and options."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from brainrad.cohort.cohort import CohortEntry, region_of_option
from brainrad.core.case import Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ColumnOptions, RegionOptions
from brainrad.core.settings import settings_of
from brainrad.core.text import listed
from brainrad.imaging.names import match_ids, words
from brainrad.tables.columns import is_diagnostic, is_radiomic
from brainrad.tables.sheet import Sheet
from brainrad.tables.values import is_missing, read_columns

LEFT_OUT = "left_out"
_SETTINGS = {setting.name: setting for setting in settings_of(RegionOptions) if setting.name != "regions"}


def option_of(title: str) -> str | None:
    """Return the option that a column of this title sets for one patient, if any."""
    name = words(title).replace(" ", "_")
    return name if name in (*_SETTINGS, LEFT_OUT) or region_of_option(name) else None


def read_label_rows(
    sheet: Sheet, options: ColumnOptions, skip: Collection[str] = ()
) -> tuple[list[CohortEntry], list[str]]:
    """Read each row as an entry without files, which has all of its patient's values. Also return notes."""
    rest = {
        title: cells
        for title, cells in sheet.columns.items()
        if not (title in skip or option_of(title) or is_radiomic(title) or is_diagnostic(title))
    }
    columns, roles = read_columns(replace(sheet, columns=rest), options)
    if "patient" not in columns:
        raise TableError(
            f"{sheet.name} has no patient column. Name one of {listed(sheet.columns)} patient, "
            "or choose it with `id_column`."
        )
    patients, readers = columns.pop("patient"), columns.pop("reader", [None] * len(sheet.lines))
    option_cells = {option: sheet.text(title) for title in sheet.columns if (option := option_of(title))}
    values: dict[str, dict[str, Value]] = {}
    entries = []
    for row, (patient, reader) in enumerate(zip(patients, readers, strict=True)):
        # The rows of one patient may fill each other's gaps, but must not disagree.
        known = values.setdefault(patient, dict.fromkeys(columns))
        for name, cells in columns.items():
            if cells[row] is not None and cells[row] == cells[row]:
                if known[name] not in (None, cells[row]):
                    raise TableError(f"{sheet.where(row)}: patient {patient} is listed again with another {name}.")
                known[name] = cells[row]
        own = {option: cells[row] for option, cells in option_cells.items() if not is_missing(cells[row])}
        left_out = own.pop(LEFT_OUT, None)
        checked = _checked_options(own, sheet.where(row))
        entries.append(
            CohortEntry(patient=patient, reader=reader or "", values=known, options=checked, left_out=left_out)
        )
    return entries, roles.notes


def _checked_options(cells: dict[str, str], where: str) -> dict[str, str | int]:
    given: dict[str, str | int] = dict(cells)
    for name, cell in cells.items():
        if name in _SETTINGS and int in _SETTINGS[name].types and (whole := re.fullmatch(r"(\d{1,9})([.,]0)?", cell)):
            given[name] = int(whole[1])
    try:
        options = CohortEntry(patient="", options=given).region_options(RegionOptions())
    except InputError as error:
        raise TableError(f"{where}: {str(error).replace('`', '')}") from error
    return {name: getattr(options, name, value) for name, value in given.items()}


def with_row(entry: CohortEntry, row: CohortEntry) -> CohortEntry:
    """Return the entry with the values and options of a spreadsheet's row in place of its own."""
    given = {name: value for name, value in row.values.items() if value is not None or name not in entry.values}
    options = {**entry.options, **row.options}
    return replace(entry, values={**entry.values, **given}, options=options, left_out=row.left_out or entry.left_out)


def with_labels(
    entries: Sequence[CohortEntry], sheet: Sheet, options: ColumnOptions
) -> tuple[list[CohortEntry], list[str]]:
    """Return the entries with what a label sheet says about them, and notes on who is in only one of the two."""
    rows, notes = read_label_rows(sheet, options)
    labeled: dict[str, CohortEntry] = {}
    for row in rows:
        labeled[row.patient] = with_row(labeled.get(row.patient, row), row)
    patients = list(dict.fromkeys(entry.patient for entry in entries))
    ids = match_ids(patients, list(labeled))
    if not ids:
        raise TableError(f"No patient of {sheet.name} ({listed(labeled, 3)}) is in the cohort ({listed(patients, 3)}).")
    lists = {
        f"Matched to {sheet.name} although spelled differently": [f"{a} as {b}" for a, b in ids.items() if a != b],
        f"Not in {sheet.name}, so without a label": [patient for patient in patients if patient not in ids],
        f"In {sheet.name} but not in the cohort": sorted(set(labeled) - set(ids.values())),
    }
    entries = [with_row(entry, labeled[ids[entry.patient]]) if entry.patient in ids else entry for entry in entries]
    return entries, notes + [f"{what}: {listed(who)}." for what, who in lists.items() if who]
