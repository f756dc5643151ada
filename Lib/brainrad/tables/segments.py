"""Which segments a table's regions were made of, and whether a model was trained on the same."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from brainrad.core.errors import ModelError
from brainrad.core.facts import DIAGNOSTICS
from brainrad.imaging.names import has_word, region_of, words
from brainrad.tables.columns import GROUP

if TYPE_CHECKING:
    import pandas as pd

_COLUMN = re.compile(rf"{DIAGNOSTICS}(\w+_segments)")
# A mask with one region calls it this, whatever it is.
_ONLY_LABEL = ({"1"}, {"255"})


def recorded_segments(frame: pd.DataFrame) -> dict[str, str]:
    """Return what most patients record, as in {"tumor segments": "1, 4"}. A model keeps this among its settings."""
    found = {}
    for name in frame:
        if (column := _COLUMN.fullmatch(name)) and len(counts := frame[name].value_counts()):
            # A segment that is named after its patient must reach no model or report.
            owners = frame[frame[name] == counts.index[0]]
            patients = owners.get(GROUP, owners.get("patient", owners.index)).nunique()
            if counts.iloc[0] > counts.sum() / 2 and patients > 1:
                found[column[1].replace("_", " ")] = str(counts.index[0])
    return found


def _parts(segments: str) -> set[str]:
    return {words(part) for part in segments.split(",")}


def differing_segments(known: Mapping[str, str], frame: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Yield each key of `known`, its segments and the table's, where the names do not show them to be the same."""
    for key, theirs in recorded_segments(frame).items():
        one, other = _parts(known.get(key, theirs)), _parts(theirs)
        if one != other and not all(map(region_of, one | other)):
            yield key, known[key], theirs


def check_segments(trained: Mapping[str, str], frame: pd.DataFrame) -> tuple[str, ...]:
    """Refuse a table of evidently other tissue than the model's, and warn where the names leave that open."""
    warnings = []
    for key, ours, theirs in differing_segments(trained, frame):
        one, other = _parts(ours), _parts(theirs)
        said = f"The {key} are {theirs} in the table, and were {ours} in the model's training."
        are_values = all(part.isdecimal() for part in one | other) and one not in _ONLY_LABEL
        with_edema = {any(has_word("o?edema", part) for part in parts) for parts in (one, other)}
        if (are_values and other not in _ONLY_LABEL) or (key == "tumor segments" and len(with_edema) > 1):
            column = DIAGNOSTICS + key.replace(" ", "_")
            raise ModelError(f"{said} Extract the same tissue or, if it is the same, name {column} in `exclude`.")
        warnings.append(f"{said} The model holds only if they are the same tissue.")
    return tuple(warnings)
