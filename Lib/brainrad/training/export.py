"""Fitted estimators as predictors, which give the same probabilities on NumPy alone."""

import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.special import logit

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import ModelError
from brainrad.models.predictors import (
    Linear,
    MultilayerPerceptron,
    NaiveBayes,
    NearestNeighbors,
    ObliviousTrees,
    PairwiseSVM,
    Predictor,
    Trees,
)

# A tree's columns, thresholds, left and right children (-1 at a leaf) and nodes-by-classes values.
_Tree = tuple[Array, Array, Array, Array, Array]


def export(estimator: Any) -> Predictor:
    """The predictor of a fitted classifier, with its classes in the order of `classes_`.

    An SVM gives the softmax of its decision function, which for two classes is the logistic.
    """
    kind = next((cls.__name__ for cls in type(estimator).__mro__ if cls.__name__ in _EXPORTERS), None)
    if kind is None:
        raise ModelError(f"A {type(estimator).__name__} cannot be stored. These can: {', '.join(_EXPORTERS)}.")
    return _EXPORTERS[kind](estimator)


def _only(estimator: Any, setting: str, *known: object) -> None:
    value = getattr(estimator, setting)
    if value not in known:
        raise ModelError(f"A {type(estimator).__name__} with {setting}={value!r} cannot be stored.")


def _by_class(scores: Any) -> Floats:
    """Classes along the last axis. The one score of a two-class model stands against a zero."""
    scores = np.array(scores, dtype=float)
    return np.concatenate([np.zeros_like(scores), scores], axis=-1) if scores.shape[-1] == 1 else scores


def _linear(model: Any) -> Linear:
    return Linear(_by_class(model.coef_.T).T, _by_class(model.intercept_ + np.zeros(len(model.coef_))))


def _svm(model: Any) -> PairwiseSVM:
    _only(model, "kernel", "rbf", "linear")
    count = len(model.classes_)
    owner = np.repeat(np.arange(count), model.n_support_)
    pairs = zip(*np.triu_indices(count, 1), strict=True)
    dual = np.array([(owner == i) * model.dual_coef_[j - 1] + (owner == j) * model.dual_coef_[i] for i, j in pairs])
    # scikit-learn turns libsvm's sign around for two classes only.
    sign = -1 if count == 2 else 1
    dual, intercepts, vectors = sign * dual, sign * model.intercept_, np.array(model.support_vectors_)
    if model.kernel == "linear":
        return PairwiseSVM(weights=dual @ vectors, intercepts=intercepts, classes=count)
    return PairwiseSVM(weights=dual, intercepts=intercepts, classes=count, vectors=vectors, gamma=float(model._gamma))


def _naive_bayes(model: Any) -> NaiveBayes:
    return NaiveBayes(means=model.theta_, variances=model.var_, priors=model.class_prior_)


def _network(model: Any) -> MultilayerPerceptron:
    _only(model, "activation", "relu")
    return MultilayerPerceptron(
        weights=(*model.coefs_[:-1], _by_class(model.coefs_[-1])),
        intercepts=(*model.intercepts_[:-1], _by_class(model.intercepts_[-1])),
    )


def _neighbors(model: Any) -> NearestNeighbors:
    _only(model, "weights", "uniform")
    _only(model, "effective_metric_", "euclidean")
    votes = np.eye(len(model.classes_))[model._y]
    return NearestNeighbors(rows=np.array(model._fit_X, dtype=float), votes=votes, count=int(model.n_neighbors))


def _join(trees: Iterable[_Tree], base: Floats, link: Literal["identity", "softmax"]) -> Trees:
    parts = list(zip(*trees, strict=True))
    sizes = [len(columns) for columns in parts[0]]
    roots = np.cumsum([0, *sizes[:-1]])
    columns, thresholds, left, right, values = map(np.concatenate, parts)
    leaf = left < 0
    children = np.where(leaf, np.arange(len(leaf)), np.array([left, right]) + np.repeat(roots, sizes))
    return Trees(
        roots=roots,
        columns=np.where(leaf, 0, columns),
        thresholds=np.where(leaf, 0, thresholds).astype(float),
        children=np.ascontiguousarray(children.T),
        values=values * leaf[:, None],
        base=base,
        link=link,
    )


