"""Feature tables from files or DataFrames."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from brainrad.core.errors import InputError, TableError
from brainrad.core.feature_names import LOCATION_FEATURES
from brainrad.core.files import PathLike
from brainrad.core.options import ColumnOptions
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.imaging.names import has_word, match_ids, words
from brainrad.models.inputs import SITE
from brainrad.tables import columns, values
from brainrad.tables.columns import GROUP, RESERVED, ColumnRoles
from brainrad.tables.foreign import with_patient_rows
from brainrad.tables.groups import by_lesion, with_groups
from brainrad.tables.imaging import imaging_columns
from brainrad.tables.merge import merge
from brainrad.tables.sheet import Sheet, cell_text, read_sheet, typed_sheet
from brainrad.tables.stamp import Stamp, take_stamp
from brainrad.tables.table import FeatureTable

Source: TypeAlias = PathLike | pd.DataFrame | FeatureTable | Sheet


def read_table(*sources: Source, **chosen: Any) -> FeatureTable:
    """Read any number of tables as one. They may add patients, or add columns for the same patients."""
    if not sources:
        raise InputError("Give at least one table.")
    options = ColumnOptions.from_keywords(chosen)
    if len(sources) == 1 and isinstance(sources[0], FeatureTable) and not options.given():
        return sources[0]
    return table_from_sheets([open_source(source) for source in sources], options)


def open_source(source: Source) -> tuple[Stamp, Sheet]:
    """Return what a source records about itself, and its other columns. What is typed keeps its type."""
    if isinstance(source, Sheet):
        return take_stamp(source)
    if isinstance(source, str | os.PathLike):
        return take_stamp(read_sheet(source))
    if isinstance(source, FeatureTable):
        sheet = _frame_sheet(source.name, source.frame.reset_index(drop=True))
        return source.stamp.with_types_of(sheet.columns), sheet
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"A table is a path or a DataFrame, not a {type(source).__name__}.")
    stamp, sheet = take_stamp(_frame_sheet("the DataFrame", source))
    categorical = tuple(cell_text(title) for title, dtype in source.dtypes.items() if dtype == "category")
    return replace(stamp, roles=stamp.roles | ColumnRoles(categorical=categorical)), sheet


def _frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    titles = pd.Index([cell_text(title) or f"Unnamed: {position}" for position, title in enumerate(frame)])
    if titles.has_duplicates:
        raise TableError(f"{name} has two columns named {titles[titles.duplicated()][0]!r}. Rename or delete one.")
    missing = frame.isna().to_numpy(dtype=bool)
    filled = np.flatnonzero(~missing.all(axis=1))
    if not len(filled):
        raise TableError(f"{name} has no rows.")
    cells = frame.astype(object).to_numpy(copy=True)
    cells[missing] = None
    return typed_sheet(name, dict(zip(titles, cells[filled].T.tolist(), strict=True)), (filled + 2).tolist())


def table_from_sheets(sources: Sequence[tuple[Stamp, Sheet]], options: ColumnOptions) -> FeatureTable:
    """Give the columns their roles and types, and merge the sheets."""
    names = [sheet.name for _, sheet in sources]
    sheets = [with_patient_rows(sheet, options, by_folder=names.count(sheet.name) > 1) for _, sheet in sources]
    # The site may be that of stacking, which no sheet has.
    excluded = [title for title in options.exclude if title.casefold() != SITE]
    for title in (*values.named_columns(options).values(), *options.clinical, *options.features, *excluded):
        if not any(_has(sheet, title) for sheet in sheets):
            columns.find_column(sheets[0].columns, title, sheets[0].name)  # Its refusal says what there is.
    tables = []
    for number, ((stamp, _), sheet) in enumerate(zip(sources, sheets, strict=True), 1):
        named = values.named_columns(options).items()
        lacking: dict[str, Any] = {values.ROLE_SETTINGS[role]: None for role, title in named if not _has(sheet, title)}
        # Rows without ids never match those of another table.
        row_name = "row" if len(sheets) == 1 else f"table {number} row"
        tables.append(_one_table(sheet, stamp, replace(options, **lacking), row_name))
    table = _with_all_roles(merge(by_lesion(tables)))
    is_given = GROUP in table.roles.reserved and table.frame[GROUP].notna().all()
    table = with_groups(table, infer=not is_given)
    return _without_unmeasured(_with_sources(table, tables, as_site=len(excluded) == len(options.exclude)))


def _has(sheet: Sheet, title: str) -> bool:
    return bool(columns.matching(sheet.columns, [title.strip()]))


def _with_sources(table: FeatureTable, parts: Sequence[FeatureTable], *, as_site: bool) -> FeatureTable:
    """Check that stacked tables share nobody, and make a patient's table their site where they have none."""
    frame, source, present = table.frame, dict[str, str](), set(table.frame["patient"])
    for number, part in enumerate(parts, 1):
        own = present.intersection(part.frame["patient"])
        has_imaging = any(map(columns.is_radiomic, part.frame)) or not set(table.imaging).isdisjoint(part.frame)
        if has_imaging and own.isdisjoint(source):
            if twice := [f"{ours} and {theirs}" for ours, theirs in match_ids(own, source).items()]:
                raise TableError(f"{twice[0]} look like one patient in two tables. Delete one row, or change an id.")
            source |= dict.fromkeys(own, f"table {number}")
    sizes = Counter(source.values())
    # Files of one patient each are no sources.
    if not as_site or len(sizes) < 2 or max(sizes.values()) < 2 or (SITE in frame and frame[SITE].notna().all()):
        return table
    sites = frame["patient"].map(source)
    frame = frame.copy()
    frame[SITE] = frame[SITE].fillna(sites) if SITE in frame else sites
    roles = replace(table.roles, reserved={**table.roles.reserved, SITE: columns.SOURCE_TABLE})
    return replace(table, frame=frame, roles=roles)


