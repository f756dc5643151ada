"""Features of the neighboring gray tone difference matrix."""

import numpy as np

from brainrad.core.arrays import Array, Floats


def ngtdm_features(counts: Array, differences: Floats) -> dict[str, float]:
    """Of `n` voxels the share `p` has level `i`, and `s` is their summed difference from their neighbors."""
    present = np.flatnonzero(counts)
    n, ng = counts.sum(), len(present)
    i, p, s = present + 1, counts[present] / n, differences[present]
    gap, p_sum = np.abs(np.subtract.outer(i, i)), np.add.outer(p, p)
    spread = np.abs(np.subtract.outer(i * p, i * p)).sum()
    return {
        "Busyness": p @ s / spread if spread else 0,
        "Coarseness": 1 / (p @ s) if s.any() else 1e6,
        "Complexity": (gap * np.add.outer(p * s, p * s) / p_sum).sum() / n,
        "Contrast": p @ gap**2 @ p / max(ng * (ng - 1), 1) * s.sum() / n,
        "Strength": (p_sum * gap**2).sum() / s.sum() if s.any() else 0,
    }
