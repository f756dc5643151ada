"""The paper's grid of filter bank by classifier, with each cell's measures in each fold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.predictions import Predictions
from brainrad.studies.gbm_vs_met import PAPER_CLASSIFIERS
from brainrad.studies.search import WAVELET_BANKS, Candidate
from brainrad.training.run import TrainingRun

NO_WAVELET = "selected"
# The columns of `fold_measures`.
ACCURACY, AUC, F1 = range(3)
MEASURES = ("Accuracy", "AUC", "F1")


def fold_measures(predictions: Predictions) -> Floats:
    """Folds by MEASURES. F1 is the positive class's, as in the paper, or the mean over more than two classes."""
    rows = []
    for (y, _, calls), auc in zip(predictions.by_fold(), predictions.fold_aucs(), strict=True):
        matrix = confusion_matrix(y, calls, len(predictions.classes))
        f1 = 2 * matrix[1, 1] / (matrix[1].sum() + matrix[:, 1].sum()) if len(matrix) == 2 else macro_scores(matrix).f1
        rows.append((np.mean(y == calls), auc, f1))
    return np.array(rows)


def paper_cells(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    """Those of the candidates that the paper's grid has."""
    features = (NO_WAVELET, *WAVELET_BANKS)
    return tuple(one for one in candidates if one.classifier in PAPER_CLASSIFIERS and one.features in features)


@dataclass(frozen=True, eq=False)
class WaveletGrid:
    """Each cell's uncalibrated predictions in the same folds. A cell that was dropped early is absent."""

    cells: Mapping[Candidate, Predictions]

    @cached_property
    def measures(self) -> dict[Candidate, Floats]:
        return {cell: fold_measures(predictions) for cell, predictions in self.cells.items()}

    @property
    def banks(self) -> list[str]:
        return list(dict.fromkeys(cell.features for cell in self.cells if cell.features != NO_WAVELET))

    @property
    def classifiers(self) -> list[str]:
        return [cell.classifier for cell in self.cells if cell.features == NO_WAVELET]

    def mean(self, cell: Candidate, measure: int) -> float:
        return float(self.measures[cell][:, measure].mean()) if cell in self.cells else np.nan

    def best(self, cells: Iterable[Candidate], measure: int = AUC) -> Candidate:
        return max((cell for cell in cells if cell in self.cells), key=lambda cell: round(self.mean(cell, measure), 9))

    def best_bank(self, classifier: str, measure: int = AUC) -> Candidate:
        return self.best((Candidate(bank, classifier) for bank in self.banks), measure)

    def p_value(self, a: Candidate, b: Candidate, measure: int = AUC) -> float | None:
        """The corrected resampled t-test. DeLong's test on pooled folds would find differences in noise."""
        return self.cells[a].fold_test(self.measures[a][:, measure] - self.measures[b][:, measure])


def nested_grid(run: TrainingRun) -> WaveletGrid:
    """The grid in the search's outer folds, where the features were selected without the scored patients."""
    found = {cell: run.candidate_predictions(cell) for cell in paper_cells(run.candidates.compared)}
    return WaveletGrid({cell: predictions for cell, predictions in found.items() if predictions is not None})
