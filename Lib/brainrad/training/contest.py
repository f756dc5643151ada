"""A contest chooses a candidate, its calibration and its threshold, by cross-validation among some patients."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.progress import Progress
from brainrad.models.pipeline import Calibration
from brainrad.stats.roc import multiclass_auc, youden_threshold
from brainrad.studies.search import KEEP_ROWS, WAVELET_BANKS, Candidate
from brainrad.training.calibration import fit_calibration
from brainrad.training.candidates import CandidateSet
from brainrad.training.classifiers import SLOW
from brainrad.training.dataset import Dataset
from brainrad.training.fit import RAD_SCORE, FitSettings
from brainrad.training.splits import Split, score_splits


@dataclass(frozen=True, eq=False, kw_only=True)
class ChosenPipeline:
    """All that is decided from cross-validated scores. `threshold` is None for more than two classes."""

    candidate: Candidate
    calibration: Calibration | None
    threshold: float | None

    def probabilities(self, scores: Floats) -> Floats:
        return self.calibration.apply(scores) if self.calibration else scores


def calls(probabilities: Floats, threshold: float | None) -> Array:
    """The class that each patient is given."""
    return probabilities.argmax(axis=1) if threshold is None else (probabilities[:, 1] >= threshold).astype(int)


@dataclass(frozen=True, eq=False, kw_only=True)
class InnerCV:
    """Each fold is a split and which of its test rows count here."""

    folds: tuple[tuple[Split, Array | slice], ...]
    repeats: int = 1

    def auc(self, candidate: Candidate, y: Array) -> float:
        return float(np.mean([multiclass_auc(y[s.test[rows]], s.scores[candidate][rows]) for s, rows in self.folds]))

    def best(self, candidates: Sequence[Candidate], y: Array) -> Candidate:
        return max(candidates, key=lambda candidate: round(self.auc(candidate, y), 9))

    def choose(self, candidate: Candidate, y: Array) -> ChosenPipeline:
        truth = np.concatenate([y[split.test[rows]] for split, rows in self.folds])
        scores = np.concatenate([split.scores[candidate][rows] for split, rows in self.folds])
        calibration = None
        # Cross-validation has already set the scale of a rad-score model, and its formula must stay as it is.
        if candidate.features != RAD_SCORE:
            calibration = fit_calibration(scores, truth, repeats=self.repeats)
            scores = calibration.apply(scores)
        threshold = None
        if scores.shape[1] == 2:
            threshold = youden_threshold(truth, scores[:, 1]) or float(truth.mean())
        return ChosenPipeline(candidate=candidate, calibration=calibration, threshold=threshold)


def _wanted(contests: Iterable[InnerCV], of: Callable[[InnerCV], Iterable[Candidate]]) -> dict[Split, set[Candidate]]:
    wanted: dict[Split, set[Candidate]] = defaultdict(set)
    for contest in contests:
        candidates = tuple(of(contest))
        for split, _ in contest.folds:
            wanted[split].update(candidates)
    return wanted


def run_contests(
    data: Dataset,
    settings: FitSettings,
    field: CandidateSet,
    *,
    final: InnerCV,
    others: Sequence[InnerCV],
    progress: Progress,
) -> dict[InnerCV, ChosenPipeline]:
    """Each contest's choice, from its own folds alone. `final` also scores the candidates that are only compared."""
    contests = (final, *others)
    scouts = [c for c in field.compared if c.features in WAVELET_BANKS and c.classifier not in (*SLOW, *KEEP_ROWS)]
    banks = dict.fromkeys(scout.features for scout in scouts)
    if len(banks) <= settings.search.banks_kept:
        scouts, banks = [], {}
    kept: dict[InnerCV, list[str]] = {contest: [] for contest in contests}

    def running(contest: InnerCV, candidates: Iterable[Candidate]) -> list[Candidate]:
        return [
            c for c in candidates if c.classifier not in SLOW or c.features not in banks or c.features in kept[contest]
        ]

    # The rad-score models share one LASSO, and each is reported at a threshold of its own.
    inner = (*field.eligible, *(c for c in field.compared if c.features == RAD_SCORE))

    def entered(contest: InnerCV) -> list[Candidate]:
        return running(contest, (*field.compared, *field.baselines) if contest is final else inner) + scouts

    score_splits(data, settings, _wanted(contests, entered), "Cross-validating", progress)
    for contest in contests:
        merit = {bank: sum(contest.auc(s, data.y) for s in scouts if s.features == bank) for bank in banks}
        kept[contest] = sorted(banks, key=lambda bank: -round(merit[bank], 9))[: settings.search.banks_kept]
    score_splits(data, settings, _wanted(contests, entered), "Trying the best wavelet banks", progress)
    return {c: c.choose(c.best(running(c, field.eligible), data.y), data.y) for c in contests}
