"""Nested cross-validation of a whole search.

The fit that leaves out folds j and k is an inner fit of both, so five folds cost 15 fits, not 30.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.progress import Progress, no_progress
from brainrad.stats.predictions import Predictions
from brainrad.studies.search import Candidate
from brainrad.training.candidates import CandidateSet
from brainrad.training.dataset import Dataset, calls
from brainrad.training.fit import FitSettings
from brainrad.training.folds import FOLDS, assign_folds
from brainrad.training.inner_cv import ChosenPipeline, InnerCV, Split, choose_pipelines, leaving_out, score_splits


@dataclass(frozen=True, eq=False, kw_only=True)
class OuterFold:
    """The whole search, run on a split's training rows and scored on its test rows."""

    split: Split
    # The cross-validation among the split's training rows.
    inner_cv: InnerCV
    choice: ChosenPipeline

    @property
    def probabilities(self) -> Floats:
        return self.choice.probabilities(self.split.scores[self.choice.candidate])

    @property
    def calls(self) -> Array:
        return calls(self.probabilities, self.choice.threshold)


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedCV:
    """The search in every outer fold. Its arrays are repeats by patients, then classes."""

    # The outer folds as one cross-validation, and what it chooses on all patients.
    final_cv: InnerCV
    choice: ChosenPipeline
    folds: Array
    # The outer folds, repeat by repeat.
    outer_folds: tuple[OuterFold, ...]
    # Each site that could be left out.
    sites: Mapping[str, OuterFold]

    def gather(self, pieces: list[Array]) -> Array:
        """Put what each outer fold has for its test rows together, as repeats by patients."""
        order = np.argsort(self.folds, axis=1, kind="stable").argsort(axis=1)
        stacked = np.concatenate(pieces).reshape(*self.folds.shape, *pieces[0].shape[1:])
        return stacked[np.arange(len(order))[:, None], order]

    @property
    def probabilities(self) -> Floats:
        """The probabilities from pipelines that were chosen, fitted and calibrated without the patient."""
        return self.gather([outer.probabilities for outer in self.outer_folds])

    def among(self, candidates: Sequence[Candidate], y: Array) -> "NestedCV":
        """The outer folds of a search that had only these candidates, which every fold must have scored."""
        outer_folds = (
            replace(t, choice=t.inner_cv.choose(t.inner_cv.best(candidates, y), y)) for t in self.outer_folds
        )
        choice = self.final_cv.choose(self.final_cv.best(candidates, y), y)
        return replace(self, choice=choice, outer_folds=tuple(outer_folds), sites={})

    def scores(self, candidate: Candidate) -> Floats | None:
        """One candidate's out-of-fold scores, before calibration. None where it was dropped early or never ran."""
        if any(candidate not in outer.split.scores for outer in self.outer_folds):
            return None
        return self.gather([outer.split.scores[candidate] for outer in self.outer_folds])

    def predictions(self, data: Dataset) -> Predictions:
        """What the whole search says of the patients that it ran on, each from a pipeline that had not seen them."""
        return Predictions(
            y=data.y,
            probabilities=self.probabilities,
            calls=self.gather([outer.calls for outer in self.outer_folds]),
            folds=self.folds,
            classes=tuple(data.classes),
            patients=data.patients,
            groups=data.groups,
        )


def _outer(fold: Array, sensitivity: float | None) -> dict[Split, InnerCV]:
    pairs = {pair: leaving_out(fold, pair) for pair in combinations(range(FOLDS), 2)}
    return {
        leaving_out(fold, [k]): InnerCV(
            folds=tuple((s, fold[s.test] != k) for pair, s in pairs.items() if k in pair), sensitivity=sensitivity
        )
        for k in range(FOLDS)
    }


def _by_site(data: Dataset, settings: FitSettings) -> dict[str, tuple[Split, InnerCV]]:
    plans = {}
    for code, name in enumerate(data.sites):
        # A patient who was also scanned elsewhere is left out with this site.
        rows = np.flatnonzero((data.site == code) | ~np.isin(data.groups, data.groups[data.site == code]))
        split = leaving_out(data.site[rows], [code], rows)
        if (rest := data.take(split.train)).patient_counts.min() >= FOLDS:
            fold = assign_folds(rest.y, FOLDS, settings.seed, rest.groups)
            inner = tuple((leaving_out(fold, [k], split.train), slice(None)) for k in range(FOLDS))
            plans[name] = split, InnerCV(folds=inner, sensitivity=settings.sensitivity)
    return plans


def nested_search(
    data: Dataset, settings: FitSettings, candidates: CandidateSet, *, progress: Progress = no_progress
) -> NestedCV:
    """Run the search on all patients, in each outer fold and without each site."""
    seeds = [(settings.seed, repeat) for repeat in range(settings.search.repeats)]
    folds = np.array([assign_folds(data.y, FOLDS, seed, data.groups) for seed in seeds])
    outer = {split: cv for fold in folds for split, cv in _outer(fold, settings.sensitivity).items()}
    sites = _by_site(data, settings)
    inner_cvs = outer | dict(sites.values())
    final = InnerCV(
        folds=tuple((split, slice(None)) for split in outer), repeats=len(folds), sensitivity=settings.sensitivity
    )
    choices = choose_pipelines(
        data, settings, candidates, final=final, others=list(inner_cvs.values()), progress=progress
    )
    tested = {split: OuterFold(split=split, inner_cv=cv, choice=choices[cv]) for split, cv in inner_cvs.items()}
    chosen = {split: [fold.choice.candidate] for split, fold in tested.items()}
    score_splits(data, settings, chosen, "Scoring the chosen pipelines", progress)
    return NestedCV(
        final_cv=final,
        choice=choices[final],
        folds=folds,
        outer_folds=tuple(tested[split] for split in outer),
        sites={name: tested[split] for name, (split, _) in sites.items()},
    )
