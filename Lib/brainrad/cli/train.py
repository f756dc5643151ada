"""`brainrad train`: train and validate a model on feature tables."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from brainrad.cli import options
from brainrad.cli.progress import stderr_progress
from brainrad.core.notices import SYNTHETIC
from brainrad.studies.search import CLASSIFIERS

if TYPE_CHECKING:
    from brainrad.report.result import Result


def add_columns(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--id", metavar="COL", help="the column that names the patient (patient)")
    parser.add_argument("--label", metavar="COL", help="the column that holds the class (label)")
    parser.add_argument("--positive", metavar="VALUE", help="which of two labels is the positive class")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_study(parser)
    parser.add_argument("tables", metavar="TABLE", nargs="+", help="tables that add patients or columns")
    options.add_output(parser, "DIR", "the folder for the model and its report")
    add_columns(parser)
    parser.add_argument("--search", choices=("quick", "full"), default="quick", help="how much to try (quick)")
    parser.add_argument("--classifier", metavar="NAME", help=f"deploy this one, not the best: {', '.join(CLASSIFIERS)}")
    parser.add_argument("--repeats", metavar="N", type=options.positive_int, help="repeats of the cross-validation")
    options.add_seed(parser)
    parser.add_argument("--combat", action="store_true", help="harmonize the sites in the `site` column")
    parser.add_argument("--paper", action="store_true", help="add the paper's own, optimistic, order of steps")
    options.add_workers(parser)


def show(result: "Result", folder: str) -> None:
    for warning in result.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    print(*([SYNTHETIC] if result.synthetic else []), *result.opening, *result.answers, sep="\n")
    if result.trained:
        print(f"Model: {Path(folder) / 'model.brainrad'}")
    print(f"Report: {Path(folder) / 'report.html'}")


def run(args: argparse.Namespace) -> int:
    # Imported here so that --help does not wait for scikit-learn.
    from brainrad.api import train

    result = train(
        args.study,
        *args.tables,
        out=args.out,
        id_column=args.id,
        label_column=args.label,
        positive=args.positive,
        search=args.search,
        classifier=args.classifier,
        repeats=args.repeats,
        seed=args.seed,
        combat=args.combat,
        paper=args.paper,
        jobs=args.jobs,
        scheduler=args.scheduler,
        overwrite=args.overwrite,
        progress=stderr_progress(),
    )
    show(result, args.out)
    return 0
