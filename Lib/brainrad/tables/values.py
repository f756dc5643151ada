"""Read a sheet's columns as numbers in either decimal convention or as categories, or set them aside."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from brainrad.core.case import Value
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ColumnOptions
from brainrad.imaging.names import words
from brainrad.tables import columns
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.sheet import UNSTORED, Sheet

_MISSING = re.compile(
    r"|n[/.]?a\.?|nan|<na>|nat|null|[-–—?.]|--|\\n|#n/a|#[\w/]+[!?]|err:\d+"
    r"|\[?not[ _](available|applicable|reported|recorded|evaluated|assessed|tested|done|known)\]?|\[unknown\]",
    re.IGNORECASE,
)
# These may be a category, as in "enhancement: none", so they are missing only among numbers.
_NO_NUMBER = re.compile(rf"{_MISSING.pattern}|none|unknown|missing|not \w+|n\.?d\.?|[-+]?inf(inity)?", re.IGNORECASE)
_DASHES = ("-", "--", "–", "—")
# PyRadiomics writes some axis lengths as complex numbers.
_COMPLEX = re.compile(r"^\((.+)[-+]0j\)$")
_SPACES = "'’ \u00a0\u202f\u2009"
_NUMBER = {
    point: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?"
    )
    for point, group in (".,", ",.")
}
_TO_PYTHON = {point: str.maketrans(f"{point}−", ".-", group + _SPACES) for point, group in (".,", ",.")}
_WITH_UNIT = re.compile(r"[\d.,]+ ?(y|yo|yrs?|years?|mo?|months?|d|days?|mm|cm|ml|cc|kg|%)", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PATTERNS = {
    "a date": re.compile(
        rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|(\d\d?[- ])?{_MONTH}[-. ]+\d[\d, ]*|\d\d?:\d\d)([ T:].*)?$"
        r"|(19|20)\d\d(0[1-9]|1[012])[0-3]\d$",
        re.IGNORECASE,
    ),
    "a path": re.compile(r"[a-z]:[\\/]|[.~]*[\\/]|.*\.(nii|gz|nrrd|nhdr|mha|mhd|dcm)$", re.IGNORECASE),
}
_SPLIT = re.compile(r"(train|internal|external)(?:ing)?(?: (?:validation|test))?(?: (?:set|cohort))?")
_MAX_CATEGORY_LENGTH = 60
# A column with more categories than this is no predictor.
MAX_CATEGORIES = 12
# The setting that names each reserved column.
ROLE_SETTINGS = {
    "patient": "id_column",
    "label": "label_column",
    "site": "site_column",
    "split": "split_column",
    columns.GROUP: "group",
}


def named_columns(options: ColumnOptions) -> dict[str, str]:
    """Return the title that the user gave for each reserved role."""
    return {role: title for role, setting in ROLE_SETTINGS.items() if (title := getattr(options, setting))}


def read_columns(
    sheet: Sheet, options: ColumnOptions | None = None, recorded: ColumnRoles | None = None
) -> tuple[dict[str, list[Any]], ColumnRoles]:
    """Return the columns under their standard names, and their roles. Only what is not named or `recorded` is inferred.

    A column is a list of floats with NaN for missing, or of text with None. Which of the other ones are imaging is
    left open, since that depends on the tables that this one is merged with.
    """
    options, recorded = options or ColumnOptions(), recorded or ColumnRoles()
    set_aside = dict.fromkeys(columns.matching(sheet.columns, options.exclude), "excluded")
    titles = [title for title in sheet.columns if title not in set_aside]
    chosen = {role: columns.find_column(titles, name, sheet.name) for role, name in named_columns(options).items()}
    given = _given_roles(titles, options, recorded)
    categorical = set(map(str.casefold, recorded.categorical))
    unsettled = {title: sheet.text(title) for title in titles if title not in given and not columns.is_radiomic(title)}
    reserved = columns.reserved_columns(unsettled, sheet.name, chosen)
    typed: dict[str, list[Any]] = {role: _reserved(sheet, role, title) for role, title in reserved.items()}
    found: dict[str, list[str]] = {"imaging": [], "clinical": [], "unused": [], "categorical": []}
    unreadable, points = {}, decimal_points(sheet)
    for title in (title for title in titles if title not in reserved.values()):
        name, role = columns.standard_name(title), given.get(title)
        if name.casefold() == "site" and ("site" not in chosen or role == "clinical"):
            name = columns.TUMOR_SITE
        if name in columns.RESERVED:
            set_aside[title] = f"not the chosen {name} column"
            continue
        if name in typed or (name != title and name in titles):
            raise TableError(f"{sheet.name} has two columns for {name}. Rename or delete {title!r}.")
        is_imaging = role == "imaging" or (role is None and columns.is_radiomic(name))
        if columns.is_diagnostic(title):
            typed[name] = _diagnostic(sheet, title, points)
        elif not (role or is_imaging or name == "age") and (kind := kind_of(sheet, title)):
            set_aside[title] = kind
        else:
            try:
                _check_stored(sheet, title)
                is_text = title.casefold() in categorical and not is_imaging
                cells = None if is_text else numbers(sheet, title, points, required=is_imaging or name == "age")
            except TableError as error:
                if is_imaging or role == "clinical":
                    raise
                set_aside[title], unreadable[name] = "not all readable", str(error)
                continue
            levels = cells or categories(sheet.text(title))
            if not cells and not role and is_free_text(categories(sheet.text(title))):
                set_aside[title] = "free text"
                continue
            typed[name] = levels
            for kind in filter(None, (role, "categorical" if is_text else None)):
                found[kind].append(name)
    roles = {kind: tuple(names) for kind, names in found.items()}
    return typed, ColumnRoles(reserved=reserved, set_aside=set_aside, unreadable=unreadable, **roles)


def _given_roles(titles: list[str], options: ColumnOptions, recorded: ColumnRoles) -> dict[str, str]:
    """Return the role of each column that the table records or the user names. The user's word wins."""
    kinds = {"imaging": recorded.imaging, "clinical": recorded.clinical, "unused": recorded.unused}
    stored = {name.casefold(): kind for kind, names in kinds.items() for name in names}
    given = {title: stored[title.casefold()] for title in titles if title.casefold() in stored}
    given |= dict.fromkeys(columns.matching(titles, options.features), "imaging")
    return given | dict.fromkeys(columns.matching(titles, options.clinical), "clinical")


