"""The main job, through the command: from scans to a prediction, and from a table to a model and its report."""

import json
import os
import subprocess

import numpy as np
import pandas as pd

import brainrad

SIGNAL = "ADC_Ratio"


def write_small_table(path):
    """One feature separates the classes, and the others are noise."""
    table = pd.DataFrame(np.random.default_rng(0).normal(5, size=(24, 3)), columns=[SIGNAL, "T2_Ratio", "T1_Ratio"])
    table[SIGNAL] += [0, 5] * 12
    table.assign(patient=[f"P{row}" for row in range(24)], label=[0, 1] * 12).to_csv(path, index=False)
    return path


def assert_trained(run):
    assert SIGNAL in [one.name for one in brainrad.load_model(run / "model.brainrad").needed]
    report = (run / "report.html").read_text(encoding="utf-8")
    assert "AUC" in report and ("<svg" in report or "data:image" in report)


def assert_main_job_runs(command, folder, **environment):
    """`command` is the words that start brainrad. It runs in `folder`, with nothing of the checkout on its path."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | environment

    def run(*words):
        return subprocess.check_output([*command, *words], cwd=folder, env=environment, stdin=subprocess.DEVNULL)

    run("sample", "posterior-fossa", "--patients", "1", "--out", folder / "cohort")
    patient = folder / "cohort" / "phantom-001"
    said = run("predict", "posterior-fossa", "--folder", patient, "--report", folder / "patient.html", "--json")
    probabilities = json.loads(said)["probabilities"]
    assert max(probabilities, key=probabilities.get) == pd.read_csv(folder / "cohort" / "labels.csv")["label"][0]
    assert "edulloblastoma" in (folder / "patient.html").read_text(encoding="utf-8")
    run("train", "custom", write_small_table(folder / "table.csv"), "--out", folder / "run", "--jobs", "1")
    assert_trained(folder / "run")
