"""Unpenalized logistic regression with Wald statistics, as R's rms::lrm gives them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.special import expit, ndtr

from brainrad.core.arrays import Array, Floats
from brainrad.stats.intervals import Z95
from brainrad.stats.outcomes import checked


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """Log odds and their standard errors, the intercept first."""

    coefficients: Floats
    errors: Floats

    @property
    def p_values(self) -> Floats:
        return 2 * ndtr(-np.abs(self.coefficients / self.errors))

    @property
    def intervals(self) -> Floats:
        """A row of 95% limits for each coefficient."""
        return self.coefficients[:, None] + np.outer(self.errors, [-Z95, Z95])


def _separated(design: Floats, y: Array) -> bool:
    """Whether some plane has no patient on its wrong side, so that the likelihood has no maximum (Konis 2007)."""
    signed = np.where(y[:, None], design, -design)
    best = optimize.linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(y)), bounds=(-1, 1))
    return not best.success or -best.fun > 1e-6


def fit_logistic(x: ArrayLike, y: ArrayLike) -> LogisticFit | None:
    """The fit of `y` on the columns of `x`. None for separated classes or collinear columns, which have none."""
    columns = np.column_stack([np.asarray(x, dtype=float)])
    outcomes, _ = checked(y, columns.sum(axis=1))
    if not np.ptp(columns, axis=0).all():
        return None
    mean, sd = columns.mean(axis=0), columns.std(axis=0)
    design = np.column_stack([np.ones(len(columns)), (columns - mean) / sd])
    if np.linalg.matrix_rank(design) < design.shape[1] or _separated(design, outcomes):
        return None

    def gradient(weights: Floats) -> Floats:
        return design.T @ (expit(design @ weights) - outcomes)

    def information(weights: Floats) -> Floats:
        risk = expit(design @ weights)
        return (design.T * risk * (1 - risk)) @ design

    weights = optimize.root(gradient, np.zeros(design.shape[1]), jac=information, method="lm", tol=1e-13).x
    if np.abs(gradient(weights)).max() > 1e-6:
        return None
    unscale = np.diag([1, *1 / sd])
    unscale[0, 1:] = -mean / sd
    covariance = unscale @ np.linalg.inv(information(weights)) @ unscale.T
    return LogisticFit(unscale @ weights, np.sqrt(np.diag(covariance)))
