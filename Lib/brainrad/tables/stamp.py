"""The columns that say how a table was made. They repeat in every row, so they survive sorting and pasting."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from brainrad.core.errors import TableError
from brainrad.core.formats import StoredFormat
from brainrad.core.plain import from_plain, to_plain
from brainrad.core.recipe import Recipe, recipe_from_format_1
from brainrad.tables.columns import ColumnRoles, is_radiomic
from brainrad.tables.sheet import Sheet
from brainrad.tables.values import looks_numeric

_FORMAT, _RECIPE, _SYNTHETIC, _LEFT_OUT, _ROLES = _COLUMNS = tuple(
    f"diagnostics_brainrad_{name}" for name in ("format", "recipe", "synthetic", "left_out", "roles")
)
# A spreadsheet's cell holds 32,767 characters. This leaves room for parts of unequal length.
_MAX_PART_LENGTH = 16_000


def _from_format_1(contents: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not record the columns' roles, so they are inferred as they were then."""
    return {"recipe": recipe_from_format_1(contents["recipe"]), "roles": {}}


TABLE_FORMAT = StoredFormat(name="table", error=TableError, migrations=(_from_format_1,))


@dataclass(frozen=True)
class Stamp:
    """What a table records about itself."""

    recipe: Recipe | None = None
    synthetic: bool = False
    # Why each patient who is not in the table was left out.
    left_out: Mapping[str, str] = field(default_factory=dict)
    roles: ColumnRoles = field(default_factory=ColumnRoles)

    def with_types_of(self, columns: Mapping[str, Sequence[Any]]) -> "Stamp":
        """Record which of these typed clinical columns would be taken for numbers if read as text."""
        present = {
            name: [c for c in columns.get(name, ()) if c is not None and c == c] for name in self.roles.variables
        }
        text = [name for name, cells in present.items() if all(isinstance(cell, str) for cell in cells)]
        categorical = tuple(name for name in text if any(map(looks_numeric, present[name])))
        return replace(self, roles=self.roles | ColumnRoles(categorical=categorical))


def stamp_columns(stamp: Stamp, rows: int) -> dict[str, list[str]]:
    """Return the stamp as columns of so many rows."""
    recipe = json.dumps(to_plain(stamp.recipe), separators=(",", ":")) if stamp.recipe else ""
    # A feature that is named as we name them needs no record.
    roles = {name: "imaging" for name in stamp.roles.imaging if not is_radiomic(name)}
    for name in stamp.roles.variables:
        roles[name] = "clinical" if name in stamp.roles.clinical else "unused"
        if name in stamp.roles.categorical:
            roles[name] += " categories"
    role_parts = _json_parts(roles, min(rows, 1 + len(json.dumps(roles)) // _MAX_PART_LENGTH))
    left_out = _json_parts(stamp.left_out, min(rows, len(stamp.left_out)))
    return {
        _FORMAT: [str(TABLE_FORMAT.version)] * rows,
        _RECIPE: [recipe] * rows,
        _SYNTHETIC: ["yes" if stamp.synthetic else "no"] * rows,
        _LEFT_OUT: left_out + [""] * (rows - len(left_out)),
        _ROLES: [role_parts[row % len(role_parts)] for row in range(rows)],
    }


def _json_parts(whole: Mapping[str, str], count: int) -> list[str]:
    return [json.dumps(dict(list(whole.items())[part::count]), ensure_ascii=False) for part in range(count)]


def take_stamp(sheet: Sheet) -> tuple[Stamp, Sheet]:
    """Return the stamp, and the sheet without its columns."""
    found = {title: name for title in sheet.columns if (name := title.casefold().replace(" ", "_")) in _COLUMNS}
    cells = {name: [""] * len(sheet.lines) for name in _COLUMNS}
    cells |= {name: sheet.text(title) for title, name in found.items()}
    try:
        stored = dict.fromkeys(zip(cells[_FORMAT], cells[_RECIPE], cells[_ROLES], strict=True))
        rows = [_migrated(*row, sheet.name) for row in stored]
        recipes = [from_plain(Recipe | None, row["recipe"]) for row in rows]
        roles = {name: role for row in rows for name, role in from_plain(dict[str, str], row["roles"]).items()}
        parts = [json.loads(cell) for cell in set(cells[_LEFT_OUT]) if cell.startswith("{")]
        left_out = {patient: str(reason) for part in parts for patient, reason in part.items()}
    except (ValueError, RecursionError) as error:
        raise TableError(f"The diagnostics_brainrad columns of {sheet.name} are damaged. Extract it again.") from error
    for recipe in recipes[1:]:
        check_same_recipe(recipes[0], recipe, f"The rows of {sheet.name}")
    synthetic = any(cell.casefold() not in ("no", "") for cell in cells[_SYNTHETIC])
    recorded = ColumnRoles(
        imaging=tuple(name for name in roles if roles[name] == "imaging"),
        clinical=tuple(name for name in roles if roles[name].startswith("clinical")),
        unused=tuple(name for name in roles if roles[name].startswith("unused")),
        categorical=tuple(name for name in roles if roles[name].endswith("categories")),
    )
    rest = {title: column for title, column in sheet.columns.items() if title not in found}
    return Stamp(recipes[0], synthetic, dict(sorted(left_out.items())), recorded), replace(sheet, columns=rest)


def _migrated(version: str, recipe: str, roles: str, source: str) -> Any:
    """Bring one row's stamp up to today's format. A spreadsheet may have saved the version as 1.0 or 1,0."""
    contents = {"recipe": json.loads(recipe or "null"), "roles": json.loads(roles or "{}")}
    return TABLE_FORMAT.migrate(contents, int(version.replace(",", ".").partition(".")[0] or 1), source)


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
