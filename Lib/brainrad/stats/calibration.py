"""Whether probabilities mean what they say, and what acting on them would gain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, logit

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError
from brainrad.stats.logistic import fit_logistic
from brainrad.stats.outcomes import checked_probabilities


class CalibrationLine(NamedTuple):
    """The outcome's log odds against the predicted log odds. Ideal is intercept 0 and slope 1."""

    intercept: float
    slope: float


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The mean probability, the share of events and the patients in each group of similar risk."""

    predicted: Floats
    observed: Floats
    sizes: Array


@dataclass(frozen=True, kw_only=True)
class HosmerLemeshow:
    """The chi-squared statistic over the groups of risk, and its p-values."""

    statistic: float
    groups: int
    # On groups - 2 degrees of freedom, as is usual. It holds for the patients that the model was fitted on.
    p: float
    # On as many degrees of freedom as groups, for patients that it has not seen.
    p_held_out: float


def calibration_line(y: ArrayLike, probability: ArrayLike) -> CalibrationLine | None:
    """The line of R's rms::val.prob. It is None for separated classes, constant scores, or a wrong 0 or 1."""
    outcomes, risks = checked_probabilities(y, probability)
    # A certain and right patient adds nothing to the likelihood. Dropping a certain and wrong one would flatter.
    unsure = (risks > 0) & (risks < 1)
    if not unsure.any() or (risks != outcomes)[~unsure].any():
        return None
    fit = fit_logistic(logit(risks[unsure]), outcomes[unsure])
    return None if fit is None else CalibrationLine(*fit.coefficients.tolist())


def calibration_curve(y: ArrayLike, probability: ArrayLike, *, groups: int = 10) -> CalibrationCurve:
    """Groups cut at quantiles of risk. Tied patients stay together, so there may be fewer than `groups`."""
    outcomes, risks = checked_probabilities(y, probability)
    # In whole numbers, so that rounding cannot move a patient who lies exactly on a quantile.
    below, part = np.divmod(np.arange(groups + 1) * (len(risks) - 1), groups)
    ordered = np.sort(risks)
    cuts = np.unique(ordered[below] + part / groups * (ordered[below + (part > 0)] - ordered[below]))
    _, group, sizes = np.unique(np.searchsorted(cuts[1:-1], risks), return_inverse=True, return_counts=True)
    return CalibrationCurve(np.bincount(group, risks) / sizes, np.bincount(group, outcomes) / sizes, sizes)


def hosmer_lemeshow(y: ArrayLike, probability: ArrayLike, *, groups: int = 10) -> HosmerLemeshow | None:
    """The test of fit. It is None with under three groups, or where a whole group's probability is exactly 0 or 1."""
    curve = calibration_curve(y, probability, groups=groups)
    variance, found = curve.predicted * (1 - curve.predicted), len(curve.sizes)
    if found < 3 or not variance.all():
        return None
    statistic = float(np.sum(curve.sizes * (curve.observed - curve.predicted) ** 2 / variance))
    p, p_held_out = chdtrc([found - 2, found], statistic).tolist()
    return HosmerLemeshow(statistic=statistic, groups=found, p=p, p_held_out=p_held_out)


def net_benefit(y: ArrayLike, probability: ArrayLike, thresholds: ArrayLike) -> Floats:
    """Vickers and Elkin's net benefit of treating those whose probability reaches each threshold."""
    outcomes, risks = checked_probabilities(y, probability)
    cuts = np.asarray(thresholds, dtype=float)
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise InputError("Thresholds of a decision curve must be at least 0 and below 1.")
    treated = risks >= cuts[:, None]
    return (treated & outcomes).mean(axis=1) - (treated & ~outcomes).mean(axis=1) * cuts / (1 - cuts)
