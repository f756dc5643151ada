"""ComBat with parametric empirical Bayes (Johnson et al. 2007; Fortin et al. 2018).

The label is not a covariate: it is unknown for a new patient, and would leak into the features.
"""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.steps import Harmonize

# A site with fewer training patients stays as measured.
SMALLEST_SITE = 3


def _site_effect(z: Floats) -> tuple[Floats, Floats]:
    """One site's mean and variance of each standardized feature, shrunk toward those of its other features."""
    n, mean, variance = len(z), z.mean(axis=0), z.var(axis=0, ddof=1)
    if z.shape[1] < 2:
        return mean, np.where(variance > 0, variance, 1.0)
    center, spread = mean.mean(), mean.var(ddof=1)
    m, s2 = variance.mean(), max(variance.var(ddof=1), 1e-12)
    shape, rate = (2 * s2 + m**2) / s2, (m * s2 + m**3) / s2
    delta = np.maximum(variance, 1e-12)
    for _ in range(1000):
        gamma = (spread * n * mean + delta * center) / (spread * n + delta)
        squares = (n - 1) * variance + n * (mean - gamma) ** 2
        delta, before = np.maximum((squares / 2 + rate) / (n / 2 + shape - 1), 1e-12), delta
        if np.allclose(delta, before, rtol=1e-8, atol=0):
            break
    return gamma, delta


def fit_combat(x: Floats, site: Floats, *, sites: int, columns: Array) -> Harmonize:
    """The step that moves each site's `columns` (a mask) to the pooled mean and variance."""
    scale, shift = np.ones((sites, x.shape[1])), np.zeros((sites, x.shape[1]))
    members = {code: site == code for code in range(sites) if np.sum(site == code) >= SMALLEST_SITE}
    if len(members) < 2:
        return Harmonize(scale, shift)
    mean = np.concatenate([x[rows] for rows in members.values()]).mean(axis=0)
    sd = np.concatenate([x[rows] - x[rows].mean(axis=0) for rows in members.values()]).std(axis=0)
    usable = np.flatnonzero(np.logical_and(columns, sd > 1e-12 * np.abs(mean)))
    mean, sd = mean[usable], sd[usable]
    for code, rows in members.items() if usable.size else ():
        gamma, delta = _site_effect((x[rows][:, usable] - mean) / sd)
        scale[code, usable] = delta**-0.5
        shift[code, usable] = mean - (mean + gamma * sd) * delta**-0.5
    return Harmonize(scale, shift)
