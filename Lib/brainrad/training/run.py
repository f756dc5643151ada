"""Train one study on one table: a finished model and its figures, with no report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from brainrad.core.options import TrainOptions
from brainrad.core.progress import Progress, no_progress
from brainrad.models.model import Model, Validation
from brainrad.models.published import PublishedScore
from brainrad.studies.study import Study
from brainrad.tables.segments import recorded_segments
from brainrad.tables.table import FeatureTable
from brainrad.training import summary
from brainrad.training.classifiers import fitting, versions
from brainrad.training.deploy import with_reference
from brainrad.training.logistic_models import LogisticModel, nomogram_axes
from brainrad.training.scope import with_scope
from brainrad.training.search import SearchResult, run_search
from brainrad.training.validation import DIGEST, cohort_digest

# Gives what a paper adds to a model. That plays no part in the model's probabilities.
ModelExtras = Callable[[SearchResult], Mapping[str, PublishedScore]]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRun(SearchResult):
    """A finished search and its finished model. A report only reads it."""

    model: Model


def _finished_model(search: SearchResult, extras: Mapping[str, PublishedScore]) -> Model:
    data, table, choice, estimate = search.data, search.cohorts.table, search.nested.choice, search.estimate
    cross_validated = search.predictions["train"]
    figures = {name: value for name, value in cross_validated.metrics().items() if isinstance(value, float)}
    figures |= {"auc_low": estimate.low, "auc_high": estimate.high}
    # A nomogram invites use at the bedside, which a model that may be no better than chance must not.
    drawn = search.fit if isinstance(search.fit, LogisticModel) and estimate.low > 0.5 else None
    model = Model(
        study=search.study.name,
        title=summary.title(search),
        classes=data.classes,
        counts=tuple(data.counts.tolist()),
        pipeline=search.pipeline,
        recipe=table.recipe,
        validation=Validation(summary=summary.validation_summary(search), figures=figures),
        provenance=summary.provenance(search),
        limits=summary.limits(search),
        threshold=choice.threshold,
        synthetic=table.synthetic,
        nomogram=nomogram_axes(drawn, search.fitter, search.study) if drawn else (),
        extras=extras,
    )
    model = with_reference(model, search.inputs(data), data.y, cross_validated.probabilities, data.groups)
    rows = search.cohorts.frame.loc[data.patients]
    model = with_scope(model, search.study.scope, rows, data.y, cross_validated.probabilities)
    settings = {
        "seed": str(search.settings.seed),
        "search": search.options.search,
        "repeats": str(search.settings.search.repeats),
        **vars(choice.candidate),
        **recorded_segments(rows),
        DIGEST: cohort_digest(model, rows),
        **versions(tuple(candidate.classifier for candidate in search.candidates.compared)),
    }
    if search.settings.sensitivity:
        settings["sensitivity"] = str(search.settings.sensitivity)
    return replace(model, settings=settings)


def train_model(
    study: Study,
    table: FeatureTable,
    options: TrainOptions,
    *,
    extras: ModelExtras | None = None,
    progress: Progress = no_progress,
) -> TrainingRun:
    """Validate the study's search on the table, and make the model that it chooses ready to save and apply."""
    search = run_search(study, table, options, progress=progress)
    with fitting():
        return TrainingRun(**vars(search), model=_finished_model(search, extras(search) if extras else {}))
