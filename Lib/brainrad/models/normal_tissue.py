"""Whether a region is more like normal brain than like the tumors that a model knows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import SEQUENCES, Value
from brainrad.core.facts import SURROUNDINGS
from brainrad.models.inputs import RATIO
from brainrad.models.reference import TrainingReference
from brainrad.models.scope import Findings, Objection

if TYPE_CHECKING:
    from brainrad.models.model import Model

_NORMAL = Objection(
    "normal",
    "The region is more like normal brain than like any tumor that this model knows. Check that the mask lies on the"
    " tumor, on the correct side, and reaches the tumor's edge.",
)
MAYBE_NORMAL = "Normal cerebellar cortex can have such ratios too. Check that the mask lies on the tumor."
_RATIOS = [sequence + RATIO for sequence in SEQUENCES]
# The share of the model's own kind of patients that the check may turn away.
_COST = 0.017
# The sequences are enough to tell where the check would catch this share of normal regions.
_MIN_CAUGHT = 0.1
# This far from normal brain, ratios can be less unlike it than unlike the tumors, and still be neither.
_MAX_SQUARED_DISTANCE = 25.0
_DRAWS = 50_000
# Normal regions have heavy tails, since a few hold much fluid. These are the degrees of freedom of Student's t.
_FREEDOM = 4
# A normal region's log ratios differ from those of its surroundings by this share of their SDs.
_SPREAD_AMID = 0.45
# This share of normal regions lies at the brain's edge, and is halfway between its surroundings and white matter.
_AT_EDGE = 0.2
# The surroundings change the odds of normal brain by a factor within these. A normal pons has fluid all around it, and
# a small outline inside a tumor has more of the tumor.
_SWAY = (1 / 20, 5.0)


@dataclass(frozen=True, eq=False)
class LogRatios:
    """A normal distribution of log ratios."""

    means: Floats
    covariance: Floats

    def of(self, kept: Sequence[int]) -> "LogRatios":
        return LogRatios(self.means[list(kept)], self.covariance[np.ix_(kept, kept)])

    def squared_distances(self, rows: Floats) -> Floats:
        away = rows - self.means
        return (away @ np.linalg.inv(self.covariance) * away).sum(axis=-1)

    def log_densities(self, rows: Floats) -> Floats:
        return -(self.squared_distances(rows) + np.linalg.slogdet(self.covariance)[1]) / 2

    def heavy_log_densities(self, rows: Floats) -> Floats:
        """The same for Student's t with this covariance."""
        count, half = len(self.means), (_FREEDOM + len(self.means)) / 2
        constant = math.lgamma(half) - math.lgamma(_FREEDOM / 2) - count / 2 * math.log(_FREEDOM / 2 - 1)
        tails = half * np.log1p(self.squared_distances(rows) / (_FREEDOM - 2))
        return constant - tails - np.linalg.slogdet(self.covariance)[1] / 2

    def amid(self, surroundings: Floats) -> "LogRatios":
        """Narrow normal brain down to what is expected amid these log ratios."""
        return LogRatios(surroundings, _SPREAD_AMID**2 * self.covariance)

    def drawn(self, standard: Floats) -> Floats:
        return self.means + standard @ np.linalg.cholesky(self.covariance).T


# Regions all over the brainstem and cerebellum of real adults, against the placed parenchyma, in the order of
# SEQUENCES. Benchmarks/simulations/normal_brain.py prints these figures.
_MEANS = (-0.12, 0.27, -0.01, -0.07, 0.07, 0.29)
_SDS = (0.12, 0.19, 0.16, 0.11, 0.22, 0.28)
_CORRELATIONS = (
    (1, -0.45, 0.52, 0.7, 0.4, -0.19),
    (-0.45, 1, -0.25, -0.42, -0.19, 0.09),
    (0.52, -0.25, 1, 0.42, 0.77, -0.36),
    (0.7, -0.42, 0.42, 1, 0.32, -0.15),
    (0.4, -0.19, 0.77, 0.32, 1, -0.68),
    (-0.19, 0.09, -0.36, -0.15, -0.68, 1),
)
NORMAL_BRAIN = LogRatios(np.array(_MEANS), np.outer(_SDS, _SDS) * _CORRELATIONS)


