"""Fitted classifiers as data.

Each gives rows by classes of `probabilities`, and has `check(width, classes)`, which raises ValueError unless its
arrays fit a matrix of that width and that many classes.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.plain import stored
from brainrad.models.shapes import require, require_indices, require_numbers, require_positive

# Far more than any search fits. An explanation walks them all for a thousand made-up patients at once.
MAX_TREES = 20_000
# An SVM's table of votes grows with the cube of the classes.
MAX_SVM_CLASSES = 200


# SciPy has softmax and expit, but importing scipy.special takes longer than a whole prediction.
def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def expit(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return np.exp(-np.logaddexp(0, -log_odds))


def _squared_distances(x: Floats, rows: Floats) -> Floats:
    return np.array([((rows - row) ** 2).sum(axis=1) for row in x]).reshape(len(x), len(rows))


def _as_float32(x: Floats) -> Array:
    """Tree libraries round their inputs to float32, which decides the side of a value that lies on a threshold."""
    limit = np.finfo(np.float32).max
    return np.clip(x, -limit, limit).astype(np.float32)


@stored("Linear")
@dataclass(frozen=True, eq=False)
class Linear:
    """Logistic regression, a linear discriminant or a linear SVM, with a row of weights for each class."""

    weights: Floats
    intercepts: Floats

    def probabilities(self, x: Floats) -> Floats:
        return softmax(x @ self.weights.T + self.intercepts)

    def check(self, width: int, classes: int) -> None:
        require_numbers(self.weights, classes, width)
        require_numbers(self.intercepts, classes)


@stored("GaussianDiscriminant")
@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianDiscriminant:
    """A normal distribution for each class, with one covariance for all. Missing inputs are marginalized out."""

    means: Floats  # classes by inputs
    covariance: Floats
    priors: Floats

    def probabilities(self, x: Floats) -> Floats:
        scores = np.empty((len(x), len(self.priors)))
        present = ~np.isnan(x)
        for kept in {row.tobytes(): row for row in present}.values():
            rows, means = (present == kept).all(axis=1), self.means[:, kept]
            weights = np.linalg.solve(self.covariance[np.ix_(kept, kept)], means.T)
            scores[rows] = x[rows][:, kept] @ weights - (weights.T * means).sum(axis=1) / 2
        return softmax(scores + np.log(self.priors))

    def check(self, width: int, classes: int) -> None:
        require_numbers(self.means, classes, width)
        require_numbers(self.covariance, width, width)
        require_positive(self.priors, classes)
        symmetric = np.allclose(self.covariance, self.covariance.T)
        require(symmetric and np.linalg.eigvalsh(self.covariance)[0] > 0, "its covariance is not positive definite")


@stored("PairwiseSVM")
@dataclass(frozen=True, eq=False, kw_only=True)
class PairwiseSVM:
    """A machine for each pair of classes, positive for the pair's first.

    `weights` apply to the RBF kernel of `vectors`, which are training rows, or without them to the inputs.
    """

    weights: Floats
    intercepts: Floats
    classes: int
    vectors: Floats | None = None
    gamma: float = 0.0

    def probabilities(self, x: Floats) -> Floats:
        basis = x if self.vectors is None else np.exp(-self.gamma * _squared_distances(x, self.vectors))
        margins = basis @ self.weights.T + self.intercepts
        first, second = np.eye(self.classes)[np.transpose(list(combinations(range(self.classes), 2)))]
        if self.classes == 2:
            return softmax(margins @ first)
        # scikit-learn's decision function: the votes, with ties broken by the summed margins.
        votes = (margins >= 0) @ first + (margins < 0) @ second
        sums = margins @ (first - second)
        return softmax(votes + sums / (3 * (np.abs(sums) + 1)))

    def check(self, width: int, classes: int) -> None:
        require(
            self.classes == classes <= MAX_SVM_CLASSES and 0 <= self.gamma < np.inf, "the SVM does not fit the classes"
        )
        if self.vectors is not None:
            require_numbers(self.vectors, None, width)
        require_numbers(
            self.weights, classes * (classes - 1) // 2, width if self.vectors is None else len(self.vectors)
        )
        require_numbers(self.intercepts, len(self.weights))


@stored("NaiveBayes")
@dataclass(frozen=True, eq=False, kw_only=True)
class NaiveBayes:
    """An independent normal distribution for each class and input."""

    means: Floats
    variances: Floats
    priors: Floats

    def probabilities(self, x: Floats) -> Floats:
        misfit = (x[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)
        return softmax(np.log(self.priors) - misfit.sum(axis=2) / 2)

    def check(self, width: int, classes: int) -> None:
        require_numbers(self.means, classes, width)
        require_positive(self.variances, classes, width)
        require_positive(self.priors, classes)


@stored("Network")
@dataclass(frozen=True, eq=False, kw_only=True)
class MultilayerPerceptron:
    """A multilayer perceptron with rectified hidden layers. Each matrix is inputs by outputs."""

    weights: tuple[Floats, ...]
    intercepts: tuple[Floats, ...]

    def probabilities(self, x: Floats) -> Floats:
        for weights, intercepts in zip(self.weights[:-1], self.intercepts[:-1], strict=True):
            x = np.maximum(x @ weights + intercepts, 0)
        return softmax(x @ self.weights[-1] + self.intercepts[-1])

    def check(self, width: int, classes: int) -> None:
        for weights, intercepts in zip(self.weights, self.intercepts, strict=True):
            require_numbers(weights, width, None)
            width = weights.shape[1]
            require_numbers(intercepts, width)
        require(self.weights and width == classes, "the network does not fit the classes")


@stored("Neighbors")
@dataclass(frozen=True, eq=False, kw_only=True)
class NearestNeighbors:
    """An equal vote of the `count` nearest training rows. `votes` has a 1 under the class of each row."""

    rows: Floats
    votes: Floats
    count: int

    def probabilities(self, x: Floats) -> Floats:
        nearest = np.argsort(_squared_distances(x, self.rows), axis=1, kind="stable")[:, : self.count]
        return self.votes[nearest].mean(axis=1)

    def check(self, width: int, classes: int) -> None:
        require_numbers(self.rows, None, width)
        require_numbers(self.votes, len(self.rows), classes)
        require(0 < self.count <= len(self.rows), "there are too few neighbors")


@stored("Trees")
@dataclass(frozen=True, eq=False, kw_only=True)
class Trees:
    """Trees whose leaves add up, with `base`, to probabilities or to the scores of a softmax.

    The nodes of all trees share one numbering. A node sends a value up to its threshold to its first child.
    A leaf is its own two children.
    """

    roots: Array
    columns: Array
    thresholds: Floats
    children: Array
    values: Floats
    base: Floats
    link: Literal["identity", "softmax"]

    def probabilities(self, x: Floats) -> Floats:
        x, rows = _as_float32(x), np.arange(len(x))
        nodes = np.repeat(self.roots[:, None], len(x), axis=1)
        while True:
            above = x[rows, self.columns[nodes]] > self.thresholds[nodes]
            nodes, before = self.children[nodes, above.view(np.uint8)], nodes
            if (nodes == before).all():
                break
        total = self.base + self.values[nodes].sum(axis=0)
        return softmax(total) if self.link == "softmax" else total

    def check(self, width: int, classes: int) -> None:
        count = len(self.columns)
        require_indices(self.roots, count, None)
        require(len(self.roots) <= MAX_TREES, "it has too many trees")
        require_indices(self.columns, width, count)
        require_indices(self.children, count, count, 2)
        require_numbers(self.thresholds, count)
        require_numbers(self.values, count, classes)
        require_numbers(self.base, classes)
        # Children come after their parent, so every walk ends.
        ahead = self.children - np.arange(count)[:, None]
        require(((ahead > 0).all(axis=1) | (ahead == 0).all(axis=1)).all(), "a tree loops")


@stored("ObliviousTrees")
@dataclass(frozen=True, eq=False, kw_only=True)
class ObliviousTrees:
    """CatBoost's trees, which ask one question at each depth. The answers are the bits of the leaf's number."""

    columns: Array  # trees by depth
    thresholds: Floats
    values: Floats  # trees by leaves by classes
    base: Floats

    def probabilities(self, x: Floats) -> Floats:
        trees, depth = self.columns.shape
        x = _as_float32(x).T
        leaves = sum((x[self.columns[:, bit]] > self.thresholds[:, bit, None]) << bit for bit in range(depth))
        return softmax(self.base + self.values[np.arange(trees)[:, None], leaves].sum(axis=0))

    def check(self, width: int, classes: int) -> None:
        require_indices(self.columns, width, None, None)
        trees, depth = self.columns.shape
        require(trees <= MAX_TREES, "it has too many trees")
        require(0 < depth <= 16, "a tree has an impossible depth")
        require_numbers(self.thresholds, trees, depth)
        require_numbers(self.values, trees, 2**depth, classes)
        require_numbers(self.base, classes)


Predictor = (
    Linear
    | GaussianDiscriminant
    | PairwiseSVM
    | NaiveBayes
    | MultilayerPerceptron
    | NearestNeighbors
    | Trees
    | ObliviousTrees
)
