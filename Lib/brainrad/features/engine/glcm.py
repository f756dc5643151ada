"""Features of the gray-level co-occurrence matrix. Each formula gives one value per direction."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.matrices import EPSILON, entropy, row_dots

# With more levels than this, finding all eigenvalues is slow, and very slow where LAPACK's threads share a busy core.
_MOST_DENSE_LEVELS = 200


def ratio(top: Floats, bottom: Floats, *, otherwise: float) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), otherwise, float), where=bottom != 0)


class Glcm:
    """The terms of the formulas, from counts by direction, level y and level x. No direction may be empty.

    With `symmetric`, each pair also counts the other way round. `counts` has, for each direction, the region's voxels
    by level.
    """

    def __init__(self, pairs: Array, counts: Array, *, symmetric: bool = True) -> None:
        self.pairs, self.symmetric = pairs, symmetric
        count, self.ng = pairs.shape[:2]
        # The region's highest level, and whether it has no other, for which PyRadiomics sets MCC to 1.
        self.top = self.ng - (counts[:, ::-1] > 0).argmax(axis=1, keepdims=True)
        self.lone_level = np.count_nonzero(counts, axis=1) == 1
        # With many levels most cells are empty, so only the others are visited.
        cells = (pairs != 0).ravel().nonzero()[0]
        self._starts = np.searchsorted(cells, np.arange(count) * self.ng**2)
        rows = cells // self.ng
        direction = rows // self.ng
        first = direction * self.ng
        y, x = rows - first, cells - rows * self.ng
        found = pairs[direction, y, x].astype(np.float64)
        self._total = np.add.reduceat(found, self._starts)[:, None]

        def distribution(places: Array, size: int) -> Floats:
            return np.bincount(places, found, count * size).reshape(count, size) / self._total

        # The distributions of a level i, of a difference k = |x - y| and of a sum s = x + y.
        columns = first + x
        self.i = np.arange(1.0, self.ng + 1)
        self.px, self.py = distribution(columns, self.ng), distribution(rows, self.ng)
        if symmetric:
            self.px = self.py = (self.px + self.py) / 2
        self.k, self.pk = self.i - 1, distribution(first + np.abs(x - y), self.ng)
        self.s, self.ps = np.arange(2.0, 2 * self.ng + 2), distribution(rows + columns, 2 * self.ng)
        self.mean, self.mean_y = self.px @ self.i, self.py @ self.i
        # Deviations from the mean.
        self.dk = self.k - (self.pk @ self.k)[:, None]
        self.ds = self.s - (self.mean + self.mean_y)[:, None]
        self.variance = row_dots(self.px, (self.i - self.mean[:, None]) ** 2)
        variance_y = row_dots(self.py, (self.i - self.mean_y[:, None]) ** 2)
        self.spread = np.sqrt(self.variance * variance_y)
        self.covariance = (row_dots(self.ps, self.ds**2) - self.variance - variance_y) / 2
        # The probability of each visited cell, and the share of the pairs that it stands for.
        total = self._total.take(direction)
        self.shares = found / total
        self.cells = (found + pairs[direction, x, y]) / (2 * total) if symmetric else self.shares
        self.hx = entropy(self.px)
        self.hy = self.hx if symmetric else entropy(self.py)
        self.hxy = -self.by_direction(np.add, self.shares * np.log2(self.cells + EPSILON))
        # Mutual information. With one level in a direction, all three entropies are 0 but for EPSILON.
        self.information = np.where(self.spread > 0, self.hx + self.hy - self.hxy, 0).clip(0)

    def by_direction(self, combine: np.ufunc, values: Floats) -> Floats:
        """Combine values that stand for the visited cells."""
        return combine.reduceat(values, self._starts)

    @cached_property
    def p(self) -> Floats:
        """The probabilities by direction, level x and level y."""
        by_x = self.pairs.transpose(0, 2, 1)
        return ((by_x + self.pairs) / 2 if self.symmetric else by_x) / self._total[:, :, None]

    def second_eigenvalue(self) -> Floats:
        """Return the root of the second eigenvalue of Haralick's Q, which is the second singular value of `scaled`."""
        used = np.flatnonzero((self.px + self.py).any(axis=0))
        if len(used) < 2:
            return np.zeros(len(self.px))
        p, px, py = self.p.take(used, axis=1).take(used, axis=2), self.px[:, used], self.py[:, used]
        scaled = p / np.sqrt(px[:, :, None] * py[:, None, :] + EPSILON)
        if len(used) > _MOST_DENSE_LEVELS:
            return np.array([_second_singular_value(*each) for each in zip(scaled, np.sqrt(py), strict=True)])
        if self.symmetric:
            return np.sort(np.abs(np.linalg.eigvalsh(scaled)))[:, -2]
        return np.linalg.svd(scaled, compute_uv=False)[:, 1]


def _second_singular_value(matrix: Floats, first_vector: Floats) -> float:
    """Find the largest singular value that is left beside the first, whose right vector is known."""
    # These are slow to import, and seldom needed.
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, eigsh

    forward = csr_array(matrix)
    backward = forward.T.tocsr()

    def without_first(vector: Floats) -> Floats:
        return vector - first_vector * (first_vector @ vector)

    # Adding the identity keeps ARPACK from meeting a zero vector.
    squared = LinearOperator(
        matrix.shape, lambda vector: vector + without_first(backward @ (forward @ without_first(vector))), dtype=float
    )
    start = np.random.default_rng(0).normal(size=len(matrix))
    return max(eigsh(squared, 1, v0=start, tol=1e-11, return_eigenvectors=False)[0] - 1, 0) ** 0.5


GLCM: dict[str, Callable[[Glcm], Floats]] = {
    "Autocorrelation": lambda m: m.covariance + m.mean * m.mean_y,
    "ClusterProminence": lambda m: row_dots(m.ps, (m.ds**2) ** 2),
    "ClusterShade": lambda m: row_dots(m.ps, m.ds**2 * m.ds),
    "ClusterTendency": lambda m: row_dots(m.ps, m.ds**2),
    "Contrast": lambda m: m.pk @ m.k**2,
    "Correlation": lambda m: ratio(m.covariance, m.spread, otherwise=1),
    "DifferenceAverage": lambda m: m.pk @ m.k,
    "DifferenceEntropy": lambda m: entropy(m.pk),
    "DifferenceVariance": lambda m: row_dots(m.pk, m.dk**2),
    "Id": lambda m: m.pk @ (1 / (1 + m.k)),
    "Idm": lambda m: m.pk @ (1 / (1 + m.k**2)),
    "Idmn": lambda m: row_dots(m.pk, 1 / (1 + (m.k / m.top) ** 2)),
    "Idn": lambda m: row_dots(m.pk, 1 / (1 + m.k / m.top)),
    "Imc1": lambda m: ratio(-m.information, np.maximum(m.hx, m.hy), otherwise=0),
    "Imc2": lambda m: np.sqrt(1 - np.exp(-2 * m.information)),
    "InverseVariance": lambda m: m.pk[:, 1:] @ (1 / m.k[1:] ** 2),
    "JointAverage": lambda m: m.mean,
    "JointEnergy": lambda m: m.by_direction(np.add, m.shares * m.cells),
    "JointEntropy": lambda m: m.hxy,
    "MCC": lambda m: np.where(m.lone_level, 1, m.second_eigenvalue()),
    "MaximumProbability": lambda m: m.by_direction(np.maximum, m.cells),
    "SumAverage": lambda m: m.ps @ m.s,
    "SumEntropy": lambda m: entropy(m.ps),
    "SumSquares": lambda m: m.variance,
}
