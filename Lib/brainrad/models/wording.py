"""Plain sentences about a model and a prediction, the same in the panel, the terminal and the report."""

import re
from collections.abc import Mapping

from brainrad.core.feature_names import CONTRASTS, split_feature_name
from brainrad.core.text import listed
from brainrad.models.explain import grouped
from brainrad.models.inputs import RATIO
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction, percent
from brainrad.models.reference import COVERAGE, Outlier, OutOfRange

# The log odds from which a feature is said to speak for a class.
MIN_LOG_ODDS_SHOWN = 0.1
# The probability from which the verdict names the runner-up too.
_MIN_RUNNER_UP = 0.2
HOLDS_ROWS = "This model keeps the feature values of training patients. Share it only as you would share their data."


def three_digits(value: float) -> str:
    """Write three significant digits, with an exponent only for the very large and small."""
    return f"{float(f'{value:.3g}'):g}"


def readable(name: str) -> str:
    """Write a column's name in words that can wrap."""
    parts = split_feature_name(name)
    if parts.family == CONTRASTS:
        what = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", parts.feature).lower()
        return f"{parts.sequence} {what} of {parts.region} to {parts.versus}"
    return name.replace("_original_", " ").replace(RATIO, " ratio").replace("_", " ")


def class_name(model: Model, label: str) -> str:
    """Give the full name with its label, such as "medulloblastoma (MB)"."""
    name = model.classes[label]
    return name if name.casefold() == label.casefold() else f"{name} ({label})"


def outcome_name(model: Model) -> str:
    """Name the positive class, for a sentence in which a bare code such as 1 would not read."""
    name = list(model.classes.values())[-1]
    return f"label {name}" if name.isdigit() or name.casefold() in ("yes", "true", "positive", "present") else name


def diagnosis(model: Model, probabilities: Mapping[str, float], call: str) -> str:
    """Word the verdict for a patient who is in range."""
    probabilities = model.shown(probabilities)
    if model.threshold is None:
        rivals = [label for label, p in probabilities.items() if label != call and p >= _MIN_RUNNER_UP]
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


def out_of_range_verdict(why: OutOfRange) -> str:
    """Word the verdict for a patient who is out of range."""
    names = [readable(outlier.name) for outlier in why.outliers]
    return f"Outside this model's range, so there is no diagnosis. Responsible: {listed(names, 3)}."


def prior_note(model: Model) -> str:
    """Say which mix of classes the user set, if any."""
    shares = [f"{label} {100 * share:.3g}%" if share else f"{label} ruled out" for label, share in model.prior.items()]
    return f"The probabilities are for this mix of classes: {', '.join(shares)}." if shares else ""


def expected(outlier: Outlier) -> str:
    """Write the values that the nearest class of training patients would have had."""
    return f"{three_digits(outlier.low)} to {three_digits(outlier.high)}"


def range_advice(model: Model, why: OutOfRange) -> str:
    """Say which values are out of range, and what to check."""
    values = "; ".join(f"{o.name} is {three_digits(o.value)} (expected {expected(o)})" for o in why.outliers)
    clinical = {column.name for column in model.needed_clinical}
    if why.swapped:
        advice = f"It looks as if {why.swapped} are swapped."
    elif all(outlier.name in clinical for outlier in why.outliers):
        advice = "Check the clinical values and their units."
    else:
        advice = "Check that each volume and region has the right role, and was made as the training cohort's were."
    return f"The patient is outside this model's range: {values}. {advice}"


def uncertainty_sentences(prediction: Prediction) -> tuple[str, ...]:
    """Say how sure a prediction is, why it was made, and what a published score says."""
    return tuple(filter(None, [plausible_line(prediction), *reason_sentences(prediction), published_line(prediction)]))


