"""The normal distribution from the standard library, since scipy.stats is slow to import."""

import math
from statistics import NormalDist

Z95 = NormalDist().inv_cdf(0.975)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))
