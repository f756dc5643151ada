"""`brainrad features`: the PyRadiomics features of one image and mask."""

import argparse
import json
import sys
import warnings

from brainrad.cli.options import add_engine, add_json, positive_int
from brainrad.features.single import extract_features


def _spacing(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected millimeters such as 1 or 0.5,0.5,4, found {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", metavar="IMAGE", help="a volume: NIfTI, NRRD, MHA or a folder of DICOM files")
    parser.add_argument("mask", metavar="MASK", help="a label map or a .seg.nrrd")
    parser.add_argument("--segment", metavar="S", help="a segment's name or label value, or several joined by commas")
    bins = parser.add_mutually_exclusive_group()
    bins.add_argument("--bin-width", metavar="W", type=float, help="the width of a gray level (25)")
    bins.add_argument("--bin-count", metavar="N", type=positive_int, help="the number of gray levels")
    parser.add_argument(
        "--spacing", metavar="MM", type=_spacing, help="resample to this spacing, or to X,Y,Z where 0 keeps an axis"
    )
    add_engine(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        features = extract_features(
            args.image,
            args.mask,
            segment=args.segment,
            bin_width=args.bin_width,
            bin_count=args.bin_count,
            spacing=args.spacing,
            engine=args.engine,
            params=args.params,
        )
    for warning in caught:
        print(f"Warning: {warning.message}", file=sys.stderr)
    if args.json:
        print(json.dumps(features, indent=2))
    else:
        width = max(map(len, features))
        print("\n".join(f"{name:<{width}}  {value:.10g}" for name, value in features.items()))
    return 0
