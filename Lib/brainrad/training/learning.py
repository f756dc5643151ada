"""How the AUC grows with the number of training patients."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.progress import Progress, no_progress
from brainrad.stats.intervals import Auc
from brainrad.training.dataset import Dataset
from brainrad.training.fit import FitSettings
from brainrad.training.folds import FOLDS
from brainrad.training.inner_cv import Split, score_splits
from brainrad.training.nested import NestedCV

# The LASSO's own cross-validation needs this many patients of each class.
_MIN_CLASS_SIZE = 4


@dataclass(frozen=True)
class LearningPoint:
    """The cross-validated AUC of pipelines that were fitted on this many patients, on average."""

    patients: float
    auc: Auc


def learning_curve(
    data: Dataset, settings: FitSettings, nested: NestedCV, *, progress: Progress = no_progress
) -> tuple[LearningPoint, ...]:
    """Refit each outer fold's own choice on one, two and three of its four training folds, and score the same patients.

    Nothing is chosen or fitted on the patients that it scores. The last point is the nested estimate itself.
    """
    splits: dict[int, list[Split]] = defaultdict(list)
    for number, outer in enumerate(nested.outer_folds):
        repeat, k = divmod(number, FOLDS)
        after = (nested.folds[repeat] - k - 1) % FOLDS
        # One repeat is enough for the sizes that need fits of their own.
        for count in range(1, FOLDS - 2) if repeat == 0 else ():
            splits[count].append(Split(np.flatnonzero(after < count), outer.split.test))
        # The search has already fitted this one, which leaves out the fold before.
        splits[FOLDS - 2].append(next(s for s, _ in outer.inner_cv.folds if (after[s.train] < FOLDS - 2).all()))
        splits[FOLDS - 1].append(outer.split)
    usable = [
        each
        for each in splits.values()
        if all(data.take(s.train).patient_counts.min() >= _MIN_CLASS_SIZE for s in each)
    ]
    wanted = defaultdict(list)
    for each in usable:
        for split, outer in zip(each, nested.outer_folds, strict=False):
            wanted[split].append(outer.choice.candidate)
    score_splits(data, settings, wanted, "Fitting on fewer patients", progress)
    whole, points = nested.predictions(data), []
    for each in usable:
        pieces: list[Floats] = [
            outer.choice.probabilities(split.scores[outer.choice.candidate][np.isin(split.test, outer.split.test)])
            for split, outer in zip(each, nested.outer_folds, strict=False)
        ]
        folds = nested.folds[: len(each) // FOLDS]
        probabilities = replace(nested, folds=folds).gather(pieces)
        if auc := replace(whole, probabilities=probabilities, calls=probabilities.argmax(axis=2), folds=folds).auc():
            points.append(LearningPoint(float(np.mean([len(set(data.groups[s.train])) for s in each])), auc))
    return tuple(points)
