"""Validate a study's search on a table, and fit the pipeline that it chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import TrainOptions
from brainrad.core.parallel import workers
from brainrad.core.progress import Progress, no_progress
from brainrad.core.text import listed
from brainrad.models.pipeline import Pipeline
from brainrad.stats.intervals import Auc
from brainrad.stats.predictions import Predictions
from brainrad.studies.search import Candidate
from brainrad.studies.study import Study
from brainrad.tables.table import FeatureTable
from brainrad.training.candidates import CandidateSet, choose_candidates, fit_candidate, with_logistic_models
from brainrad.training.classifiers import fitting
from brainrad.training.cohort_split import TrainingCohorts, split_cohort
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fit, FitSettings, Fitter
from brainrad.training.learning import LearningPoint, learning_curve
from brainrad.training.logistic_models import LogisticComparison, compare_logistic_models
from brainrad.training.nested import NestedCV, nested_search
from brainrad.training.sites import SiteCheck, check_sites


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchResult:
    """A finished search, the pipeline that it deploys, and how well that does on patients that it has not seen."""

    study: Study
    options: TrainOptions
    settings: FitSettings
    cohorts: TrainingCohorts
    candidates: CandidateSet
    nested: NestedCV
    # What was learned from all training patients, and the chosen candidate as fitted on them and as stored data.
    fitter: Fitter
    fit: Fit
    pipeline: Pipeline
    # Under "train" the nested cross-validation, and under "internal" and "external" the deployed pipeline.
    predictions: Mapping[str, Predictions]
    # None for a cohort of one site.
    sites: SiteCheck | None
    # None unless the search has a clinical, radiomic or combined model.
    logistic: LogisticComparison | None
    learning: tuple[LearningPoint, ...]

    @property
    def data(self) -> Dataset:
        """The training patients."""
        return self.cohorts.train

    @property
    def estimate(self) -> Auc:
        """The AUC of the whole search, and so of the pipeline that it deploys."""
        auc = self.predictions["train"].auc()
        assert auc, "Every fold has every class."
        return auc

    @property
    def baselines(self) -> dict[str, Auc]:
        """The AUCs of the simpler models, under "volume" and "clinical", where the table has those."""
        found = {one.features: self.candidate_predictions(one) for one in self.candidates.baselines}
        return {name: auc for name, predictions in found.items() if predictions and (auc := predictions.auc())}

    def candidate_predictions(self, candidate: Candidate) -> Predictions | None:
        """One candidate's uncalibrated predictions on the outer folds, or None where it was dropped early.

        The best of many candidates is optimistic.
        """
        scores = self.nested.scores(candidate)
        if scores is None:
            return None
        return replace(self.predictions["train"], probabilities=scores, calls=scores.argmax(axis=2))

    def predictions_among(self, candidates: Sequence[Candidate]) -> Predictions:
        """The nested cross-validation of a search that had only these of the eligible candidates."""
        return self.nested.among(candidates, self.data.y).predictions(self.data)

    def inputs(self, data: Dataset) -> Floats:
        """The matrix that the deployed pipeline reads."""
        return data.matrix(self.pipeline.inputs)


def _logistic_models(
    cohorts: TrainingCohorts, candidates: CandidateSet, nested: NestedCV, fitter: Fitter
) -> LogisticComparison:
    """Nobody is scored by a model, or called by a threshold, that they helped to fit."""
    data = cohorts.train
    alone = {learner: nested.among([candidate], data.y) for candidate, learner in candidates.logistic_models.items()}
    thresholds = {learner: own.choice.threshold for learner, own in alone.items()}
    cross_validated = {learner.name: own.predictions(data) for learner, own in alone.items()}
    return compare_logistic_models(fitter, thresholds, cohorts.held_out, cross_validated)


def _clinical_columns(table: FeatureTable, names: Sequence[str]) -> tuple[str, ...]:
    """The table's own names for these clinical variables, which it must have."""
    roles = replace(table.roles, clinical=(), unused=table.roles.variables)
    if lacking := [name for name in names if not roles.with_predictors([name]).clinical]:
        has = f"Its clinical columns are {listed(roles.unused, 12)}." if roles.unused else "It has no clinical columns."
        raise TableError(f"The table has no clinical column {listed(lacking)}, which this study needs. {has}")
    return roles.with_predictors(names).clinical


def run_search(
    study: Study, table: FeatureTable, options: TrainOptions, *, progress: Progress = no_progress
) -> SearchResult:
    """Validate the study's search, then fit what it chooses on all training patients."""
    forced = _clinical_columns(table, (*study.force, *options.force))
    predictors = _clinical_columns(table, study.predictors) if study.needs_predictors else study.predictors
    cohorts = split_cohort(table, replace(study, predictors=(*predictors, *forced)), positive=options.positive)
    data = cohorts.train
    if len(data.classes) > 2 and (forced or options.sensitivity):
        setting = "force" if forced else "sensitivity"
        raise InputError(f"`{setting}` applies to two classes, and the labels have {len(data.classes)}.")
    if unusable := [name for name in forced if name not in {one.name for one in data.inputs}]:
        raise TableError(" ".join([f"{listed(unusable)} cannot be forced into the model.", *cohorts.notes]))
    if options.combat and not data.sites:
        raise TableError("ComBat needs a site column with two or more sites among the training patients.")
    search = study.quick if options.search == "quick" else study.full
    search = replace(search, repeats=options.repeats or search.repeats)
    search = with_logistic_models(search, data, options.classifier, forced=bool(forced))
    settings = FitSettings(
        search=search, seed=options.seed, combat=options.combat, forced=forced, sensitivity=options.sensitivity
    )
    candidates = choose_candidates(data, search, options.classifier)
    with workers(options.jobs, options.scheduler), fitting():
        nested = nested_search(data, settings, candidates, progress=progress)
        fitter = Fitter(data, settings)
        fit = fit_candidate(fitter, nested.choice.candidate)
        pipeline = fitter.pipeline(fit, nested.choice.calibration)
        predictions = {"train": nested.predictions(data)}
        for key, held_out in cohorts.held_out.items():
            probabilities = pipeline.probabilities(held_out.matrix(pipeline.inputs))
            predictions[key] = held_out.predictions(probabilities, nested.choice.threshold)
        return SearchResult(
            study=study,
            options=options,
            settings=settings,
            cohorts=cohorts,
            candidates=candidates,
            nested=nested,
            fitter=fitter,
            fit=fit,
            pipeline=pipeline,
            predictions=predictions,
            sites=check_sites(data, nested) if data.sites else None,
            logistic=_logistic_models(cohorts, candidates, nested, fitter) if candidates.logistic_models else None,
            learning=learning_curve(data, settings, nested, progress=progress),
        )