def kind_of(sheet: Sheet, title: str) -> str | None:
    """Say why a column is no variable, if its name or its cells show that."""
    return columns.kind_by_name(title) or _kind_by_cells(sheet, title)


def _check_stored(sheet: Sheet, title: str) -> None:
    if UNSTORED in (cells := sheet.columns[title]):
        raise TableError(
            f"{sheet.where(cells.index(UNSTORED))}: {title} is a formula whose value the file does not hold. "
            "Open the file in a spreadsheet program and save it again."
        )


def lesion_ids(typed: Mapping[str, Sequence[Any]], lesions: Sequence[str] | None) -> list[str] | None:
    """Return an id for each row where patients repeat as lesions, which a lesion column or a group shows."""
    patients = typed["patient"]
    readings = list(zip(patients, typed.get("reader", [None] * len(patients)), strict=True))
    if len(set(readings)) == len(readings) or not (lesions or columns.GROUP in typed):
        return None
    lesions = lesions or [str(readings[: row + 1].count(reading)) for row, reading in enumerate(readings)]
    return [columns.lesion_id(patient, lesion) for patient, lesion in zip(patients, lesions, strict=True)]


def _reserved(sheet: Sheet, role: str, title: str) -> list[str | None]:
    _check_stored(sheet, title)
    cells = sheet.text(title)
    if role in ("patient", columns.GROUP):  # NA may be someone's initials.
        if "" in cells:
            raise TableError(f"{sheet.where(cells.index(''))}: the patient is missing. Fill it in, or delete the row.")
        return list(cells)
    # A column of 0 and 1 with a gap comes out of pandas as 0.0 and 1.0.
    levels = categories([re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell) for cell in cells])
    if role == "label" and set(cells) == {"-"}:  # The negative patients may have a table of their own.
        return list(cells)
    if role != "split":
        return levels
    matches = [level and _SPLIT.fullmatch(words(level)) for level in levels]
    for row, (level, match) in enumerate(zip(levels, matches, strict=True)):
        if level and not match:
            raise TableError(f"{sheet.where(row)}: {title} is {level!r}. Write one of {', '.join(columns.SPLITS)}.")
    return [match[1] if match else None for match in matches]


def _diagnostic(sheet: Sheet, title: str, points: set[str]) -> list[Any]:
    # Nothing is computed from these, so a mixed column stays text. So do segments, where 1,4 is two labels.
    with suppress(TableError):
        if not columns.standard_name(title).endswith("_segments") and (found := numbers(sheet, title, points)):
            return found
    return [cell or None for cell in sheet.text(title)]


