"""`brainrad validate`: test a model on a labeled feature table."""

import argparse
from pathlib import Path

from brainrad.cli.jobs import ValidateJob
from brainrad.cli.options import add_model, add_options, options_from
from brainrad.cli.terminal import show_event
from brainrad.cli.worker import run_job
from brainrad.core.options import ValidateOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("table", metavar="TABLE", help="Features and labels of patients whom the model has not seen.")
    add_options(parser, ValidateOptions, out={"metavar": "DIR", "required": True, "help": "The folder for the report."})


def run(args: argparse.Namespace) -> int:
    job = ValidateJob(model=args.model, table=Path(args.table), options=options_from(args, ValidateOptions))
    run_job(job, show_event)
    print(f"Report: {Path(args.out, 'report.html')}")
    return 0
