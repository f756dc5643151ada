"""The rad-score and the logistic models, written out with their odds ratios and drawn as a nomogram."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from brainrad.charts.cells import number
from brainrad.charts.chart import Bars, Cell, Chart, Heading, Table
from brainrad.charts.colors import class_colors
from brainrad.charts.nomogram import nomogram_chart
from brainrad.core.arrays import Floats
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.logistic import LogisticFit
from brainrad.training.fit import Fitter
from brainrad.training.logistic_models import RAD_SCORE, LogisticComparison, LogisticModel, nomogram_axes
from brainrad.training.run import TrainingRun

# A term of a model with its coefficient and odds ratio, as metrics.json holds it.
Term = dict[str, Any]


def formula(intercept: float, terms: Iterable[tuple[str, float]]) -> str:
    parts = (f" {'−' if weight < 0 else '+'} {abs(weight):.4g} × {name}" for name, weight in terms)
    return f"{intercept:z.4g}".replace("-", "−") + "".join(parts)


def _is_rad_score(model: LogisticModel) -> bool:
    """Whether it takes the LASSO's log odds as they are, and so estimates nothing of its own."""
    return model.has_rad_score and not model.clinical.size


def _remark(name: str, model: LogisticModel) -> str:
    """Say why the model is not what its name promises, if it is not."""
    if not model.terms:
        return "No clinical variable passed the screening, so it gives everybody the same risk."
    if _is_rad_score(model):
        return "No clinical variable passed the screening, so it is the radiomic model." if name == "combined" else ""
    remarks = []
    if name == "combined" and not model.has_rad_score:
        remarks.append("The rad-score did not raise the risk in patients that it had not seen, and was left out.")
    if not model.wald:
        remarks.append("Its terms separate the outcomes or repeat each other, so it is a ridge fit without intervals.")
    return " ".join(remarks)


def _equation(name: str, model: LogisticModel) -> str:
    intercept, *weights = model.coefficients
    terms = (f"[{term}]" if " = " in term else term for term in model.terms)
    written = RAD_SCORE if _is_rad_score(model) else formula(intercept, zip(terms, weights, strict=True))
    return f"{name.capitalize()} model: log odds = {written}. {_remark(name, model)}".strip()


def _lesions_per_patient(fitter: Fitter) -> float:
    return len(fitter.data.groups) / len(set(fitter.data.groups))


def _terms(names: tuple[str, ...], coefficients: Floats, wald: LogisticFit | None, fitter: Fitter) -> list[Term]:
    # The fit took each lesion for a patient.
    wald = wald and replace(wald, errors=wald.errors * np.sqrt(_lesions_per_patient(fitter)))
    with np.errstate(over="ignore"):
        ratios, limits = np.exp(coefficients), np.exp(wald.intervals).tolist() if wald else None
    return [
        {
            "term": name,
            "coefficient": float(coefficients[i]),
            "standard_error": float(wald.errors[i]) if wald else None,
            "odds_ratio": float(ratios[i]) if i else None,
            "odds_ratio_ci": limits[i] if limits and i else None,
            "p": float(wald.p_values[i]) if wald else None,
        }
        for i, name in enumerate(("intercept", *names))
    ]


def _odds_row(name: str, term: Term) -> tuple[Cell, ...]:
    limits = term["odds_ratio_ci"] and " to ".join(map(number, term["odds_ratio_ci"]))
    figures = (term[key] for key in ("term", "coefficient", "standard_error", "odds_ratio"))
    return (name.capitalize(), *figures, limits, term["p"])


def _rad_score(fitter: Fitter) -> list[dict[str, Any]]:
    """The rad-score's features, by the size of their weights."""
    weights, scale = fitter.lasso_predictor.weights[1], fitter.preparation.scale
    features = [
        {"feature": fitter.term(c), "weight": float(w), "mean": scale.mean[c], "sd": scale.sd[c]}
        for c, w in zip(fitter.selected, weights, strict=True)
    ]
    return sorted(features, key=lambda feature: -abs(feature["weight"]))