def parse_value(text: str) -> Value:
    """Read one value that a user typed: a number with either decimal mark, a category, or None for missing."""
    text = text.strip()
    fitting = [point for point in ".," if _NUMBER[point].fullmatch(text)]
    if not fitting:
        return None if is_missing(text) else text
    if len(fitting) > 1 and "," in text:
        raise InputError(f"In {text}, the comma may be decimal or may group thousands. Write it with a point, or none.")
    return float(text.translate(_TO_PYTHON[fitting[0]]))


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def decimal_points(sheet: Sheet) -> set[str]:
    """Find the decimal marks that the sheet uses beyond doubt. They settle what 1,234 or 1.234 means in it."""
    points = set()
    for title in (title for title in sheet.columns if sheet.is_text(title) and not columns.is_diagnostic(title)):
        for cell in sheet.columns[title][:50]:
            if len(fitting := [point for point in ".," if _NUMBER[point].fullmatch(cell)]) == 1:
                points.add(fitting[0])
                break
    # Semicolons go with decimal commas, so there a lone 1.234 may be a whole number.
    return points or ({".", ","} if sheet.separator == ";" else set())


def numbers(sheet: Sheet, column: str, points: set[str], *, required: bool = False) -> list[float] | None:
    """Return the column's numbers with NaN for missing, or None where it holds words. A typo is refused."""
    cells = sheet.columns[column]
    if not sheet.is_text(column):
        return [float(cell) if cell is not None and math.isfinite(cell) else math.nan for cell in cells]
    if "," not in points and "_" not in "".join(cells):
        with suppress(ValueError):
            return [value if math.isfinite(value) else math.nan for value in map(float, cells)]
    present = {row: _COMPLEX.sub(r"\1", cell) for row, cell in enumerate(cells) if not _NO_NUMBER.fullmatch(cell)}
    misfits = {point: [row for row, cell in present.items() if not _NUMBER[point].fullmatch(cell)] for point in ".,"}
    fitting = [point for point in ".," if not misfits[point]]
    if not fitting:
        if required or is_mostly_numeric(present.values()):
            row = min(misfits.values(), key=len)[0]
            raise TableError(
                f"{sheet.where(row)}: {column} holds numbers, but here it is {cells[row][:40]!r}. Write a plain number "
                "like the others, or leave the cell empty. If these are categories, give them all names."
            )
        return None
    if not present and not required and any(cell.casefold() == "none" for cell in cells):
        return None
    point = fitting[0] if len(fitting) == 1 else _decimal_point(sheet, column, present, points)
    values = {row: float(cell.translate(_TO_PYTHON[point])) for row, cell in present.items()}
    return [values[row] if math.isfinite(values.get(row, math.nan)) else math.nan for row in range(len(cells))]


def is_mostly_numeric(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if not _NO_NUMBER.fullmatch(cell)]
    return bool(present) and sum(map(looks_numeric, present)) >= len(present) / 2


def looks_numeric(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _WITH_UNIT))


def _decimal_point(sheet: Sheet, column: str, present: dict[int, str], points: set[str]) -> str:
    """Choose the decimal mark of a column that reads either way, or refuse it."""
    for row, cell in present.items():
        if ("," in cell and len(points) != 1) or ("." in cell and "," in points):
            raise TableError(
                f"{sheet.where(row)}: {column} is {cell}, where the mark may be a decimal point or may group "
                "thousands. Save the numbers with a decimal point and no grouping, or as .xlsx."
            )
    return "," if points == {","} else "."


def categories(cells: Sequence[str | None]) -> list[str | None]:
    """Return the cells with None where missing, and the commonest spelling for those that are the same word."""
    has_plus = any(cell.endswith("+") for cell in set(cells) if cell)
    counts = Counter(cell for cell in cells if cell and (not is_missing(cell) or (has_plus and cell in _DASHES)))
    word = {cell: " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".") for cell in counts}
    spelling = {word[cell]: cell for cell, _ in reversed(counts.most_common())}
    return [spelling[word[cell]] if cell in word else None for cell in cells]


def _kind_by_cells(sheet: Sheet, title: str) -> str | None:
    """Say why a column with these cells is never a feature, if that is so."""
    if not sheet.is_text(title) and any(cell and cell % 1 for cell in sheet.columns[title]):
        return None  # Only whole numbers can be dates or ids.
    present = [cell for cell in sheet.text(title) if not is_missing(cell)]
    for kind, pattern in _PATTERNS.items():
        if sum(bool(pattern.match(cell[:300])) for cell in present[:50]) > len(present[:50]) / 2:
            return kind
    if len(set(present)) == len(present) >= 8 and all(cell.isdecimal() and len(cell) < 19 for cell in present):
        whole = [int(cell) for cell in present]
        if max(whole) - min(whole) == len(whole) - 1 or whole == sorted(whole):
            return "a row number"
        if len(set(map(len, present))) == 1 and len(present[0]) > 5:
            return "an identifier"
    return None


def is_free_text(cells: Sequence[str | None]) -> bool:
    """Whether words are too varied or too long to be categories."""
    present = [cell for cell in cells if cell]
    levels = set(present)
    are_many = len(levels) > min(MAX_CATEGORIES, max(6, len(present) / 2))
    return are_many or any(len(level) > _MAX_CATEGORY_LENGTH for level in levels)
