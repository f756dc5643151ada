"""A cohort as a spreadsheet of paths."""

import os
import re
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import Cohort, CohortEntry, FileMatch, patient_entries
from brainrad.cohort.labels import LEFT_OUT, option_of, read_label_rows, with_row
from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR, Role
from brainrad.core.errors import TableError
from brainrad.core.files import PathLike, check_output
from brainrad.core.options import ColumnOptions
from brainrad.core.text import listed
from brainrad.imaging import names
from brainrad.tables.save import save_sheet
from brainrad.tables.sheet import Sheet, columns_of
from brainrad.tables.values import is_missing, looks_numeric

# Between the candidates of a match that is still to be settled. Windows allows it in no path.
_OR = " | "


def write_cohort_sheet(cohort: Cohort, path: PathLike, *, overwrite: bool = False) -> None:
    """Save the matching with its labels and options, as `find_cohort` and `brainrad extract` read it."""
    check_output(path, overwrite=overwrite, inputs=cohort.inputs)
    rows: list[dict[str, object]] = []
    spare = [match.role for entry in cohort.entries for match in entry.spare_scans]
    roles = dict.fromkeys([*cohort.roles, *spare])
    for entry in cohort.entries:
        found = replace(entry, matches=entry.matches + entry.spare_scans).candidates
        files = {str(role): _OR.join(map(str, found.get(role, ()))) for role in roles}
        reader = {"reader": entry.reader} if entry.reader else {}
        left_out = {LEFT_OUT: entry.left_out} if entry.left_out else {}
        rows.append({"patient": entry.patient, **reader, **files, **entry.options, **left_out, **entry.values})
    save_sheet(columns_of(rows), path, overwrite=overwrite)


def sheet_entries(
    sheet: Sheet, base: Path, wanted: tuple[Role, ...], options: ColumnOptions
) -> tuple[list[CohortEntry], list[str]]:
    """Return the entries of a spreadsheet of paths, and notes. Relative paths start at `base`."""
    is_pyradiomics_batch = {"Image", "Mask", "Label"} <= set(sheet.columns)
    if is_pyradiomics_batch and "Label" not in (options.id_column, options.label_column):
        sheet = replace(sheet, columns={"tumor_segment" if n == "Label" else n: c for n, c in sheet.columns.items()})
    further = {title: role for title in sheet.columns if (role := _further_role(title, wanted))}
    paths = {t: sheet.text(t) for t in sheet.columns if _holds_paths(t, sheet.text(t), base, is_role=t in further)}
    if not any(map(any, paths.values())):
        raise TableError(
            f"{sheet.name} has no columns of paths. Name them {', '.join(map(str, wanted))}, or give the cohort's "
            f"folder and pass this table with `labels`. It has {listed(sheet.columns)}."
        )
    sequence_column = next((title for title in sheet.columns if names.words(title) in ("sequence", "modality")), "")
    rows, notes = read_label_rows(sheet, options, skip=[*paths, sequence_column])
    readings: dict[str, CohortEntry] = {}
    for position, row in enumerate(rows):
        cells = {title: column[position] for title, column in paths.items()}
        matches = _matches(cells, sheet.text(sequence_column)[position] if sequence_column else "", base, further)
        earlier = readings.get(row.name, row)
        readings[row.name] = replace(with_row(earlier, row), matches=(*earlier.matches, *matches))
    entries = []
    for reading in readings.values():
        drawn_on = reading.options.get("drawn_on")
        needed = (*wanted, Role(sequence=str(drawn_on))) if drawn_on else wanted
        for entry in patient_entries(reading.patient, reading.matches, needed, (m.path for m in reading.matches)):
            entries.append(replace(with_row(entry, reading), reader=reading.reader or entry.reader))
    return entries, notes


def _path(cell: str, base: Path) -> Path:
    # A sheet that was typed on Windows may be read anywhere.
    return (base / os.path.expanduser(cell.strip().strip('"').replace("\\", os.sep))).absolute()


def _is_any_image(title: str) -> bool:
    return names.words(title) in ("image", "image path", "image file", "path", "file")


def _further_role(title: str, wanted: tuple[Role, ...]) -> Role | None:
    """Return the further sequence or region that a title such as SWI or "Edema mask" names."""
    said = re.sub(r"\b(mask|file|path)\b| ", "", names.words(title))
    usual = (*SEQUENCES, TUMOR, PARENCHYMA)
    return next((role for role in wanted if str(role).lower() == said and str(role) not in usual), None)


def _holds_paths(title: str, cells: list[str], base: Path, *, is_role: bool) -> bool:
    """Tell a column ADC of files from a column ADC of numbers, and a mask's `label` from a diagnosis."""
    if option_of(title):
        return False
    if not (is_role or names.sequence_of(title) or names.is_mask(title) or _is_any_image(title)):
        return False
    present = [cell for cell in cells if not is_missing(cell)]
    if present and all(map(looks_numeric, present)) and not any(names.is_series(_path(cell, base)) for cell in present):
        return False
    if title.upper() in SEQUENCES or (title in (TUMOR, PARENCHYMA) and not present):
        return True
    is_scan = not names.is_mask(title)
    paths = [_path(part, base) for cell in present for part in cell.split(_OR)]
    return any(
        names.IMAGE_SUFFIX.search(path.name) or names.is_dicom(path) or (is_scan and names.is_series(path))
        for path in paths
    )


def _matches(cells: dict[str, str], said: str, base: Path, further: dict[str, Role]) -> list[FileMatch]:
    """Return the files of one row. With one row per image, its sequence is `said` or is in its name."""
    paths = {t: [_path(part, base) for part in cell.split(_OR)] for t, cell in cells.items() if not is_missing(cell)}
    image = next((found[0].name for title, found in paths.items() if _is_any_image(title)), None)
    of_row = names.sequence_of(said or image or "")
    matches = []
    for title, found in paths.items():
        sequence, region = names.sequence_of(title) or of_row, names.mask_region(title)
        if title in further:
            matches += [FileMatch(further[title], path) for path in found]
        elif region or not names.is_mask(title):
            matches += [FileMatch(Role(region, sequence), path, names.reader_in(title)) for path in found]
    return matches
