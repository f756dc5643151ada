"""Features of the gray-level co-occurrence matrix. Each formula gives one value per direction."""

from collections.abc import Callable

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.matrices import EPSILON, entropy, row_dots


def ratio(top: Floats, bottom: Floats, *, otherwise: float) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), otherwise, float), where=bottom != 0)


def _grouped(p: Floats, groups: Array) -> Floats:
    return np.array([np.bincount(groups.ravel(), matrix.ravel()) for matrix in p])


class Glcm:
    """The terms of the formulas. The matrices are symmetric, so x and y have one distribution."""

    def __init__(self, pairs: Array) -> None:
        self.ng = pairs.shape[1]
        levels = np.arange(self.ng)
        total = pairs.sum(axis=(1, 2))
        self.p = pairs / total[:, None, None]
        # The distributions of a level i, of a difference k = |i - j| and of a sum s = i + j.
        self.i, self.px = levels + 1.0, pairs.sum(axis=2) / total[:, None]
        self.k, self.pk = levels + 0.0, _grouped(self.p, np.abs(levels[:, None] - levels))
        self.s, self.ps = np.arange(2.0, 2 * self.ng + 1), _grouped(self.p, levels[:, None] + levels)
        self.mean = self.px @ self.i
        # Deviations from the mean.
        self.di = self.i - self.mean[:, None]
        self.dk = self.k - (self.pk @ self.k)[:, None]
        self.ds = self.s - 2 * self.mean[:, None]
        self.variance = row_dots(self.px, self.di**2)
        self.covariance = row_dots(self.di, (self.p @ self.di[:, :, None])[:, :, 0])
        self.hx, self.hxy = entropy(self.px), entropy(self.p)
        # Mutual information. With one level in a direction, all three entropies are 0 but for EPSILON.
        self.information = np.where(self.variance > 0, 2 * self.hx - self.hxy, 0).clip(0)

    def second_eigenvalue(self) -> Floats:
        """Return the root of the second eigenvalue of Haralick's Q, which is similar to `scaled` squared."""
        scaled = self.p / np.sqrt(self.px[:, :, None] * self.px[:, None, :] + EPSILON)
        return np.sort(np.abs(np.linalg.eigvalsh(scaled)))[:, -2]


GLCM: dict[str, Callable[[Glcm], Floats]] = {
    "Autocorrelation": lambda m: m.i @ m.p @ m.i,
    "ClusterProminence": lambda m: row_dots(m.ps, (m.ds**2) ** 2),
    "ClusterShade": lambda m: row_dots(m.ps, m.ds**2 * m.ds),
    "ClusterTendency": lambda m: row_dots(m.ps, m.ds**2),
    "Contrast": lambda m: m.pk @ m.k**2,
    "Correlation": lambda m: ratio(m.covariance, m.variance, otherwise=1),
    "DifferenceAverage": lambda m: m.pk @ m.k,
    "DifferenceEntropy": lambda m: entropy(m.pk),
    "DifferenceVariance": lambda m: row_dots(m.pk, m.dk**2),
    "Id": lambda m: m.pk @ (1 / (1 + m.k)),
    "Idm": lambda m: m.pk @ (1 / (1 + m.k**2)),
    "Idmn": lambda m: m.pk @ (1 / (1 + (m.k / m.ng) ** 2)),
    "Idn": lambda m: m.pk @ (1 / (1 + m.k / m.ng)),
    "Imc1": lambda m: ratio(-m.information, m.hx, otherwise=0),
    "Imc2": lambda m: np.sqrt(1 - np.exp(-2 * m.information)),
    "InverseVariance": lambda m: m.pk[:, 1:] @ (1 / m.k[1:] ** 2),
    "JointAverage": lambda m: m.mean,
    "JointEnergy": lambda m: (m.p**2).sum(axis=(1, 2)),
    "JointEntropy": lambda m: m.hxy,
    "MCC": lambda m: m.second_eigenvalue(),
    "MaximumProbability": lambda m: m.p.max(axis=(1, 2)),
    "SumAverage": lambda m: m.ps @ m.s,
    "SumEntropy": lambda m: entropy(m.ps),
    "SumSquares": lambda m: m.variance,
}
