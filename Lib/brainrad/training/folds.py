"""Stratified folds of patients."""

import numpy as np

from brainrad.core.arrays import Array

FOLDS = 5


def assign_folds(y: Array, folds: int, seed: int | tuple[int, ...]) -> Array:
    """Each patient's fold. The shuffled classes are dealt in turn, so that folds differ by one patient at most."""
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    fold = np.empty(len(y), dtype=int)
    fold[order] = np.arange(len(y)) % folds
    return fold
