"""The deployed model written out, wherever it is linear, and each patient's scores."""

from typing import Any

import numpy as np

from brainrad.charts.chart import Cell, Heading, Table
from brainrad.core.arrays import Floats
from brainrad.models.predictors import Linear, PairwiseSVM
from brainrad.models.steps import WAVELET_OUTPUTS, LinearProjection, Standardize
from brainrad.report.describe.formulas import formula
from brainrad.report.describe.performance import with_columns
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.logistic_models import LogisticModel, log_odds
from brainrad.training.run import TrainingRun

# A model with more terms than this is a table to look up.
_MAX_IN_A_SENTENCE, _MAX_PRINTED = 10, 40


def _weights(run: TrainingRun) -> tuple[Floats, Floats] | None:
    """Each class's weights on the z-scores and its intercept, with the calibration multiplied in."""
    predictor, calibration = run.pipeline.predictor, run.pipeline.calibration
    if isinstance(predictor, Linear):
        weights, intercepts = predictor.weights, predictor.intercepts
    elif isinstance(predictor, PairwiseSVM) and predictor.vectors is None and predictor.classes == 2:
        weights, intercepts = np.outer([1, 0], predictor.weights), np.append(predictor.intercepts, 0)
    else:
        return None
    for step in run.fit.view.steps:
        if isinstance(step, LinearProjection):
            weights, intercepts = weights @ step.weights, weights @ step.offsets + intercepts
    if calibration:
        weights, intercepts = calibration.slope * weights, calibration.slope * intercepts + calibration.intercepts
    return (weights[1:] - weights[0], intercepts[1:] - intercepts[0]) if len(weights) == 2 else (weights, intercepts)


def _terms(run: TrainingRun) -> list[dict[str, Any]]:
    """What each weight multiplies: a z-score, with its mean and SD and the value that stands in for a missing one."""
    view, prepared = run.fit.view, run.fitter.preparation
    if view.steps and isinstance(scale := view.steps[-1], Standardize):
        outputs = zip(WAVELET_OUTPUTS, scale.mean.tolist(), scale.sd.tolist(), strict=True)
        return [{"term": f"wavelet {name}", "mean": mean, "sd": sd, "if_missing": None} for name, mean, sd in outputs]
    return [
        {
            "term": run.fitter.term(c),
            "mean": float(prepared.scale.mean[c]),
            "sd": float(prepared.scale.sd[c]),
            "if_missing": float(prepared.fill[c]),
        }
        for c in view.columns
    ]


def describe_equation(run: TrainingRun) -> Findings:
    if (found := _weights(run)) is None:
        return Findings(metrics={"equation": None})
    (weights, intercepts), classes = found, run.model.classes
    labels = list(classes)[-len(weights) :]
    terms: list[dict[str, Any]] = [
        term | {"coefficients": dict(zip(labels, own.tolist(), strict=True))}
        for term, own in zip(_terms(run), weights.T, strict=True)
        if own.any()
    ]
    terms.sort(key=lambda term: -max(map(abs, term["coefficients"].values())))
    metrics = {"equation": {"intercepts": dict(zip(labels, intercepts.tolist(), strict=True)), "terms": terms}}
    if isinstance(run.fit, LogisticModel):
        # Its formula stands with those of the other logistic models.
        return Findings(metrics=metrics)
    sum_of_terms = "the intercept plus the sum of each coefficient times its term's z-score"
    words = (
        f"A class's score is {sum_of_terms}, and its probability is exp(score) over the sum of those of all classes."
    )
    if len(labels) == 1:
        if len(terms) <= _MAX_IN_A_SENTENCE:
            pairs = ((f"z({term['term']})", term["coefficients"][labels[0]]) for term in terms)
            sum_of_terms = formula(intercepts[0], pairs)
        words = f"The log odds of {classes[labels[0]]} are {sum_of_terms}. The probability is 1 / (1 + exp(−log odds))."
    caption = f"z = (value − mean) / SD{', after ComBat' if run.settings.combat else ''}. The calibration is included."
    if run.fit.view.steps:
        caption += " The wavelet outputs are computed from the features by model.brainrad."
    table = Table(
        key="equation",
        title="Coefficients of the deployed model",
        caption=f"{caption} The CSV has every digit.",
        columns=("Term", *(Heading(label, group="Coefficient") for label in labels), "Mean", "SD", "If missing"),
        rows=(
            ("Intercept", *intercepts.tolist(), None, None, None),
            *((t["term"], *t["coefficients"].values(), t["mean"], t["sd"], t["if_missing"]) for t in terms),
        ),
        appendix=len(terms) > _MAX_PRINTED,
    )
    return Findings(
        sections=(Section(title="The deployed model in full", paragraphs=(words,), charts=(table,)),),
        metrics=metrics,
        evidence={"final_model": f"{run.model.provenance} Its coefficients, means and SDs are in tables/equation.csv."},
    )


def with_scores(predictions: Table, run: TrainingRun) -> Table:
    """Add each patient's log odds, rad-score and risk by each logistic model, from models that had not seen them."""
    if len(run.model.classes) > 2:
        return predictions
    columns: dict[str, dict[str, Cell]] = {}
    for key, cohort in run.predictions.items():
        scores, models = {"log_odds": log_odds(cohort)}, run.logistic.cohorts[key] if run.logistic else {}
        if "radiomic" in models:
            scores["rad_score"] = log_odds(models["radiomic"])
        scores |= {f"risk_{name}": one.probabilities[0, :, 1] for name, one in models.items()}
        for name, values in scores.items():
            columns.setdefault(name, {}).update(zip(map(str, cohort.patients), values.tolist(), strict=True))
    return with_columns(predictions, columns)
