"""The features that the paper's analysis reads, and how they reach a classifier."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler

from brainrad.core.arrays import Array, Floats
from brainrad.training.prepare import prepare
from brainrad.training.run import TrainingRun


@dataclass(frozen=True, eq=False, kw_only=True)
class Measures:
    """Training patients by features, as measured. NaN is missing."""

    names: tuple[str, ...]
    values: Floats


def read_measures(run: TrainingRun) -> Measures:
    """The ratios and, for --paper, the two means behind each, in the table's order."""
    frame = run.cohorts.frame.loc[run.data.patients]
    names = [run.data.columns[column].name for column in run.data.having("ratio")]
    if run.options.paper:
        wanted = {name.removesuffix("Ratio") + kind for name in names for kind in ("Tumor", "Parenchyma", "Ratio")}
        known = frame[[name for name in run.cohorts.table.imaging if name in wanted]]
        # A column that is empty for a whole class would give the label away.
        names = list(known.columns[(known.nunique() > 1) & known.notna().groupby(frame["label"]).any().all()])
    return Measures(names=tuple(names), values=frame[names].to_numpy(float))


def standardized(run: TrainingRun, measures: Measures, train: Array) -> Floats:
    """Every patient's z-scores. The paper scales by the whole cohort, and we by the rows in `train`."""
    if run.options.paper:
        return np.nan_to_num(StandardScaler().fit_transform(measures.values))
    preparation = prepare(run.data.take(train), combat=run.settings.combat)
    return preparation.apply(run.data)[:, run.data.having("ratio")]
