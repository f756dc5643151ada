"""A paper's published linear score, which a model shows beside its own prediction and does not use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Value
from brainrad.core.plain import stored
from brainrad.models.inputs import Input, encode
from brainrad.models.predictors import expit
from brainrad.models.shapes import require, require_numbers, require_positive

PERCENTILES = (1, *range(5, 100, 5), 99)


@dataclass(frozen=True, kw_only=True)
class ScoreRank:
    """One patient's published score, and where it lies among the model's training patients."""

    score: float
    percentile: float
    # The risk of the model's positive class. None where the score could not be recalibrated on local outcomes.
    risk: float | None


@stored("PublishedScore")
@dataclass(frozen=True, eq=False, kw_only=True)
class PublishedScore:
    """A weighted sum of z-scores, with one cohort's means and SDs. A higher score speaks for the positive class."""

    # What sentences call it, such as "Published rad-score".
    title: str
    columns: tuple[str, ...]
    weights: Floats
    intercept: float
    means: Floats
    sds: Floats
    # The cohort's scores at PERCENTILES.
    quantiles: Floats
    # The intercept and slope that turn the score into log odds on local outcomes.
    recalibration: tuple[float, float] | None = None
    # How well the score ranked the cohort's patients.
    auc: float | None = None
    auc_ci: tuple[float, float] | None = None
    # The columns that the model's recipe measures as SDs, where the formula takes variances.
    squared: tuple[str, ...] = ()

    def from_measured(self, x: Floats) -> Floats:
        """Turn patients by `columns`, as the model's recipe measures them, into what the formula takes."""
        return np.where(np.isin(self.columns, self.squared), x**2, x)

    def scores(self, x: Floats) -> Floats:
        """Score patients by `columns`. A missing value gives NaN."""
        return (x - self.means) / self.sds @ self.weights + self.intercept

    def risks(self, scores: Floats) -> Floats | None:
        """Turn scores into risks, where there is a recalibration."""
        return None if self.recalibration is None else expit(self.recalibration[0] + self.recalibration[1] * scores)

    def with_odds_shifted(self, shift: float) -> "PublishedScore":
        """Add this to the log odds of its risks, as another mix of classes does."""
        if self.recalibration is None:
            return self
        return replace(self, recalibration=(self.recalibration[0] + shift, self.recalibration[1]))

    def rank(self, values: Mapping[str, Value]) -> ScoreRank | None:
        """Score and rank one patient, or give None where they lack one of the features."""
        score = self.scores(self.from_measured(encode([Input(name) for name in self.columns], [values])))
        if not np.isfinite(score[0]):
            return None
        risk, percentile = self.risks(score), np.interp(score[0], self.quantiles, PERCENTILES)
        return ScoreRank(
            score=float(score[0]), percentile=float(percentile), risk=None if risk is None else float(risk[0])
        )

    def check(self) -> None:
        """Raise ValueError, naming the fault, unless the figures fit the columns."""
        require_numbers(self.weights, len(self.columns))
        require_numbers(self.means, len(self.columns))
        require_positive(self.sds, len(self.columns))
        require_numbers(self.quantiles, len(PERCENTILES))
        require((np.diff(self.quantiles) >= 0).all(), "a published score's quantiles are out of order")
        require_numbers(np.array([self.intercept, *(self.recalibration or ())]), None)
