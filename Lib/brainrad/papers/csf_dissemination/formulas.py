"""The rad-score and the three logistic models, written out with their odds ratios."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brainrad.charts.cells import number
from brainrad.charts.chart import Bars, Cell, Chart, Table
from brainrad.charts.colors import class_colors
from brainrad.core.arrays import Floats
from brainrad.papers.csf_dissemination.cohorts import candidates
from brainrad.report.describe.selection import frequency_charts, lasso_charts
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.logistic import LogisticFit, fit_logistic
from brainrad.studies.search import Candidate
from brainrad.training.candidates import fit_candidate
from brainrad.training.fit import RAD_SCORE, Fitter
from brainrad.training.run import TrainingRun

_INTERCEPT = "intercept"


def formula(intercept: float, terms: Iterable[tuple[str, float]]) -> str:
    parts = (f" {'−' if weight < 0 else '+'} {abs(weight):.4g} × {name}" for name, weight in terms)
    return f"{intercept:z.4g}".replace("-", "−") + "".join(parts)


@dataclass(frozen=True, eq=False, kw_only=True)
class Equation:
    """A logistic model, the intercept first. `wald` is None where its coefficients have no standard errors."""

    name: str
    terms: tuple[str, ...]
    coefficients: Floats
    wald: LogisticFit | None = None
    # Why it is not what its name promises.
    remark: str = ""

    @property
    def is_rad_score(self) -> bool:
        """Whether it takes the LASSO's log odds as they are, and so estimates nothing of its own."""
        return self.coefficients.tolist() == [0, 1]

    def __str__(self) -> str:
        names = (f"[{term}]" if " = " in term else term for term in self.terms[1:])
        written = formula(self.coefficients[0], zip(names, self.coefficients[1:], strict=True))
        written = RAD_SCORE if self.is_rad_score else written
        return f"{self.name.capitalize()} model: log odds = {written}. {self.remark}".strip()

    def records(self) -> list[dict[str, Any]]:
        with np.errstate(over="ignore"):
            ratios, limits = np.exp(self.coefficients), self.wald and np.exp(self.wald.intervals).tolist()
        return [
            {
                "term": term,
                "coefficient": float(self.coefficients[i]),
                "standard_error": self.wald and float(self.wald.errors[i]),
                "odds_ratio": float(ratios[i]) if i else None,
                "odds_ratio_ci": limits[i] if limits and i else None,
                "p": self.wald and float(self.wald.p_values[i]),
            }
            for i, term in enumerate(self.terms)
        ]


def equation(fitter: Fitter, candidate: Candidate) -> Equation:
    """The very model that the fitter deploys for `candidate`."""
    fit, name = fit_candidate(fitter, candidate), candidate.classifier
    x, terms = fit.view.apply(fitter.z), fit.view.steps[-1].names  # type: ignore[union-attr]
    scored, wald, remark = len(terms) != len(fitter.screened) * (name != "radiomic"), None, ""
    if scored and len(terms) == 1:
        remark = "No clinical variable passed the screening, so it is the radiomic model." * (name == "combined")
    elif not terms:
        remark = "No clinical variable passed the screening, so it gives everybody the same risk."
    else:
        if scored:
            x[:, 0] = fitter.out_of_fold_rad_score
        elif name == "combined":
            remark = "The rad-score did not raise the risk in patients that it had not seen, and was left out. "
        if not (wald := fit_logistic(x, fitter.data.y)):
            remark += "Its terms separate the outcomes or repeat each other, so it is a ridge fit without intervals."
    coefficients = np.array([fit.classifier.intercepts[1], *fit.classifier.weights[1]])
    return Equation(name=name, terms=(_INTERCEPT, *terms), coefficients=coefficients, wald=wald, remark=remark)


