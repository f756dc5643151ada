"""What a form can offer for each role of a table's columns. Needs no pandas."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from brainrad.core.options import ColumnOptions
from brainrad.tables import columns, values
from brainrad.tables.foreign import with_patient_rows
from brainrad.tables.imaging import imaging_columns
from brainrad.tables.sheet import Sheet
from brainrad.tables.stamp import take_stamp


@dataclass(frozen=True, kw_only=True)
class ColumnChoices:
    """The titles that `ColumnOptions` may name, and what is taken where it names none."""

    # The title that is taken for each reserved role, as in {"label": "Diagnosis"}. An ambiguous role is absent.
    taken: Mapping[str, str]
    # The columns without gaps, which could name the patient or the group.
    ids: tuple[str, ...]
    # Each column that could be the label, site or split, with the rows that each of its values has.
    categories: Mapping[str, Mapping[str, int]]
    clinical: tuple[str, ...]


def column_choices(sheet: Sheet) -> ColumnChoices:
    """List the choices for a feature table or a label sheet, also where reading it would be refused."""
    stamp, sheet = take_stamp(sheet)
    sheet = with_patient_rows(sheet, ColumnOptions())
    imaging = imaging_columns(sheet.columns, (), ours=stamp.recipe is not None).union(stamp.roles.imaging)
    cells = {
        title: sheet.text(title) for title in sheet.columns if not (title in imaging or columns.is_diagnostic(title))
    }
    taken = {role: titles[0] for role, titles in columns.reserved_candidates(cells).items() if len(titles) == 1}
    counts = {title: Counter(filter(None, values.categories(column))) for title, column in cells.items()}
    return ColumnChoices(
        taken=taken,
        ids=tuple(title for title, column in cells.items() if all(column)),
        categories={
            title: dict(count.most_common())
            for title, count in counts.items()
            if 0 < len(count) <= values.MAX_CATEGORIES and title != taken.get("patient")
        },
        clinical=tuple(title for title in cells if title not in taken.values() and not values.kind_of(sheet, title)),
    )
