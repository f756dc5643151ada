"""The wavelet step of a set of selected features, as plain matrices."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pywt

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import in_usual_order
from brainrad.core.feature_names import split_feature_name
from brainrad.models.steps import Wavelet


def _split(name: str) -> tuple[str, str] | None:
    sequence = split_feature_name(name).sequence
    return (sequence, name.removeprefix(f"{sequence}_")) if sequence else None


def can_arrange(names: Sequence[str]) -> bool:
    """Whether the names give two rows and two columns. With fewer, half of the outputs would be rounding noise."""
    parts = [part for part in map(_split, names) if part]
    return len({sequence for sequence, _ in parts}) > 1 and len({feature for _, feature in parts}) > 1


def arrange(names: Sequence[str], *, selected: Array, ranked: Array) -> Array:
    """Column numbers, a row a sequence by the selected feature names in alphabetical order.

    `ranked` lists the usable columns, the most relevant first. Others are -1, and it lends a second name if needed.
    """
    parts = {column: part for column, part in enumerate(map(_split, names)) if part}
    features = {parts[column][1] for column in selected if column in parts}
    for column in (*ranked, *parts):
        if len(features) < 2 and column in parts:
            features.add(parts[column][1])
    present = {sequence for sequence, _ in parts.values()}
    usable = {parts[column]: column for column in ranked if column in parts}
    return np.array([[usable.get((s, f), -1) for f in sorted(features)] for s in in_usual_order(present)])


@cache
def _filters(bank: str, length: int) -> Floats:
    matrices = np.array(pywt.dwt(np.eye(length), bank, mode="symmetric", axis=0))
    # What cancels exactly in theory must do so here, or z-scoring would blow the rounding up.
    return np.where(np.abs(matrices) < 1e-10, 0.0, matrices)


def wavelet_step(bank: str, layout: Array) -> Wavelet:
    return Wavelet(bank, layout, _filters(bank, layout.shape[0]), _filters(bank, layout.shape[1]))
