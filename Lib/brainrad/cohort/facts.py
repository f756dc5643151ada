"""What a spreadsheet says about each patient: the label, clinical variables and options."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from brainrad.cohort.cohort import OPTIONS, CohortEntry
from brainrad.core.case import Value
from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.imaging.names import match_ids, words
from brainrad.tables.columns import find_column, is_diagnostic, is_radiomic
from brainrad.tables.records import read_records, set_aside_notes
from brainrad.tables.sheet import Sheet


@dataclass(frozen=True)
class Facts:
    """One row."""

    patient: str
    reader: str
    values: dict[str, Value]
    options: dict[str, str]


def read_facts(sheet: Sheet, named: dict[str, str], skip: Collection[str] = ()) -> tuple[list[Facts], list[str]]:
    """The rows, and notes on what was set aside. `named` are reserved columns as the user named them."""
    chosen = {role: find_column(sheet.columns, name, sheet.name) for role, name in named.items()}
    options = {key: name for name in sheet.columns if (key := words(name).replace(" ", "_")) in OPTIONS}
    unused = {*skip, *options.values(), *filter(is_radiomic, sheet.columns), *filter(is_diagnostic, sheet.columns)}
    rest = {name: cells for name, cells in sheet.columns.items() if name not in unused}
    records = read_records(Sheet(sheet.name, rest, sheet.lines), chosen)
    columns = dict(records.columns)
    if "patient" not in columns:
        raise TableError(
            f"{sheet.name} has no patient column. Name one of {listed(sheet.columns)} `patient`, or use --id."
        )
    patients, readers = columns.pop("patient"), columns.pop("reader", [None] * len(sheet.lines))
    rows = []
    for row, (patient, reader) in enumerate(zip(patients, readers, strict=True)):
        values = {name: cells[row] if cells[row] == cells[row] else None for name, cells in columns.items()}
        own = {key: sheet.columns[name][row] for key, name in options.items() if sheet.columns[name][row]}
        rows.append(Facts(patient, reader or "", values, own))
    return rows, set_aside_notes(records.set_aside)


def by_patient(sheet: Sheet, rows: Sequence[Facts]) -> dict[str, dict[str, Value]]:
    """Each patient's values. Rows of one patient may fill each other's gaps, but must not disagree."""
    patients: dict[str, dict[str, Value]] = {}
    for row, facts in enumerate(rows):
        known = patients.setdefault(facts.patient, dict(facts.values))
        for name, value in facts.values.items():
            if value is not None and known[name] not in (None, value):
                raise TableError(f"{sheet.where(row)}: patient {facts.patient} is listed again with another {name}.")
            known[name] = known[name] if value is None else value
    return patients


def with_facts(
    entries: Sequence[CohortEntry], sheet: Sheet, named: dict[str, str]
) -> tuple[list[CohortEntry], list[str]]:
    """`entries` with what a label sheet says about them, and notes on who is in only one of the two."""
    rows, notes = read_facts(sheet, named)
    values, options = by_patient(sheet, rows), {facts.patient: facts.options for facts in rows}
    patients = list(dict.fromkeys(entry.patient for entry in entries))
    ids = match_ids(patients, list(values))
    if not ids:
        raise TableError(f"No patient of {sheet.name} ({listed(values, 3)}) is in the cohort ({listed(patients, 3)}).")
    lists = {
        f"Matched to {sheet.name} although spelled differently": [f"{a} as {b}" for a, b in ids.items() if a != b],
        f"Not in {sheet.name}, so without a label": [patient for patient in patients if patient not in ids],
        f"In {sheet.name} but not in the cohort": sorted(set(values) - set(ids.values())),
    }
    known = []
    for entry in entries:
        listed_as = ids.get(entry.patient, "")
        given = {name: v for name, v in values.get(listed_as, {}).items() if v is not None or name not in entry.values}
        known.append(
            replace(entry, values={**entry.values, **given}, options={**entry.options, **options.get(listed_as, {})})
        )
    return known, notes + [f"{what}: {listed(who)}." for what, who in lists.items() if who]