def _charts(fitter: Fitter, estimated: Mapping[str, list[Term]]) -> tuple[Chart, ...]:
    features, classes = _rad_score(fitter), fitter.data.classes
    colors = list(class_colors(list(classes)).values())
    combat = ", after ComBat" if fitter.settings.combat else ""
    widened = " Standard errors are widened to count patients, not lesions." if _lesions_per_patient(fitter) > 1 else ""
    return (
        Bars(
            key="coefficients",
            title="The rad-score's features",
            caption=f"A positive coefficient raises the risk of the outcome {list(classes.values())[-1]}.",
            value_title="LASSO coefficient, per SD",
            names=tuple(one["feature"] for one in features),
            values=np.array([one["weight"] for one in features]),
            colors=tuple(colors[one["weight"] > 0] for one in features),
        ),
        Table(
            key="rad-score",
            title="The rad-score's coefficients and scales",
            caption=f"z = (value − mean) / SD{combat}. The CSV has every digit.",
            columns=("Feature", "Coefficient", "Mean", "SD"),
            rows=tuple(tuple(one.values()) for one in features),
        ),
        Table(
            key="odds-ratios",
            title="Odds ratios",
            caption=(
                "Per unit of a number, and against the commonest level of a category. Wald's intervals do not allow"
                " for a screening, so the combined model's are somewhat narrow."
                " The radiomic model takes the rad-score as the LASSO"
                f" scaled it; its odds ratio is that of a refit on the rad-score alone.{widened}"
            ),
            columns=("Model", "Term", "Coefficient", "Standard error", "Odds ratio", "95% CI", Heading("p", "p-value")),
            rows=tuple(_odds_row(name, term) for name, terms in estimated.items() for term in terms),
        ),
    )


def formulas(comparison: LogisticComparison) -> tuple[Section, dict[str, Any]]:
    """The models written out, for the report and for metrics.json."""
    fitter, models = comparison.fitter, comparison.models
    terms = {name: _terms(model.terms, model.coefficients, model.wald, fitter) for name, model in models.items()}
    if alone := comparison.rad_score_alone:
        terms["radiomic, refitted"] = _terms((RAD_SCORE,), alone.coefficients, alone, fitter)
    estimated = {name: own for name, own in terms.items() if name not in models or not _is_rad_score(models[name])}
    features, intercept = _rad_score(fitter), fitter.lassos[0].intercept
    written = formula(intercept, ((f"z({one['feature']})", one["weight"]) for one in features))
    key = "The risk is 1 / (1 + exp(−log odds))."
    if any(" = " in term for model in models.values() for term in model.terms):
        key += " A term in square brackets is 1 where it holds, and otherwise 0."
    if not fitter.data.having("clinical").size:
        key += " No clinical variable was used, so there is no clinical or combined model."
    section = Section(
        title="Formulas and odds ratios",
        paragraphs=(f"Rad-score = {written}.", *(_equation(name, model) for name, model in models.items()), key),
        charts=_charts(fitter, estimated),
    )
    return section, {"rad_score": {"intercept": intercept, "features": features}, "logistic": terms}


def describe_formulas(run: TrainingRun, comparison: LogisticComparison) -> Findings:
    section, metrics = formulas(comparison)
    deployed = run.nested.choice.candidate
    remark = _remark(deployed.classifier, run.fit) if isinstance(run.fit, LogisticModel) else ""
    return Findings(
        sections=(section,),
        metrics=metrics,
        evidence={"explanation": "The rad-score's coefficients, each model's formula and its odds ratios are given."},
        warnings=(f"About the {deployed.title}: {remark}",) if remark else (),
    )


def describe_nomogram(run: TrainingRun, comparison: LogisticComparison) -> Findings:
    """The deployed model's nomogram or, where another kind of model was deployed, that of the combined one."""
    deployed = run.nested.choice.candidate
    name = deployed.classifier if isinstance(run.fit, LogisticModel) else list(comparison.models)[-1]
    fit, auc, model = comparison.models[name], comparison.cohorts["train"][name].auc(), None
    if not fit.terms:
        words = f"No variable entered the {name} model, so it has no nomogram."
    elif run.model.nomogram:
        words, model = f"This is the deployed {name} model: its risks are those that a prediction gives.", run.model
    elif not auc or auc.low <= 0.5 or isinstance(run.fit, LogisticModel):
        words = f"The {name} model was not shown to beat chance, so no nomogram is drawn."
    else:
        words = (
            f"This is the {name} model. The deployed model is the {deployed.title}, so a prediction gives other risks."
            f" To deploy this one, name {name} as the classifier."
        )
        axes = nomogram_axes(fit, run.fitter, run.study)
        model = replace(run.model, pipeline=run.fitter.pipeline(fit), nomogram=axes, reference=None)
    charts = (nomogram_chart(model),) if model else ()
    return Findings(sections=(Section(title="Nomogram", paragraphs=(words,), charts=charts, main=("nomogram",)),))
