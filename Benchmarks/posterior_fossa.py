"""Training on the 112-patient table, as whole processes, beside the paper's experiment as a plain scikit-learn loop."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from Benchmarks.timing import Row
from Testing.papers.plain_loop import largest_difference, plain_loop

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _timed(*words):
    start = time.perf_counter()
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def rows():
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "cohort.csv"), Path(folder, "run")
        _timed("brainrad", "sample", "posterior-fossa", "--table", "--out", table)
        train = ("brainrad", "train", "posterior-fossa", table, "--out", out, "--overwrite", "--jobs", 2)
        yield Row("Train posterior-fossa, 112 patients", _timed(*train)[0])
        ours, _ = _timed(*train, "--paper")
        plain, scores = _timed("Benchmarks.posterior_fossa", table)
        paper = json.loads((out / "metrics.json").read_text())["paper"]
    notes = [f"scores differ by at most {largest_difference(paper, json.loads(scores)):.0e}"]
    notes += [f"without {name}" for name in paper["not_installed"]]
    yield Row(
        "Train posterior-fossa, 112 patients, with --paper",
        ours,
        "its 280 fits alone in a plain loop, 1 thread",
        plain,
        "; ".join(notes),
    )


if __name__ == "__main__":
    print(json.dumps(plain_loop(pd.read_csv(sys.argv[1]))))
