"""Train one study on one table: the numbers, with no words or pictures yet."""

from dataclasses import dataclass, replace
from functools import cached_property

from brainrad.core.arrays import Floats
from brainrad.core.errors import TableError
from brainrad.core.options import TrainOptions
from brainrad.core.parallel import workers
from brainrad.core.progress import Progress, no_progress
from brainrad.models.pipeline import Pipeline
from brainrad.studies.search import Candidate
from brainrad.studies.study import Study
from brainrad.tables.table import FeatureTable
from brainrad.training.candidates import CandidateSet, choose_candidates, fit_candidate
from brainrad.training.classifiers import fitting
from brainrad.training.cohort_split import TrainingData, split_cohort
from brainrad.training.dataset import Dataset
from brainrad.training.estimate import Auc, cross_validated_auc
from brainrad.training.fit import FitSettings, Fitter
from brainrad.training.nested import NestedCV, nested_search


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRun:
    """A finished search and the pipeline that it deploys."""

    study: Study
    options: TrainOptions
    settings: FitSettings
    cohorts: TrainingData
    candidates: CandidateSet
    nested: NestedCV
    # On all training patients: their z-scores, stable and selected columns, and `fit` for any other candidate.
    fitter: Fitter
    pipeline: Pipeline

    @property
    def data(self) -> Dataset:
        return self.cohorts.train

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
        return data.matrix(self.pipeline.inputs)


def train_model(
    study: Study, table: FeatureTable, options: TrainOptions, *, progress: Progress = no_progress
) -> TrainingRun:
    """Validate the study's search, then fit what it chooses on all training patients. Call it inside `workers`."""
    sample = split_cohort(table, study, positive=options.positive)
    if options.combat and not sample.train.sites:
        raise TableError("ComBat needs a `site` column with two or more sites among the training patients.")
    search = study.quick if options.search == "quick" else study.full
    search = replace(search, repeats=options.repeats or search.repeats)
    settings = FitSettings(search=search, seed=options.seed, combat=options.combat)
    field = choose_candidates(sample.train, search, options.classifier)
    with workers(options.jobs, options.scheduler), fitting():
        nested = nested_search(sample.train, settings, field, progress=progress)
        fitter = Fitter(sample.train, settings)
        pipeline = fitter.pipeline(fit_candidate(fitter, nested.choice.candidate), nested.choice.calibration)
    return TrainingRun(
        study=study,
        options=options,
        settings=settings,
        cohorts=sample,
        candidates=field,
        nested=nested,
        fitter=fitter,
        pipeline=pipeline,
    )
