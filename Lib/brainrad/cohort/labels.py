"""What a spreadsheet says about each patient: the label, clinical variables and options."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from brainrad.cohort.cohort import CohortEntry, region_of_option
from brainrad.core.case import Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ColumnOptions, RegionOptions
from brainrad.core.settings import settings_of
from brainrad.core.text import listed
from brainrad.imaging.names import match_ids, words
from brainrad.tables.columns import GROUP, is_diagnostic, is_lesion, is_radiomic, lesion_id, matching, study_classes
from brainrad.tables.sheet import Sheet, columns_of
from brainrad.tables.values import is_missing, is_mostly_numeric, read_columns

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
    excluded = matching(sheet.columns, options.exclude)
    # A Lesion of solid and cystic is a clinical variable.
    option_titles = [
        title
        for title in sheet.columns
        if option_of(title) and title not in excluded and not (is_lesion(title) and _are_words(sheet.text(title)))
    ]
    rest = {
        title: cells
        for title, cells in sheet.columns.items()
        if not (title in skip or title in option_titles or is_radiomic(title) or is_diagnostic(title))
    }
    columns, roles = read_columns(replace(sheet, columns=rest), options)
    if "patient" not in columns:
        raise TableError(
            f"{sheet.name} has no patient column. Name one of {listed(sheet.columns)} patient, "
            "or choose it with `id_column`."
        )
    patients, readers = columns.pop("patient"), columns.pop("reader", [None] * len(sheet.lines))
    option_cells = {str(option_of(title)): sheet.text(title) for title in option_titles}
    # These reach the table as they were typed, so that nothing is lost. Whoever needs one is told what to correct.
    columns |= {name: sheet.text(title) for name in roles.unreadable for title in matching(rest, [name])}
    if lesion := next(filter(is_lesion, sheet.columns), None):
        files = [[sheet.text(title)[row] for title in skip if title] for row in range(len(patients))]
        ids, in_one_mask = _lesions(patients, sheet.text(lesion), files)
        if ids != patients:
            columns.pop(lesion, None)
            columns[GROUP], patients = columns.get(GROUP, patients), ids
            if "lesion" in option_cells:
                lesions = zip(option_cells["lesion"], in_one_mask, strict=True)
                option_cells["lesion"] = [cell if is_option else "" for cell, is_option in lesions]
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
    return entries, [roles.summary, *roles.notes]


def known_variables(entries: Sequence[CohortEntry]) -> list[str]:
    """List what is known about the patients, without the columns whose numbers could not all be read."""
    known = columns_of([entry.values for entry in entries])
    return [name for name, cells in known.items() if not is_mostly_numeric(c for c in cells if isinstance(c, str))]


def _are_words(cells: Sequence[str]) -> bool:
    return not is_mostly_numeric(cells) and not all(map(is_missing, cells))


def _lesions(
    patients: Sequence[str], lesions: Sequence[str], files: Sequence[Sequence[str]]
) -> tuple[list[str], list[bool]]:
    """Return each row's id, and whether its lesion is a rank by size. Lesions with files of their own have names."""
    own: dict[str, dict[str, set[str]]] = {}
    for patient, lesion, paths in zip(patients, lesions, files, strict=True):
        if not is_missing(lesion):
            own.setdefault(patient, {}).setdefault(lesion, set()).update(paths)
    rows = zip(patients, lesions, strict=True)
    ids = [lesion_id(patient, lesion) if len(own.get(patient, ())) > 1 else patient for patient, lesion in rows]
    return ids, [len(set(map(frozenset, own.get(patient, {}).values()))) <= 1 for patient in patients]


def same_label(one: Value, other: Value) -> bool:
    """Whether two sources agree on a label, in any spelling. One that gives none agrees with all."""
    if not one or not other or str(one).casefold() == str(other).casefold():
        return True
    return bool(study_classes(str(one)) & study_classes(str(other)))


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


def _for_each_lesion(entries: Sequence[CohortEntry], labeled: Mapping[str, CohortEntry]) -> list[CohortEntry]:
    """Repeat the entry of a patient whom the label sheet lists once for each of their lesions."""
    lesions: dict[str, list[str]] = {}
    for name, row in labeled.items():
        if row.values.get(GROUP) not in (None, name) and "lesion" in row.options:
            lesions.setdefault(str(row.values[GROUP]), []).append(name)
    ids = match_ids({entry.patient for entry in entries}, lesions)
    return [
        replace(entry, patient=name)
        for entry in entries
        for name in (lesions[ids[entry.patient]] if entry.patient in ids else [entry.patient])
    ]


def _check_labels(pairs: Sequence[tuple[CohortEntry, CohortEntry]], sheet: Sheet, options: ColumnOptions) -> None:
    """Refuse a label sheet that contradicts the cohort's own labels, unless the user chose other classes from it."""
    labels = [(entry.patient, entry.values.get("label"), row.values.get("label")) for entry, row in pairs]
    ours, theirs = ({row[side] for row in labels if row[side]} for side in (1, 2))
    if options.label_column and not any(same_label(one, other) for one in ours for other in theirs):
        return
    for patient, one, other in labels:
        if not same_label(one, other):
            raise TableError(
                f"Patient {patient} is labeled {one} in the cohort and {other} in {sheet.name}. Correct one. If that "
                "column holds other classes, choose it with `label_column` or ignore it with `exclude`."
            )


def with_labels(
    entries: Sequence[CohortEntry], sheet: Sheet, options: ColumnOptions
) -> tuple[list[CohortEntry], list[str]]:
    """Return the entries with what a label sheet says about them, and notes on who is in only one of the two."""
    rows, notes = read_label_rows(sheet, options)
    labeled: dict[str, CohortEntry] = {}
    for row in rows:
        labeled[row.patient] = with_row(labeled.get(row.patient, row), row)
    entries = _for_each_lesion(entries, labeled)
    patients = list(dict.fromkeys(entry.patient for entry in entries))
    ids = match_ids(patients, list(labeled))
    # A sheet of patients serves each of their lesions.
    owners = {entry.patient: str(entry.values[GROUP]) for entry in entries if entry.values.get(GROUP)}
    found = match_ids(set(owners.values()), list(labeled))
    spelled = [f"{ours} as {theirs}" for ours, theirs in (ids | found).items() if ours != theirs]
    ids = {lesion: found[owner] for lesion, owner in owners.items() if owner in found} | ids
    if not ids:
        raise TableError(f"No patient of {sheet.name} ({listed(labeled, 3)}) is in the cohort ({listed(patients, 3)}).")
    _check_labels([(entry, labeled[ids[entry.patient]]) for entry in entries if entry.patient in ids], sheet, options)
    lists = {
        f"Matched to {sheet.name} although spelled differently": spelled,
        f"Not in {sheet.name}, so without a label": [patient for patient in patients if patient not in ids],
        f"In {sheet.name} but not in the cohort": sorted(set(labeled) - set(ids.values())),
    }
    entries = [with_row(entry, labeled[ids[entry.patient]]) if entry.patient in ids else entry for entry in entries]
    return entries, notes + [f"{what}: {listed(who)}." for what, who in lists.items() if who]
