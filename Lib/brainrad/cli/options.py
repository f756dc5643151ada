"""Options that several commands share."""

import argparse

from brainrad.core.case import SEQUENCES
from brainrad.studies.catalog import STUDIES


def whole_number(text: str, least: int = 0) -> int:
    if not text.isdecimal() or not least <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"expected a whole number from {least}, found {text!r}")
    return int(text)


def positive_int(text: str) -> int:
    return whole_number(text, 1)


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", choices=list(STUDIES), help=", ".join(STUDIES))


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .brainrad file, or posterior-fossa for the shipped model")


def add_output(parser: argparse.ArgumentParser, metavar: str, what: str) -> None:
    parser.add_argument("--out", metavar=metavar, required=True, help=what)
    add_overwrite(parser)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_regions(parser: argparse.ArgumentParser) -> None:
    segments = "segment's name or label value, or several joined by commas"
    parser.add_argument("--tumor-segment", metavar="S", help=f"the tumor {segments}")
    parser.add_argument("--parenchyma-segment", metavar="S", help=f"the parenchyma {segments}")
    parser.add_argument(
        "--drawn-on", metavar="SEQUENCE", type=str.upper, choices=SEQUENCES, help="the sequence the mask was drawn on"
    )
    parser.add_argument(
        "--align", choices=("auto", "never"), default="auto", help="move the mask where the patient moved (auto)"
    )
    parser.add_argument(
        "--lesion", metavar="N", type=whole_number, help="one of several lesions, from 1 for the largest; 0 joins them"
    )


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=("builtin", "pyradiomics"), help="what computes the PyRadiomics set")
    parser.add_argument("--params", metavar="FILE", help="a PyRadiomics parameter file; runs PyRadiomics itself")


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=positive_int, help="processes to use (every core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", metavar="N", type=whole_number, default=0, help="the same seed gives the same result (0)"
    )
