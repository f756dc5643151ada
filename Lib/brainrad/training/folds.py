"""Stratified folds and splits of patients. `groups` gives each row's patient, whose rows stay together."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from brainrad.core.arrays import Array
from brainrad.studies.classes import MIN_CLASS_SIZE

# The smallest class has a patient in every fold.
FOLDS = MIN_CLASS_SIZE


def patient_classes(y: Array, groups: Array | None) -> tuple[Array, Array]:
    """Each row's patient, numbered from 0, and each patient's class: the rarest, where their lesions differ."""
    patient = np.arange(len(y)) if groups is None else pd.factorize(groups)[0]
    _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    order = np.lexsort((codes, sizes[codes]))
    return patient, y[order[np.unique(patient[order], return_index=True)[1]]]


def assign_folds(y: Array, folds: int, seed: int | tuple[int, ...], groups: Array | None = None) -> Array:
    """Each row's fold, numbered from 0. Every class needs at least as many patients as there are folds."""
    patient, classes = patient_classes(y, groups)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=np.random.RandomState(seed))
    fold = np.empty(len(classes), dtype=int)
    for number, (_, test) in enumerate(splitter.split(classes, classes)):
        fold[test] = number
    return fold[patient]


def split_patients(y: Array, groups: Array, *, test_share: float, seed: int) -> tuple[Array, Array]:
    """The training rows and the test rows of one random split, in the order that scikit-learn draws them."""
    patient, classes = patient_classes(y, groups)
    parts = train_test_split(np.arange(len(classes)), test_size=test_share, stratify=classes, random_state=seed)
    train, test = (np.concatenate([np.flatnonzero(patient == one) for one in part]) for part in parts)
    return train, test
