"""`brainrad study`: save a study of your own as a file."""

import argparse

from brainrad.cli.options import add_options, options_from
from brainrad.core.options import StudyOptions
from brainrad.studies.custom import custom_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    file = {"metavar": "FILE", "required": True, "help": "The file to write, such as study.json."}
    add_options(parser, StudyOptions, out=file, paper=None, radiomics=None)


def run(args: argparse.Namespace) -> int:
    custom_study(options_from(args, StudyOptions))
    print(f"Wrote {args.out}. Give it to sample, extract and train in place of a study's name.")
    return 0
