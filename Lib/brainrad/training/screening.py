"""Filters that run before a model is fitted: agreement between readings, mRMR and the clinical screening."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.stats.agreement import icc
from brainrad.stats.compare import compare_counts, compare_means
from brainrad.training.dataset import Dataset

SIGNIFICANT = 0.05
# An ICC from fewer patients would keep and drop features by chance.
MIN_PATIENTS_FOR_ICC = 5


def stable_columns(data: Dataset, columns: Array, limit: float) -> Array:
    """Those of `columns` whose ICC passes `limit` in each kind of rereading; the best two if fewer do."""
    sources = [data.columns[column].source for column in columns]
    lowest = np.ones(len(columns))
    for readings in data.readings.values():
        values = readings[:, :, sources]
        judged = np.isfinite(values).all(axis=1).sum(axis=0) >= MIN_PATIENTS_FOR_ICC
        lowest = np.minimum(lowest, np.where(judged, np.nan_to_num(icc(values), nan=-1.0), 1.0))
    passed = lowest > limit
    passed[np.argsort(-lowest, kind="stable")[:2]] = True
    return columns[passed]


def mrmr(z: Floats, y: Array, *, count: int) -> Array:
    """The `count` columns of most relevance less mean redundancy, in the order chosen.

    Mutual information is taken from Pearson's r, as -log(1 - r^2) / 2.
    """
    unit = np.column_stack([z, y])
    unit = unit - unit.mean(axis=0)
    unit /= np.maximum(np.linalg.norm(unit, axis=0), 1e-12)

    def information(column: int) -> Floats:
        return -0.5 * np.log1p(-np.minimum((unit[:, column] @ unit)[:-1] ** 2, 1 - 1e-12))

    relevance, redundancy = information(-1), np.zeros(z.shape[1])
    chosen: list[int] = []
    while len(chosen) < min(count, z.shape[1]):
        chosen.append(int(np.argmax(relevance - redundancy / max(len(chosen), 1))))
        redundancy += information(chosen[-1])
        relevance[chosen[-1]] = -np.inf
    return np.array(chosen)


def _differs(data: Dataset, source: int) -> bool:
    rows, levels = data.first_lesions, data.inputs[source].levels
    groups = [data.x[rows[data.y[rows] == k], source] for k in range(len(data.classes))]
    if levels:
        test = compare_counts([[np.sum(group == level) for level in range(len(levels))] for group in groups])
    else:
        test = compare_means(groups)
    return test is not None and test.p < SIGNIFICANT


def screened_clinical(data: Dataset, forced: tuple[str, ...] = ()) -> Array:
    """The clinical columns that are forced in, or differ between the classes by the tests of the baseline table."""
    columns = data.having("clinical")
    sources = {data.columns[c].source for c in columns}
    passed = {source for source in sources if data.inputs[source].name in forced or _differs(data, source)}
    return np.array([c for c in columns if data.columns[c].source in passed], dtype=int)
