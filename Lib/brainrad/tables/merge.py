"""Several tables as one: more patients, more columns for the same patients, or both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.imaging.names import match_ids, sequence_of
from brainrad.tables.columns import RESERVED, is_diagnostic, is_radiomic
from brainrad.tables.stamp import Stamp, check_same_recipe


@dataclass(frozen=True, eq=False)
class Part:
    """One table, or several already merged."""

    name: str
    frame: pd.DataFrame
    stamp: Stamp
    notes: tuple[str, ...] = ()

    @property
    def features(self) -> set[str]:
        return {name for name in self.frame if name not in RESERVED and not is_diagnostic(name)}


def merge(parts: Sequence[Part]) -> Part:
    stacks: list[Part] = []
    for part in _by_sequence(parts):
        position = next((position for position, stack in enumerate(stacks) if _alike(stack, part)), None)
        if position is None:
            stacks.append(part)
        else:
            stacks[position] = _stack(stacks[position], part)
    # The patients are those of the table with the most imaging.
    whole, *others = sorted(
        stacks, key=lambda s: (not s.stamp.recipe, -sum(map(is_radiomic, s.frame)), -len(s.features))
    )
    for other in others:
        whole = _join(whole, other)
    return whole


def _by_sequence(parts: Sequence[Part]) -> list[Part]:
    """Tables such as t1.csv and t2.csv repeat the same features for the same patients, so they need prefixes."""
    plain = [part for part in parts if part.stamp.recipe is None and any(x.startswith("original_") for x in part.frame)]
    sequences = {part: sequence_of(part.name) for part in plain}
    if None in sequences.values() or len(set(sequences.values())) < 2:
        return list(parts)
    return [_prefixed(part, f"{sequences[part]}_") if part in sequences else part for part in parts]


def _prefixed(part: Part, prefix: str) -> Part:
    return replace(part, frame=part.frame.rename(columns=lambda name: prefix + name if is_radiomic(name) else name))


def _alike(one: Part, other: Part) -> bool:
    shared, every = one.features & other.features, one.features | other.features
    if not every:
        return set(one.frame) == set(other.frame)
    apart = set(one.frame["patient"]).isdisjoint(other.frame["patient"])
    extracted = bool(one.stamp.recipe and other.stamp.recipe)
    return any(map(is_radiomic, shared)) or len(shared) > len(every) / 2 or (extracted and apart)


def _combined(one: Part, other: Part, frame: pd.DataFrame, *notes: str) -> Part:
    for name in one.features & other.features:
        if len({part.frame[name].dtype.kind for part in (one, other) if part.frame[name].notna().any()}) > 1:
            raise TableError(f"{name} holds numbers in one of {one.name} and {other.name}, and words in the other.")
    synthetic = one.stamp.synthetic or other.stamp.synthetic
    stamp = Stamp(one.stamp.recipe, synthetic, {**one.stamp.left_out, **other.stamp.left_out})
    return Part(f"{one.name} and {other.name}", frame, stamp, (*one.notes, *other.notes, *notes))


def _stack(one: Part, other: Part) -> Part:
    both = f"{one.name} and {other.name}"
    check_same_recipe(one.stamp.recipe, other.stamp.recipe, both)
    key = [name for name in ("patient", "reader") if name in one.frame and name in other.frame]
    if twice := list(one.frame[key].merge(other.frame[key])["patient"]):
        raise TableError(
            f"Both {both} have patient {listed(twice)}. Delete one row, or give different people other ids."
        )
    # Whether such a column is filled would tell which table, and so often which diagnosis, a patient came from.
    lopsided = sorted(one.features ^ other.features)
    frame = pd.concat([one.frame, other.frame], ignore_index=True).drop(columns=lopsided)
    if any(map(is_radiomic, lopsided)) and not any(map(is_radiomic, frame)):
        raise TableError(f"{both} have no imaging features in common.")
    notes = [f"Set aside, since only some of the tables have them: {listed(lopsided)}."] if lopsided else []
    return _combined(one, other, frame, *notes)


def _join(one: Part, other: Part) -> Part:
    both = f"{one.name} and {other.name}"
    if other.stamp.recipe:
        check_same_recipe(one.stamp.recipe, other.stamp.recipe, both)
    if not (ids := match_ids(list(other.frame["patient"]), list(one.frame["patient"]))):
        examples = " and ".join(repr(part.frame["patient"].iloc[0]) for part in (one, other))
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
    notes = [
        f"In {has.name} but not in {lacks.name}: {listed(alone)}."
        for has, lacks in ((one, other), (other, one))
        if (alone := sorted(set(has.frame["patient"]) - set(lacks.frame["patient"])))
    ]
    return _combined(one, other, frame, *notes)
