"""Whether a region's ratios are more like normal brain than like the tumors that a model knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import SEQUENCES
from brainrad.models.inputs import RATIO
from brainrad.models.reference import TrainingReference
from brainrad.models.scope import Findings, Objection

if TYPE_CHECKING:
    from brainrad.models.model import Model

_NORMAL = Objection(
    "normal",
    "The region's ratios are more like normal brain than like any tumor that this model knows. Check that the mask"
    " lies on the tumor, and on the correct side.",
)
MAYBE_NORMAL = "Normal cerebellar cortex can have such ratios too. Check that the mask lies on the tumor."
_RATIOS = [sequence + RATIO for sequence in SEQUENCES]
# The share of the model's own kind of patients that the check may turn away.
_COST = 0.017
# The sequences are enough to tell where the check would catch this share of normal regions.
_MIN_CAUGHT = 0.2
# This far from normal brain, ratios can be less unlike it than unlike the tumors, and still be neither.
_MAX_SQUARED_DISTANCE = 25.0
_DRAWS = 50_000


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

    def drawn(self, standard: Floats) -> Floats:
        return self.means + standard @ np.linalg.cholesky(self.covariance).T


# Regions all over the brainstem and cerebellum of real adults, against the placed parenchyma, in the order of
# SEQUENCES. Benchmarks/simulations/location.py prints these figures.
_MEANS = (-0.09, 0.17, -0.03, -0.06, 0.03, 0.25)
_SDS = (0.12, 0.19, 0.15, 0.11, 0.22, 0.26)
_CORRELATIONS = (
    (1, -0.36, 0.54, 0.66, 0.42, -0.17),
    (-0.36, 1, -0.11, -0.35, -0.09, 0.04),
    (0.54, -0.11, 1, 0.43, 0.77, -0.32),
    (0.66, -0.35, 0.43, 1, 0.33, -0.14),
    (0.42, -0.09, 0.77, 0.33, 1, -0.62),
    (-0.17, 0.04, -0.32, -0.14, -0.62, 1),
)
NORMAL_BRAIN = LogRatios(np.array(_MEANS), np.outer(_SDS, _SDS) * _CORRELATIONS)


@dataclass(frozen=True, eq=False)
class NormalCheck:
    """A likelihood ratio test of normal brain against the tumors, in their shares of the training patients."""

    normal: LogRatios
    tumors: tuple[LogRatios, ...]
    shares: Floats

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
        # The threshold takes a simulation, which few tumors need.
        return likelier & (likelier.any() and self._threshold < np.inf)

    def catches(self, rows: Floats) -> Array:
        """Tell which of the suspects are so like normal brain that they get no diagnosis."""
        suspects = self.suspects(rows)
        return suspects & (suspects.any() and self._log_odds(rows) > self._threshold)

    @cached_property
    def _threshold(self) -> float:
        """The log odds that few simulated tumors reach. It is infinite where few normal regions do either."""
        # The legacy generator's stream is frozen, so every NumPy gives the same threshold.
        draws = np.random.RandomState(0).standard_normal((_DRAWS, len(self.normal.means)))
        parts = np.split(draws, (_DRAWS * self.shares.cumsum()[:-1]).astype(int))
        patients = np.concatenate([tumor.drawn(part) for tumor, part in zip(self.tumors, parts, strict=True)])
        threshold = float(np.quantile(self._log_odds(patients), 1 - _COST))
        return threshold if np.mean(self._log_odds(self.normal.drawn(draws)) > threshold) >= _MIN_CAUGHT else np.inf

    def _log_odds(self, rows: Floats) -> Floats:
        each = np.stack([tumor.log_densities(rows) for tumor in self.tumors], axis=-1) + np.log(self.shares)
        return self.normal.log_densities(rows) - np.logaddexp.reduce(each, axis=-1)


def judge_ratios(model: "Model", row: Floats) -> Findings:
    """Object to a coded row whose ratios are those of normal brain, or warn where they may be."""
    reference, names = model.reference, model.pipeline.names
    if not (model.scope.abnormal_ratios and reference and reference.ranges):
        return Findings()
    given = [int(i) for i in reference.ranges[-1].columns if names[i] in _RATIOS and reference.logged[i] and row[i] > 0]
    if not given:
        return Findings()
    check = NormalCheck.of(reference, model.counts, given, NORMAL_BRAIN.of([_RATIOS.index(names[i]) for i in given]))
    logs = np.log(row[given])
    if check.catches(logs):
        return Findings(objections=(_NORMAL,))
    return Findings(warnings=(MAYBE_NORMAL,) if check.suspects(logs) else ())
