"""The clinical, radiomic and combined logistic models of a two-class study, and their nomogram."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from brainrad.charts.nomogram import round_ticks
from brainrad.core.arrays import Array, Floats
from brainrad.models.nomogram import NomogramAxis
from brainrad.models.predictors import Linear
from brainrad.models.steps import LinearProjection
from brainrad.stats.logistic import LogisticFit, fit_logistic
from brainrad.stats.predictions import Predictions
from brainrad.studies.study import Study
from brainrad.training.classifiers import logistic
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fit, Fitter, View, two_class_linear
from brainrad.training.prepare import fit_scale

RAD_SCORE = "rad-score"


def log_odds(predictions: Predictions) -> Floats:
    """Each patient's log odds in the first repeat. Those of the radiomic model are the rad-score."""
    logs = np.log(np.maximum(predictions.probabilities[0], np.finfo(float).tiny))
    return logs[:, 1] - logs[:, 0]


def regress(x: Floats, y: Array) -> tuple[Linear, LogisticFit | None]:
    """A logistic regression of 0/1 `y`, with its standard errors wherever it needs no penalty."""
    if not x.shape[1]:
        return two_class_linear(np.zeros(0), float(np.log(y.mean() / (1 - y.mean())))), None
    if exact := fit_logistic(x, y):
        return two_class_linear(exact.coefficients[1:], exact.coefficients[0]), exact
    # Separated classes have no finite fit without a penalty.
    scale = fit_scale(x)
    shrunk = logistic(1.0).fit(scale.apply(x), y)
    weights = shrunk.coef_[0] / scale.sd
    return two_class_linear(weights, shrunk.intercept_[0] - weights @ scale.mean), None


@dataclass(frozen=True, eq=False, kw_only=True)
class LogisticModel(Fit):
    """A fitted logistic model. Its terms are the rad-score, if it has one, and then clinical values in their units."""

    terms: tuple[str, ...]
    has_rad_score: bool
    # The clinical terms, as positions in the dataset's columns.
    clinical: Array
    # None where it has no clinical terms to estimate, or needed a penalty.
    wald: LogisticFit | None

    @property
    def coefficients(self) -> Floats:
        """The intercept, and then the coefficient of each term."""
        return np.array([self.classifier.intercepts[1], *self.classifier.weights[1]])


@dataclass(frozen=True, kw_only=True)
class LogisticLearner:
    """Fits a logistic regression on the rad-score, on the clinical variables, or on both after screening those."""

    name: str
    uses_lasso: bool
    uses_clinical: bool
    # Cross-validation has already set its scale, and its formula must stay the model.
    needs_calibration = False
    note = "No clinical variable was used, so this is the radiomic model alone."

    def applies(self, data: Dataset) -> bool:
        roles = {column.role for column in data.columns}
        return ("clinical" in roles or not self.uses_clinical) and (
            bool(roles & {"ratio", "imaging"}) or not self.uses_lasso
        )

    def fit(self, fitter: Fitter) -> LogisticModel:
        clinical = np.array([], dtype=int)
        if self.uses_clinical:
            clinical = fitter.screened if self.uses_lasso else fitter.clinical_model_columns
        mean, sd = fitter.preparation.scale.mean[clinical], fitter.preparation.scale.sd[clinical]
        values, names = fitter.z[:, clinical] * sd + mean, tuple(fitter.data.columns[c].name for c in clinical)
        if self.uses_lasso:
            # Without clinical terms the model is the LASSO itself.
            line, wald = two_class_linear(np.ones(1), 0.0), None
            if clinical.size:
                line, wald = regress(np.column_stack([fitter.training_rad_scores, values]), fitter.data.y)
            # A rad-score that points the wrong way in new patients is noise, and is left out.
            if line.weights[1, 0] > 0:
                lasso, count, terms = fitter.lasso_predictor, len(fitter.selected), (RAD_SCORE, *names)
                weights = np.zeros((len(terms), count + len(clinical)))
                weights[0, :count], weights[1:, count:] = lasso.weights[1], np.diag(sd)
                step = LinearProjection(terms, weights, np.array([lasso.intercepts[1], *mean]))
                view = View(np.concatenate([fitter.selected, clinical]), (step,))
                return LogisticModel(view, line, terms=terms, has_rad_score=True, clinical=clinical, wald=wald)
        line, wald = regress(values, fitter.data.y)
        view = View(clinical, (LinearProjection(names, np.diag(sd), mean),))
        return LogisticModel(view, line, terms=names, has_rad_score=False, clinical=clinical, wald=wald)


@dataclass(frozen=True, eq=False, kw_only=True)
class LogisticComparison:
    """The logistic models that one fitter gives, by their names, and what they say of each cohort."""

    fitter: Fitter
    models: Mapping[str, LogisticModel]
    # Cohort, then model. The cohort "train" is cross-validated if its predictions have folds, and else in sample.
    cohorts: Mapping[str, Mapping[str, Predictions]]
    # The radiomic model takes the LASSO's scale as it is, so the rad-score's odds ratio needs a fit of its own.
    rad_score_alone: LogisticFit | None


def compare_logistic_models(
    fitter: Fitter,
    thresholds: Mapping[LogisticLearner, float | None],
    cohorts: Mapping[str, Dataset],
    cross_validated: Mapping[str, Predictions] | None = None,
) -> LogisticComparison:
    """Fit each model and apply it to `cohorts` at its threshold. `cross_validated` is the cohort "train", by model."""
    models = {learner.name: learner.fit(fitter) for learner in thresholds}
    predictions = {"train": cross_validated} if cross_validated else {}
    for key, data in cohorts.items():
        z = fitter.preparation.apply(data)
        predictions[key] = {
            learner.name: data.predictions(models[learner.name].probabilities(z), threshold)
            for learner, threshold in thresholds.items()
        }
    alone = fit_logistic(fitter.training_rad_scores, fitter.data.y)
    return LogisticComparison(fitter=fitter, models=models, cohorts=predictions, rad_score_alone=alone)


def _ticks(values: Floats) -> tuple[float, ...]:
    # A grade or a 0/1 code has no halves.
    whole = (values == values.round()).all()
    return tuple(round_ticks(values.min(), values.max(), least_step=float(whole)).tolist())


def nomogram_axes(model: LogisticModel, fitter: Fitter, study: Study) -> tuple[NomogramAxis, ...]:
    """An axis for each variable. They end at round values, so they give no patient's own away."""
    data, axes, units = fitter.data, [], {known.name: known.unit for known in study.clinical}
    clinical = [data.columns[column] for column in model.clinical]
    if model.has_rad_score:
        taken = any(data.inputs[column.source].name == RAD_SCORE for column in clinical)
        name = f"retrained {RAD_SCORE}" if taken else RAD_SCORE
        axes.append(NomogramAxis(name=name, terms=(0,), ticks=_ticks(model.view.apply(fitter.z)[:, 0])))
    for source, group in groupby(enumerate(clinical, start=len(axes)), key=lambda item: item[1].source):
        (terms, columns), one = zip(*group, strict=True), data.inputs[source]
        if one.levels:
            others = [one.levels[column.level] for column in columns]
            levels = (*(level for level in one.levels if level not in others), *others)
            axes.append(NomogramAxis(name=one.name, terms=terms, levels=levels))
        else:
            values = data.x[:, source][np.isfinite(data.x[:, source])]
            axes.append(NomogramAxis(name=one.name, terms=terms, ticks=_ticks(values), unit=units.get(one.name, "")))
    return tuple(axes)
