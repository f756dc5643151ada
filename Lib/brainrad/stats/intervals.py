"""Estimates with their 95% confidence intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

from scipy.optimize import brentq

Z95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A figure and the limits of its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, error: float, quantile: float = Z95) -> "Estimate":
        """The symmetric interval of a figure with this standard error."""
        return cls(value, value - quantile * error, value + quantile * error)

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def __str__(self) -> str:
        return f"{self.value:z.2f} (95% CI {self.low:z.2f} to {self.high:z.2f})".replace("-", "−")


class Auc(Estimate):
    """An area under the ROC curve. For more than two classes it is Hand and Till's mean over the pairs of classes."""


def auc_metrics(auc: Auc | None) -> dict[str, float | list[float] | None]:
    """An AUC under the keys that it has in metrics.json. Both are None where it is undefined."""
    return {"auc": auc.value, "auc_ci": [auc.low, auc.high]} if auc else {"auc": None, "auc_ci": None}


def score_interval(value: float, variance: Callable[[float], float]) -> tuple[float, float]:
    """The true values from 0 to 1 that `value` is within 1.96 standard errors of, given each one's own `variance`."""

    def excess(true: float) -> float:
        return abs(value - true) - Z95 * math.sqrt(variance(true))

    # The variance is 0 at either end, so the search starts just inside.
    start = min(max(value, 1e-12), 1 - 1e-12)
    low, high = (brentq(excess, start, end) if excess(start) < 0 < excess(end) else value for end in (0.0, 1.0))
    return min(low, value), max(high, value)


def wilson(proportion: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval of a proportion. The sample size need not be a whole number."""
    pull = Z95**2 / size
    center = (proportion + pull / 2) / (1 + pull)
    half = math.sqrt(pull * proportion * (1 - proportion) + pull**2 / 4) / (1 + pull)
    return min(max(center - half, 0.0), proportion), max(min(center + half, 1.0), proportion)
