"""Fitted classifiers as data. Each gives rows by classes of probabilities."""

from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Floats


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Linear:
    """Logistic regression or a linear discriminant, with a row of weights for each class."""

    weights: Floats
    intercepts: Floats

    def probabilities(self, x: Floats) -> Floats:
        return softmax(x @ self.weights.T + self.intercepts)


Predictor = Linear
