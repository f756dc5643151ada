"""Training on the 112-patient table, as whole processes, beside the paper's experiment as a plain scikit-learn loop."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from Benchmarks.timing import Row, command, run
from Testing.papers.plain_loop import largest_difference, plain_loop


def rows():
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "cohort.csv"), Path(folder, "run")
        command("sample", "posterior-fossa", "--table", "--out", table)
        train = ("train", "posterior-fossa", table, "--out", out, "--overwrite", "--jobs", 2)
        yield Row("Train posterior-fossa, 112 patients", command(*train).seconds)
        ours = command(*train, "--paper").seconds
        plain = run(sys.executable, "-m", "Benchmarks.posterior_fossa", table, one_thread=True)
        paper = json.loads((out / "metrics.json").read_text())["paper"]
    notes = [f"scores differ by at most {largest_difference(paper, json.loads(plain.output)):.0e}"]
    notes += [f"without {name}" for name in paper["not_installed"]]
    yield Row(
        "Train posterior-fossa, 112 patients, with --paper",
        ours,
        "its 280 fits alone in a plain loop, 1 thread",
        plain.seconds,
        "; ".join(notes),
    )


if __name__ == "__main__":
    print(json.dumps(plain_loop(pd.read_csv(sys.argv[1]))))
