"""`brainrad validate`: test a model on a labelled feature table."""

import argparse

from brainrad.cli import options
from brainrad.cli.progress import stderr_progress
from brainrad.cli.train import add_columns, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("table", metavar="TABLE", help="features and labels of patients that the model has not seen")
    options.add_output(parser, "DIR", "the folder for the report")
    add_columns(parser)


def run(args: argparse.Namespace) -> int:
    from brainrad.api import validate

    result = validate(
        args.model,
        args.table,
        out=args.out,
        id_column=args.id,
        label_column=args.label,
        positive=args.positive,
        overwrite=args.overwrite,
        progress=stderr_progress(),
    )
    show(result, args.out)
    return 0
