"""The paper's grid of filter bank by classifier, with each cell's measures in each fold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.roc import multiclass_auc
from brainrad.studies.gbm_vs_met import PAPER_CLASSIFIERS
from brainrad.studies.search import WAVELET_BANKS, Candidate
from brainrad.training.estimate import fold_test
from brainrad.training.run import TrainingRun

PLAIN = "selected"
# The columns of `measures`.
ACCURACY, AUC, F1 = range(3)
MEASURES = ("Accuracy", "AUC", "F1")
# More repeats than these would add points to an ROC curve, and not change its shape.
DRAWN_REPEATS = 10


def measures(y: Array, scores: Floats) -> tuple[float, float, float]:
    """The likeliest class is called. F1 is the positive class's, as in the paper, or the mean over more classes."""
    matrix = confusion_matrix(y, scores.argmax(axis=1), scores.shape[1])
    macro = macro_scores(matrix)
    f1 = 2 * matrix[1, 1] / (matrix[1].sum() + matrix[:, 1].sum()) if len(matrix) == 2 else macro.f1
    return macro.accuracy, multiclass_auc(y, scores), float(f1)


def paper_cells(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    return tuple(c for c in candidates if c.classifier in PAPER_CLASSIFIERS and c.features in (PLAIN, *WAVELET_BANKS))


@dataclass(frozen=True, eq=False, kw_only=True)
class WaveletGrid:
    """A cell that was dropped early is absent."""

    y: Array
    # Folds by measures.
    folds: Mapping[Candidate, Floats]
    # Out-of-fold scores: the drawn repeats by patients by classes.
    scores: Mapping[Candidate, Floats]
    # Each patient's fold in those repeats.
    assigned: Array

    @property
    def banks(self) -> list[str]:
        return list(dict.fromkeys(cell.features for cell in self.folds if cell.features != PLAIN))

    @property
    def classifiers(self) -> list[str]:
        return [cell.classifier for cell in self.folds if cell.features == PLAIN]

    def mean(self, cell: Candidate, measure: int) -> float:
        return float(self.folds[cell][:, measure].mean()) if cell in self.folds else np.nan

    def best(self, cells: Iterable[Candidate], measure: int = AUC) -> Candidate:
        return max((c for c in cells if c in self.folds), key=lambda cell: round(self.mean(cell, measure), 9))

    def best_bank(self, classifier: str, measure: int = AUC) -> Candidate:
        return self.best((Candidate(bank, classifier) for bank in self.banks), measure)

    def compare(self, a: Candidate, b: Candidate, measure: int = AUC) -> float | None:
        return fold_test(self.folds[a][:, measure] - self.folds[b][:, measure])


def nested_grid(run: TrainingRun) -> WaveletGrid:
    """From the search's outer folds, where the features were selected without the scored patients."""
    y, splits = run.data.y, [outer.split for outer in run.nested.outer_folds]
    found = {cell: run.nested.scores(cell) for cell in paper_cells(run.candidates.compared)}
    scores = {cell: each[:DRAWN_REPEATS] for cell, each in found.items() if each is not None}
    folds = {cell: np.array([measures(y[split.test], split.scores[cell]) for split in splits]) for cell in scores}
    return WaveletGrid(y=y, folds=folds, scores=scores, assigned=run.nested.folds[:DRAWN_REPEATS])