def _one_table(sheet: Sheet, stamp: Stamp, options: ColumnOptions, row_name: str) -> FeatureTable:
    typed, roles = values.read_columns(sheet, options, stamp.roles)
    notes = []
    if "patient" not in typed:
        if title := roles.reserved.get(GROUP) or _id_in_first_column(sheet, roles):
            typed = {name: cells for name, cells in typed.items() if name != title or name == GROUP}
            typed["patient"] = sheet.text(title)
            set_aside = {other: kind for other, kind in roles.set_aside.items() if other != title}
            roles = replace(roles, reserved={**roles.reserved, "patient": title}, set_aside=set_aside)
        else:
            typed["patient"] = [f"{row_name} {number}" for number in range(1, len(sheet.lines) + 1)]
            notes.append("A table has no patient column, so each of its rows counts as another patient.")
    lesion = next((title for title in sheet.columns if columns.is_lesion(title)), None)
    if ids := values.lesion_ids(typed, sheet.text(lesion) if lesion else None):
        typed = {name: cells for name, cells in typed.items() if name != lesion}
        typed |= {GROUP: typed.get(GROUP, typed["patient"]), "patient": ids}
    _check_patients(sheet, typed["patient"], typed.get("reader"))
    return FeatureTable(
        frame=pd.DataFrame(typed),
        roles=roles,
        recipe=stamp.recipe,
        synthetic=stamp.synthetic,
        left_out=stamp.left_out,
        notes=(*notes, *roles.notes),
        name=sheet.name,
    )


def _id_in_first_column(sheet: Sheet, roles: ColumnRoles) -> str | None:
    """Return the first column where it is named like record_id or holds names, and not merely row numbers."""
    name = next(iter(sheet.columns), None)
    if name is None or name in roles.reserved.values() or not all(cells := sheet.text(name)):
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
                "or tell them apart in a column named lesion, or named reader if they are readings of one lesion."
            )


def _with_all_roles(table: FeatureTable) -> FeatureTable:
    """Make each feature imaging, clinical or unused, inferring those that nobody has named."""
    frame, recipe, notes = table.frame, table.recipe, table.notes
    features = list(filter(columns.is_feature, frame))
    numeric = {name: cells.to_numpy() for name, cells in frame[features].items() if cells.dtype.kind == "f"}
    undecided = [name for name in numeric if name not in table.roles.variables]
    coded = {name for name in undecided if not columns.is_radiomic(name) and _is_coded(numeric[name])}
    found = imaging_columns([*undecided, *table.roles.unreadable], coded, ours=recipe is not None).union(table.imaging)
    table.roles.require(found)
    imaging = tuple(name for name in features if name in found)
    if added := [name for name in imaging if recipe and not _measures(recipe, name)]:
        recipe = None
        notes += (f"The recipe does not measure {listed(added)}, so a model from this table applies to tables only.",)
    frame = _with_one_spelling(frame, {*RESERVED, *features}.intersection(frame).difference(numeric))
    order = [*(name for name in RESERVED if name in frame), *(name for name in frame if name not in RESERVED)]
    clinical = tuple(name for name in features if name in table.clinical and name not in found)
    unused = tuple(name for name in features if name not in found and name not in clinical)
    roles = replace(table.roles, imaging=imaging, clinical=clinical, unused=unused)
    return replace(table, frame=frame[order], roles=roles, recipe=recipe, notes=notes)


def _measures(recipe: Recipe, name: str) -> bool:
    return recipe.location if name in LOCATION_FEATURES else name.partition("_")[0] in recipe.sequences


def _without_unmeasured(table: FeatureTable) -> FeatureTable:
    frame, left_out = table.frame, dict(table.left_out)
    if any(map(columns.is_radiomic, table.imaging)):
        unmeasured = frame[list(table.imaging)].isna().all(axis=1)
        left_out = dict.fromkeys(frame["patient"][unmeasured], "The table has no imaging features.") | left_out
        frame = frame[~unmeasured].reset_index(drop=True)
        if frame.empty:
            raise TableError(f"Every imaging feature in {table.name} is empty.")
    present = set(frame["patient"])
    return replace(table, frame=frame, left_out={name: why for name, why in left_out.items() if name not in present})


def _is_coded(cells: np.ndarray) -> bool:
    levels = np.unique(cells[~np.isnan(cells)])
    return len(levels) <= min(5, len(cells) / 2) and bool((levels == levels.round()).all())


def _with_one_spelling(frame: pd.DataFrame, names: set[str]) -> pd.DataFrame:
    frame = frame.copy()
    for name in names:
        cells = [cell if isinstance(cell, str) else None for cell in frame[name]]
        levels = cells if name in ("patient", GROUP) else values.categories(cells)
        frame[name] = pd.Series([np.nan if level is None else level for level in levels], dtype=object)
    return frame
