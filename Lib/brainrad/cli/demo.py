"""`brainrad demo`: write a phantom patient, and classify it as a user would."""

import argparse
import tempfile
from pathlib import Path

from brainrad.cli import predict
from brainrad.cli.options import add_options
from brainrad.core.files import OutputFolder
from brainrad.core.options import OutputOptions
from brainrad.report.command import command_line
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA


def add_arguments(parser: argparse.ArgumentParser) -> None:
    where = "Where the phantom and its report go; by default a new temporary folder."
    add_options(parser, OutputOptions, out={"metavar": "DIR", "help": where})


def run(args: argparse.Namespace) -> int:
    folder = Path(args.out or tempfile.mkdtemp(prefix="brainrad-demo-"))
    with OutputFolder(folder, args.overwrite).filling() as stage:
        files = write_patient(phantom_patient(POSTERIOR_FOSSA, "MB", seed=1), stage)
        (stage / "report.html").touch()  # Claims the name, so that a report of the user's own is not replaced.
    segmentation = str(folder / files.pop("seg").name)
    words = [POSTERIOR_FOSSA.name]
    for sequence, path in files.items():
        words += [f"--{sequence.lower()}", str(folder / path.name)]
    words += ["--tumor", segmentation, "--tumor-segment", "Tumor", "--parenchyma-segment", "Parenchyma"]
    words += ["--report", str(folder / "report.html"), "--overwrite"]
    print(f"A phantom medulloblastoma is in {folder}. Classifying it:\n")
    print(f"  brainrad predict {command_line(words)}\n", flush=True)
    parser = argparse.ArgumentParser()
    predict.add_arguments(parser)
    return predict.run(parser.parse_args(words))
