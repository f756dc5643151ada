"""The columns that say how a table was made. They repeat in every row, so they survive sorting and pasting."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from brainrad.core.errors import TableError
from brainrad.core.plain import from_plain, to_plain
from brainrad.core.recipe import Recipe
from brainrad.tables.sheet import Sheet

FORMAT = 1
_FORMAT, _RECIPE, _SYNTHETIC, _LEFT_OUT = _COLUMNS = tuple(
    f"diagnostics_brainrad_{name}" for name in ("format", "recipe", "synthetic", "left_out")
)


@dataclass(frozen=True)
class Stamp:
    recipe: Recipe | None = None
    synthetic: bool = False
    left_out: Mapping[str, str] = field(default_factory=dict)


def stamp_columns(stamp: Stamp, rows: int) -> dict[str, list[str]]:
    recipe = json.dumps(to_plain(stamp.recipe), separators=(",", ":")) if stamp.recipe else ""
    # Dealt out over the rows, since a spreadsheet's cell holds only 32,767 characters.
    left_out = [dict(list(stamp.left_out.items())[row::rows]) for row in range(min(rows, len(stamp.left_out)))]
    return {
        _FORMAT: [str(FORMAT)] * rows,
        _RECIPE: [recipe] * rows,
        _SYNTHETIC: ["yes" if stamp.synthetic else "no"] * rows,
        _LEFT_OUT: [json.dumps(part, ensure_ascii=False) for part in left_out] + [""] * (rows - len(left_out)),
    }


def take_stamp(sheet: Sheet) -> tuple[Stamp, Sheet]:
    """The stamp, and the sheet without its columns."""
    cells = {name.casefold(): set(column) for name, column in sheet.columns.items() if name.casefold() in _COLUMNS}
    for version in cells.get(_FORMAT, set()) - {""}:
        if version.replace(",", ".").partition(".")[0] != str(FORMAT):
            raise TableError(
                f"{sheet.name} has table format {version[:20]}, and this release reads {FORMAT}. Update it."
            )
    try:
        recipes = [from_plain(Recipe, json.loads(cell)) if cell else None for cell in cells.get(_RECIPE, {""})]
        parts = [json.loads(cell) for cell in cells.get(_LEFT_OUT, ()) if cell.startswith("{")]
        left_out = {patient: str(reason) for part in parts for patient, reason in part.items()}
    except (ValueError, RecursionError) as error:
        raise TableError(f"The diagnostics_brainrad columns of {sheet.name} are damaged. Extract it again.") from error
    for recipe in recipes[1:]:
        check_same_recipe(recipes[0], recipe, f"The rows of {sheet.name}")
    synthetic = any(cell.casefold() not in ("no", "") for cell in cells.get(_SYNTHETIC, ()))
    rest = {name: column for name, column in sheet.columns.items() if name.casefold() not in _COLUMNS}
    return Stamp(recipes[0], synthetic, dict(sorted(left_out.items()))), Sheet(sheet.name, rest, sheet.lines)


def check_same_recipe(one: Recipe | None, other: Recipe | None, subject: str) -> None:
    if one == other:
        return
    how = "one is unknown"
    if one and other:
        how = "they differ in " + ", ".join(
            f.name for f in fields(one) if getattr(one, f.name) != getattr(other, f.name)
        )
    raise TableError(
        f"{subject} come from different recipes ({how}), so their values cannot be compared. "
        "Extract all patients with the same study and options."
    )
