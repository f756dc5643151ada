"""`brainrad sample`: write a phantom cohort to practice on."""

import argparse

from brainrad.cli.jobs import SampleJob
from brainrad.cli.options import add_options, add_study, options_from
from brainrad.cli.terminal import show_event
from brainrad.cli.worker import run_job
from brainrad.core.errors import InputError
from brainrad.core.notices import SYNTHETIC
from brainrad.core.options import SampleOptions
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_options(parser, SampleOptions, out={"required": True, "help": "The folder to write, or with --table the file."})
    parser.add_argument("--table", action="store_true", help="For posterior-fossa: a table in place of images.")


def run(args: argparse.Namespace) -> int:
    options = options_from(args, SampleOptions)
    if not args.table:
        run_job(SampleJob(study=args.study, options=options), show_event)
        print(f"Wrote {options.patients} patients and labels.csv to {args.out}.")
        return 0

    from brainrad.samples.tables import posterior_fossa_table
    from brainrad.tables.write import write_table

    if args.study != POSTERIOR_FOSSA.name:
        raise InputError(f"Only {POSTERIOR_FOSSA.name} has a sample table. Leave out --table for phantom images.")
    if args.patients:
        raise InputError("The sample table has as many patients as the paper. Leave out --patients.")
    table = posterior_fossa_table(options.seed)
    write_table(table, args.out, overwrite=options.overwrite)
    print(f"Wrote {len(table.frame)} patients to {args.out}. {SYNTHETIC}")
    return 0
