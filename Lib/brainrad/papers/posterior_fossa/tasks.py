"""The paper's experiment: each classifier on each pair of tumor types and on all, over five 55/45 splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
from sklearn.model_selection import train_test_split

from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.papers.posterior_fossa.measures import Measures, standardized
from brainrad.papers.posterior_fossa.permutation import permutation_importance
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.training.classifiers import fitting, new_classifier
from brainrad.training.run import TrainingRun

SPLITS, TEST_SHARE = 5, 0.45
SCORES = ("precision", "recall", "f1")
# The two whose own importances the paper studies.
EXPLAINED = ("random-forest", "xgboost")


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """One classifier on one split. Classes are numbered as in the dataset."""

    called: Array
    matrix: Array
    # The library's own, for those in EXPLAINED.
    importance: Floats | None
    # The fall in macro F1, on the task of all classes.
    permutation: Floats | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """Telling some classes apart. Lists have an entry a split."""

    name: str
    classes: tuple[int, ...]
    tests: list[Array]
    outcomes: Mapping[str, list[Outcome]]

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """For each classifier, splits by SCORES."""
        macro = {name: [macro_scores(one.matrix) for one in outcomes] for name, outcomes in self.outcomes.items()}
        return {name: np.array([[getattr(one, key) for key in SCORES] for one in each]) for name, each in macro.items()}

    @property
    def best(self) -> str:
        """By mean F1. A tie goes to the earlier."""
        return max(self.scores, key=lambda name: round(self.scores[name][:, -1].mean(), 9))

    def importances(self, classifier: str) -> Floats:
        """Splits by features."""
        return np.array([one.importance for one in self.outcomes[classifier]])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Job:
    classifiers: tuple[str, ...]
    z: Floats
    y: Array
    # Of all the cohort's classes.
    labels: Array
    train: Array
    test: Array
    seed: int


def _outcome(job: _Job, name: str) -> Outcome:
    # In alphabetical order, as scikit-learn numbers labels: the order settles ties.
    known, codes = np.unique(job.labels[job.y[job.train]], return_inverse=True)
    numbers = np.array([job.labels.tolist().index(label) for label in known])
    model = new_classifier(name, job.seed).fit(job.z[job.train], codes)
    x, y, classes = job.z[job.test], job.y[job.test], len(job.labels)

    def predict(z: Floats) -> Array:
        return numbers[model.predict(z).ravel()]

    def f1(truth: Array, calls: Array) -> float:
        return macro_scores(confusion_matrix(truth, calls, classes)).f1

    called = predict(x)
    return Outcome(
        called=called,
        matrix=confusion_matrix(y, called, classes),
        importance=np.nan_to_num(model.feature_importances_.astype(float)) if name in EXPLAINED else None,
        permutation=permutation_importance(predict, f1, x, y, seed=job.seed) if len(known) == classes else None,
    )


def _work(job: _Job) -> dict[str, Outcome]:
    with fitting():
        return {name: _outcome(job, name) for name in job.classifiers}


def random_states(seed: int) -> list[int]:
    """1 to 5 for seed 0. No two small seeds share a split."""
    return [(SPLITS * seed + number) % 2**32 for number in range(1, SPLITS + 1)]


def _splits(run: TrainingRun, classes: tuple[int, ...]) -> list[list[Array]]:
    rows = np.flatnonzero(np.isin(run.data.y, classes))
    labels = np.array(list(run.data.classes))[run.data.y[rows]]
    states = random_states(run.settings.seed)
    return [train_test_split(rows, test_size=TEST_SHARE, stratify=labels, random_state=state) for state in states]


def run_tasks(run: TrainingRun, measures: Measures, classifiers: tuple[str, ...], progress: Progress) -> list[Task]:
    """The pairs, then all classes together. With two classes those are one task."""
    labels, everything = np.array(list(run.data.classes)), tuple(range(len(run.data.classes)))
    splits = {classes: _splits(run, classes) for classes in (*combinations(everything, 2), everything)}
    # One CatBoost fit outlasts all the others together. The longest jobs go first, so that the workers end together.
    groups = [tuple(name for name in classifiers if (name == "catboost") == slow) for slow in (True, False)]
    longest = sorted(splits, key=lambda classes: -run.data.counts[list(classes)].sum())
    jobs = {}
    for group, classes, number in product(filter(None, groups), longest, range(SPLITS)):
        train, test = splits[classes][number]
        z = standardized(run, measures, train)
        jobs[group, classes, number] = _Job(
            classifiers=group, z=z, y=run.data.y, labels=labels, train=train, test=test, seed=run.settings.seed
        )
    done = run_all(_work, list(jobs.values()), "Comparing classifiers", progress)
    found = {(name, *key[1:]): one for key, each in zip(jobs, done, strict=True) for name, one in each.items()}
    return [
        Task(
            name="-".join(labels[list(classes)]),
            classes=classes,
            tests=[test for _, test in rows],
            outcomes={name: [found[name, classes, number] for number in range(SPLITS)] for name in classifiers},
        )
        for classes, rows in splits.items()
    ]
