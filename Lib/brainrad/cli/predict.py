"""`brainrad predict`: apply a model to one patient, or to each row of a table."""

import argparse
import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from brainrad.cli.options import add_json, add_model, add_options, assignments, options_from
from brainrad.cli.predict_output import as_json, patient_text, table_text
from brainrad.cli.spelling import with_flags
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR, Role
from brainrad.core.errors import InputError
from brainrad.core.files import check_output
from brainrad.core.options import ColumnOptions, OutputOptions, PredictOptions, RegionOptions, sequence_name
from brainrad.imaging.names import series_key
from brainrad.imaging.segments import region_file
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.prior import with_prior
from brainrad.studies.patient import predict, recipe_of
from brainrad.studies.shipped import load_model

_ONE_PATIENT = (
    *map(str.lower, SEQUENCES),
    *("tumor", "tumor_segment", "parenchyma", "parenchyma_segment", "drawn_on", "lesion", "set", "ranges"),
    *("folder", "scan", "regions", "report", "patient"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--folder", metavar="DIR", help="A patient's folder, in which to find the scans and the mask.")
    for sequence in SEQUENCES:
        parser.add_argument(f"--{sequence.lower()}", metavar="F", help=f"The {sequence} file or DICOM folder.")
    parser.add_argument("--scan", metavar="SEQUENCE=F", action="append", help="Any other sequence, such as SWI=F.")
    for region in ("tumor", "parenchyma"):
        own = f"The {region} mask. Repeat it as SEQUENCE=MASK where a sequence has its own."
        parser.add_argument(f"--{region}", metavar="MASK", action="append", help=own)
    add_options(parser, RegionOptions)
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", help="A clinical value, such as age=4.5.")
    parser.add_argument(
        "--ranges",
        action="store_true",
        help="Measure again with small changes of the outlines. This is always done for ratios and for a report.",
    )
    parser.add_argument("--report", metavar="FILE", help="Write a one-page HTML report.")
    parser.add_argument("--patient", metavar="ID", help="What the report and the JSON call the patient.")
    add_options(parser, PredictOptions)
    add_options(parser, OutputOptions, out=None)
    parser.add_argument("--table", metavar="TABLE", help="Predict each row of a feature table, in place of images.")
    add_options(parser, ColumnOptions, label_column=None, split_column=None, clinical=None)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    model = with_prior(load_model(args.model), "; ".join(args.prior or []))
    if args.table:
        predictions = _table(model, args)
        print(as_json([p.to_dict() for p in predictions]) if args.json else with_flags(table_text(predictions)))
    else:
        prediction = _patient(model, args)
        print(as_json(prediction.to_dict()) if args.json else with_flags(patient_text(prediction)))
    return 0


def _table(model: Model, args: argparse.Namespace) -> list[Prediction]:
    from brainrad.tables.predict import predict_table
    from brainrad.tables.read import read_table

    if extra := [name for name in _ONE_PATIENT if getattr(args, name)]:
        flag = "region" if extra[0] == "regions" else extra[0].replace("_", "-")
        raise InputError(f"--{flag} is for one patient's images, and cannot go with --table.")
    table = read_table(args.table, **options_from(args, ColumnOptions).given())
    print(replace(table, roles=table.roles.with_predictors(one.name for one in model.needed)).summary, file=sys.stderr)
    predictions = predict_table(model, table, accept=options_from(args, RegionOptions).accept)
    for patient, reason in table.left_out.items():
        print(with_flags(f"Left out {patient}: {reason}"), file=sys.stderr)
    return predictions


def _patient(model: Model, args: argparse.Namespace) -> Prediction:
    from brainrad.cohort.patient import find_patient, read_entry
    from brainrad.imaging.case import read_case

    recipe = recipe_of(model)
    volumes = {sequence: path for sequence in SEQUENCES if (path := getattr(args, sequence.lower()))}
    for name, path in assignments("--scan", args.scan or []).items():
        if volumes.setdefault(sequence_name(name), path) != path:
            raise InputError(f"{sequence_name(name)} is given twice.")
    if not (args.folder or (volumes and args.tumor)):
        needed = model.needed_sequences or recipe.sequences
        options = ", ".join(f"--{name.lower()}" if name in SEQUENCES else f"--scan {name}=F" for name in needed)
        raise InputError(f"Give the patient's volumes ({options}) and --tumor MASK, or give --folder or --table.")
    tumor = _masks("--tumor", args.tumor or [], [*volumes, *recipe.sequences])
    parenchyma = _masks("--parenchyma", args.parenchyma or [], [*volumes, *recipe.sequences])
    groups: dict[str | None, Mapping[Any, str]] = {None: volumes, TUMOR: tumor, PARENCHYMA: parenchyma}
    files = {Role(region, sequence): path for region, group in groups.items() for sequence, path in group.items()}
    region_options = options_from(args, RegionOptions)
    entry = find_patient(model, args.folder, region_options, files) if args.folder else None
    if entry:
        print("\n".join(entry.choices()), file=sys.stderr)
        _ask_to_choose(entry)
    if args.report:
        # A missing package or a taken name should not wait for the measurement.
        from brainrad.report.patient import check_report_name, write_patient_report

        check_report_name(args.report)
        inputs = [args.model, *(entry.files if entry else files).values()]
        inputs += [region_file(choice)[0] for choice in (region_options.regions or {}).values()]
        check_output(args.report, overwrite=args.overwrite, inputs=inputs)
    clinical = assignments("--set", args.set or [])
    if entry:
        case = read_entry(entry, recipe, entry.region_options(region_options), clinical)
    else:
        case = read_case(volumes, tumor, parenchyma=parenchyma or None, clinical=clinical, **region_options.given())
    prediction = replace(
        predict(model, case, ranges=True if args.ranges or args.report else None), patient=args.patient
    )
    if args.report:
        write_patient_report(prediction, args.report, overwrite=args.overwrite)
        print(f"Wrote {args.report}", file=sys.stderr)
    return prediction


def _ask_to_choose(entry: CohortEntry) -> None:
    """Refuse a folder in which several series fit one role, with the flags that would choose."""
    flags = []
    for role, paths in entry.candidates.items():
        if len(paths) > 1:
            name = role.region or str(role.sequence)
            flag = f"--{name.lower()} " if role.region or name in SEQUENCES else f"--scan {name}="
            own = f"{role.sequence}=" if role.region and role.sequence else ""
            flags.append(f'{flag}"{own}{series_key(paths[0]) or paths[0]}"')
    if flags:
        raise InputError(f"{' '.join(entry.problems)} For example, add {' '.join(flags)}.")


def _masks(option: str, given: list[str], volumes: Collection[str]) -> dict[str | None, str]:
    """Masks by sequence, with the one that serves all others under None."""
    masks: dict[str | None, str] = {}
    for text in given:
        name, equals, path = text.partition("=")
        sequence = name.upper() if equals and name.upper() in (*SEQUENCES, *volumes) else None
        if sequence in masks:
            raise InputError(
                f"{option} is given twice for {sequence or 'all sequences'}. Write {option} ADC=MASK for one."
            )
        masks[sequence] = path if sequence else text
    return masks
