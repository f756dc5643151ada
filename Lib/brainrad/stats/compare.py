"""Tests of differences between groups. Slow to import, so prediction never does."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import gammaln

from brainrad.core.arrays import Array, Floats

_MAX_FILLINGS = 1_000_000
_SIMULATED_TABLES = 100_000


@dataclass(frozen=True)
class GroupTest:
    """The name of the test that was used, and its two-sided p-value."""

    test: str
    p: float


def _known(groups: Iterable[ArrayLike]) -> list[Floats]:
    """The finite values of each group that has any."""
    arrays = (np.asarray(group, dtype=float) for group in groups)
    return [known for array in arrays if len(known := array[np.isfinite(array)])]


def compare_means(groups: Iterable[ArrayLike]) -> GroupTest | None:
    """Welch's t-test for two groups and one-way ANOVA for more. NaN is skipped. It is None without spread."""
    samples = _known(groups)
    if len(samples) < 2 or not any(np.ptp(sample) for sample in samples):
        return None
    if len(samples) > 2:
        return GroupTest("ANOVA", float(stats.f_oneway(*samples).pvalue))
    if min(map(len, samples)) < 2:
        return None
    summaries = [figure for sample in samples for figure in (sample.mean(), sample.std(ddof=1), len(sample))]
    return GroupTest("Welch t", float(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue))


def is_skewed(values: Floats) -> bool:
    """Whether a mean and SD would describe the values badly."""
    return len(values) > 2 and bool(np.ptp(values)) and abs(stats.skew(values)) > 1


def compare_ranks(groups: Iterable[ArrayLike]) -> GroupTest | None:
    """The Mann-Whitney test for two groups and Kruskal-Wallis for more. NaN is skipped. It is None without spread."""
    samples = _known(groups)
    if len(samples) < 2 or not np.ptp(np.concatenate(samples)):
        return None
    if len(samples) > 2:
        return GroupTest("Kruskal-Wallis", float(stats.kruskal(*samples).pvalue))
    return GroupTest("Mann-Whitney", float(stats.mannwhitneyu(*samples).pvalue))


def standardized_difference(a: Array, b: Array) -> float | None:
    """The distance between two groups' means, in units of their average SD. Booleans are taken as proportions."""
    if min(len(a), len(b)) < 2:
        return None
    variance = (a.var(ddof=int(a.dtype != bool)) + b.var(ddof=int(b.dtype != bool))) / 2
    return float(abs(a.mean() - b.mean()) / np.sqrt(variance)) if variance else None


def compare_counts(table: ArrayLike) -> GroupTest | None:
    """Chi-squared (Yates's for 2 x 2), or Fisher's test where an expected count is under 5.

    It is None where fewer than two rows or columns hold patients.
    """
    counts = np.asarray(table, dtype=int)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return None
    result = stats.chi2_contingency(counts)
    return _fisher(counts) if result.expected_freq.min() < 5 else GroupTest("Chi-squared", float(result.pvalue))


def _fisher(counts: Array) -> GroupTest:
    """The chance of a table with these margins that is no likelier than this one.

    SciPy's is exact only for 2 x 2. Simulating a larger one takes 15 times as long, and screening tests in every fold.
    """
    rows, columns = sorted((np.sort(counts.sum(axis=1)), counts.sum(axis=0)), key=len, reverse=True)
    # A table's probability is exp(scale - rarity), its rarity the sum of its log factorials. The tolerance is R's.
    scale = gammaln(rows + 1).sum() + gammaln(columns + 1).sum() - gammaln(rows.sum() + 1)
    observed = gammaln(counts + 1).sum() - 1e-7
    # Listing halves and pairing them takes about the square root of the work of listing whole tables.
    tops, bottoms = _fillings(rows[::2], columns), _fillings(rows[1::2], columns)
    if tops is None or bottoms is None:
        tables = stats.random_table(rows, columns, seed=0).rvs(_SIMULATED_TABLES)
        rarer = np.sum(gammaln(tables + 1).sum(axis=(1, 2)) >= observed)
        return GroupTest("Fisher, simulated", float((rarer + 1) / (_SIMULATED_TABLES + 1)))
    p = 0.0
    for room, top in tops.items():
        bottom = bottoms[tuple(columns - room)]
        tails = np.append(np.cumsum(np.exp(bottom[0] - bottom)[::-1])[::-1], 0)
        p += np.exp(scale - top - bottom[0]) @ tails[np.searchsorted(bottom, observed - top)]
    return GroupTest("Fisher", min(float(p), 1.0))


def _fillings(rows: Array, columns: Array) -> dict[tuple[int, ...], Floats] | None:
    """The sorted rarities of all ways to fill these rows, by the room left in each column. None if too many."""
    room, rarity = columns[None, :], np.zeros(1)
    for total in rows:
        left = np.full(len(room), total)
        for column in range(len(columns)):
            least = np.maximum(left - room[:, column + 1 :].sum(axis=1), 0)
            choices = np.minimum(left, room[:, column]) - least + 1
            if choices.sum() > _MAX_FILLINGS:
                return None
            parent = np.repeat(np.arange(len(room)), choices)
            cell = np.arange(len(parent)) + (least - np.cumsum(choices) + choices)[parent]
            room, left, rarity = room[parent], left[parent] - cell, rarity[parent] + gammaln(cell + 1)
            room[:, column] -= cell
    order = np.lexsort((rarity, *room.T))
    starts = np.flatnonzero(np.diff(room[order], axis=0, prepend=-1).any(axis=1))
    return dict(zip(map(tuple, room[order[starts]]), np.split(rarity[order], starts[1:]), strict=True))
