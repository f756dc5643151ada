"""Nested cross-validation of a whole search.

The fit that leaves out folds j and k is an inner fit of both, so five folds cost 15 fits, not 30.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.progress import Progress, no_progress
from brainrad.studies.search import Candidate
from brainrad.training.candidates import CandidateSet
from brainrad.training.contest import ChosenPipeline, InnerCV, calls, run_contests
from brainrad.training.dataset import Dataset
from brainrad.training.estimate import mean_fold_auc
from brainrad.training.fit import FitSettings
from brainrad.training.folds import FOLDS, assign_folds
from brainrad.training.splits import Split, leaving_out, score_splits


@dataclass(frozen=True, eq=False, kw_only=True)
class OuterFold:
    """The whole search, run on a split's training rows and scored on its test rows."""

    split: Split
    # Among the split's training rows.
    contest: InnerCV
    choice: ChosenPipeline

    @property
    def probabilities(self) -> Floats:
        return self.choice.probabilities(self.split.scores[self.choice.candidate])

    @property
    def calls(self) -> Array:
        return calls(self.probabilities, self.choice.threshold)


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedCV:
    """Arrays are repeats by patients, then classes."""

    # The outer folds as one contest, and what it chooses on all patients.
    contest: InnerCV
    choice: ChosenPipeline
    folds: Array
    # The outer folds, repeat by repeat.
    outer_folds: tuple[OuterFold, ...]
    # Each site that could be left out.
    sites: Mapping[str, OuterFold]

    def _gather(self, pieces: list[Array]) -> Array:
        order = np.argsort(self.folds, axis=1, kind="stable").argsort(axis=1)
        stacked = np.concatenate(pieces).reshape(*self.folds.shape, *pieces[0].shape[1:])
        return stacked[np.arange(len(order))[:, None], order]

    @property
    def probabilities(self) -> Floats:
        """From pipelines that were chosen, fitted and calibrated without the patient."""
        return self._gather([outer.probabilities for outer in self.outer_folds])

    @property
    def calls(self) -> Array:
        return self._gather([outer.calls for outer in self.outer_folds])

    def among(self, candidates: Sequence[Candidate], y: Array) -> "NestedCV":
        """The outer folds of a search that had only these candidates, which every fold must have scored."""
        trials = (replace(t, choice=t.contest.choose(t.contest.best(candidates, y), y)) for t in self.outer_folds)
        choice = self.contest.choose(self.contest.best(candidates, y), y)
        return replace(self, choice=choice, outer_folds=tuple(trials), sites={})

    def scores(self, candidate: Candidate) -> Floats | None:
        """One candidate's out-of-fold scores, before calibration. None where it was dropped early or never ran."""
        if any(candidate not in outer.split.scores for outer in self.outer_folds):
            return None
        return self._gather([outer.split.scores[candidate] for outer in self.outer_folds])

    def area(self, candidate: Candidate, y: Array) -> float | None:
        """The mean AUC of those scores over the outer folds."""
        scores = self.scores(candidate)
        return None if scores is None else mean_fold_auc(y, scores, self.folds)


def _outer(fold: Array) -> dict[Split, InnerCV]:
    pairs = {pair: leaving_out(fold, pair) for pair in combinations(range(FOLDS), 2)}
    return {
        leaving_out(fold, [k]): InnerCV(folds=tuple((s, fold[s.test] != k) for pair, s in pairs.items() if k in pair))
        for k in range(FOLDS)
    }


def _by_site(data: Dataset, seed: int) -> dict[str, tuple[Split, InnerCV]]:
    plans = {}
    for code, name in enumerate(data.sites):
        split = leaving_out(data.site, [code])
        if data.take(split.train).counts.min() >= FOLDS:
            fold = assign_folds(data.y[split.train], FOLDS, seed)
            inner = tuple((leaving_out(fold, [k], split.train), slice(None)) for k in range(FOLDS))
            plans[name] = split, InnerCV(folds=inner)
    return plans


def nested_search(
    data: Dataset, settings: FitSettings, field: CandidateSet, *, progress: Progress = no_progress
) -> NestedCV:
    """Run the search on all patients, in each outer fold and without each site. Call it inside `workers`."""
    folds = np.array([assign_folds(data.y, FOLDS, (settings.seed, r)) for r in range(settings.search.repeats)])
    outer = {split: contest for fold in folds for split, contest in _outer(fold).items()}
    sites = _by_site(data, settings.seed)
    tested = outer | dict(sites.values())
    final = InnerCV(folds=tuple((split, slice(None)) for split in outer), repeats=len(folds))
    choices = run_contests(data, settings, field, final=final, others=list(tested.values()), progress=progress)
    trials = {
        split: OuterFold(split=split, contest=contest, choice=choices[contest]) for split, contest in tested.items()
    }
    winners = {split: [outer.choice.candidate] for split, outer in trials.items()}
    score_splits(data, settings, winners, "Scoring the chosen pipelines", progress)
    return NestedCV(
        contest=final,
        choice=choices[final],
        folds=folds,
        outer_folds=tuple(trials[split] for split in outer),
        sites={name: trials[split] for name, (split, _) in sites.items()},
    )
