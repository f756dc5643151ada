"""Several tables as one: more patients, more columns for the same patients, or both."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.imaging.names import match_ids, sequence_of
from brainrad.tables.columns import is_diagnostic, is_feature, is_radiomic
from brainrad.tables.segments import differing_segments, recorded_segments
from brainrad.tables.stamp import check_same_recipe
from brainrad.tables.table import FeatureTable
from brainrad.tables.versions import in_version_of


def merge(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Stack the tables that have the same features, and join the stacks by patient."""
    stacks: list[FeatureTable] = []
    newest = max((table.recipe for table in tables if table.recipe), key=lambda recipe: recipe.version, default=None)
    for table in _by_sequence([in_version_of(table, newest) for table in tables]):
        position = next((position for position, stack in enumerate(stacks) if _alike(stack, table)), None)
        if position is None:
            stacks.append(table)
        else:
            stacks[position] = _stack(stacks[position], table)
    # The patients are those of the table with the most imaging.
    whole, *others = sorted(stacks, key=lambda s: (not s.recipe, -sum(map(is_radiomic, s.frame)), -len(_features(s))))
    for other in others:
        whole = _join(whole, other)
    return whole


def _features(table: FeatureTable) -> set[str]:
    return set(filter(is_feature, table.frame))


def _by_sequence(tables: Sequence[FeatureTable]) -> list[FeatureTable]:
    """Tables such as t1.csv and t2.csv repeat the same features for the same patients, so they need prefixes."""
    plain = [table for table in tables if table.recipe is None and any(x.startswith("original_") for x in table.frame)]
    sequences = {table: sequence_of(table.name) for table in plain}
    if None in sequences.values() or len(set(sequences.values())) < 2:
        return list(tables)
    return [_prefixed(table, f"{sequences[table]}_") if table in sequences else table for table in tables]


def _prefixed(table: FeatureTable, prefix: str) -> FeatureTable:
    return replace(table, frame=table.frame.rename(columns=lambda name: prefix + name if is_radiomic(name) else name))


def _alike(one: FeatureTable, other: FeatureTable) -> bool:
    shared, every = _features(one) & _features(other), _features(one) | _features(other)
    if not every:
        return set(one.frame) == set(other.frame)
    apart = set(one.frame["patient"]).isdisjoint(other.frame["patient"])
    extracted = bool(one.recipe and other.recipe)
    return any(map(is_radiomic, shared)) or len(shared) > len(every) / 2 or (extracted and apart)


def _combined(one: FeatureTable, other: FeatureTable, frame: pd.DataFrame, *notes: str) -> FeatureTable:
    for name in _features(one) & _features(other):
        if len({table.frame[name].dtype.kind for table in (one, other) if table.frame[name].notna().any()}) > 1:
            raise TableError(f"{name} holds numbers in one of {one.name} and {other.name}, and words in the other.")
    return FeatureTable(
        frame=frame,
        roles=one.roles | other.roles,
        recipe=one.recipe,
        synthetic=one.synthetic or other.synthetic,
        left_out={**one.left_out, **other.left_out},
        notes=(*one.notes, *other.notes, *notes),
        name=f"{one.name} and {other.name}",
    )


def _stack(one: FeatureTable, other: FeatureTable) -> FeatureTable:
    both = f"{one.name} and {other.name}"
    check_same_recipe(one.recipe, other.recipe, both)
    key = [name for name in ("patient", "reader") if name in one.frame and name in other.frame]
    if twice := list(one.frame[key].merge(other.frame[key])["patient"]):
        raise TableError(
            f"Both {both} have patient {listed(twice)}. Delete one row, or give different people other ids."
        )
    # Whether such a column is filled would tell which table, and so often which diagnosis, a patient came from.
    lopsided = sorted(_features(one) ^ _features(other))
    frame = pd.concat([one.frame, other.frame], ignore_index=True).drop(columns=lopsided)
    if any(map(is_radiomic, lopsided)) and not any(map(is_radiomic, frame)):
        raise TableError(f"{both} have no imaging features in common.")
    notes = [f"Set aside, since only some of the tables have them: {listed(lopsided)}."] if lopsided else []
    # Collections number the same tissue differently, so this cannot be refused.
    notes += [
        f"The {key} are {ours} in one table and {theirs} in another. Unless these are the same tissue, a model may "
        "learn the difference."
        for key, ours, theirs in differing_segments(recorded_segments(one.frame), other.frame)
    ]
    return _combined(one, other, frame, *notes)


def _join(one: FeatureTable, other: FeatureTable) -> FeatureTable:
    both = f"{one.name} and {other.name}"
    if other.recipe:
        check_same_recipe(one.recipe, other.recipe, both)
    if not (ids := match_ids(list(other.frame["patient"]), list(one.frame["patient"]))):
        examples = " and ".join(repr(table.frame["patient"].iloc[0]) for table in (one, other))
        raise TableError(f"{both} share neither their columns nor any patient: their ids look like {examples}.")
    other = replace(other, frame=other.frame.assign(patient=[ids.get(name, name) for name in other.frame["patient"]]))
    key = [name for name in ("patient", "reader") if name in one.frame and name in other.frame]
    frame = one.frame.merge(other.frame, on=key, how="left", suffixes=("", "\0"))
    for name in [name for name in other.frame if name in one.frame and name not in key]:
        ours, theirs = frame[name], frame.pop(f"{name}\0")
        differs = ours.notna() & theirs.notna() & (ours.astype(str).str.casefold() != theirs.astype(str).str.casefold())
        if differs.any() and not is_diagnostic(name):
            raise TableError(f"{both} disagree on the {name} of patient {listed(frame['patient'][differs])}.")
        frame[name] = ours.astype(object).where(ours.notna(), theirs).infer_objects()
    # Notes reach the report, so they name no patient and no file.
    measured, listed_only = set(one.frame["patient"]), set(other.frame["patient"]) - set(one.frame["patient"])
    notes = []
    if unlisted := measured - set(other.frame["patient"]):
        notes.append(f"A joined table has no row for {len(unlisted)} of the {len(measured)} patients with features.")
    if listed_only:
        notes.append(f"Left out {len(listed_only)} of a joined table's patients, who have no row of features.")
    left_out = dict.fromkeys(sorted(listed_only), "Another table lists this patient, who has no row of features.")
    joined = _combined(one, other, frame, *notes)
    return replace(joined, left_out={**left_out, **joined.left_out})
