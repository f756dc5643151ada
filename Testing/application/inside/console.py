"""The manual's console examples, which run inside Slicer."""

import contextlib
import re
from pathlib import Path

import slicer

from brainrad.samples.cohorts import write_cohort
from Testing.application.inside import drive
from Testing.real_data import ROOT


def test_the_console_examples_of_the_manual_run(tmp_path):
    drive.close_scene()
    write_cohort("posterior-fossa", Path(tmp_path) / "cohort", patients=24)
    names = run_examples("slicer", tmp_path)
    assert names["run"].report.is_file()
    assert names["prediction"].model.synthetic
    assert len(names["features"]) == 6


def test_the_console_example_of_each_modules_page_runs(tmp_path):
    pages = {"posterior-fossa": ("phantoms", 32), "gbm-vs-met": ("cohort", 40), "csf-dissemination": ("cohort", 40)}
    for study, (folder, patients) in pages.items():
        drive.close_scene()
        write_cohort(study, Path(tmp_path) / study / folder, patients=patients)
        names = run_examples(study, Path(tmp_path) / study)
        assert names["run"].report.is_file()
        assert names["logic"].outputs.nodes()


def run_examples(page, folder):
    text, names = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8"), {"slicer": slicer}
    with contextlib.chdir(folder):
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(example, names)
    return names
