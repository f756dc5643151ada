"""`brainrad recalibrate`: adapt a model's probabilities to a local cohort."""

import argparse
from pathlib import Path

from brainrad.cli.jobs import RecalibrateJob
from brainrad.cli.options import add_model, add_options, options_from
from brainrad.cli.terminal import show_event
from brainrad.cli.worker import run_job
from brainrad.core.options import FitOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("table", metavar="TABLE", help="Features and labels of patients whom the model has not seen.")
    folder = {"metavar": "DIR", "required": True, "help": "The folder for the new model and its report."}
    add_options(parser, FitOptions, out=folder)


def run(args: argparse.Namespace) -> int:
    job = RecalibrateJob(model=args.model, table=Path(args.table), options=options_from(args, FitOptions))
    run_job(job, show_event)
    print(f"Model: {Path(args.out, 'model.brainrad')}\nReport: {Path(args.out, 'report.html')}")
    return 0
