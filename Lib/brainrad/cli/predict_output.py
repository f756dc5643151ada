"""What `brainrad predict` prints."""

import json
import textwrap
from typing import Any

from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.wording import class_name, model_facts, three_digits, uncertainty_sentences


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def _paragraphs(*blocks: list[str]) -> str:
    def wrap(line: str) -> str:
        return textwrap.fill(line, 110, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)

    return "\n\n".join("\n".join(map(wrap, block)) for block in blocks if block)


def _facts(*models: Model) -> list[str]:
    """List each fact once. A model that takes subsets of its inputs has a validation for each."""
    facts = dict.fromkeys(fact for model in models for fact in model_facts(model).items())
    order = list(model_facts(models[0]))
    return [f"{heading}: {text}" for heading, text in sorted(facts, key=lambda fact: order.index(fact[0]))]


def patient_text(prediction: Prediction) -> str:
    """Lay out one patient's prediction for a terminal."""
    model, rows = prediction.model, []
    width = max(len(class_name(model, label)) for label in model.classes)
    for label in prediction.shown:
        moved = f"  ({span})" if (span := prediction.range_of(label)) else ""
        rows.append(f"  {class_name(model, label):<{width}} {prediction.percent_of(label):>5}{moved}")
    values = [(column.name, prediction.features.get(column.name)) for column in model.used]
    shown = ", ".join(f"{name}={three_digits(v)}" if isinstance(v, float) else f"{name}={v}" for name, v in values)
    reasons = list(uncertainty_sentences(prediction))
    if rows and not prediction.ranges:
        reasons.append("Add --ranges to see how small changes of the outlines move this.")
    return _paragraphs(
        [SYNTHETIC] if prediction.synthetic else [],
        [prediction.verdict, *rows],
        [f"Warning: {warning}" for warning in prediction.warnings],
        reasons,
        [f"Inputs: {shown if len(values) <= 12 else f'{len(values)}, which --json lists'}.", *prediction.notes],
        _facts(model),
        [RESEARCH_ONLY],
    )


def _why_no_call(prediction: Prediction) -> str:
    checks = listed(dict.fromkeys(objection.check for objection in prediction.objections))
    return {"": "not scored", "range": "out of range"}.get(checks, f"no diagnosis ({checks})")


def table_text(predictions: list[Prediction]) -> str:
    """Lay out one line per patient, and then the warnings and the model's facts."""
    model = predictions[0].model
    common = [w for w in predictions[0].warnings if all(w in p.warnings for p in predictions)]
    rows = [["patient", *model.classes, *("published percentile" for _ in model.extras), "call"]]
    for p in predictions:
        cells = [p.percent_of(label) if p.probabilities else "-" for label in model.classes]
        cells += [f"{rank.percentile:.0f}" if rank else "-" for rank in p.extras.values()]
        others = [label for label in p.plausible if label != p.call]
        call = p.call or _why_no_call(p)
        rows.append([str(p.patient), *cells, call + (f" (not ruled out: {', '.join(others)})" if others else "")])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([r[0].ljust(widths[0]), *map(str.rjust, r[1:-1], widths[1:]), r[-1]]) for r in rows]
    warnings = [f"Warning: {w}" for w in common]
    warnings += [f"Warning for {p.patient}: {w}" for p in predictions for w in p.warnings if w not in common]
    scored = [p.model for p in predictions if p.probabilities or p.objections]
    turned_away = [f"{p.patient}: {p.verdict}" for p in predictions if _why_no_call(p).startswith("no diagnosis")]
    tail = _paragraphs(turned_away, warnings, list(predictions[0].notes), _facts(*scored), [RESEARCH_ONLY])
    text = "\n".join([*lines, "", tail])
    return f"{SYNTHETIC}\n\n{text}" if predictions[0].synthetic else text
