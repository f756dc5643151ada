"""Find a cohort's patients and match their files. Needs only what Slicer bundles, and openpyxl for xlsx."""

import os
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.folders import folder_entries
from brainrad.cohort.further_regions import with_region_files
from brainrad.cohort.labels import option_of, same_label, with_labels
from brainrad.cohort.matching import wanted_roles
from brainrad.cohort.paths import sheet_entries
from brainrad.cohort.slips import with_slips
from brainrad.core.case import Role, Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.files import PathLike
from brainrad.core.options import ColumnOptions, ExtractOptions
from brainrad.core.text import listed
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study
from brainrad.tables.columns import RESERVED, standard_name
from brainrad.tables.sheet import SHEET_SUFFIXES, Sheet, cell_text, read_sheet
from brainrad.tables.values import parse_value

NO_LABELS = "No patient has a label, which training needs. Give them with `labels`, `label_column` or `values`."


def find_cohort(
    study: str | Study, source: PathLike | Sheet, options: ExtractOptions | None = None, *, labels: Sheet | None = None
) -> Cohort:
    """Match the files of a folder or a spreadsheet of paths. `labels` takes the place of the options' label sheet."""
    study, options = find_study(study), options or ExtractOptions()
    wanted = wanted_roles(study.recipe, options.sequences, options.drawn_on)
    # A spreadsheet may have a column of files for a further region too.
    titled = (*wanted, *map(Role, options.regions or ()))
    label_path = Path(options.labels).absolute() if options.labels and not labels else None
    columns = ColumnOptions() if labels or label_path else options
    sheets, notes = [], list[str]()
    if isinstance(source, Sheet):
        entries, notes = sheet_entries(source, Path.cwd(), titled, columns)
    elif os.path.isdir(path := Path(source).absolute()):
        try:
            entries = folder_entries(study, path, wanted)
            if not (labels or label_path) and (label_path := label_sheet(path)):
                notes.append(f"Labels and clinical variables are from {label_path.name}.")
        except OSError as error:
            raise TableError(f"Cannot read {error.filename}: {error.strerror}.") from error
    else:
        entries, notes = sheet_entries(read_sheet(path), path.parent, titled, columns)
        sheets.append(path)
    if label_path:
        labels = read_sheet(label_path)
        sheets.append(label_path)
    if labels:
        entries, remarks = with_labels(entries, labels, options)
        notes += remarks
    if isinstance(source, Sheet) or not os.path.isdir(source):
        entries = with_slips(entries, options)
    common = _values_for_all(options)
    entries = [with_region_files(_with_defaults(entry, common), options) for entry in entries]
    if not any(entry.values.get("label") for entry in entries):
        notes.append(NO_LABELS)
    return Cohort(entries=tuple(entries), wanted=wanted, notes=tuple(notes), sheets=tuple(sheets))


def _values_for_all(options: ExtractOptions) -> dict[str, Value]:
    common: dict[str, Value] = {}
    for name, value in (options.values or {}).items():
        if name.lower() in RESERVED:
            common[name.lower()] = cell_text(value) or None
        else:
            common[standard_name(name)] = parse_value(value) if isinstance(value, str) else value
    if any(name in ("patient", "reader") or option_of(name) for name in common):
        raise InputError(f"Only a label, site, split or clinical variable can be set for all, not {listed(common)}.")
    return common


def _with_defaults(entry: CohortEntry, common: dict[str, Value]) -> CohortEntry:
    if not same_label(own := entry.values.get("label"), given := common.get("label")):
        raise TableError(f"Patient {entry.patient} is labeled {own}, but `values` gives {given} for all. Correct one.")
    gaps = {name: value for name, value in common.items() if entry.values.get(name) is None}
    return replace(entry, values={**entry.values, **gaps})


def label_sheet(folder: Path) -> Path | None:
    """Find the table of labels that a cohort's folder has of its own."""
    for stem in ("labels", "participants"):
        found = sorted(path for path in folder.iterdir() if path.name.lower() in [stem + end for end in SHEET_SUFFIXES])
        if len(found) > 1:
            raise TableError(f"{folder} has {listed(path.name for path in found)}. Choose one with `labels`.")
        if found:
            return found[0]
    return None
