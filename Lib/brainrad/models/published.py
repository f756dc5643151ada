"""The rad-score that Zheng et al. published, standardized on the user's cohort since their own scale is not given."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Value
from brainrad.core.plain import stored
from brainrad.models.inputs import Input, encode
from brainrad.models.predictors import expit
from brainrad.models.shapes import positive, require, require_numbers

# On z-scored features. A higher score speaks for dissemination.
WEIGHTS = {
    "Kurtosis": -0.557,
    "ShortRunHighGreyLevelEmphasis_AllDirection_offset7_SD": -0.502,
    "ClusterShade_AllDirection_offset7_SD": -0.538,
    "RunLengthNonuniformity_angle0_offset1": -0.444,
    "Inertia_angle45_offset1": -0.909,
    "Inertia_angle0_offset4": -0.248,
    "RunLengthNonuniformity_AllDirection_offset1": -0.026,
    "GLCMEntropy_angle135_offset7": -0.204,
    "Intensity/Variability": -0.17,
}
INTERCEPT = -0.735
PERCENTILES = (1, *range(5, 100, 5), 99)


def rad_scores(z: Floats) -> Floats:
    return z @ np.array(list(WEIGHTS.values())) + INTERCEPT


def find_columns(names: Iterable[str]) -> dict[str, str]:
    """The column for each of the nine features that has one, under our name or that of an Analysis Kit export."""

    def squeezed(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold())

    known = {squeezed(name): name for name in names}
    found = {name: known.get("t1ce" + squeezed(name)) or known.get(squeezed(name)) for name in WEIGHTS}
    return {name: column for name, column in found.items() if column}


@dataclass(frozen=True, kw_only=True)
class RadScoreRank:
    """One patient's published rad-score, and where it lies among the model's training patients."""

    score: float
    percentile: float
    # Of the model's positive class. None where the score could not be recalibrated on local outcomes.
    risk: float | None


@stored("PublishedScore")
@dataclass(frozen=True, eq=False, kw_only=True)
class PublishedScore:
    """A cohort's scale for the published formula. Columns, means and SDs are in the order of WEIGHTS."""

    columns: tuple[str, ...]
    means: Floats
    sds: Floats
    # The cohort's scores at PERCENTILES.
    quantiles: Floats
    # The intercept and slope that turn the score into log odds on local outcomes.
    recalibration: tuple[float, float] | None = None
    # How well the score ranked the cohort's patients.
    auc: float | None = None
    auc_ci: tuple[float, float] | None = None

    def scores(self, x: Floats) -> Floats:
        """From patients by `columns`. A missing value gives NaN."""
        return rad_scores((x - self.means) / self.sds)

    def risks(self, scores: Floats) -> Floats | None:
        return None if self.recalibration is None else expit(self.recalibration[0] + self.recalibration[1] * scores)

    def standing(self, values: Mapping[str, Value]) -> RadScoreRank | None:
        """None unless the patient has all nine features."""
        score = self.scores(encode([Input(name) for name in self.columns], [values]))
        if not np.isfinite(score[0]):
            return None
        risk, percentile = self.risks(score), np.interp(score[0], self.quantiles, PERCENTILES)
        return RadScoreRank(
            score=float(score[0]), percentile=float(percentile), risk=None if risk is None else float(risk[0])
        )

    def check(self) -> None:
        require(len(self.columns) == len(WEIGHTS), "the published rad-score lacks a feature")
        require_numbers(self.means, len(WEIGHTS))
        positive(self.sds, len(WEIGHTS))
        require_numbers(self.quantiles, len(PERCENTILES))
        require((np.diff(self.quantiles) >= 0).all(), "the published rad-score's quantiles are out of order")
        require_numbers(np.array(self.recalibration or ()), None)
