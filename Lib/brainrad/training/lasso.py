"""The LASSO logistic path and its cross-validation, on glmnet's scale of penalties.

scikit-learn's coordinate descent solves each reweighted least-squares step, warm-started on the features that can be
active. Its own L1 logistic solvers differ between the versions that we support, and take several times as long.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import lasso_path

from brainrad.core.arrays import Array, Floats
from brainrad.training.folds import assign_folds, patient_classes

FOLDS = 10
# As shares of the penalty at which the first feature enters: every third value of glmnet's default.
_PENALTIES = np.geomspace(1.0, 0.01, 34)
# The path ends once the cross-validated deviance has not improved for this many penalties.
_PATIENCE = 4
# It also ends at this deviance, where the classes are as good as separated and each step costs most.
_SEPARATED = 0.1
_MAX_STEPS = 100

Screen = Callable[[Floats, Array], Array]


def largest_penalty(z: Floats, y: Array) -> float:
    return float(np.abs(z.T @ (y - y.mean())).max() / len(y))


def _newton_step(z: Floats, y: Array, weights: Floats, eta: Floats, penalty: float, tol: float) -> tuple[Floats, float]:
    p = expit(eta)
    variance = np.maximum(p * (1 - p), 1e-5)
    response = eta + (y - p) / variance
    share, root = variance / variance.sum(), np.sqrt(variance)
    center, level = share @ z, share @ response
    weights = lasso_path(
        np.asfortranarray((z - center) * root[:, None]),
        (response - level) * root,
        alphas=np.array([penalty]),
        coef_init=weights,
        precompute=False,
        check_input=False,
        tol=tol,
    )[1][:, 0]
    return weights, float(level - center @ weights)


def path(z: Floats, y: Array, penalties: Iterable[float], *, tol: float = 1e-4) -> Iterator[tuple[Floats, float]]:
    """The weights and intercept at each of the falling penalties, for 0/1 `y`."""
    weights = np.zeros(z.shape[1])
    intercept = float(np.log(y.mean() / (1 - y.mean())))
    eta = np.full(len(y), intercept)
    pull = np.abs((y - y.mean()) @ z) / len(y)
    for penalty in penalties:
        active = (weights != 0) | (pull > penalty * (1 + 1e-9))
        for _ in range(_MAX_STEPS if active.any() else 0):
            some = z[:, active]
            weights[active], intercept = _newton_step(some, y, weights[active], eta, penalty, tol)
            eta, before = some @ weights[active] + intercept, eta
            pull = np.abs((y - expit(eta)) @ z) / len(y)
            entering = ~active & (pull > penalty)
            active |= entering
            # Newton's error is about the square of its last step.
            if np.mean((eta - before) ** 2) < 100 * tol and not entering.any():
                break
        yield weights.copy(), intercept


@dataclass(frozen=True, eq=False, kw_only=True)
class Lasso:
    """A cross-validated LASSO on z-scored columns."""

    weights: Floats
    intercept: float
    penalty: float
    # The penalties that were tried, and the cross-validated deviance at each.
    penalties: Floats
    deviance: Floats
    # Each patient's weighted sum, without intercept, from the fold that left them out.
    out_of_fold: Floats
    # The best penalty kept fewer than two features, so the first two on the path were taken.
    too_few: bool


def _screened_path(z: Floats, y: Array, penalties: Floats, screen: Screen | None) -> Iterator[tuple[Floats, float]]:
    columns = screen(z, y) if screen else np.arange(z.shape[1])
    for some, intercept in path(z[:, columns], y, penalties):
        weights = np.zeros(z.shape[1])
        weights[columns] = some
        yield weights, intercept


def _cross_validate(z: Floats, y: Array, penalties: Floats, screen: Screen | None, fold: Array) -> Iterator[Floats]:
    """Each patient's out-of-fold weighted sum and intercept, penalty by penalty."""
    tests = [fold == k for k in range(fold.max() + 1)]
    for fits in zip(*(_screened_path(z[~test], y[~test], penalties, screen) for test in tests), strict=True):
        weights, intercepts = map(np.array, zip(*fits, strict=True))
        yield np.array([np.einsum("ij,ij->i", z, weights[fold]), intercepts[fold]])


def _first_two(z: Floats, y: Array, start: float, screen: Screen | None) -> tuple[Floats, float, float]:
    """The fit just before a third feature enters, where the first two have their most weight."""
    penalties = start * 0.98 ** np.arange(230)
    fits: list[tuple[Floats, float, float]] = []
    for penalty, (weights, intercept) in zip(penalties, _screened_path(z, y, penalties, screen), strict=True):
        if np.count_nonzero(weights) > 2:
            if not fits or np.count_nonzero(fits[-1][0]) < 2:
                weights[np.argsort(-np.abs(weights), kind="stable")[2:]] = 0
                return weights, intercept, float(penalty)
            break
        fits.append((weights, intercept, float(penalty)))
    return fits[-1]


def cross_validated_lasso(
    z: Floats, y: Array, *, seed: int, screen: Screen | None = None, groups: Array | None = None
) -> Lasso:
    """The fit of least 10-fold deviance. `screen` picks the columns that may enter, anew in each fold."""
    start = max(largest_penalty(z, y), 1e-12)
    penalties = start * _PENALTIES
    sizes = np.bincount(patient_classes(y, groups)[1])
    fold = assign_folds(y, int(np.clip(sizes[sizes > 0].min(), 2, FOLDS)), seed, groups)
    sums, deviance = [], []
    for total, intercept in _cross_validate(z, y, penalties, screen, fold):
        sums.append(total)
        deviance.append(2 * np.logaddexp(0, (1 - 2 * y) * (total + intercept)).mean())
        best = int(np.argmin(deviance))
        if len(deviance) - best > _PATIENCE or deviance[-1] < _SEPARATED:
            break
    *_, (weights, intercept) = _screened_path(z, y, penalties[: best + 1], screen)
    penalty = float(penalties[best])
    too_few = bool(np.count_nonzero(weights) < min(2, z.shape[1]))
    if too_few:
        weights, intercept, penalty = _first_two(z, y, start, screen)
    return Lasso(
        weights=weights,
        intercept=intercept,
        penalty=penalty,
        penalties=penalties[: len(deviance)],
        deviance=np.array(deviance),
        out_of_fold=sums[int(np.argmin(np.abs(np.log(penalties[: len(sums)] / penalty))))],
        too_few=too_few,
    )
