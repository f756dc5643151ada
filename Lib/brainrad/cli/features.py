"""`brainrad features`: the PyRadiomics features of one image and mask."""

import argparse
import json
import sys
import warnings

from brainrad import api
from brainrad.cli.options import add_json, add_options, options_from
from brainrad.cli.spelling import with_flags
from brainrad.core.options import FeatureOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", metavar="IMAGE", help="A volume: NIfTI, NRRD, MHA or a folder of DICOM files.")
    parser.add_argument("mask", metavar="MASK", help="A label map or a .seg.nrrd.")
    add_options(parser, FeatureOptions)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        features = api.extract_features(args.image, args.mask, **options_from(args, FeatureOptions).given())
    for warning in caught:
        print(with_flags(f"Warning: {warning.message}"), file=sys.stderr)
    if args.json:
        print(json.dumps(features, indent=2))
    else:
        width = max(map(len, features))
        print("\n".join(f"{name:<{width}}  {value:.10g}" for name, value in features.items()))
    return 0
