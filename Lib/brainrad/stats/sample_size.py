"""How many patients a two-class prediction model needs, by Riley et al. (BMJ 2020), as in R's pmsampsize."""

import math
from dataclasses import dataclass

from numpy.polynomial.hermite_e import hermegauss
from scipy.special import log_expit, logit, ndtri

_SHRINKAGE = 0.9
_OPTIMISM = _MARGIN = 0.05


@dataclass(frozen=True)
class SampleSize:
    """The patients needed for each of Riley's three criteria."""

    # The coefficients need shrinking by at most 10%.
    shrinkage: int
    # Nagelkerke's R² is overstated by at most 0.05.
    optimism: int
    # The overall risk is known to within 0.05.
    overall_risk: int

    @property
    def patients(self) -> int:
        return max(self.shrinkage, self.optimism, self.overall_risk)


def _null_log_likelihood(prevalence: float) -> float:
    return prevalence * math.log(prevalence) + (1 - prevalence) * math.log(1 - prevalence)


def cox_snell_r2(auc: float, prevalence: float) -> float:
    """The R² of a model with this AUC, above 0.5 and below 1, whose scores are normal within each class."""
    distance, (nodes, weights) = math.sqrt(2) * ndtri(auc), hermegauss(64)
    # The log odds of the true class, among its own patients.
    own = distance**2 / 2 + distance * nodes
    prior = logit(prevalence)
    log_likelihood = prevalence * log_expit(own + prior) + (1 - prevalence) * log_expit(own - prior)
    return -math.expm1(-2 * (weights @ log_likelihood / weights.sum() - _null_log_likelihood(prevalence)))


def riley_sample_size(parameters: int, prevalence: float, r2: float) -> SampleSize:
    """The patients needed for so many candidate parameters, given the Cox-Snell R² that the model should reach."""

    def patients(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    highest_r2 = -math.expm1(2 * _null_log_likelihood(prevalence))
    return SampleSize(
        shrinkage=patients(_SHRINKAGE),
        optimism=patients(r2 / (r2 + _OPTIMISM * highest_r2)),
        overall_risk=math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    )
