"""Features of the three matrices that count things by gray level and size: runs, zones and dependences."""

from collections.abc import Callable

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.matrices import EPSILON, row_dots


class Sizes:
    """The terms of the formulas: `n` things, of which the share `pi` has level `i`, and `pj` size `j`."""

    def __init__(self, counts: Array, sizes: Array | None = None) -> None:
        self.i = np.arange(1.0, counts.shape[1] + 1)
        self.j = np.arange(1.0, counts.shape[2] + 1) if sizes is None else sizes.astype(float)
        # The weights that emphasize high and low levels, and long and short sizes.
        self.high, self.long = self.i * self.i, self.j * self.j
        self.low, self.short = 1 / self.high, 1 / self.long
        self.counts = np.ascontiguousarray(counts, np.float64)
        by_level, by_size = np.einsum("dij->di", self.counts), np.einsum("dij->dj", self.counts)
        self.n = by_size.sum(axis=1)
        self.pi, self.pj = by_level / self.n[:, None], by_size / self.n[:, None]

    def mean(self, of_level: Floats, of_size: Floats) -> Floats:
        """Average the product of a function of the level and one of the size."""
        return of_level @ self.counts @ of_size / self.n

    def entropy(self) -> Floats:
        cells = (self.counts != 0).ravel().nonzero()[0]
        direction = cells // self.counts[0].size
        p = self.counts.take(cells) / self.n.take(direction)
        return -np.add.reduceat(p * np.log2(p + EPSILON), np.searchsorted(direction, range(len(self.n))))


def _variance(p: Floats, x: Floats) -> Floats:
    return row_dots(p, (x - (p @ x)[:, None]) ** 2)


Formulas = dict[str, Callable[[Sizes], Floats]]

GLRLM: Formulas = {
    "GrayLevelNonUniformity": lambda m: m.n * row_dots(m.pi, m.pi),
    "GrayLevelNonUniformityNormalized": lambda m: row_dots(m.pi, m.pi),
    "GrayLevelVariance": lambda m: _variance(m.pi, m.i),
    "HighGrayLevelRunEmphasis": lambda m: m.pi @ m.high,
    "LongRunEmphasis": lambda m: m.pj @ m.long,
    "LongRunHighGrayLevelEmphasis": lambda m: m.mean(m.high, m.long),
    "LongRunLowGrayLevelEmphasis": lambda m: m.mean(m.low, m.long),
    "LowGrayLevelRunEmphasis": lambda m: m.pi @ m.low,
    "RunEntropy": lambda m: m.entropy(),
    "RunLengthNonUniformity": lambda m: m.n * row_dots(m.pj, m.pj),
    "RunLengthNonUniformityNormalized": lambda m: row_dots(m.pj, m.pj),
    "RunPercentage": lambda m: 1 / (m.pj @ m.j),
    "RunVariance": lambda m: _variance(m.pj, m.j),
    "ShortRunEmphasis": lambda m: m.pj @ m.short,
    "ShortRunHighGrayLevelEmphasis": lambda m: m.mean(m.high, m.short),
    "ShortRunLowGrayLevelEmphasis": lambda m: m.mean(m.low, m.short),
}

# The other two families are the same formulas under other names.
GLSZM: Formulas = {
    "GrayLevelNonUniformity": GLRLM["GrayLevelNonUniformity"],
    "GrayLevelNonUniformityNormalized": GLRLM["GrayLevelNonUniformityNormalized"],
    "GrayLevelVariance": GLRLM["GrayLevelVariance"],
    "HighGrayLevelZoneEmphasis": GLRLM["HighGrayLevelRunEmphasis"],
    "LargeAreaEmphasis": GLRLM["LongRunEmphasis"],
    "LargeAreaHighGrayLevelEmphasis": GLRLM["LongRunHighGrayLevelEmphasis"],
    "LargeAreaLowGrayLevelEmphasis": GLRLM["LongRunLowGrayLevelEmphasis"],
    "LowGrayLevelZoneEmphasis": GLRLM["LowGrayLevelRunEmphasis"],
    "SizeZoneNonUniformity": GLRLM["RunLengthNonUniformity"],
    "SizeZoneNonUniformityNormalized": GLRLM["RunLengthNonUniformityNormalized"],
    "SmallAreaEmphasis": GLRLM["ShortRunEmphasis"],
    "SmallAreaHighGrayLevelEmphasis": GLRLM["ShortRunHighGrayLevelEmphasis"],
    "SmallAreaLowGrayLevelEmphasis": GLRLM["ShortRunLowGrayLevelEmphasis"],
    "ZoneEntropy": GLRLM["RunEntropy"],
    "ZonePercentage": GLRLM["RunPercentage"],
    "ZoneVariance": GLRLM["RunVariance"],
}

GLDM: Formulas = {
    "DependenceEntropy": GLRLM["RunEntropy"],
    "DependenceNonUniformity": GLRLM["RunLengthNonUniformity"],
    "DependenceNonUniformityNormalized": GLRLM["RunLengthNonUniformityNormalized"],
    "DependenceVariance": GLRLM["RunVariance"],
    "GrayLevelNonUniformity": GLRLM["GrayLevelNonUniformity"],
    "GrayLevelVariance": GLRLM["GrayLevelVariance"],
    "HighGrayLevelEmphasis": GLRLM["HighGrayLevelRunEmphasis"],
    "LargeDependenceEmphasis": GLRLM["LongRunEmphasis"],
    "LargeDependenceHighGrayLevelEmphasis": GLRLM["LongRunHighGrayLevelEmphasis"],
    "LargeDependenceLowGrayLevelEmphasis": GLRLM["LongRunLowGrayLevelEmphasis"],
    "LowGrayLevelEmphasis": GLRLM["LowGrayLevelRunEmphasis"],
    "SmallDependenceEmphasis": GLRLM["ShortRunEmphasis"],
    "SmallDependenceHighGrayLevelEmphasis": GLRLM["ShortRunHighGrayLevelEmphasis"],
    "SmallDependenceLowGrayLevelEmphasis": GLRLM["ShortRunLowGrayLevelEmphasis"],
}
