"""`brainrad sample`."""

import argparse

from brainrad.cli import options
from brainrad.cli.progress import stderr_progress
from brainrad.core.notices import SYNTHETIC
from brainrad.samples.cohorts import DEFAULT_PATIENTS, write_cohort


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_study(parser)
    options.add_output(parser, "DIR", "the folder to write")
    parser.add_argument(
        "--patients", metavar="N", type=options.positive_int, default=DEFAULT_PATIENTS, help="how many (%(default)s)"
    )
    options.add_seed(parser)


def run(args: argparse.Namespace) -> int:
    folder = write_cohort(
        args.study,
        args.out,
        patients=args.patients,
        seed=args.seed,
        overwrite=args.overwrite,
        progress=stderr_progress(),
    )
    print(f"Wrote {args.patients} patients and labels.csv to {folder}. {SYNTHETIC}")
    return 0
