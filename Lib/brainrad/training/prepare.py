"""From inputs to z-scores, fitted on training patients. No step mixes columns, so a model can keep just its own."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.steps import Expand, Harmonize, Impute, Log, Standardize, Step, apply_steps
from brainrad.training.dataset import Dataset

# ComBat leaves a site with fewer training patients as measured.
MIN_SITE_SIZE = 3


def fit_scale(x: Floats, *, least: float = 0.0) -> Standardize:
    """The z-score. A column that varies only by rounding, or by less than `least`, is just centered."""
    mean, sd = x.mean(axis=0), x.std(axis=0)
    return Standardize(mean, np.where(sd > np.maximum(1e-10 * np.abs(mean), least), sd, 1.0))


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
    """Fit the step that moves each site's `columns` (a mask) to the pooled mean and variance.

    This is ComBat with parametric empirical Bayes (Johnson et al. 2007; Fortin et al. 2018). The label is not a
    covariate: it is unknown for a new patient, and would leak into the features.
    """
    scale, shift = np.ones((sites, x.shape[1])), np.zeros((sites, x.shape[1]))
    members = {code: site == code for code in range(sites) if np.sum(site == code) >= MIN_SITE_SIZE}
    if len(members) < 2:
        return Harmonize(scale, shift)
    mean = np.concatenate([x[rows] for rows in members.values()]).mean(axis=0)
    sd = np.concatenate([x[rows] - x[rows].mean(axis=0) for rows in members.values()]).std(axis=0)
    usable = np.flatnonzero(np.logical_and(columns, sd > 1e-12 * np.abs(mean)))
    if not usable.size:
        return Harmonize(scale, shift)
    mean, sd = mean[usable], sd[usable]
    for code, rows in members.items():
        gamma, delta = _site_effect((x[rows][:, usable] - mean) / sd)
        scale[code, usable] = delta**-0.5
        shift[code, usable] = mean - (mean + gamma * sd) * delta**-0.5
    return Harmonize(scale, shift)


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation:
    """The fitted preprocessing. Each array has an entry for each column of the dataset."""

    expand: Expand
    logged: Array
    harmonize: Harmonize | None
    fill: Floats
    scale: Standardize

    def steps(self, columns: Array, inputs: Array) -> tuple[Step, ...]:
        """The steps from the dataset's `inputs` (ascending), then the site for ComBat, to z-scores of `columns`."""
        sources, levels = np.searchsorted(inputs, self.expand.columns[columns]), self.expand.levels[columns]
        if self.harmonize:
            sources, levels = np.append(sources, len(inputs)), np.append(levels, -1)
        steps: list[Step] = [Expand(sources, levels)]
        if self.logged[columns].any():
            steps.append(Log(np.flatnonzero(self.logged[columns])))
        if self.harmonize:
            steps.append(Harmonize(self.harmonize.scale[:, columns], self.harmonize.shift[:, columns]))
        return (*steps, Impute(self.fill[columns]), Standardize(self.scale.mean[columns], self.scale.sd[columns]))

    def apply(self, data: Dataset) -> Floats:
        """The z-scores of every column, for any patients of the same table."""
        x = np.column_stack([data.x, data.site]) if self.harmonize else data.x
        return apply_steps(self.steps(np.arange(len(self.fill)), np.arange(len(data.inputs))), x)


def _typical(x: Floats, indicator: Array) -> Floats:
    """The median of a number and the share of a level; zero for a column that is missing throughout."""
    ordered, present = np.sort(x, axis=0), np.maximum((~np.isnan(x)).sum(axis=0), 1)
    # With its neighbors, since the median itself is one patient's value, which a model must not hold.
    middle = np.clip((present + np.array([[-3], [-1], [0], [2]])) // 2, 0, present - 1)
    median = np.take_along_axis(ordered, middle, axis=0).mean(axis=0)
    return np.nan_to_num(np.where(indicator, np.nansum(x, axis=0) / present, median))


def prepare(data: Dataset, *, combat: bool = False) -> Preparation:
    """Fit the logarithms, ComBat, the filling of missing values and the z-score on `data`."""
    expand = Expand(np.array([c.source for c in data.columns]), np.array([c.level for c in data.columns]))
    roles = np.array([column.role for column in data.columns])
    logged, indicator = np.isin(roles, ("ratio", "volume")), expand.levels >= 0
    x = Log(np.flatnonzero(logged)).apply(expand.apply(data.x))
    harmonize = None
    if combat:
        site, imaging = data.site, np.isin(roles, ("ratio", "imaging"))
        harmonize = fit_combat(Impute(_typical(x, indicator)).apply(x), site, sites=len(data.sites), columns=imaging)
        x = harmonize.apply(np.column_stack([x, site]))
    fill = _typical(x, indicator)
    scale = fit_scale(Impute(fill).apply(x))
    return Preparation(expand=expand, logged=logged, harmonize=harmonize, fill=fill, scale=scale)
