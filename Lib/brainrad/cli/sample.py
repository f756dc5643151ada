"""`brainrad sample`."""

import argparse

from brainrad.cli import options
from brainrad.cli.progress import stderr_progress
from brainrad.core.errors import InputError
from brainrad.core.notices import SYNTHETIC
from brainrad.samples.cohorts import DEFAULT_PATIENTS, write_cohort
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_study(parser)
    options.add_output(parser, "PATH", "the folder to write, or with --table the file")
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--patients", metavar="N", type=options.positive_int, default=DEFAULT_PATIENTS, help="how many (%(default)s)"
    )
    size.add_argument("--table", action="store_true", help="for posterior-fossa: features of 112 patients, no images")
    options.add_seed(parser)


def _write_table(args: argparse.Namespace) -> int:
    from brainrad.samples.tables import posterior_fossa_table
    from brainrad.tables.write import write_table

    if args.study != POSTERIOR_FOSSA.name:
        raise InputError(f"Only {POSTERIOR_FOSSA.name} has a sample table. Leave out --table for phantom images.")
    table = posterior_fossa_table(args.seed)
    write_table(table, args.out, overwrite=args.overwrite)
    print(f"Wrote {len(table.frame)} patients to {args.out}. {SYNTHETIC}")
    return 0


def run(args: argparse.Namespace) -> int:
    if args.table:
        return _write_table(args)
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
