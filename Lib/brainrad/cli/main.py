"""Parse the command line, run one command and turn errors into one message."""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from brainrad import __version__
from brainrad.cli.spelling import with_flags
from brainrad.core.errors import BrainradError, explain_lack_of_memory
from brainrad.core.memory import reuse_memory
from brainrad.core.notices import RESEARCH_ONLY
from brainrad.core.packages import explain_missing_packages
from brainrad.core.text import capitalized

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141

# Each is a module here with add_arguments(parser) and run(args), which returns the exit status.
COMMANDS = {
    "demo": "classify a phantom patient",
    "features": "the PyRadiomics features of one image and mask",
    "predict": "apply a model to one patient, or to each row of a table",
    "study": "save a study of your own as a file",
    "extract": "measure a cohort into a feature table",
    "train": "train and validate a model on feature tables",
    "validate": "test a model on a labeled feature table",
    "recalibrate": "adapt a model's probabilities to a local cohort",
    "evaluate": "ROC and calibration statistics of score columns",
    "rank": "rank a cohort by the published CSF rad-score",
    "sample": "write a phantom cohort to practice on",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="brainrad", description="From a segmented brain tumor to a prediction.", epilog=RESEARCH_ONLY
    )
    parser.add_argument("--version", action="version", version=f"brainrad {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{capitalized(summary)}.")
        # Only the chosen command pays for its imports.
        if argv and argv[0] == name:
            module = import_module(f"brainrad.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


@contextmanager
def as_a_process() -> Iterator[None]:
    """Run a command or a job: a request to terminate cleans up as Ctrl+C does, and known failures are explained."""
    # Python's last sweep for cycles frees nothing that exiting would not, and is much of a short command's time.
    atexit.register(gc.freeze)
    reuse_memory()
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with explain_missing_packages(), explain_lack_of_memory():
            yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _is_closed_pipe(error: OSError) -> bool:
    """Whether the output's reader has left, as `head` does. Windows calls that an invalid argument."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return on_windows or isinstance(error, BrokenPipeError)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot encode every patient's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with as_a_process():
            args = _parse(sys.argv[1:] if argv is None else argv)
            status = int(args.run(args))
        print(end="", flush=True)
        return status
    except OSError as error:
        try:
            print(end="", flush=True)
        except OSError:  # Python flushes once more at exit, and must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if _is_closed_pipe(error):
            return CLOSED_PIPE
        print(f"brainrad: {error.filename or 'The output is incomplete'}: {error.strerror or error}.", file=sys.stderr)
        return BAD_INPUT
    except BrainradError as error:
        print(with_flags(f"brainrad: {error}"), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("brainrad: stopped.", file=sys.stderr)
        return INTERRUPTED
