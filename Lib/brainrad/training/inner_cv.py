"""Choose a candidate, its calibration and its threshold, by cross-validation among some patients."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.models.pipeline import Calibration
from brainrad.stats.roc import multiclass_auc
from brainrad.studies.search import KEEP_ROWS, WAVELET_BANKS, Candidate
from brainrad.training.calibration import choose_threshold, fit_calibration
from brainrad.training.candidates import CandidateSet, learner_for
from brainrad.training.classifiers import SLOW, fitting
from brainrad.training.dataset import Dataset
from brainrad.training.fit import FeatureSelection, FitSettings, Fitter, View


@dataclass(eq=False)
class Split:
    """Rows to train on and rows to score, with what has been learned from them so far."""

    train: Array
    test: Array
    # Test rows by classes, before calibration.
    scores: dict[Candidate, Floats] = field(default_factory=dict)
    # None where no candidate needed the LASSO.
    selection: FeatureSelection | None = None


def leaving_out(fold: Array, left_out: Iterable[int], rows: Array | None = None) -> Split:
    """The split of `rows` (default: all) that scores the folds in `left_out`."""
    rows = np.arange(len(fold)) if rows is None else rows
    test = np.isin(fold, list(left_out))
    return Split(rows[~test], rows[test])


def _score(
    task: tuple[Array, Array, list[Candidate]], *, data: Dataset, settings: FitSettings
) -> tuple[dict[Candidate, Floats], FeatureSelection | None]:
    train, test, candidates = task
    learners, scores = {candidate: learner_for(candidate) for candidate in candidates}, {}
    with fitting():
        fitter = Fitter(data.take(train), settings)
        test_values = cache(partial(View.apply, z=fitter.preparation.apply(data.take(test))))
        for candidate, learner in learners.items():
            fit = learner.fit(fitter)
            scores[candidate] = fit.classify(test_values(fit.view))
        return scores, fitter.selection if any(learner.uses_lasso for learner in learners.values()) else None


def score_splits(
    data: Dataset, settings: FitSettings, wanted: Mapping[Split, Iterable[Candidate]], stage: str, progress: Progress
) -> None:
    """Fill in the scores that each split still lacks, in parallel."""
    missing = {split: sorted(set(candidates) - set(split.scores)) for split, candidates in wanted.items()}
    splits = [split for split in missing if missing[split]]
    if not splits:
        return
    tasks = [(split.train, split.test, missing[split]) for split in splits]
    results = run_all(partial(_score, data=data, settings=settings), tasks, stage, progress)
    for split, (scores, selection) in zip(splits, results, strict=True):
        split.scores.update(scores)
        split.selection = split.selection or selection


@dataclass(frozen=True, eq=False, kw_only=True)
class ChosenPipeline:
    """All that is decided from cross-validated scores. `threshold` is None for more than two classes."""

    candidate: Candidate
    calibration: Calibration | None
    threshold: float | None

    def probabilities(self, scores: Floats) -> Floats:
        return self.calibration.apply(scores) if self.calibration else scores


@dataclass(frozen=True, eq=False, kw_only=True)
class InnerCV:
    """A cross-validation that makes one choice. Each fold is a split and which of its test rows count here."""

    folds: tuple[tuple[Split, Array | slice], ...]
    repeats: int = 1
    # What the threshold must reach. Without one, it maximizes Youden's index.
    sensitivity: float | None = None

    def auc(self, candidate: Candidate, y: Array) -> float:
        return float(np.mean([multiclass_auc(y[s.test[rows]], s.scores[candidate][rows]) for s, rows in self.folds]))

    def best(self, candidates: Sequence[Candidate], y: Array) -> Candidate:
        return max(candidates, key=lambda candidate: round(self.auc(candidate, y), 9))

    def choose(self, candidate: Candidate, y: Array) -> ChosenPipeline:
        truth = np.concatenate([y[split.test[rows]] for split, rows in self.folds])
        scores = np.concatenate([split.scores[candidate][rows] for split, rows in self.folds])
        calibration = None
        if learner_for(candidate).needs_calibration:
            calibration = fit_calibration(scores, truth, repeats=self.repeats)
            scores = calibration.apply(scores)
        threshold = choose_threshold(scores, truth, self.sensitivity)
        return ChosenPipeline(candidate=candidate, calibration=calibration, threshold=threshold)


def choose_pipelines(
    data: Dataset,
    settings: FitSettings,
    candidates: CandidateSet,
    *,
    final: InnerCV,
    others: Sequence[InnerCV],
    progress: Progress,
) -> dict[InnerCV, ChosenPipeline]:
    """Make each cross-validation's choice from its own folds alone.

    `final` also scores the candidates that are only compared. Slow classifiers wait until the fast ones have
    screened the wavelet banks.
    """
    every = (final, *others)
    screening = [
        c for c in candidates.compared if c.features in WAVELET_BANKS and c.classifier not in (*SLOW, *KEEP_ROWS)
    ]
    banks = list(dict.fromkeys(candidate.features for candidate in screening))
    if len(banks) <= settings.search.banks_kept:
        screening, banks = [], []
    dropped_banks = dict.fromkeys(every, banks)

    def remaining(cv: InnerCV, among: Iterable[Candidate]) -> list[Candidate]:
        return [c for c in among if c.classifier not in SLOW or c.features not in dropped_banks[cv]]

    def score(stage: str) -> None:
        wanted: dict[Split, set[Candidate]] = defaultdict(set)
        for cv in every:
            # The logistic models share one LASSO, and each is reported at a threshold of its own.
            among = (*candidates.eligible, *candidates.logistic_models)
            if cv is final:
                among = (*candidates.compared, *candidates.baselines)
            for split, _ in cv.folds:
                wanted[split].update(remaining(cv, among), screening)
        score_splits(data, settings, wanted, stage, progress)

    score("Cross-validating")
    for cv in every:
        merit = {bank: sum(cv.auc(c, data.y) for c in screening if c.features == bank) for bank in banks}
        dropped_banks[cv] = sorted(banks, key=lambda bank: -round(merit[bank], 9))[settings.search.banks_kept :]
    score("Trying the best wavelet banks")
    return {cv: cv.choose(cv.best(remaining(cv, candidates.eligible), data.y), data.y) for cv in every}
