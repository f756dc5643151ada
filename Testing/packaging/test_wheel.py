"""What pip users get. These reach the package index."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_fresh_install_outside_the_checkout(source, wheel, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", vars={"base": tmp_path / "venv"}))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([scripts / "pip", "install", "--quiet", "--no-compile", package], check=True, env=environment)
    said = subprocess.check_output([scripts / "brainrad", "demo", "--out", "demo"], cwd=tmp_path, env=environment)
    assert b"%" in said
    assert "medulloblastoma" in (tmp_path / "demo" / "report.html").read_text(encoding="utf-8").lower()
