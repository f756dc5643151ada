"""The manual's examples run as they stand. Those for Slicer's console run in the application's tests."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest

from brainrad.cli.main import main
from Testing.real_data import ROOT

# The pages that a reader follows in one folder, and what they are told to open afterward.
WALKS = {
    "../README": ["brainrad-demo-*/report.html"],
    "one-patient": ["patient.html"],
    "your-cohort reports": [
        "outlines.png",
        "run/report.html",
        "check/report.html",
        "adapted/model.brainrad",
        "roc.tiff",
    ],
    "custom-study": ["grade.json", "run/model.brainrad", "run-2/report.html"],
    "features-only": ["segments.csv", "features.csv"],
    "gbm-vs-met": ["local-test/report.html"],
    "model-file": ["copy.brainrad"],
}


def examples(page):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8").replace("\\\n", "")
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            yield from (shlex.split(line, comments=True) for line in re.findall(r"^brainrad (.+)", code, re.MULTILINE))
        elif code.startswith("import brainrad"):
            yield code


@pytest.mark.parametrize(("pages", "outputs"), WALKS.items(), ids=WALKS)
def test_the_examples_run_in_order_and_write_what_the_page_says(pages, outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # The one file that a page takes the reader to have.
    scores = (f"{('GBM', 'MET')[i % 2]},{(i * 7 % 20 + i % 2 * 9) / 30},{i % 5 + i % 2}\n" for i in range(20))
    Path("scores.csv").write_text("outcome,model,radiologist\n" + "".join(scores))
    for page in pages.split():
        for example in examples(page):
            if isinstance(example, str):
                exec(example, {})
            else:
                assert main(example) == 0, example
    assert [name for name in outputs if not any(tmp_path.glob(name))] == []


def test_no_page_with_examples_is_left_out():
    pages = {page.stem for page in (ROOT / "docs").glob("*.md") if any(examples(page.stem))}
    assert pages <= set(" ".join(WALKS).split())
