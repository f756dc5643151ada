import contextlib
import doctest
import inspect
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import brainrad
from brainrad.cli.main import main
from brainrad.core.errors import OutputError
from brainrad.core.files import MANIFEST
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from Testing.cohort.toys import write_mask, write_scan
from Testing.models.bundled_only import run_bundled

FUNCTIONS = [name for name in brainrad.__all__ if name.islower()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the docstrings' examples name."""
    folder = tmp_path_factory.mktemp("examples")
    with contextlib.chdir(folder):
        main(["sample", "posterior-fossa", "--patients", "1", "--out", "cohort"])
        for file in (folder / "cohort" / "phantom-001").iterdir():
            (folder / file.name).write_bytes(file.read_bytes())
        shutil.copytree(folder / "cohort" / "phantom-001", "export")
        main(["sample", "posterior-fossa", "--table", "--out", "all.csv"])
        pd.read_csv("all.csv").groupby("label").head(12).query("label in ('MB', 'PA')").to_csv(
            "features.csv", index=False
        )
        scores = np.random.default_rng(0).random((20, 2))
        pd.DataFrame(scores, columns=["model", "reader"]).assign(outcome=[0, 1] * 10).to_csv("scores.csv", index=False)
        for number in range(10):
            write_scan(folder / "csf" / str(number) / "t1ce.nii.gz", number)
            write_mask(folder / "csf" / str(number) / "seg.nii.gz", radius=6 + number % 3)
        brainrad.extract(CSF_DISSEMINATION, "csf", out="csf.csv", jobs=1)
    return folder


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_describes_every_parameter_and_its_example_runs(name, folder):
    function = getattr(brainrad, name)
    text = inspect.getdoc(function)
    described = re.findall(r"\w+", " ".join(re.findall(r"^\S.*", text.partition("\nReturns")[0], re.MULTILINE)))
    parameters = inspect.signature(function).parameters
    assert set(parameters) <= set(described)
    assert not any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    assert "\nReturns\n" in text
    examples, names = doctest.DocTestParser().get_examples(text), {"brainrad": brainrad}
    assert examples
    with contextlib.chdir(folder):
        for example in examples:
            exec(example.source, names)
    for value in names.values():
        if isinstance(value, brainrad.Case | brainrad.FeatureTable | brainrad.Result | brainrad.Model):
            assert len(repr(value)) < 1500


def test_help_works_without_the_training_packages_and_a_function_that_needs_one_says_so():
    code = (
        "import brainrad, pydoc\nfrom brainrad import *\nprint(pydoc.render_doc(brainrad))\n"
        "try: read_table('a.csv')\nexcept BrainradError as error: print(error)"
    )
    done = run_bundled(code, packages=("numpy", "scipy", "SimpleITK", "pydicom"))
    assert done.returncode == 0, done.stderr
    assert "Train a model" in done.stdout
    assert "pip install pandas" in done.stdout


def test_a_run_replaces_one_of_format_1_and_nothing_else_in_its_folder(folder, tmp_path):
    table, run = folder / "all.csv", tmp_path / "run"
    brainrad.validate("posterior-fossa", table, out=run)
    for later in (run / MANIFEST, run / "supplement.html", run / "tables.docx", *run.glob("figures/*.pdf")):
        later.unlink()
    (run / "figures" / "mine.png").write_text("mine")
    brainrad.validate("posterior-fossa", table, out=run, overwrite=True)
    assert (run / "figures" / "mine.png").read_text() == "mine"
    with pytest.raises(OutputError, match="one of the inputs"):
        brainrad.validate(run / "model.brainrad", table, out=run, overwrite=True)


def test_a_folder_that_cannot_be_written_is_refused_before_training(folder):
    def never(*step):
        raise AssertionError(step)

    with pytest.raises(OutputError, match="Cannot write"):
        brainrad.train("posterior-fossa", folder / "all.csv", out=folder / "all.csv" / "run", progress=never)