def _equations(fitter: Fitter, three: Sequence[Candidate]) -> list[Equation]:
    """The radiomic model takes the LASSO's scale as it is, so its odds ratio comes from a fit of its own."""
    equations = [equation(fitter, candidate) for candidate in three]
    if wald := fit_logistic(fitter.out_of_fold_rad_score, fitter.data.y):
        terms = (_INTERCEPT, RAD_SCORE)
        equations.append(Equation(name="radiomic, refitted", terms=terms, coefficients=wald.coefficients, wald=wald))
    return equations


def _odds_row(name: str, term: dict[str, Any]) -> tuple[Cell, ...]:
    limits = term["odds_ratio_ci"] and " to ".join(map(number, term["odds_ratio_ci"]))
    figures = (term[key] for key in ("term", "coefficient", "standard_error", "odds_ratio"))
    return (name.capitalize(), *figures, limits, term["p"])


def _rad_score(fitter: Fitter) -> list[dict[str, Any]]:
    """Its features, by the size of their weights."""
    weights, scale = fitter.lassos[0].weights[np.searchsorted(fitter.stable, fitter.selected)], fitter.preparation.scale
    features = [
        {"feature": fitter.data.columns[c].name, "weight": float(w), "mean": scale.mean[c], "sd": scale.sd[c]}
        for c, w in zip(fitter.selected, weights, strict=True)
    ]
    return sorted(features, key=lambda feature: -abs(feature["weight"]))


def _charts(fitter: Fitter, equations: Sequence[Equation]) -> tuple[Chart, ...]:
    features, classes = _rad_score(fitter), fitter.data.classes
    colors = list(class_colors(list(classes)).values())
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
            caption=f"z = (value − mean) / SD{', after ComBat' * fitter.settings.combat}. The CSV has every digit.",
            columns=("Feature", "Coefficient", "Mean", "SD"),
            rows=tuple(tuple(one.values()) for one in features),
        ),
        Table(
            key="odds-ratios",
            title="Odds ratios",
            caption=(
                "Per unit of a number, and against the commonest level of a category. Wald's intervals do not allow"
                " for the screening, so they are somewhat narrow. The radiomic model takes the rad-score as the LASSO"
                " scaled it; its odds ratio is that of a refit on the rad-score alone."
            ),
            columns=("Model", "Term", "Coefficient", "Standard error", "Odds ratio", "95% CI", "p"),
            rows=tuple(_odds_row(e.name, term) for e in equations if not e.is_rad_score for term in e.records()),
        ),
    )


def formulas(fitter: Fitter, three: Sequence[Candidate]) -> tuple[Section, dict[str, Any]]:
    """For the report, and for metrics.json."""
    equations, features, intercept = _equations(fitter, three), _rad_score(fitter), fitter.lassos[0].intercept
    written = formula(intercept, ((f"z({one['feature']})", one["weight"]) for one in features))
    key = "The risk is 1 / (1 + exp(−log odds))."
    if any(" = " in term for one in equations for term in one.terms):
        key += " A term in square brackets is 1 where it holds, and otherwise 0."
    if len(three) == 1:
        key += " The table has no clinical columns, so there is no clinical or combined model."
    section = Section(
        title="Formulas and odds ratios",
        paragraphs=(f"Rad-score = {written}.", *map(str, equations[: len(three)]), key),
        charts=_charts(fitter, equations),
    )
    return section, {
        "rad_score": {"intercept": intercept, "features": features},
        "logistic": {one.name: one.records() for one in equations},
    }


def describe_formulas(run: TrainingRun) -> Findings:
    section, metrics = formulas(run.fitter, candidates(run))
    choice = run.nested.choice.candidate
    remark = equation(run.fitter, choice).remark if choice.features == RAD_SCORE else ""
    return Findings(
        sections=(replace(section, charts=(*lasso_charts(run), *section.charts, frequency_charts(run)[1])),),
        metrics=metrics,
        evidence={"explanation": "The rad-score's coefficients, each model's formula and its odds ratios are given."},
        warnings=(f"About the {choice.title}: {remark.strip()}",) if remark else (),
    )
