"""`brainrad features`: the PyRadiomics features of one image and mask."""

import argparse
import json
import sys
import warnings
from collections.abc import Mapping, Sequence

from brainrad import api
from brainrad.cli.options import add_json, add_options, options_from
from brainrad.cli.spelling import with_flags
from brainrad.core.files import check_output
from brainrad.core.options import FeatureOptions, OutputOptions
from brainrad.core.text import counted

Row = Mapping[str, str | float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", metavar="IMAGE", help="A volume: NIfTI, NRRD, MHA or a folder of DICOM files.")
    parser.add_argument("mask", metavar="MASK", help="A label map or a .seg.nrrd.")
    add_options(parser, FeatureOptions)
    parser.add_argument(
        "--all-segments", action="store_true", help="Measure each segment on its own, one row for each."
    )
    add_options(parser, OutputOptions, out={"metavar": "TABLE", "help": "Save the features as .csv, .tsv or .xlsx."})
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from brainrad.tables.save import check_suffix, save_sheet
    from brainrad.tables.sheet import columns_of

    options, output = options_from(args, FeatureOptions).given(), options_from(args, OutputOptions)
    if output.out:
        check_suffix(output.out)
        check_output(output.out, overwrite=output.overwrite, inputs=(args.image, args.mask, args.params))
    rows: Sequence[Row]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if args.all_segments:
            rows = api.extract_all_segments(args.image, args.mask, **options)
        else:
            rows = [api.extract_features(args.image, args.mask, **options)]
    for warning in caught:
        print(with_flags(f"Warning: {warning.message}"), file=sys.stderr)
    rows = [{**row, "problem": with_flags(str(row["problem"]))} if "problem" in row else row for row in rows]
    columns = columns_of(rows)
    if output.out:
        save_sheet(columns, output.out, overwrite=output.overwrite)
    if args.json:
        print(json.dumps(rows if args.all_segments else rows[0], indent=2))
    elif output.out:
        print(f"Saved {counted(len(rows), 'row')} to {output.out}.")
    else:
        columns.pop("problem", None)
        print(_side_by_side(columns))
    return 0


def _side_by_side(columns: Mapping[str, Sequence[str | float | None]]) -> str:
    """Lay out a line for each feature, with the segments' values beside its name."""
    lines = [
        [name, *(f"{value:.10g}" if isinstance(value, float) else value or "" for value in values)]
        for name, values in columns.items()
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
