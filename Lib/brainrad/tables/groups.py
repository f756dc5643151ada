"""Rows that are lesions of one patient: those that the table says are, and those that evidently are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from brainrad.imaging.names import match_ids, words
from brainrad.tables.columns import GROUP, is_radiomic
from brainrad.tables.table import FeatureTable

# P1_L2 and Smith-lesion2 say that they are lesions. P1_2 may also be the second patient of hospital P1.
_LESION_ID = re.compile(r"(.*\d|.+?(?=[ _.-]))[ _.-]*(?:l|les|lesion|roi|voi|ses|visit)[ _-]?\d{1,2}", re.IGNORECASE)
_NUMBERED_ID = re.compile(r"(.*\d)(?:[ _.-]+[a-z]*[ _-]?\d{1,3}|[ _.-]?[a-z])", re.IGNORECASE)
_SCAN = re.compile(r"diagnostics (image original hash|scan path)\b")
# With fewer sets of numbered ids, one label in each could be chance.
_MIN_NUMBERED_SETS = 5
_MAX_USUAL_LESIONS = 6


def by_lesion(tables: Sequence[FeatureTable]) -> list[FeatureTable]:
    """Repeat each row of a table of patients, such as a label sheet, for their lesions in the other tables."""
    pairs = [table.frame[["patient", GROUP]] for table in tables if GROUP in table.frame]
    if not pairs:
        return list(tables)
    lesions = pd.concat(pairs).drop_duplicates().groupby(GROUP)["patient"].agg(list)

    def repeated(table: FeatureTable) -> FeatureTable:
        ids = match_ids(list(table.frame["patient"]), list(lesions.index))
        rows = [lesions[ids[name]] if name in ids else [name] for name in table.frame["patient"]]
        return replace(table, frame=table.frame.assign(patient=rows).explode("patient", ignore_index=True))

    return [t if GROUP in t.frame or any(map(is_radiomic, t.frame)) else repeated(t) for t in tables]


def with_groups(table: FeatureTable, *, infer: bool) -> FeatureTable:
    """Give every row its patient where any two rows share one. `infer` also looks for the signs of that."""
    frame, notes = table.frame, table.notes
    groups = frame[GROUP].fillna(frame["patient"]) if GROUP in frame else frame["patient"]
    for sign, keys in _signs(frame) if infer else ():
        joined = _joined(groups, keys)
        # A path or a stem that all rows share says nothing about any of them.
        if 1 < joined.nunique() < groups.nunique():
            groups = joined
            notes += (f"Rows with {sign} count as one patient. If they are not, name the patient column in `group`.",)
    if groups.nunique() == frame["patient"].nunique() and GROUP not in frame:
        return table
    frame = frame.drop(columns=GROUP, errors="ignore")
    frame.insert(1, GROUP, groups)
    return replace(table, frame=frame, notes=notes)


def _signs(frame: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """List what rows of one patient would share, with NaN for a row that shows nothing."""
    ids = frame["patient"]
    signs = [("ids that differ only in the lesion", _stems(ids, _LESION_ID))]
    numbered = _stems(ids, _NUMBERED_ID)
    sizes = [size for size in Counter(numbered[~ids.duplicated()].dropna()).values() if size > 1]
    if "label" in frame and len(sizes) >= _MIN_NUMBERED_SETS and np.median(sizes) <= _MAX_USUAL_LESIONS:
        labels = frame["label"].groupby(numbered).nunique()
        if labels.max() == 1 and frame["label"].nunique() > 1:
            signs.append(("one label and ids that differ only in their ending", numbered))
    return signs + [("the same scan", frame[name]) for name in frame if "iagnos" in name and _SCAN.search(words(name))]


def _stems(ids: pd.Series, pattern: re.Pattern[str]) -> pd.Series:
    return ids.map(lambda name: found[1] if (found := pattern.fullmatch(name)) else np.nan)


def _joined(groups: pd.Series, keys: pd.Series) -> pd.Series:
    """Merge the groups that share a key, under the name that sorts first."""
    while True:
        first = groups.groupby(keys).transform("min").fillna(groups) if keys.notna().any() else groups
        joined = first.groupby(groups).transform("min")
        if joined.equals(groups):
            return groups
        groups = joined
