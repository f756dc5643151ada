"""Plain sentences about a model and a prediction, the same in the panel, the terminal and the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from brainrad.models.domain import Outside
from brainrad.models.model import Model
from brainrad.models.reference import COVERAGE

if TYPE_CHECKING:
    from brainrad.models.prediction import Prediction

HOLDS_ROWS = "This model keeps the feature values of training patients. Share it only as you would share their data."


def listed(names: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, cut short where there are many."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model knows."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def class_name(model: Model, label: str) -> str:
    """The full name with its label, such as `medulloblastoma (MB)`."""
    name = model.classes[label]
    return name if name.casefold() == label.casefold() else f"{name} ({label})"


def diagnosis(model: Model, probabilities: Mapping[str, float], call: str) -> str:
    if model.threshold is None:
        return f"Most likely {class_name(model, call)}, at {percent(probabilities[call])}."
    positive = list(model.classes)[-1]
    side = "at or above" if call == positive else "below"
    return (
        f"Probability of {model.classes[positive]}: {percent(probabilities[positive])}. That is {side} the model's"
        f" threshold of {percent(model.threshold)}, so its call is {class_name(model, call)}."
    )


def out_of_range(why: Outside) -> str:
    names = [outlier.name for outlier in why.outliers]
    return f"Outside this model's range, so there is no diagnosis. Responsible: {listed(names)}."


def range_advice(model: Model, why: Outside) -> str:
    values = "; ".join(f"{o.name} is {o.value:.3g} (expected {o.low:.3g} to {o.high:.3g})" for o in why.outliers)
    clinical = {column.name for column in model.needed_clinical}
    if why.swapped:
        advice = f"It looks as if {why.swapped} are swapped."
    elif all(outlier.name in clinical for outlier in why.outliers):
        advice = "Check the clinical values and their units."
    else:
        advice = "Check that each volume and region has the right role, and was made as the training cohort's were."
    return f"The patient is outside this model's range: {values}. {advice}"


def span(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys([percent(low), percent(high)]))


def sure_lines(prediction: Prediction) -> tuple[str, ...]:
    """How sure a prediction is, and why it was made."""
    lines = []
    if prediction.plausible:
        names = [prediction.model.classes[label] for label in prediction.plausible]
        lines.append(f"Cannot be ruled out at {COVERAGE:.0%}: {listed(names)}.")
    if prediction.ranges and prediction.call:
        moved = span(*prediction.ranges[prediction.call])
        lines.append(f"With small changes of the outlines, the probability of {prediction.call} is {moved}.")
    if why := prediction.explanation:
        for label, other, sign in ((why.first, why.second, 1), (why.second, why.first, -1)):
            names = [part.name for part in why.contributions if sign * part.log_odds >= 0.1][:3]
            lines += [f"For {label} against {other}: {listed(names)}."] if names else []
    return tuple(lines)


def model_facts(model: Model) -> dict[str, str]:
    """What a reader must know wherever a model is applied, by heading."""
    facts = {
        "Model": model.title,
        "Tumor means": model.recipe.tumor_includes if model.recipe else "not recorded in the model's training table",
        "Trained on": model.provenance,
        "Validation": model.validation.summary,
        "Limits": " ".join([*model.limits, *[HOLDS_ROWS] * (model.holds_rows and HOLDS_ROWS not in model.limits)]),
    }
    return {heading: text for heading, text in facts.items() if text}
