"""Stratified folds of patients."""

import numpy as np
from sklearn.model_selection import StratifiedKFold

from brainrad.core.arrays import Array

FOLDS = 5


def assign_folds(y: Array, folds: int, seed: int | tuple[int, ...]) -> Array:
    """Each patient's fold, numbered from 0. Every class needs at least as many patients as there are folds."""
    splitter = StratifiedKFold(folds, shuffle=True, random_state=np.random.RandomState(seed))
    fold = np.empty(len(y), dtype=int)
    for number, (_, test) in enumerate(splitter.split(y, y)):
        fold[test] = number
    return fold
