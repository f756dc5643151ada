"""Whether a region's ratios are more like normal brain than like any tumor that a model knows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.models.inputs import RATIO
from brainrad.models.reference import TrainingReference

# How the log ratio of one normal region to another varies: on each sequence, and on all at once, as with a coil.
_OWN_SD, _SHARED_SD = 0.12, 0.08
# Beyond these, ratios can be less unlike normal brain than unlike the tumors, and still be neither.
_NORMAL_RATIOS = (0.81, 1.4)
# The share of the model's own kind of patients that the check may turn away.
_COST = 0.01
# The sequences are enough to tell where the check would catch this share of normal regions.
_MIN_CAUGHT = 0.5
_DRAWS = 5000


def looks_normal(reference: TrainingReference, names: Sequence[str], counts: tuple[int, ...], row: Floats) -> bool:
    """Judge a coded row by the ratios that it has. With too few to tell, it never looks normal."""
    if not reference.ranges:
        return False
    columns = reference.ranges[-1].columns
    given = tuple(int(i) for i in columns if names[i].endswith(RATIO) and reference.logged[i] and row[i] > 0)
    ratios = row[list(given)]
    if not given or ratios.min() < _NORMAL_RATIOS[0] or ratios.max() > _NORMAL_RATIOS[1]:
        return False
    return bool(_log_odds(reference, given, np.log(ratios)[None])[0] > _threshold(reference, given, counts))


def _tumor_covariance(reference: TrainingReference, given: tuple[int, ...]) -> Floats:
    widest, sds = reference.ranges[-1], reference.sds[list(given)]
    kept = np.isin(widest.columns, given)
    return (np.diag(widest.noise[kept]) + widest.loadings[kept] @ widest.loadings[kept].T) * np.outer(sds, sds)


def _normal_covariance(count: int) -> Floats:
    return _OWN_SD**2 * np.eye(count) + _SHARED_SD**2


def _log_density(deviations: Floats, covariance: Floats) -> Floats:
    distances = (deviations @ np.linalg.inv(covariance) * deviations).sum(axis=-1)
    return -(distances + np.linalg.slogdet(covariance)[1]) / 2


def _log_odds(reference: TrainingReference, given: tuple[int, ...], log_ratios: Floats) -> Floats:
    """Compare normal brain with the likeliest tumor, for each row."""
    tumors = _log_density(log_ratios[:, None] - reference.means[:, given], _tumor_covariance(reference, given))
    return _log_density(log_ratios, _normal_covariance(len(given))) - tumors.max(axis=1)


@lru_cache(maxsize=128)
def _threshold(reference: TrainingReference, given: tuple[int, ...], counts: tuple[int, ...]) -> float:
    """Find the log odds that few simulated tumors reach. It is infinite where most normal regions do not either."""
    # The legacy generator's stream is frozen, so every NumPy gives the same threshold.
    random = np.random.RandomState(0)
    classes = random.choice(len(counts), _DRAWS, p=np.divide(counts, sum(counts)))
    draws = random.standard_normal((_DRAWS, len(given)))
    tumors = reference.means[:, given][classes] + draws @ np.linalg.cholesky(_tumor_covariance(reference, given)).T
    normal = draws @ np.linalg.cholesky(_normal_covariance(len(given))).T
    threshold = max(float(np.quantile(_log_odds(reference, given, tumors), 1 - _COST)), 0.0)
    return threshold if np.mean(_log_odds(reference, given, normal) > threshold) >= _MIN_CAUGHT else np.inf
