"""Recognize a model's training cohort in a table, though the model holds no patient's id or row."""

import hashlib

import numpy as np
import pandas as pd

from brainrad.core.arrays import Array
from brainrad.models.model import Model
from brainrad.training.cohort_split import encode_frame

DIGEST = "training cohort digest"


def digest(model: Model, frame: pd.DataFrame) -> str:
    """One hash of the whole cohort's imaging features, in any order. It says nothing of any single patient."""
    inputs = [one for one in model.used if not one.clinical] or [
        one for one in model.pipeline.inputs if not one.clinical
    ]
    rows = sorted(" ".join(f"{value:.5g}" for value in row) for row in encode_frame(frame, inputs))
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def training_rows(model: Model, frame: pd.DataFrame) -> Array:
    """Which patients are the training cohort, where that is the whole table, its train split, its start or its end."""
    position, size = np.arange(len(frame)), sum(model.counts)
    guesses = [position < size, position >= len(frame) - size]
    if "split" in frame:
        guesses.append((frame["split"] == "train").to_numpy())
    found = (
        rows for rows in guesses if rows.sum() == size and digest(model, frame[rows]) == model.settings.get(DIGEST)
    )
    return next(found, position < 0)