def reason_sentences(prediction: Prediction) -> tuple[str, ...]:
    """Say how far the outlines move a prediction, and which features speak for and against it."""
    lines = [_range_line(prediction)]
    if prediction.explanation:
        why = grouped(prediction.explanation)
        for label, other, sign in ((why.first, why.second, 1), (why.second, why.first, -1)):
            if names := [part.name for part in why.contributions if sign * part.log_odds >= MIN_LOG_ODDS_SHOWN]:
                lines.append(f"For {label} against {other}: {listed(map(readable, names[:3]))}.")
        if why.start.log_odds > 0 > sum(part.log_odds for part in why.contributions):
            lines.append(f"Together the features lean toward {why.second}. The starting odds tip it to {why.first}.")
    return tuple(filter(None, [*lines, _points_line(prediction)]))


def _points_line(prediction: Prediction) -> str:
    if (reading := prediction.nomogram) is None:
        return ""
    parts = [f"{points:z.1f} for {readable(name)}" for name, points in reading.points.items()]
    return f"Nomogram: {reading.total:z.1f} points in total, from {listed(parts, len(parts))}."


def published_line(prediction: Prediction) -> str:
    """Give the patient's rank on each published score, and a risk only where local outcomes gave the score one."""
    model, sentences = prediction.model, []
    for score, rank in zip(model.extras.values(), prediction.extras.values(), strict=True):
        if rank is None:
            continue
        outcome = outcome_name(model)
        place = f"higher than about {rank.percentile:.0f}% of the {sum(model.counts)} training patients"
        risk = f"It gives no risk, since it did not rise with {outcome} in them"
        if rank.risk is not None:
            risk = f"Recalibrated on them, it alone would put the probability of {outcome} at {percent(rank.risk)}"
        if score.auc is not None and score.auc_ci:
            risk += f" (cross-validated AUC {score.auc:.2f}, 95% CI {score.auc_ci[0]:.2f} to {score.auc_ci[1]:.2f})"
        sentences.append(f"{score.title}, which this model does not use: {rank.score:z.2f}, {place}. {risk}.")
        if model.recipe and model.recipe.has_sds and not score.squared:
            sentences.append(
                "This older model took two of the score's features as SDs in place of variances, which can move the"
                " rank by up to about 20 points. Train the model again to correct that."
            )
    return " ".join(sentences)


def plausible_line(prediction: Prediction) -> str:
    """Say where less certainty is shown than the model claims, and word the conformal set, where it has one."""
    return " ".join(filter(None, [_capped_line(prediction), _conformal_line(prediction)]))


def _capped_line(prediction: Prediction) -> str:
    most, top = prediction.model.max_shown, max((prediction.probabilities or {}).values(), default=0)
    if top <= most or percent(top) == percent(most):
        return ""
    return f"No more than {percent(most)} is shown, since that is how often the model's surest calls were right."


def _conformal_line(prediction: Prediction) -> str:
    names = [f"“{prediction.model.classes[label]}”" for label in prediction.plausible]
    if not names:
        return ""
    differential = f"only {names[0]}" if len(names) == 1 else listed(names)
    return (
        f"The differential holds {differential}. "
        f"It includes the true class in about {COVERAGE:.0%} of patients like the training patients."
    )


def _range_line(prediction: Prediction) -> str:
    """Give the range of the probability that the verdict names."""
    if not (prediction.ranges and prediction.call):
        return ""
    model = prediction.model
    label = prediction.call if model.threshold is None else list(model.classes)[-1]
    moved = prediction.range_of(label)
    return f"With small changes of the outlines, the probability of {model.classes[label]} is {moved}."


def model_facts(model: Model) -> dict[str, str]:
    """List what a reader must know wherever a model is applied, by heading."""
    limits = dict.fromkeys([*model.limits, HOLDS_ROWS] if model.holds_rows else model.limits)
    facts = {
        "Model": model.title,
        "Tumor region": model.recipe.tumor_includes if model.recipe else "not recorded in the model's training table",
        "Trained on": model.provenance,
        "Validation": model.validation.summary,
        "Limits": " ".join(limits),
    }
    return {heading: text for heading, text in facts.items() if text}
