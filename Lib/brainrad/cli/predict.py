"""`brainrad predict`: apply a model to one patient, or to each row of a table."""

import argparse
import json
import math
import sys
import textwrap
from dataclasses import asdict, replace
from typing import Any

from brainrad.cli.options import add_json, add_model, add_overwrite, add_regions
from brainrad.core.case import SEQUENCES
from brainrad.core.errors import InputError
from brainrad.core.files import check_free
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.wording import class_name, model_facts, percent, span, sure_lines
from brainrad.studies.patient import predict, recipe_of, with_ranges
from brainrad.studies.shipped import load_model

_ONE_PATIENT = (
    *map(str.lower, SEQUENCES),
    *("tumor", "tumor_segment", "parenchyma", "parenchyma_segment", "drawn_on", "lesion", "set", "ranges"),
    *("report", "patient"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    for sequence in SEQUENCES:
        parser.add_argument(f"--{sequence.lower()}", metavar="F", help=f"the {sequence} file or DICOM folder")
    for region in ("tumor", "parenchyma"):
        own = f"the {region} mask; repeat as SEQUENCE=MASK where a sequence has its own"
        parser.add_argument(f"--{region}", metavar="MASK", action="append", help=own)
    add_regions(parser)
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", help="a clinical value, such as age=4.5")
    parser.add_argument(
        "--ranges",
        action="store_true",
        help="measure again with small changes of the outlines (always done for ratios and for a report)",
    )
    parser.add_argument("--report", metavar="FILE", help="write a one-page HTML report")
    parser.add_argument("--patient", metavar="ID", help="what the report and the JSON call the patient")
    add_overwrite(parser)
    parser.add_argument("--table", metavar="TABLE", help="predict each row of a feature table, in place of images")
    parser.add_argument("--id", metavar="COL", help="the table's column of patient ids")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    model = load_model(args.model)
    if args.table:
        predictions = _table(model, args)
        print(_json([_plain(p) for p in predictions]) if args.json else _table_text(predictions))
    else:
        prediction = _patient(model, args)
        print(_json(_plain(prediction)) if args.json else _text(prediction))
    return 0


def _table(model: Model, args: argparse.Namespace) -> list[Prediction]:
    from brainrad.cohort.predict import predict_table
    from brainrad.cohort.read import read_table

    if extra := [name for name in _ONE_PATIENT if getattr(args, name)]:
        raise InputError(f"--{extra[0].replace('_', '-')} is for one patient's images, and cannot go with --table.")
    return predict_table(model, read_table(args.table, id_column=args.id))


def _patient(model: Model, args: argparse.Namespace) -> Prediction:
    from brainrad.imaging.case import read_case

    recipe = recipe_of(model)
    volumes = {sequence: path for sequence in SEQUENCES if (path := getattr(args, sequence.lower()))}
    if not volumes or not args.tumor:
        options = ", ".join(f"--{sequence.lower()}" for sequence in model.needed_sequences or recipe.sequences)
        raise InputError(f"Give the patient's volumes ({options}) and --tumor MASK, or give --table.")
    if args.report:
        # A missing package or a taken name should not wait for the measurement.
        from brainrad.report.patient import check_report_name, write_patient_report

        check_report_name(args.report)
        check_free(args.report, overwrite=args.overwrite)
    case = read_case(
        volumes,
        _masks("--tumor", args.tumor),
        tumor_segment=args.tumor_segment,
        parenchyma=_masks("--parenchyma", args.parenchyma) if args.parenchyma else None,
        parenchyma_segment=args.parenchyma_segment,
        drawn_on=args.drawn_on,
        align=args.align,
        lesion=args.lesion,
        clinical=_clinical(args.set or []),
    )
    prediction = replace(predict(model, case), patient=args.patient)
    if args.ranges or args.report or not (recipe.radiomics or recipe.directional or recipe.params):
        prediction = with_ranges(prediction, case)
    if args.report:
        write_patient_report(prediction, args.report, overwrite=args.overwrite)
        print(f"Wrote {args.report}", file=sys.stderr)
    return prediction


def _masks(option: str, given: list[str]) -> dict[str | None, str]:
    """Masks by sequence, with the one that serves all others under None."""
    masks: dict[str | None, str] = {}
    for text in given:
        name, equals, path = text.partition("=")
        sequence = name.upper() if equals and name.upper() in SEQUENCES else None
        if sequence in masks:
            raise InputError(
                f"{option} is given twice for {sequence or 'all sequences'}. Write {option} ADC=MASK for one."
            )
        masks[sequence] = path if sequence else text
    return masks


def _clinical(given: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"--set takes NAME=VALUE, such as age=4.5, but was given {text!r}.")
        if name.casefold() in map(str.casefold, values):
            raise InputError(f"--set gives {name} twice.")
        values[name] = value
    return values


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def _plain(prediction: Prediction) -> dict[str, Any]:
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


def _text(prediction: Prediction) -> str:
    model, rows = prediction.model, []
    width = max(len(class_name(model, label)) for label in model.classes)
    for label, p in sorted((prediction.probabilities or {}).items(), key=lambda item: -item[1]):
        moved = f"  ({span(*prediction.ranges[label])})" if prediction.ranges else ""
        rows.append(f"  {class_name(model, label):<{width}} {percent(p):>5}{moved}")
    values = [(column.name, prediction.features.get(column.name)) for column in model.used]
    shown = ", ".join(f"{name}={v:.3g}" if isinstance(v, float) else f"{name}={v}" for name, v in values)
    return _paragraphs(
        [SYNTHETIC] * prediction.synthetic,
        [prediction.verdict, *rows],
        [f"Warning: {warning}" for warning in prediction.warnings],
        list(sure_lines(prediction)),
        [f"Inputs: {shown if len(values) <= 12 else f'{len(values)}, which --json lists'}.", *prediction.notes],
        _facts(model),
        [RESEARCH_ONLY],
    )


def _table_text(predictions: list[Prediction]) -> str:
    model = predictions[0].model
    common = [w for w in predictions[0].warnings if all(w in p.warnings for p in predictions)]
    rows = [["patient", *model.classes, "call"]]
    for p in predictions:
        cells = [percent(p.probabilities[label]) if p.probabilities else "-" for label in model.classes]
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
