"""brainrad extract: measure a cohort into a feature table."""

import argparse
import sys
from pathlib import Path

from brainrad.cli import options
from brainrad.cli.progress import stderr_progress
from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.find import find_cohort
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.core.errors import InputError
from brainrad.core.notices import SYNTHETIC
from brainrad.core.options import ExtractOptions

SOME_LEFT_OUT = 3
_MAX_WARNINGS = 10


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, found {text!r}")
    return name.strip(), value.strip()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_study(parser)
    add("cohort", metavar="COHORT", help="a folder of patients (plain, BraTS or BIDS), or a spreadsheet of paths")
    add("--out", metavar="TABLE", help="the feature table to write: .csv, .tsv, .xlsx or .csv.gz")
    options.add_overwrite(parser)
    add("--dry-run", action="store_true", help="show which file plays which role, and measure nothing")
    add("--save-matching", metavar="TABLE", help="save that matching as a spreadsheet of paths, to correct it")
    add("--labels", metavar="TABLE", help="labels and clinical variables (labels.csv in the cohort's folder)")
    add("--id", metavar="COL", help="the spreadsheet's patient column")
    add("--label", metavar="COL", help="the spreadsheet's label column")
    add("--set", metavar="NAME=VALUE", type=_assignment, action="append", default=[], help="for all, as in label=GBM")
    options.add_regions(parser)
    add("--tumor-includes", metavar="TEXT", help="what the tumor masks include, if not what the study says")
    add("--paper", action="store_true", help="use the paper's own extraction settings")
    add("--radiomics", action="store_true", help="add the PyRadiomics set to a study that has none")
    options.add_engine(parser)
    add("--stability", action="store_true", help="also measure slightly changed masks, where there is one reader")
    add("--outlines", metavar="FILE", help="save every outline on a contact sheet: .png, or .json for the panel")
    add("--no-cache", action="store_true", help="neither use nor keep earlier measurements")
    options.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.out or args.dry_run or args.save_matching):
        raise InputError("Say where the table goes with --out, or see the matching with --dry-run.")
    matching = ExtractOptions(
        labels=args.labels,
        id_column=args.id,
        label_column=args.label,
        values=dict(args.set),
        drawn_on=args.drawn_on,
    )
    cohort = find_cohort(args.study, args.cohort, matching)
    if args.save_matching:
        write_cohort_sheet(cohort, args.save_matching, overwrite=args.overwrite)
    if args.out and not args.dry_run:
        return _extract(cohort, args)
    print("\n".join([*map(_matching, cohort.entries), *cohort.notes]))
    return SOME_LEFT_OUT if any(entry.problems for entry in cohort.entries) else 0


def _matching(entry: CohortEntry) -> str:
    known = {**entry.values, **entry.options}
    facts = ", ".join(f"{name} {value}" for name, value in known.items() if value is not None)
    lines = [f"{entry.name}: {facts}" if facts else entry.name]
    lines += [f"  {role!s:<12}{Path(*path.parts[-2:])}" for role, path in entry.files.items()]
    if entry.unused:
        lines.append(f"  {'not used':<12}{', '.join(path.name for path in entry.unused)}")
    return "\n".join(lines + [f"  {'PROBLEM':<12}{problem}" for problem in entry.problems])


def _extract(cohort: Cohort, args: argparse.Namespace) -> int:
    from brainrad.cohort.extract import extract_cohort
    from brainrad.tables.write import WARNINGS

    chosen = ExtractOptions(
        out=args.out,
        tumor_segment=args.tumor_segment,
        parenchyma_segment=args.parenchyma_segment,
        drawn_on=args.drawn_on,
        align=args.align,
        lesion=args.lesion,
        paper=args.paper,
        radiomics=args.radiomics,
        engine=args.engine,
        params=args.params,
        tumor_includes=args.tumor_includes,
        stability=args.stability,
        outlines=args.outlines,
        cache=not args.no_cache,
        overwrite=args.overwrite,
        jobs=args.jobs,
        scheduler=args.scheduler,
    )
    table = extract_cohort(args.study, cohort, chosen, progress=stderr_progress())
    warned = table.frame[["patient", WARNINGS]].dropna().to_numpy()
    remarks = [*table.notes, *(f"Check {patient}: {warning}" for patient, warning in warned[:_MAX_WARNINGS])]
    if len(warned) > _MAX_WARNINGS:
        remarks.append(f"{len(warned) - _MAX_WARNINGS} more have warnings, in the column {WARNINGS}.")
    for remark in remarks + [f"Left out {patient}: {reason}" for patient, reason in table.left_out.items()]:
        print(remark, file=sys.stderr)
    left_out = f", leaving out {len(table.left_out)}" if table.left_out else ""
    print(f"Wrote {args.out}: {table.frame['patient'].nunique()} patients, {len(table.imaging)} features{left_out}.")
    if table.synthetic:
        print(SYNTHETIC)
    return SOME_LEFT_OUT if table.left_out else 0
