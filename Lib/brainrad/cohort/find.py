"""Find a cohort's patients and match their files. Needs only what Slicer bundles, and openpyxl for xlsx."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import OPTIONS, Cohort, CohortEntry
from brainrad.cohort.facts import with_facts
from brainrad.cohort.folders import folder_entries
from brainrad.cohort.paths import sheet_entries
from brainrad.core.case import PARENCHYMA, TUMOR, Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.files import PathLike
from brainrad.core.text import listed
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study
from brainrad.tables.columns import RESERVED, standard_name
from brainrad.tables.sheet import SHEET_SUFFIXES, Sheet, read_sheet

_NO_LABELS = "No patient has a label, which training needs: give --labels, --label COL or --set label=VALUE."


def find_cohort(
    study: str | Study,
    source: PathLike | Sheet | Cohort,
    *,
    labels: PathLike | Sheet | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    values: Mapping[str, Value] | None = None,
    drawn_on: str | None = None,
) -> Cohort:
    """The cohort in a folder or a spreadsheet of paths. `values`, such as a label, go to all who have none."""
    study = find_study(study)
    # The scan that the masks were drawn on is needed to align the others, even where it is not measured.
    sequences = dict.fromkeys([*study.recipe.sequences, *([drawn_on.upper()] if drawn_on else [])])
    wanted = (*sequences, TUMOR, *([PARENCHYMA] if study.recipe.ratios else []))
    named = {role: name for role, name in (("patient", id_column), ("label", label_column)) if name}
    if isinstance(source, Cohort):
        entries, notes = list(source.entries), [note for note in source.notes if note != _NO_LABELS]
    elif isinstance(source, Sheet):
        entries, notes = sheet_entries(source, Path.cwd(), wanted, {} if labels else named)
    elif os.path.isdir(path := Path(source).absolute()):
        try:
            entries, notes = folder_entries(study, path, wanted), []
            if labels is None and (labels := _label_sheet(path)):
                notes.append(f"Labels and clinical variables are from {labels.name}.")
        except OSError as error:
            raise TableError(f"Cannot read {error.filename}: {error.strerror}.") from error
    else:
        entries, notes = sheet_entries(read_sheet(path), path.parent, wanted, {} if labels else named)
    if labels is not None:
        entries, remarks = with_facts(entries, labels if isinstance(labels, Sheet) else read_sheet(labels), named)
        notes += remarks
    common = {
        name.lower() if name.lower() in RESERVED else standard_name(name): value
        for name, value in (values or {}).items()
    }
    if not common.keys().isdisjoint(("patient", "reader", *OPTIONS)):
        raise InputError(f"Only a label, site, split or clinical variable can be set for all, not {listed(common)}.")
    entries = [_with_defaults(entry, common) for entry in entries]
    if not any(entry.values.get("label") for entry in entries):
        notes.append(_NO_LABELS)
    return Cohort(entries=tuple(entries), wanted=wanted, notes=tuple(notes))


def _with_defaults(entry: CohortEntry, common: dict[str, Value]) -> CohortEntry:
    gaps = {name: value for name, value in common.items() if entry.values.get(name) is None}
    return replace(entry, values={**entry.values, **gaps})


def _label_sheet(folder: Path) -> Path | None:
    for stem in ("labels", "participants"):
        found = sorted(path for path in folder.iterdir() if path.name.lower() in [stem + end for end in SHEET_SUFFIXES])
        if len(found) > 1:
            raise TableError(f"{folder} has {listed(path.name for path in found)}. Choose one with --labels.")
        if found:
            return found[0]
    return None
