"""Whether a model applies to a patient at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.plain import stored
from brainrad.models.inputs import RATIO
from brainrad.models.model import Model
from brainrad.models.reference import InputRange, TrainingReference, deviations, from_axis, to_axis

# A range is judged where the patient has this share of its inputs.
_ENOUGH = 0.75
# A swap is believed where undoing it lowers the squared distance by this much: a likelihood ratio of 400.
_SWAP_GAIN = 12.0
_MAX_OUTLIERS = 5


@stored("Outlier")
@dataclass(frozen=True, kw_only=True)
class Outlier:
    """An input that puts a patient out of range, and what the nearest class of training patients would have had."""

    name: str
    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class OutOfRange:
    """Why a patient is out of range. `swapped` names what seems to be, such as "T1 and T2"."""

    outliers: tuple[Outlier, ...]
    swapped: str | None = None


def outside(model: Model, row: Floats) -> OutOfRange | None:
    """None where the encoded `row` is like the training patients of some class."""
    reference, names = model.reference, [column.name for column in model.pipeline.inputs]
    if reference is None or not reference.ranges:
        return None
    ratios = np.where([name.endswith(RATIO) for name in names], row, np.nan)
    if swapped := _likely_swap(reference, ratios, names):
        return OutOfRange(outliers=_responsible(reference, reference.ranges[-1], ratios, names), swapped=swapped)
    for limits in reference.ranges:
        present = np.count_nonzero(~np.isnan(row[limits.columns]))
        if present >= _ENOUGH * len(limits.columns) and _distance(reference, limits, row) > limits.limit * present:
            return OutOfRange(outliers=_responsible(reference, limits, row, names))
    return None


def _deviations(reference: TrainingReference, limits: InputRange, row: Floats) -> Floats:
    """Classes by the range's inputs."""
    return deviations(to_axis(row, reference.logged), reference.means, reference.sds)[:, limits.columns]


def _distance(reference: TrainingReference, limits: InputRange, row: Floats) -> float:
    return float(limits.distances(_deviations(reference, limits, row)).min())


def _responsible(
    reference: TrainingReference, limits: InputRange, row: Floats, names: Sequence[str]
) -> tuple[Outlier, ...]:
    z = _deviations(reference, limits, row)
    nearest = limits.distances(z).argmin()
    sizes = np.nan_to_num(np.abs(z[nearest]))
    # Where none stands out alone, their combination does.
    count = min(_MAX_OUTLIERS, int((sizes > 2.5).sum()) or 3, int((sizes > 0).sum()))
    low, high = from_axis(reference.means[nearest] + np.outer([-2, 2], reference.sds), reference.logged).tolist()
    worst = limits.columns[np.argsort(-sizes, kind="stable")[:count]]
    return tuple(Outlier(name=names[i], value=float(row[i]), low=low[i], high=high[i]) for i in worst)


def _likely_swap(reference: TrainingReference, ratios: Floats, names: Sequence[str]) -> str | None:
    """Swapped ratios can each look ordinary, so a distance alone misses many. Undoing each swap shows more."""
    widest = reference.ranges[-1]
    given = [i for i in widest.columns if not np.isnan(ratios[i])]
    if not given or (ratios[given] <= 0).any() or (distance := _distance(reference, widest, ratios)) < _SWAP_GAIN:
        return None
    undone, what = min((_distance(reference, widest, row), what) for what, row in _swaps(ratios, given, names))
    return what if undone < min(distance - _SWAP_GAIN, widest.limit * len(given)) else None


def _swaps(ratios: Floats, given: list[int], names: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    with np.errstate(divide="ignore", over="ignore"):
        inverted = 1 / ratios
    yield "tumor and parenchyma", inverted
    for pair in combinations(given, 2):
        row = ratios.copy()
        row[list(pair)] = ratios[list(reversed(pair))]
        yield " and ".join(names[i].removesuffix(RATIO) for i in pair), row
