"""`brainrad predict`: apply a model to one patient, or to each row of a table."""

import argparse
import sys
from dataclasses import replace

from brainrad.cli.options import add_json, add_model, add_overwrite, add_regions
from brainrad.cli.predict_output import as_json, patient_text, record, table_text
from brainrad.core.case import SEQUENCES
from brainrad.core.errors import InputError
from brainrad.core.files import check_free
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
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
        print(as_json([record(p) for p in predictions]) if args.json else table_text(predictions))
    else:
        prediction = _patient(model, args)
        print(as_json(record(prediction)) if args.json else patient_text(prediction))
    return 0


def _table(model: Model, args: argparse.Namespace) -> list[Prediction]:
    from brainrad.tables.predict import predict_table
    from brainrad.tables.read import read_table

    if extra := [name for name in _ONE_PATIENT if getattr(args, name)]:
        raise InputError(f"--{extra[0].replace('_', '-')} is for one patient's images, and cannot go with --table.")
    table = read_table(args.table, id_column=args.id)
    predictions = predict_table(model, table)
    for patient, reason in table.left_out.items():
        print(f"Left out {patient}: {reason}", file=sys.stderr)
    return predictions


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
