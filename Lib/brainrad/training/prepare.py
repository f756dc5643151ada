"""From inputs to z-scores, fitted on training patients. No step mixes columns, so a model can keep just its own."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.steps import Expand, Harmonize, Impute, Log, Standardize, Step
from brainrad.training.combat import fit_combat
from brainrad.training.dataset import Dataset


def apply_steps(steps: tuple[Step, ...], x: Floats) -> Floats:
    for step in steps:
        x = step.apply(x)
    return x


def fit_scale(x: Floats, *, least: float = 0.0) -> Standardize:
    """The z-score. A column that varies only by rounding, or by less than `least`, is just centered."""
    mean, sd = x.mean(axis=0), x.std(axis=0)
    return Standardize(mean, np.where(sd > np.maximum(1e-10 * np.abs(mean), least), sd, 1.0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation:
    """Each array has an entry for each column of the dataset."""

    expand: Expand
    logged: Array
    harmonize: Harmonize | None
    fill: Floats
    scale: Standardize

    def steps(self, columns: Array, inputs: Array) -> tuple[Step, ...]:
        """From the dataset's `inputs` (ascending), followed by the site for ComBat, to the z-scores of `columns`."""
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
