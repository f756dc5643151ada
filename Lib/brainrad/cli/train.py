"""`brainrad train`: train and validate a model on feature tables."""

import argparse
from pathlib import Path

from brainrad.cli.jobs import TrainJob
from brainrad.cli.options import add_options, add_study, options_from
from brainrad.cli.terminal import show_event
from brainrad.cli.worker import run_job
from brainrad.core.options import TrainOptions
from brainrad.studies.search import CLASSIFIERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument("tables", metavar="TABLE", nargs="+", help="Tables that add patients or columns.")
    add_options(
        parser,
        TrainOptions,
        out={"metavar": "DIR", "required": True, "help": "The folder for the model and its report."},
        classifier={"help": f"Deploy this classifier, and not the best: {', '.join(CLASSIFIERS)}."},
    )


def run(args: argparse.Namespace) -> int:
    job = TrainJob(study=args.study, tables=tuple(map(Path, args.tables)), options=options_from(args, TrainOptions))
    run_job(job, show_event)
    print(f"Model: {Path(args.out, 'model.brainrad')}\nReport: {Path(args.out, 'report.html')}")
    return 0