def _nodes(model: Any, values: Floats) -> _Tree:
    tree = model.tree_
    return tree.feature, tree.threshold, tree.children_left, tree.children_right, values


def _forest(model: Any) -> Trees:
    members = getattr(model, "estimators_", [model])
    trees = (_nodes(tree, tree.tree_.value[:, 0] / len(members)) for tree in members)
    return _join(trees, np.zeros(len(model.classes_)), "identity")


def _adaboost(model: Any) -> Trees:
    count = len(model.classes_)
    votes = np.where(np.eye(count), 1, -1 / (count - 1)) / (count - 1) / model.estimator_weights_.sum()
    # Boosting that stops early leaves zero weights without trees.
    members = zip(model.estimators_, model.estimator_weights_, strict=False)
    trees = (_nodes(tree, weight * votes[tree.tree_.value[:, 0].argmax(axis=1)]) for tree, weight in members)
    return _join(trees, np.zeros(count), "softmax")


def _gradient_boosting(model: Any) -> Trees:
    _only(model, "loss", "log_loss")
    _only(model, "init", None)
    steps = model.learning_rate * _by_class(np.eye(model.estimators_.shape[1]))
    trees = (_nodes(tree, tree.tree_.value[:, 0] * steps[k]) for (_, k), tree in np.ndenumerate(model.estimators_))
    return _join(trees, np.log(model.init_.class_prior_), "softmax")


def _xgboost(model: Any) -> Trees:
    _only(model, "booster", None, "gbtree")
    _only(model, "objective", "binary:logistic", "multi:softprob")
    _only(model, "early_stopping_rounds", None)
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    forest = learner["gradient_booster"]["model"]
    steps = _by_class(np.eye(max(forest["tree_info"]) + 1))
    start = np.array(json.loads(learner["learner_model_param"]["base_score"]), dtype=np.float32, ndmin=1).astype(float)

    def nodes(tree: Any, k: int) -> _Tree:
        # A leaf keeps its value in place of a threshold, and a split asks "below" where ours asks "up to".
        numbers = np.array(tree["split_conditions"], dtype=np.float32)
        up_to = np.nextafter(numbers, np.float32(-np.inf))
        return tree["split_indices"], up_to, tree["left_children"], tree["right_children"], np.outer(numbers, steps[k])

    base = _by_class(logit(start)) if len(steps) == 1 else start + np.zeros(len(steps))
    return _join(map(nodes, forest["trees"], forest["tree_info"]), base, "softmax")


def _catboost(model: Any) -> ObliviousTrees:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        stored = json.loads(path.read_bytes())
    if "oblivious_trees" not in stored or model.get_cat_feature_indices():
        raise ModelError("Only CatBoost's symmetric trees on numbers can be stored.")
    trees, (scale, bias) = stored["oblivious_trees"], stored["scale_and_bias"]
    splits = [tree["splits"] or [] for tree in trees]
    depth = max(1, *map(len, splits))
    columns, thresholds = np.zeros((len(trees), depth), dtype=int), np.zeros((len(trees), depth), dtype=np.float32)
    for t, asked in enumerate(splits):
        columns[t, : len(asked)] = [split["float_feature_index"] for split in asked]
        thresholds[t, : len(asked)] = [split["border"] for split in asked]
    # A shallower tree repeats its leaves, so that the answers past its depth do not matter.
    values = scale * _by_class([np.resize(tree["leaf_values"], (2**depth, len(bias))) for tree in trees])
    return ObliviousTrees(columns=columns, thresholds=thresholds.astype(float), values=values, base=_by_class(bias))


# By name, so that the optional libraries need no import.
_EXPORTERS: dict[str, Callable[[Any], Predictor]] = {
    "LogisticRegression": _linear,
    "LinearDiscriminantAnalysis": _linear,
    "LinearSVC": _linear,
    "SVC": _svm,
    "GaussianNB": _naive_bayes,
    "MLPClassifier": _network,
    "KNeighborsClassifier": _neighbors,
    "DecisionTreeClassifier": _forest,
    "RandomForestClassifier": _forest,
    "AdaBoostClassifier": _adaboost,
    "GradientBoostingClassifier": _gradient_boosting,
    "XGBClassifier": _xgboost,
    "CatBoostClassifier": _catboost,
}
