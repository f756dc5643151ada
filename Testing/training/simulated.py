"""Simulated feature tables whose best possible AUC is known."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from brainrad.core.case import SEQUENCES as ALL_SEQUENCES
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.table import FeatureTable

SEQUENCES = ("T1", "T1CE", "T2", "FLAIR")
# Radiomic features come in families that rise and fall together.
FAMILIES = 40
CORRELATION = 0.64
TELLING_FAMILIES = 2


def draw(rng, patients, features, auc):
    """Features and 0/1 labels in equal shares. The classes differ in two families, so that the best AUC is `auc`."""
    y = rng.permutation(patients) % 2
    family = np.arange(features) % FAMILIES
    x = np.sqrt(CORRELATION) * rng.normal(size=(patients, FAMILIES))[:, family]
    x += np.sqrt(1 - CORRELATION) * rng.normal(size=x.shape)
    telling = family < TELLING_FAMILIES
    sizes = np.bincount(family[telling])
    # The squared Mahalanobis distance of a unit shift in each telling family.
    distance = np.sum(1 / (CORRELATION + (1 - CORRELATION) / sizes))
    return x + np.sqrt(2 / distance) * ndtri(auc) * np.outer(y, telling), y


def feature_names(features):
    each = -(-features // len(SEQUENCES))
    return [f"{SEQUENCES[i // each]}_original_glcm_Feature{i % each}" for i in range(features)]


def as_table(x, y, *, clinical=None, ratios=False, **reserved):
    """A table with labels "0" and "1". `reserved` are columns such as site and split."""
    names = [f"{sequence}_Ratio" for sequence in ALL_SEQUENCES] if ratios else feature_names(x.shape[1])
    clinical = clinical or {}
    columns = {"patient": [f"p{i}" for i in range(len(y))], "label": [str(label) for label in y], **reserved}
    frame = pd.DataFrame(columns | clinical | dict(zip(names, x.T, strict=True)))
    return FeatureTable(frame=frame, roles=ColumnRoles(imaging=tuple(names), clinical=tuple(clinical)), synthetic=True)


def lesion_frame(rng, patients, features=16):
    """One to four lesions per patient that correlate by 0.9, under labels that have nothing to do with them."""
    owner = np.repeat(np.arange(patients), rng.integers(1, 5, patients))
    x = np.sqrt(0.9) * rng.normal(size=(patients, features))[owner]
    x += np.sqrt(0.1) * rng.normal(size=x.shape)
    ids = [f"P{patient}_L{np.sum(owner[: row + 1] == patient)}" for row, patient in enumerate(owner)]
    labels = np.array(["MET", "GBM"])[rng.permutation(patients) % 2][owner]
    return pd.DataFrame({"patient": ids, "label": labels, **dict(zip(feature_names(features), x.T, strict=True))})
