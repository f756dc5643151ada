"""How often the AUC's interval holds the truth, in simulated cohorts of held-out patients."""

import numpy as np
from scipy.special import ndtri

from brainrad.stats.predictions import Predictions


def held_out_coverage(sizes, auc, *, spread=1.0, lesions=1, cohorts=2000):
    """The coverage, the share whose lower limit is above the truth, and the mean width.

    Scores are normal, with `spread` times the SD in the positive class. A patient's lesions correlate at 0.8.
    """
    rng, y = np.random.default_rng(0), np.repeat([0, 1], sizes)
    patients, intervals = np.tile(np.arange(len(y)), lesions), []
    for _ in range(cohorts):
        noise = np.sqrt(0.8) * rng.normal(size=len(y))[patients] + np.sqrt(0.2) * rng.normal(size=len(patients))
        scores = np.where(y[patients], spread * noise + ndtri(auc) * np.hypot(1, spread), noise)
        probabilities = np.column_stack([-scores, scores])
        intervals.append(Predictions(y=y[patients], probabilities=probabilities, groups=patients).auc().interval)
    low, high = np.transpose(intervals)
    return np.mean((low <= auc) & (auc <= high)), np.mean(low > auc), np.mean(high - low)
