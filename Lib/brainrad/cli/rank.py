"""`brainrad rank`: the published CSF rad-score of each patient of a cohort, which needs no outcomes."""

import argparse

from brainrad.charts.cells import UNDEFINED
from brainrad.cli import options
from brainrad.cli.predict_output import as_json
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tables", metavar="TABLE", nargs="+", help="features from extract, or an Analysis Kit export")
    parser.add_argument("--id", metavar="COL", help="the column that names the patient (patient)")
    parser.add_argument("--out", metavar="FILE", help="also write the ranks as CSV")
    options.add_overwrite(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    # Imported here so that --help does not wait for pandas.
    from brainrad.papers.csf_dissemination.ranks import rank_table
    from brainrad.report.tables import write_csv

    table = rank_table(*args.tables, id_column=args.id)
    if args.out:
        write_csv(table, args.out, overwrite=args.overwrite)
    if args.json:
        names = ("patient", "score", "percentile", "synthetic")
        print(as_json([dict(zip(names, (*row, table.synthetic), strict=True)) for row in table.rows]))
        return 0
    width = max(len(str(row[0])) for row in (table.columns, *table.rows))
    print(*[SYNTHETIC] * table.synthetic, f"{'Patient':<{width}}  Published rad-score  Percentile", sep="\n")
    for patient, score, percentile in table.rows:
        shown = (UNDEFINED, UNDEFINED) if score is None else (f"{score:z.2f}", f"{percentile:.0f}")
        print(f"{patient!s:<{width}}  {shown[0]:>19}  {shown[1]:>10}")
    print(table.caption, RESEARCH_ONLY, sep="\n")
    return 0
