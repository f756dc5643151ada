"""Score candidates on splits of the patients, in parallel, and each only once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress, no_progress
from brainrad.studies.search import Candidate
from brainrad.training.classifiers import fitting
from brainrad.training.dataset import Dataset
from brainrad.training.fit import FitSettings, Fitter, View


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureSelection:
    """What one set of training patients chose, as positions in the dataset's columns."""

    stable: Array
    selected: Array
    too_few: bool


@dataclass(eq=False)
class Split:
    """Rows to train on and rows to score, with what has been learned from them so far."""

    train: Array
    test: Array
    # Test rows by classes, before calibration.
    scores: dict[Candidate, Floats] = field(default_factory=dict)
    # None where no candidate needed the LASSO.
    selection: FeatureSelection | None = None


def _score(
    task: tuple[Array, Array, list[Candidate]], *, data: Dataset, settings: FitSettings
) -> tuple[dict[Candidate, Floats], FeatureSelection | None]:
    train, test, candidates = task
    with fitting():
        fitter = Fitter(data.take(train), settings)
        given = cache(partial(View.apply, z=fitter.preparation.apply(data.take(test))))
        fits = zip(candidates, map(fitter.fit, candidates), strict=True)
        scores = {candidate: fit.classify(given(fit.view)) for candidate, fit in fits}
    if "lassos" not in vars(fitter):
        return scores, None
    too_few = any(lasso.too_few for lasso in fitter.lassos)
    return scores, FeatureSelection(stable=fitter.stable, selected=fitter.selected, too_few=too_few)


def score_splits(
    data: Dataset,
    settings: FitSettings,
    wanted: Mapping[Split, Iterable[Candidate]],
    stage: str = "Fitting",
    progress: Progress = no_progress,
) -> None:
    """Fill in the scores that each split still lacks. Call it inside `workers`."""
    missing = {split: sorted(set(candidates) - set(split.scores)) for split, candidates in wanted.items()}
    splits = [split for split in missing if missing[split]]
    if not splits:
        return
    tasks = [(split.train, split.test, missing[split]) for split in splits]
    results = run_all(partial(_score, data=data, settings=settings), tasks, stage, progress)
    for split, (scores, selection) in zip(splits, results, strict=True):
        split.scores.update(scores)
        split.selection = split.selection or selection


def leaving_out(fold: Array, left_out: Iterable[int], rows: Array | None = None) -> Split:
    """The split of `rows` (default: all) that scores the folds in `left_out`."""
    rows = np.arange(len(fold)) if rows is None else rows
    test = np.isin(fold, list(left_out))
    return Split(rows[~test], rows[test])
