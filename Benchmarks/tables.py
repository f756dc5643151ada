"""The commands that take a table, on the real cohort of An et al. and on ten times as many patients."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from Benchmarks.simulations.real_wavelets import real_table
from Benchmarks.timing import Row, command
from Testing.real_data import DATA


def _noisy_copies(table, copies, seed):
    """New patients to the program. No accuracy may be quoted from them."""
    table = pd.concat([table] * copies, ignore_index=True)
    numbers = table.select_dtypes("number")
    table[numbers.columns] = numbers * np.random.default_rng(seed).lognormal(0, 0.05, numbers.shape)
    return table.assign(patient=[f"s{seed}p{row}" for row in range(len(table))])


def rows():
    if not DATA.is_dir():
        return
    real = real_table()
    with tempfile.TemporaryDirectory() as scratch:
        table, other, run, out = (Path(scratch, name) for name in ("table.csv", "other.csv", "run", "out"))
        model = run / "model.brainrad"
        jobs = {
            "Train a custom study": ("train", "custom", table, "--positive", "GBM", "--out", run, "--overwrite"),
            "Validate": ("validate", model, other, "--out", out, "--overwrite"),
            "Recalibrate": ("recalibrate", model, other, "--out", out, "--overwrite"),
            "Predict a table": ("predict", model, "--table", other),
        }
        for copies in (1, 10):
            (real if copies == 1 else _noisy_copies(real, copies, 0)).to_csv(table, index=False)
            _noisy_copies(real, copies, 1).to_csv(other, index=False)
            for job, words in jobs.items():
                yield Row(f"{job}, {copies * len(real):,} x {real.shape[1] - 2}", command(*words).seconds)
