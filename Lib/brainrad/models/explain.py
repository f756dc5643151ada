"""Why a model says what it says: Shapley values against one made-up patient, for any classifier.

That patient is midway between the two likeliest classes, so a feature speaks for the class that it lies toward.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.feature_names import split_feature_name
from brainrad.models.model import Model
from brainrad.models.pipeline import Calibration
from brainrad.models.predictors import softmax

# Up to this many features every subset is tried. Past it, seeded orders are, which add up just as exactly.
_MAX_EXACT = 10
_EVALUATIONS = 1500
_BATCH = 256
# More features than this are too many to read one by one.
_MAX_UNGROUPED = 20


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """What one feature adds to the first class's probability, and to its log odds against the second."""

    name: str
    probability: float
    log_odds: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The midway patient's own figures, `start`, and the contributions, largest first, add up to the patient's."""

    first: str
    second: str
    start: Contribution
    contributions: tuple[Contribution, ...]

    def reversed(self) -> "Explanation":
        """Give the same explanation for the second class, where there are only these two."""
        start = replace(self.start, probability=1 - self.start.probability, log_odds=-self.start.log_odds)
        parts = (replace(part, probability=-part.probability, log_odds=-part.log_odds) for part in self.contributions)
        return Explanation(first=self.second, second=self.first, start=start, contributions=tuple(parts))


def grouped(why: Explanation) -> Explanation:
    """Add up the contributions of many features by sequence, region and family. A few features stay as they are."""
    if len(why.contributions) <= _MAX_UNGROUPED:
        return why
    groups: dict[str, list[Contribution]] = {}
    for part in why.contributions:
        name = split_feature_name(part.name)
        words = (name.sequence, " vs ".join(name.regions), name.family)
        groups.setdefault(" ".join(filter(None, words)) if name.family else part.name, []).append(part)
    sums = [
        Contribution(
            name=f"{group} ({len(parts)} features)" if len(parts) > 1 else parts[0].name,
            probability=sum(part.probability for part in parts),
            log_odds=sum(part.log_odds for part in parts),
        )
        for group, parts in groups.items()
    ]
    return replace(why, contributions=tuple(sorted(sums, key=lambda part: -abs(part.log_odds))))


def explain(model: Model, row: Floats, first: str, second: str) -> Explanation | None:
    """Give the contribution of each input that the model uses, or None for a model without a reference."""
    if model.reference is None:
        return None
    a, b = (list(model.classes).index(label) for label in (first, second))
    used, patient = model.reference.used, model.completed(row)
    pipeline, midway = model.pipeline, patient.copy()
    midway[used] = model.reference.typical([a, b])[used]
    before, after = pipeline.score_terms(midway), pipeline.score_terms(patient)

    def figures(p: Floats) -> Floats:
        logs = np.log(np.where(p > 0, p, Calibration.floor))
        return np.column_stack([p[:, a], logs[:, a] - logs[:, b]])

    def outcome(taken: Array) -> Floats:
        x = np.repeat(patient[None], len(taken), axis=0)
        x[:, used] = np.where(taken, patient[used], midway[used])
        return figures(pipeline.probabilities(x))

    def walk(turns: Array) -> Floats:
        """Give the figures at the start, and after each input has taken the patient's value in its turn."""
        if before is None or after is None:
            batches = np.array_split(np.arange(len(used) + 1), len(used) // _BATCH + 1)
            return np.vstack([outcome(turns < steps[:, None]) for steps in batches])
        # With filtered images a linear model has ten thousand inputs, and applying it after each takes seconds.
        scores = np.vstack([before.sum(axis=0), (after - before)[used[np.argsort(turns)]]]).cumsum(axis=0)
        return figures(pipeline.calibrated(softmax(scores)))

    start = outcome(np.zeros((1, len(used)), dtype=bool))[0]
    shares = _exact(outcome, len(used)) if len(used) <= _MAX_EXACT else _sampled(walk, len(used))
    names = ["start", *(column.name for column in model.used)]
    head, *parts = (
        Contribution(name=name, probability=probability, log_odds=log_odds)
        for name, (probability, log_odds) in zip(names, np.vstack([start, shares]).tolist(), strict=True)
    )
    parts.sort(key=lambda part: -abs(part.log_odds))
    return Explanation(first=first, second=second, start=head, contributions=tuple(parts))


def _exact(outcome: Callable[[Array], Floats], count: int) -> Floats:
    subsets = np.arange(2**count)
    taken = (subsets[:, None] >> np.arange(count) & 1).astype(bool)
    values, sizes = outcome(taken), taken.sum(axis=1)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    shares = np.empty((count, 2))
    for i in range(count):
        without = subsets[~taken[:, i]]
        shares[i] = weights[sizes[without]] @ (values[without | 1 << i] - values[without])
    return shares


def _sampled(walk: Callable[[Array], Floats], count: int) -> Floats:
    """Each order is also walked backward, which is exact wherever features interact only in pairs."""
    # The legacy generator's stream is frozen, so every NumPy gives the same orders.
    random = np.random.RandomState(0)
    orders = [random.permutation(count) for _ in range(max(1, _EVALUATIONS // (2 * count)))]
    shares = np.zeros((count, 2))
    for turns in (*orders, *(count - 1 - order for order in orders)):
        shares += np.diff(walk(turns), axis=0)[turns]
    return shares / (2 * len(orders))
