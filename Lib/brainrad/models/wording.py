"""Plain sentences about a model and a prediction, the same in the panel, the terminal and the report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from brainrad.core.text import listed
from brainrad.models.domain import Outlier, OutOfRange
from brainrad.models.inputs import RATIO
from brainrad.models.model import Model
from brainrad.models.reference import COVERAGE

if TYPE_CHECKING:
    from brainrad.models.prediction import Prediction

# The log odds from which a feature is said to speak for a class.
MIN_LOG_ODDS_SHOWN = 0.1
# The probability from which the verdict names the runner-up too.
_RIVAL = 0.2
HOLDS_ROWS = "This model keeps the feature values of training patients. Share it only as you would share their data."


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model knows."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def three_digits(value: float) -> str:
    """Three significant digits, with an exponent only for the very large and small."""
    return f"{float(f'{value:.3g}'):g}"


def readable(name: str) -> str:
    """A column's name in words that can wrap."""
    return name.replace("_original_", " ").replace(RATIO, " ratio").replace("_", " ")


def class_name(model: Model, label: str) -> str:
    """The full name with its label, such as `medulloblastoma (MB)`."""
    name = model.classes[label]
    return name if name.casefold() == label.casefold() else f"{name} ({label})"


def outcome_name(model: Model) -> str:
    """The positive class, for a sentence in which a bare code such as 1 would not read."""
    name = list(model.classes.values())[-1]
    return f"label {name}" if name.isdigit() or name.casefold() in ("yes", "true", "positive", "present") else name


def diagnosis(model: Model, probabilities: Mapping[str, float], call: str) -> str:
    if model.threshold is None:
        rivals = [label for label, p in probabilities.items() if label != call and p >= _RIVAL]
        labels = [call, *sorted(rivals, key=lambda label: -probabilities[label])[:1]]
        parts = [f"{class_name(model, label)}, at {percent(probabilities[label])}" for label in labels]
        return f"Most likely {'; then '.join(parts)}."
    positive = list(model.classes)[-1]
    close = percent(probabilities[positive]) == percent(model.threshold)
    side = "at or above" if call == positive else "just below" if close else "below"
    return (
        f"Probability of {outcome_name(model)}: {percent(probabilities[positive])}. That is {side} the model's"
        f" threshold of {percent(model.threshold)}, so its call is {class_name(model, call)}."
    )


def out_of_range(why: OutOfRange) -> str:
    names = [readable(outlier.name) for outlier in why.outliers]
    return f"Outside this model's range, so there is no diagnosis. Responsible: {listed(names, 3)}."


def expected(outlier: Outlier) -> str:
    return f"{three_digits(outlier.low)} to {three_digits(outlier.high)}"


def range_advice(model: Model, why: OutOfRange) -> str:
    values = "; ".join(f"{o.name} is {three_digits(o.value)} (expected {expected(o)})" for o in why.outliers)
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


def uncertainty_sentences(prediction: Prediction) -> tuple[str, ...]:
    """How sure a prediction is, and why it was made."""
    lines = [plausible_line(prediction), _range_line(prediction)]
    if why := prediction.explanation:
        for label, other, sign in ((why.first, why.second, 1), (why.second, why.first, -1)):
            names = [readable(part.name) for part in why.contributions if sign * part.log_odds >= MIN_LOG_ODDS_SHOWN][
                :3
            ]
            lines.append(f"For {label} against {other}: {listed(names)}." if names else "")
        if why.start.log_odds > 0 > sum(part.log_odds for part in why.contributions):
            lines.append(f"Together the features lean toward {why.second}. The starting odds tip it to {why.first}.")
    return tuple(filter(None, [*lines, _points_line(prediction), published_line(prediction)]))


def _points_line(prediction: Prediction) -> str:
    if (reading := prediction.nomogram) is None:
        return ""
    parts = [f"{points:z.1f} for {readable(name)}" for name, points in reading.points.items()]
    return f"Nomogram: {reading.total:z.1f} points in total, from {listed(parts, len(parts))}."


def published_line(prediction: Prediction) -> str:
    """A rank, and a risk only where local outcomes gave the score one."""
    model, standing = prediction.model, prediction.published
    if standing is None or model.published is None:
        return ""
    rank = f"higher than about {standing.percentile:.0f}% of the {sum(model.counts)} training patients"
    risk = "It gives no risk, since it did not rise with dissemination in them"
    if standing.risk is not None:
        outcome = outcome_name(model)
        risk = f"Recalibrated on them, it alone would put the probability of {outcome} at {percent(standing.risk)}"
    if model.published.auc is not None and model.published.auc_ci:
        low, high = model.published.auc_ci
        risk += f" (cross-validated AUC {model.published.auc:.2f}, 95% CI {low:.2f} to {high:.2f})"
    return f"Published rad-score, which this model does not use: {standing.score:z.2f}, {rank}. {risk}."


def plausible_line(prediction: Prediction) -> str:
    """The conformal set, where the model has one."""
    names = [f"“{prediction.model.classes[label]}”" for label in prediction.plausible]
    if len(names) == 1:
        return f"At {COVERAGE:.0%} coverage, only {names[0]} cannot be ruled out."
    return f"At {COVERAGE:.0%} coverage, {listed(names)} cannot be ruled out." if names else ""


def _range_line(prediction: Prediction) -> str:
    """Of the probability that the verdict gives."""
    if not (prediction.ranges and prediction.call):
        return ""
    model = prediction.model
    label = prediction.call if model.threshold is None else list(model.classes)[-1]
    moved = span(*prediction.ranges[label])
    return f"With small changes of the outlines, the probability of {model.classes[label]} is {moved}."


def model_facts(model: Model) -> dict[str, str]:
    """What a reader must know wherever a model is applied, by heading."""
    limits = dict.fromkeys([*model.limits, HOLDS_ROWS] if model.holds_rows else model.limits)
    facts = {
        "Model": model.title,
        "Tumor region": model.recipe.tumor_includes if model.recipe else "not recorded in the model's training table",
        "Trained on": model.provenance,
        "Validation": model.validation.summary,
        "Limits": " ".join(limits),
    }
    return {heading: text for heading, text in facts.items() if text}
