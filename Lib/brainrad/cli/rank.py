"""`brainrad rank`: the published CSF rad-score of each patient of a cohort, which needs no outcomes."""

import argparse
import sys

from brainrad import api
from brainrad.charts.cells import UNDEFINED
from brainrad.cli.options import add_json, add_options, options_from
from brainrad.cli.predict_output import as_json
from brainrad.cli.spelling import with_flags
from brainrad.core.files import check_output
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.core.options import ColumnOptions, OutputOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tables", metavar="TABLE", nargs="+", help="Features from extract, or an Analysis Kit export.")
    add_options(parser, ColumnOptions, label_column=None, site_column=None, split_column=None, clinical=None)
    add_options(parser, OutputOptions, out={"metavar": "FILE", "help": "Also write the ranks as CSV."})
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    # Imported here so that --help does not wait for pandas.
    from brainrad.report.tables import write_csv

    if args.out:
        check_output(args.out, overwrite=args.overwrite, inputs=args.tables)
    features = api.read_table(*args.tables, **options_from(args, ColumnOptions).given())
    print(with_flags(features.summary), file=sys.stderr)
    table = api.rank_table(features)
    if args.out:
        write_csv(table, args.out, overwrite=args.overwrite)
    if args.json:
        names = ("patient", "score", "percentile", "synthetic")
        print(as_json([dict(zip(names, (*row, table.synthetic), strict=True)) for row in table.rows]))
        return 0
    width = max(len(str(row[0])) for row in (table.columns, *table.rows))
    if table.synthetic:
        print(SYNTHETIC)
    print(f"{'Patient':<{width}}  Published rad-score  Percentile")
    for patient, score, percentile in table.rows:
        shown = (UNDEFINED, UNDEFINED) if score is None else (f"{score:z.2f}", f"{percentile:.0f}")
        print(f"{patient!s:<{width}}  {shown[0]:>19}  {shown[1]:>10}")
    print(table.caption, RESEARCH_ONLY, sep="\n")
    return 0