@dataclass(frozen=True, eq=False)
class NormalCheck:
    """A likelihood ratio test of normal brain against the tumors, in their shares of the training patients."""

    normal: LogRatios
    tumors: tuple[LogRatios, ...]
    shares: Floats
    # The log ratios just around the region, where they were measured. Normal cortex fades into them.
    surroundings: Floats | None = None

    @staticmethod
    def of(reference: TrainingReference, counts: Sequence[int], columns: list[int], normal: LogRatios) -> "NormalCheck":
        """Make the check for these of a model's columns, in their order, which `normal` describes too."""
        widest = reference.ranges[-1]
        kept = np.isin(widest.columns, columns)
        correlations = np.diag(widest.noise[kept]) + widest.loadings[kept] @ widest.loadings[kept].T
        spreads = np.tile(reference.sds, (len(counts), 1)) if reference.class_sds is None else reference.class_sds
        classes = zip(reference.means[:, columns], spreads[:, columns], strict=True)
        tumors = tuple(LogRatios(means, correlations * np.outer(sds, sds)) for means, sds in classes)
        return NormalCheck(normal, tumors, np.divide(counts, sum(counts)))

    def suspects(self, rows: Floats) -> Array:
        """Tell which rows of log ratios are likelier of normal brain than of a tumor, with enough sequences to tell."""
        likelier = (self._log_odds(rows) > 0) & (self.normal.squared_distances(rows) < _MAX_SQUARED_DISTANCE)
        # This takes a simulation, which few tumors need.
        return likelier & (likelier.any() and self._can_tell)

    def catches(self, rows: Floats) -> Array:
        """Tell which of the suspects are so like normal brain that they get no diagnosis."""
        suspects = self.suspects(rows)
        return suspects & (suspects.any() and self._log_odds(rows) > self._threshold)

    @cached_property
    def _can_tell(self) -> bool:
        """Whether these sequences' ratios alone would catch a fair share of normal regions."""
        alone = self if self.surroundings is None else replace(self, surroundings=None)
        regions = self.normal.drawn(_standard_draws(len(self.normal.means)))
        return bool(np.mean(alone._log_odds(regions) > alone._threshold) >= _MIN_CAUGHT)

    @cached_property
    def _threshold(self) -> float:
        """The log odds that few simulated tumors reach, in these very surroundings."""
        parts = np.split(_standard_draws(len(self.normal.means)), (_DRAWS * self.shares.cumsum()[:-1]).astype(int))
        patients = np.concatenate([tumor.drawn(part) for tumor, part in zip(self.tumors, parts, strict=True)])
        return float(np.quantile(self._log_odds(patients), 1 - _COST))

    def _log_odds(self, rows: Floats) -> Floats:
        each = np.stack([tumor.log_densities(rows) for tumor in self.tumors], axis=-1) + np.log(self.shares)
        normal = self.normal.heavy_log_densities(rows)
        if self.surroundings is not None:
            like, halfway = (self.normal.amid(part * self.surroundings).heavy_log_densities(rows) for part in (1, 0.5))
            amid = np.logaddexp(like + math.log(1 - _AT_EDGE), halfway + math.log(_AT_EDGE))
            normal += np.clip(amid - normal, *np.log(_SWAY))
        return normal - np.logaddexp.reduce(each, axis=-1)


@cache
def _standard_draws(columns: int) -> Floats:
    # The legacy generator's stream is frozen, so every NumPy gives the same threshold.
    return np.random.RandomState(0).standard_normal((_DRAWS, columns))


def judge_ratios(model: "Model", row: Floats, diagnostics: Mapping[str, Value]) -> Findings:
    """Object to a coded row that is like normal brain, or warn where it may be."""
    reference, names = model.reference, model.pipeline.names
    if not (model.scope.abnormal_ratios and reference and reference.ranges):
        return Findings()
    given = [int(i) for i in reference.ranges[-1].columns if names[i] in _RATIOS and reference.logged[i] and row[i] > 0]
    if not given:
        return Findings()
    sequences = [_RATIOS.index(names[i]) for i in given]
    check = NormalCheck.of(reference, model.counts, given, NORMAL_BRAIN.of(sequences))
    around = [diagnostics.get(SEQUENCES[i] + SURROUNDINGS) for i in sequences]
    if all(isinstance(ratio, int | float) and 0 < ratio < math.inf for ratio in around):
        check = replace(check, surroundings=np.log(np.array(around, float)))
    logs = np.log(row[given])
    if check.catches(logs):
        return Findings(objections=(_NORMAL,))
    return Findings(warnings=(MAYBE_NORMAL,) if check.suspects(logs) else ())
