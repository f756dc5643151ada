"""What `brainrad predict` prints."""

import json
import math
import textwrap
from dataclasses import asdict
from typing import Any

from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.wording import class_name, model_facts, percent, span, three_digits, uncertainty_sentences


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def record(prediction: Prediction) -> dict[str, Any]:
    model, why = prediction.model, prediction.explanation
    return {
        **({} if prediction.patient is None else {"patient": prediction.patient}),
        "verdict": prediction.verdict,
        "probabilities": prediction.probabilities,
        "call": prediction.call,
        "plausible": prediction.plausible or None,
        "ranges": prediction.ranges or None,
        "outliers": [asdict(outlier) for outlier in prediction.outliers],
        "explanation": why and asdict(why),
        **({"nomogram": prediction.nomogram and asdict(prediction.nomogram)} if model.nomogram else {}),
        **({"published_rad_score": prediction.published and asdict(prediction.published)} if model.published else {}),
        "features": {
            n: None if isinstance(v, float) and not math.isfinite(v) else v for n, v in prediction.features.items()
        },
        "warnings": [*[SYNTHETIC] * prediction.synthetic, *prediction.warnings],
        "notes": prediction.notes,
        "synthetic": prediction.synthetic,
        "model": {
            "study": model.study,
            "title": model.title,
            "classes": model.classes,
            "threshold": model.threshold,
            "tumor_includes": model.recipe and model.recipe.tumor_includes,
            "provenance": model.provenance,
            "validation": asdict(model.validation),
            "limits": model.limits,
            "holds_rows": model.holds_rows,
        },
    }


def _paragraphs(*blocks: list[str]) -> str:
    def wrap(line: str) -> str:
        return textwrap.fill(line, 110, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)

    return "\n\n".join("\n".join(map(wrap, block)) for block in blocks if block)


def _facts(*models: Model) -> list[str]:
    """The shipped model has a validation for each set of sequences."""
    facts = dict.fromkeys(fact for model in models for fact in model_facts(model).items())
    order = list(model_facts(models[0]))
    return [f"{heading}: {text}" for heading, text in sorted(facts, key=lambda fact: order.index(fact[0]))]


def patient_text(prediction: Prediction) -> str:
    model, rows = prediction.model, []
    width = max(len(class_name(model, label)) for label in model.classes)
    for label, p in sorted((prediction.probabilities or {}).items(), key=lambda item: -item[1]):
        moved = f"  ({span(*prediction.ranges[label])})" if prediction.ranges else ""
        rows.append(f"  {class_name(model, label):<{width}} {percent(p):>5}{moved}")
    values = [(column.name, prediction.features.get(column.name)) for column in model.used]
    shown = ", ".join(f"{name}={three_digits(v)}" if isinstance(v, float) else f"{name}={v}" for name, v in values)
    untried = (
        ["Add --ranges to see how small changes of the outlines move this."] if rows and not prediction.ranges else []
    )
    return _paragraphs(
        [SYNTHETIC] * prediction.synthetic,
        [prediction.verdict, *rows],
        [f"Warning: {warning}" for warning in prediction.warnings],
        [*uncertainty_sentences(prediction), *untried],
        [f"Inputs: {shown if len(values) <= 12 else f'{len(values)}, which --json lists'}.", *prediction.notes],
        _facts(model),
        [RESEARCH_ONLY],
    )


def table_text(predictions: list[Prediction]) -> str:
    model = predictions[0].model
    common = [w for w in predictions[0].warnings if all(w in p.warnings for p in predictions)]
    rows = [["patient", *model.classes, *["published percentile"] * bool(model.published), "call"]]
    for p in predictions:
        cells = [percent(p.probabilities[label]) if p.probabilities else "-" for label in model.classes]
        cells += [f"{p.published.percentile:.0f}" if p.published else "-"] * bool(model.published)
        others = [label for label in p.plausible if label != p.call]
        call = p.call or ("out of range" if p.outliers else "not scored")
        rows.append([str(p.patient), *cells, call + (f" (not ruled out: {', '.join(others)})" if others else "")])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([r[0].ljust(widths[0]), *map(str.rjust, r[1:-1], widths[1:]), r[-1]]) for r in rows]
    warnings = [f"Warning: {w}" for w in common]
    warnings += [f"Warning for {p.patient}: {w}" for p in predictions for w in p.warnings if w not in common]
    scored = [p.model for p in predictions if p.probabilities or p.outliers]
    tail = _paragraphs(warnings, list(predictions[0].notes), _facts(*scored), [RESEARCH_ONLY])
    return "\n\n".join([*[SYNTHETIC] * predictions[0].synthetic, "\n".join(lines), tail])
