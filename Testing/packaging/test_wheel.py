"""What pip users get. These reach the package index."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from Testing.packaging.main_job import assert_main_job_runs
from Testing.real_data import ROOT

pytestmark = pytest.mark.skipif(not os.environ.get("BRAINRAD_DOWNLOADS"), reason="downloads; set BRAINRAD_DOWNLOADS=1")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_library(wheel):
    library = ROOT / "Lib"
    files = {path.relative_to(library).as_posix() for path in library.rglob("[!.]*.*") if path.suffix != ".pyc"}
    with zipfile.ZipFile(wheel) as opened:
        assert {name for name in opened.namelist() if ".dist-info/" not in name} == files
    assert "brainrad/report/templates/page.html" in files


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The programs of an empty environment, which gets only the dependencies that the project declares."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return Path(sysconfig.get_path("scripts", "venv", vars={"base": folder}))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_from_a_fresh_install_outside_the_checkout(source, wheel, scripts, tmp_path, monkeypatch):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip, package = [scripts / "python", "-m", "pip", "--quiet"], wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "uninstall", "--yes", "brainrad"], check=True)
    subprocess.run([*pip, "install", "--no-compile", package], check=True)
    assert_main_job_runs([scripts / "brainrad"], tmp_path)
