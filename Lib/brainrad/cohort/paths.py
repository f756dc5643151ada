"""A cohort as a spreadsheet of paths."""

import os
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import OPTIONS, Cohort, CohortEntry, Match, entries_of
from brainrad.cohort.facts import by_patient, read_facts
from brainrad.core.case import SEQUENCES
from brainrad.core.errors import TableError
from brainrad.core.files import PathLike
from brainrad.core.text import listed
from brainrad.imaging import names
from brainrad.tables.save import save_sheet
from brainrad.tables.sheet import Sheet
from brainrad.tables.values import is_missing

# Between the candidates of a match that is still to be settled. Windows allows it in no path.
_OR = " | "


def write_cohort_sheet(cohort: Cohort, path: PathLike, *, overwrite: bool = False) -> None:
    """Save the matching with its labels and options, as `find_cohort` and `brainrad extract` read it."""
    rows: list[dict[str, object]] = []
    for entry in cohort.entries:
        files = {role: _OR.join(map(str, entry.candidates.get(role, ()))) for role in cohort.roles}
        reader = {"reader": entry.reader} if entry.reader else {}
        rows.append({"patient": entry.patient, **reader, **files, **entry.options, **entry.values})
    titles = dict.fromkeys(title for row in rows for title in row)
    save_sheet({title: [row.get(title) for row in rows] for title in titles}, path, overwrite=overwrite)


def sheet_entries(
    sheet: Sheet, base: Path, wanted: tuple[str, ...], named: dict[str, str]
) -> tuple[list[CohortEntry], list[str]]:
    """The entries, and notes. Relative paths start at `base`."""
    if {"Image", "Mask", "Label"} <= set(sheet.columns) and "Label" not in named.values():  # PyRadiomics' batch file
        sheet = replace(sheet, columns={"tumor_segment" if n == "Label" else n: c for n, c in sheet.columns.items()})
    titles = [title for title, cells in sheet.columns.items() if _holds_paths(title, cells, base)]
    if not any(any(sheet.columns[title]) for title in titles):
        raise TableError(
            f"{sheet.name} has no columns of paths. Name them {', '.join(wanted)}, or give the cohort's folder and "
            f"pass this table with --labels. It has {listed(sheet.columns)}."
        )
    said = next((title for title in sheet.columns if names.words(title) in ("sequence", "modality")), "")
    rows, notes = read_facts(sheet, named, skip=[*titles, said])
    values = by_patient(sheet, rows)
    matches: dict[tuple[str, str], list[Match]] = {}
    options: dict[tuple[str, str], dict[str, str]] = {}
    for row, facts in enumerate(rows):
        cells = {title: sheet.columns[title][row] for title in titles}
        key = facts.patient, facts.reader
        matches.setdefault(key, []).extend(_matches(cells, sheet.columns[said][row] if said else "", base))
        options.setdefault(key, {}).update(facts.options)
    entries = []
    for (patient, reader), own in matches.items():
        for entry in entries_of(patient, own, _with_drawn_on(wanted, options[patient, reader]), (m.path for m in own)):
            chosen = {**entry.options, **options[patient, reader]}
            entries.append(replace(entry, reader=reader or entry.reader, values=values[patient], options=chosen))
    return entries, notes


def _with_drawn_on(wanted: tuple[str, ...], options: dict[str, str]) -> tuple[str, ...]:
    return (*wanted, options["drawn_on"].upper()) if "drawn_on" in options else wanted


def _path(cell: str, base: Path) -> Path:
    # A sheet that was typed on Windows may be read anywhere.
    return (base / os.path.expanduser(cell.strip().strip('"').replace("\\", os.sep))).absolute()


def _is_any_image(title: str) -> bool:
    return names.words(title) in ("image", "image path", "image file", "path", "file")


def _holds_paths(title: str, cells: list[str], base: Path) -> bool:
    """Tells a column ADC of files from a column ADC_min of numbers, and a mask's `label` from a diagnosis."""
    if names.words(title).replace(" ", "_") in OPTIONS:
        return False
    if not (names.sequence_of(title) or names.is_mask(title) or _is_any_image(title)):
        return False
    present = [cell for cell in cells if not is_missing(cell)]
    if title.upper() in SEQUENCES or (title in (names.TUMOR, names.PARENCHYMA) and not present):
        return True
    is_scan = not names.is_mask(title)
    return any(names.IMAGE_SUFFIX.search(cell) or (is_scan and os.path.isdir(_path(cell, base))) for cell in present)


def _matches(cells: dict[str, str], said: str, base: Path) -> list[Match]:
    """The files of one row. With a row an image, its sequence is `said` or is in its name."""
    paths = {t: [_path(part, base) for part in cell.split(_OR)] for t, cell in cells.items() if not is_missing(cell)}
    image = next((found[0].name for title, found in paths.items() if _is_any_image(title)), None)
    of_row = names.sequence_of(said or image or "")
    matches = []
    for title, found in paths.items():
        sequence, region = names.sequence_of(title) or of_row, names.mask_region(title)
        if region or not names.is_mask(title):
            matches += [Match(path, sequence, region, names.reader_in(title)) for path in found]
    return matches
