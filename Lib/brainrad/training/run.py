"""Train one study on one table: the numbers, with no words or pictures yet."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError, TableError
from brainrad.core.progress import Progress, no_progress
from brainrad.models.pipeline import Pipeline
from brainrad.studies.search import Candidate
from brainrad.studies.study import Study
from brainrad.tables.table import FeatureTable
from brainrad.training.candidates import CandidateSet, choose_candidates
from brainrad.training.classifiers import fitting
from brainrad.training.cohort_split import TrainingData, split_cohort
from brainrad.training.dataset import Dataset
from brainrad.training.estimate import Auc, cross_validated_auc
from brainrad.training.fit import FitSettings, Fitter
from brainrad.training.nested import NestedCV, nested_search


@dataclass(frozen=True, kw_only=True)
class Options:
    """The choices of `brainrad train` that change its result."""

    positive: str | None = None
    search: Literal["quick", "full"] = "quick"
    classifier: str | None = None
    repeats: int | None = None
    seed: int = 0
    combat: bool = False
    paper: bool = False

    def __post_init__(self) -> None:
        if self.search not in ("quick", "full"):
            raise InputError(f"The search must be quick or full, not {self.search!r}.")
        if self.repeats is not None and not (isinstance(self.repeats, int) and self.repeats >= 1):
            raise InputError(f"The repeats must be a whole number from 1, not {self.repeats!r}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**32):
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {self.seed!r}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRun:
    """A finished search and the pipeline that it deploys."""

    study: Study
    options: Options
    settings: FitSettings
    sample: TrainingData
    field: CandidateSet
    nested: NestedCV
    # On all training patients: their z-scores, stable and selected columns, and `fit` for any other candidate.
    fitter: Fitter
    pipeline: Pipeline

    @property
    def data(self) -> Dataset:
        return self.sample.train

    @cached_property
    def estimate(self) -> Auc:
        """Of the whole search, and so of the pipeline that it deploys."""
        return cross_validated_auc(self.data.y, self.nested.probabilities, self.nested.folds)

    def auc_of(self, candidate: Candidate) -> Auc | None:
        """Of one candidate on the outer folds. The best of many is optimistic. None where it was dropped early."""
        scores = self.nested.scores(candidate)
        return None if scores is None else cross_validated_auc(self.data.y, scores, self.nested.folds)

    def inputs(self, data: Dataset) -> Floats:
        """The matrix that the deployed pipeline reads."""
        position = {one: i for i, one in enumerate(data.inputs)}
        return data.x[:, [position[one] for one in self.pipeline.inputs]]


def run_search(study: Study, table: FeatureTable, options: Options, *, progress: Progress = no_progress) -> TrainingRun:
    """Validate the study's search, then fit what it chooses on all training patients. Call it inside `workers`."""
    sample = split_cohort(table, study, positive=options.positive)
    if options.combat and not sample.train.sites:
        raise TableError("ComBat needs a `site` column with two or more sites among the training patients.")
    search = study.quick if options.search == "quick" else study.full
    search = replace(search, repeats=options.repeats or search.repeats)
    settings = FitSettings(search=search, seed=options.seed, combat=options.combat)
    field = choose_candidates(sample.train, search, options.classifier)
    with fitting():
        nested = nested_search(sample.train, settings, field, progress=progress)
        fitter = Fitter(sample.train, settings)
        pipeline = fitter.pipeline(fitter.fit(nested.choice.candidate), nested.choice.calibration)
    return TrainingRun(
        study=study,
        options=options,
        settings=settings,
        sample=sample,
        field=field,
        nested=nested,
        fitter=fitter,
        pipeline=pipeline,
    )
