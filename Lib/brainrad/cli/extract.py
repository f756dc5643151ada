"""`brainrad extract`: measure a cohort into a feature table."""

import argparse

from brainrad.cli.jobs import ExtractJob
from brainrad.cli.options import add_options, add_study, options_from
from brainrad.cli.spelling import with_flags
from brainrad.cli.terminal import show_event
from brainrad.cli.worker import run_job
from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.find import find_cohort
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.core.errors import InputError
from brainrad.core.options import ExtractOptions

SOME_LEFT_OUT = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_study(parser)
    add(
        "cohort",
        metavar="COHORT",
        help="A folder of patients (plain, DICOM, BIDS, nnU-Net), or a spreadsheet of paths.",
    )
    add("--dry-run", action="store_true", help="Show which file plays which role and why, and measure nothing.")
    add("--save-matching", metavar="TABLE", help="Save that matching as a spreadsheet of paths, to correct it.")
    table = {"metavar": "TABLE", "help": "The feature table to write: .csv, .tsv, .xlsx or .csv.gz."}
    add_options(parser, ExtractOptions, out=table)


def run(args: argparse.Namespace) -> int:
    if not (args.out or args.dry_run or args.save_matching):
        raise InputError("Say where the table goes with --out, or see the matching with --dry-run.")
    options = options_from(args, ExtractOptions)
    cohort = find_cohort(args.study, args.cohort, options)
    if args.save_matching:
        write_cohort_sheet(cohort, args.save_matching, overwrite=options.overwrite)
    if args.out and not args.dry_run:
        has_problems = run_job(ExtractJob(study=args.study, cohort=cohort, options=options), show_event).left_out > 0
        print(f"Wrote {args.out}.")
    else:
        print(with_flags("\n".join([*map(_matching, cohort.entries), *cohort.notes])))
        has_problems = any(entry.problems for entry in cohort.entries)
    return SOME_LEFT_OUT if has_problems else 0


def _matching(entry: CohortEntry) -> str:
    known = {**entry.values, **entry.options}
    facts = ", ".join(f"{name} {value}" for name, value in known.items() if value is not None)
    lines = [f"{entry.name}: {facts}" if facts else entry.name]
    lines += [f"  {line}" for line in entry.choices()]
    return "\n".join(lines + [f"  {'PROBLEM':<12}{problem}" for problem in entry.problems])
