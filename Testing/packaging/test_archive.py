import json
import os
import re
import subprocess
import sys
import tarfile

import pytest
from matplotlib.image import imread

import brainrad
from Packaging.archive import NAME, build_archive
from Testing.application.application import MODULES
from Testing.packaging.main_job import assert_main_job_runs
from Testing.real_data import ROOT

TOP = f"{NAME}-{brainrad.__version__}"


def contents(path):
    with tarfile.open(path) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return contents(build_archive(tmp_path_factory.mktemp("dist")))


@pytest.mark.parametrize("version", ["5.10", "5.12"])
def test_one_archive_holds_the_modules_and_the_library_for_each_slicer(files, version):
    scripted = f"{TOP}/lib/Slicer-{version}/qt-scripted-modules"
    expected = ["brainrad/__main__.py", "brainrad/report/templates/page.html"]
    expected += [
        "brainrad/studies/posterior_fossa_statistics.json",
        "brainrad/models/shipped/posterior-fossa-1.brainrad",
        "brainrad/imaging/template/head.npz",
        "brainrad/imaging/template/NOTICE.txt",
    ]
    expected += [name for module in MODULES for name in (f"{module}.py", f"Resources/Icons/{module}.png")]
    assert {f"{scripted}/{name}" for name in expected} <= set(files)
    description = files[f"{TOP}/share/Slicer-{version}/{NAME}.s4ext"].decode().splitlines()
    assert f"scmrevision {brainrad.__version__}" in description
    assert any(line.startswith("description Predicts") for line in description)
    assert not [name for name in files if name.endswith(".pyc")]


def test_the_main_job_runs_from_the_unpacked_archive_with_no_path_in_ascii(files, tmp_path):
    home = tmp_path / "山田 Müller"
    for name, content in files.items():
        if "/Slicer-5.12/" in name:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
    environment = {"PYTHONPATH": str(home / TOP / "lib" / "Slicer-5.12" / "qt-scripted-modules"), "TMPDIR": str(home)}
    start = "import brainrad.cli.main as m; assert 'qt-scripted-modules' in m.__file__; raise SystemExit(m.main())"
    assert_main_job_runs([sys.executable, "-c", start], home, **environment)


def test_the_macos_archive_holds_the_same_files_inside_the_bundle(files, tmp_path):
    bundle = f"{TOP}/Slicer.app/Contents/Extensions-34627/{NAME}"
    assert set(contents(build_archive(tmp_path, macos_revision=34627))) == {n.replace(TOP, bundle, 1) for n in files}


def test_the_cmake_build_packages_the_same_files(files, tmp_path):
    if not (slicer := os.environ.get("SLICER_BUILD")):
        pytest.skip("no Slicer build tree is given; set SLICER_BUILD to the folder that holds SlicerConfig.cmake")
    # The CMake that built Slicer is sure to be recent enough.
    with open(f"{slicer}/CMakeCache.txt") as cache:
        cmake = re.search(r"^CMAKE_COMMAND:INTERNAL=(.*)", cache.read(), re.MULTILINE)[1]
    subprocess.run(
        [cmake, "-S", ROOT, "-B", tmp_path, f"-DSlicer_DIR={slicer}", "-DCMAKE_BUILD_TYPE=Release"], check=True
    )
    subprocess.run([cmake, "--build", tmp_path, "--target", "package"], check=True)
    built = {name.partition("/")[2] for name in contents(next(tmp_path.glob("*.tar.gz"))) if not name.endswith(".pyc")}
    version = min(built).split("/")[1]
    assert built == {name.partition("/")[2] for name in files if f"/{version}/" in name}


def test_the_catalog_entry_agrees_with_the_archive(files):
    entry = json.loads((ROOT / "Packaging" / f"{NAME}.json").read_text())
    description = files[f"{TOP}/share/Slicer-5.12/{NAME}.s4ext"].decode().splitlines()
    assert f"category {entry['category']}" in description
    assert f"depends {' '.join(entry['build_dependencies']) or 'NA'}" in description


@pytest.mark.parametrize("icon", [f"{NAME}.png", *(f"{m}/Resources/Icons/{m}.png" for m in MODULES)])
def test_icons_have_the_size_that_slicer_asks_for(icon):
    assert imread(ROOT / icon).shape == (128, 128, 4)
