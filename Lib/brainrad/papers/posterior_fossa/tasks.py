"""The paper's experiment: each classifier on each pair of tumor types and on all, over five 55/45 splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.papers.posterior_fossa.permutation import permutation_importance
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.predictions import Predictions
from brainrad.training.classifiers import fitting, new_classifier
from brainrad.training.fit import Fit, View
from brainrad.training.folds import split_patients
from brainrad.training.prepare import prepare
from brainrad.training.run import TrainingRun

SPLITS, TEST_SHARE = 5, 0.45
# The two whose own importances the paper studies.
EXPLAINED = ("random-forest", "xgboost")


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitFit:
    """One classifier on one split of a task."""

    # For the split's test patients. The classes are the task's.
    predictions: Predictions
    # The library's own, for the classifiers in EXPLAINED.
    importance: Floats | None
    # The fall in macro F1, on the task of all classes.
    permutation: Floats | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """Telling some of the classes apart: each classifier's fit in each split."""

    classes: tuple[str, ...]
    patients: Array
    fits: Mapping[str, list[SplitFit]]

    @property
    def name(self) -> str:
        return "-".join(self.classes)

    def predictions(self, classifier: str) -> list[Predictions]:
        return [fit.predictions for fit in self.fits[classifier]]

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """Each classifier's macro scores, as splits by precision, recall and F1."""
        return {
            name: np.array([macro_scores(one.confusion_matrix()) for one in self.predictions(name)])
            for name in self.fits
        }

    @property
    def best(self) -> str:
        """The classifier of highest mean F1. A tie goes to the earlier."""
        return max(self.scores, key=lambda name: round(self.scores[name][:, -1].mean(), 9))

    def importances(self, classifier: str) -> Floats:
        """The classifier's own importances, as splits by features."""
        return np.array([fit.importance for fit in self.fits[classifier]])


@dataclass(frozen=True, eq=False, kw_only=True)
class _TaskSplit:
    """One split of one task, for some of the classifiers. The arrays cover every patient of the cohort."""

    classifiers: tuple[str, ...]
    classes: tuple[str, ...]
    z: Floats
    train: Array
    test: Array


def _fit(split: _TaskSplit, name: str, *, labels: Array, patients: Array, groups: Array, seed: int) -> SplitFit:
    # The classifier numbers the labels in alphabetical order, as scikit-learn does, since the order settles ties.
    alphabet, codes = np.unique(labels[split.train], return_inverse=True)
    numbers = np.array([split.classes.index(label) for label in alphabet])
    model = new_classifier(name, seed).fit(split.z[split.train], codes)
    x, y = split.z[split.test], numbers[np.searchsorted(alphabet, labels[split.test])]

    def predict(z: Floats) -> Array:
        return numbers[model.predict(z).ravel()]

    def f1(truth: Array, calls: Array) -> float:
        return macro_scores(confusion_matrix(truth, calls, len(numbers))).f1

    probabilities = Fit(View(np.arange(x.shape[1])), model).probabilities(x)[:, numbers.argsort()]
    has_all_classes = len(alphabet) == len(set(labels))
    return SplitFit(
        predictions=Predictions(
            y=y,
            probabilities=probabilities,
            calls=predict(x),
            classes=split.classes,
            patients=patients[split.test],
            groups=groups[split.test],
        ),
        importance=np.nan_to_num(model.feature_importances_.astype(float)) if name in EXPLAINED else None,
        permutation=permutation_importance(predict, f1, x, y, seed=seed) if has_all_classes else None,
    )


def _fit_all(split: _TaskSplit, *, labels: Array, patients: Array, groups: Array, seed: int) -> dict[str, SplitFit]:
    with fitting():
        return {
            name: _fit(split, name, labels=labels, patients=patients, groups=groups, seed=seed)
            for name in split.classifiers
        }


def random_states(seed: int) -> list[int]:
    """The splits' random states, which are 1 to 5 for seed 0. No two small seeds share a split."""
    return [(SPLITS * seed + number) % 2**32 for number in range(1, SPLITS + 1)]


def _z_scores(run: TrainingRun, features: pd.DataFrame, train: Array) -> Floats:
    """Every patient's z-scores. The paper scales by the whole cohort, and we by the rows in `train`."""
    if run.options.paper:
        return np.nan_to_num(StandardScaler().fit_transform(features.to_numpy()))
    return prepare(run.data.take(train), combat=run.settings.combat).apply(run.data)[:, run.data.having("ratio")]


def run_tasks(run: TrainingRun, features: pd.DataFrame, classifiers: list[str], progress: Progress) -> list[Task]:
    """The tasks of each pair of classes, then that of all together. With two classes those are one task."""
    everything, patients = tuple(run.data.classes), run.data.patients
    labels = np.array(everything)[run.data.y]
    members = {
        classes: np.flatnonzero(np.isin(labels, classes)) for classes in (*combinations(everything, 2), everything)
    }
    # One CatBoost fit outlasts all the others together. The longest jobs go first, so that the workers end together.
    groups = [tuple(name for name in classifiers if (name == "catboost") == slow) for slow in (True, False)]
    longest = sorted(members, key=lambda classes: -len(members[classes]))
    splits = []
    for group, classes, state in product(filter(None, groups), longest, random_states(run.settings.seed)):
        rows = members[classes]
        parts = split_patients(labels[rows], run.data.groups[rows], test_share=TEST_SHARE, seed=state)
        train, test = (rows[part] for part in parts)
        z = _z_scores(run, features, train)
        splits.append(_TaskSplit(classifiers=group, classes=classes, z=z, train=train, test=np.sort(test)))
    work = partial(_fit_all, labels=labels, patients=patients, groups=run.data.groups, seed=run.settings.seed)
    fits = {classes: {name: list[SplitFit]() for name in classifiers} for classes in members}
    for split, done in zip(splits, run_all(work, splits, "Comparing classifiers", progress), strict=True):
        for name, fit in done.items():
            fits[split.classes][name].append(fit)
    return [Task(classes=classes, patients=patients[rows], fits=fits[classes]) for classes, rows in members.items()]
