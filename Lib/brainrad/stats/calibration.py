"""Whether probabilities mean what they say, and what acting on them would gain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import chdtrc, expit, logit

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError
from brainrad.stats.logistic import fit_logistic
from brainrad.stats.outcomes import checked_probabilities


@dataclass(frozen=True, kw_only=True)
class CalibrationLine:
    """The outcome's log odds against the predicted log odds. Ideal is intercept 0 and slope 1."""

    intercept: float
    slope: float
    intercept_error: float
    slope_error: float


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


def _log_odds(y: ArrayLike, probability: ArrayLike) -> tuple[Array, Floats] | None:
    """The outcomes and log odds to fit on, or None where a probability of 0 or 1 is wrong."""
    outcomes, risks = checked_probabilities(y, probability)
    # A certain and right patient adds nothing to the likelihood. Dropping a certain and wrong one would flatter.
    unsure = (risks > 0) & (risks < 1)
    if len(np.unique(outcomes[unsure])) < 2 or (risks != outcomes)[~unsure].any():
        return None
    return outcomes[unsure], logit(risks[unsure])


def calibration_line(y: ArrayLike, probability: ArrayLike) -> CalibrationLine | None:
    """The line of R's rms::val.prob. It is None for separated classes, constant scores, or a wrong 0 or 1."""
    usable = _log_odds(y, probability)
    if usable is None or (fit := fit_logistic(usable[1], usable[0])) is None:
        return None
    (intercept, slope), errors = fit.coefficients.tolist(), fit.errors.tolist()
    return CalibrationLine(intercept=intercept, slope=slope, intercept_error=errors[0], slope_error=errors[1])


def calibration_in_the_large(y: ArrayLike, probability: ArrayLike) -> tuple[float, float] | None:
    """The shift of the log odds that makes the expected events equal the observed, and its standard error.

    Ideal is 0, and above 0 the risks are too low. It is None with one class, or a wrong 0 or 1.
    """
    if (usable := _log_odds(y, probability)) is None:
        return None
    outcomes, log_odds = usable
    reach = np.abs(log_odds).max() + np.log(len(outcomes)) + 1
    shift = brentq(lambda shift: expit(log_odds + shift).sum() - outcomes.sum(), -reach, reach)
    information = (expit(log_odds + shift) * expit(-log_odds - shift)).sum()
    return (shift, float(information**-0.5)) if information else None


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


def benefits(y: ArrayLike, probability: ArrayLike, thresholds: ArrayLike) -> Floats:
    """What treating those who reach each threshold (rows) gains in each patient (columns), by Vickers and Elkin."""
    outcomes, risks = checked_probabilities(y, probability)
    cuts = np.asarray(thresholds, dtype=float)[:, None]
    if not ((cuts >= 0) & (cuts < 1)).all():
        raise InputError("Thresholds of a decision curve must be at least 0 and below 1.")
    return np.where(risks >= cuts, np.where(outcomes, 1.0, -cuts / (1 - cuts)), 0.0)


def net_benefit(y: ArrayLike, probability: ArrayLike, thresholds: ArrayLike) -> Floats:
    """The mean of `benefits` at each threshold."""
    return benefits(y, probability, thresholds).mean(axis=1)
