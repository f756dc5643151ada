"""The installer and the real pip, in a Python that has nothing but a NumPy to protect."""

import os
import shutil
import subprocess
import sysconfig
import tarfile
import tomllib
import venv
from pathlib import Path

import packaging
import pip
import pytest

from brainrad.scene.install import _cause, requirements
from Testing.packaging.wheels import installed, unpack, write_wheel, write_wheels
from Testing.real_data import ROOT


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for package in (pip, packaging):
        shutil.copytree(Path(package.__file__).parent, folder / package.__name__)
    return folder


@pytest.fixture
def site(tmp_path):
    venv.create(tmp_path / "venv", symlinks=os.name != "nt")
    site = Path(sysconfig.get_path("purelib", "venv", vars={"base": tmp_path / "venv"}))
    unpack(write_wheel(tmp_path / "bundled", "numpy", "1.0"), site)
    return site


@pytest.fixture
def wheels(tmp_path):
    return write_wheels(tmp_path / "wheels 患者")


@pytest.fixture
def run(tools, site, wheels, tmp_path):
    """The last line that some code prints, with no network."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"PIP_NO_INDEX": "1", "PYTHONUTF8": "1"}
    environment |= {"PYTHONPATH": os.pathsep.join([str(ROOT / "Lib"), str(tools)])}
    python = Path(sysconfig.get_path("scripts", "venv", vars={"base": tmp_path / "venv"})) / "python"

    def run(code, **settings):
        code = (
            f"from brainrad.scene.install import *; wheels = {str(wheels)!r}\n"
            f"try: {code}\nexcept MissingPackageError as error: print(error)"
        )
        return subprocess.check_output([python, "-c", code], env=environment | settings, encoding="utf-8").strip()

    return run


def test_the_oldest_versions_are_those_of_the_wheel():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bundled = ("numpy", "scipy", "SimpleITK", "pydicom")
    assert set(requirements()) == {line for line in dependencies if not line.startswith(bundled)}


def test_an_older_release_is_taken_where_the_newest_needs_another_numpy(run, site, wheels):
    write_wheel(wheels, "numpy", "2.0")
    write_wheel(wheels, "pandas", "91.0", requires=["numpy>=2"])
    assert run("install_training_packages(wheels=wheels); print(missing_packages())") == "{}"
    assert {"numpy-1.0", "pandas-90.0"} <= installed(site)
    assert not any("boost" in name for name in installed(site))


def test_nothing_is_installed_where_every_release_needs_another_numpy(run, site, wheels):
    write_wheel(wheels, "numpy", "2.0")
    write_wheel(wheels, "pandas", "90.0", requires=["numpy>=2"])
    assert "never changed" in run("install_training_packages(wheels=wheels)")
    assert installed(site) == {"numpy-1.0"}


def test_a_package_that_is_too_old_is_updated_with_its_parts_and_a_recent_one_is_kept(run, site, wheels, tmp_path):
    for name, version in [("scikit-learn", "1.2"), ("threadpoolctl", "2.0"), ("pandas", "2.2")]:
        unpack(write_wheel(tmp_path / "old", name, version), site)
    write_wheel(wheels, "threadpoolctl", "3.0")
    write_wheel(wheels, "scikit-learn", "90.0", requires=["threadpoolctl>=3"])
    said = run("import sklearn, pandas; install_training_packages(wheels=wheels); print(awaiting_restart())")
    assert said == "['scikit-learn']"
    assert {"scikit_learn-90.0", "threadpoolctl-3.0", "pandas-2.2"} <= installed(site)
    assert "scikit_learn-1.2" not in installed(site)


def test_a_package_that_lost_its_numpy_is_replaced_by_a_release_that_fits(run, site, wheels):
    run("install_training_packages(wheels=wheels)")
    shutil.rmtree(site / "pandas-90.0.dist-info")
    unpack(write_wheel(wheels, "pandas", "91.0", requires=["numpy>=2"], code="raise ValueError('dtype size')"), site)
    write_wheel(wheels, "numpy", "2.0")
    assert run("print(missing_packages(), broken_packages())") == "{} {'pandas': 'dtype size'}"
    assert run("install_training_packages(wheels=wheels); print(broken_packages())") == "{}"
    assert {"numpy-1.0", "pandas-90.0"} <= installed(site)


def test_a_package_that_crashes_is_written_again_and_numpy_is_not(run, site, wheels):
    write_wheel(wheels, "pandas", "90.0", requires=["numpy"])
    write_wheel(wheels, "numpy", "1.0", code="# from the index")
    for wheel in set(wheels.iterdir()) - set(wheels.glob("numpy*")):
        unpack(wheel, site)
    (site / "pandas" / "__init__.py").write_text("import os; os._exit(3)")
    code = (
        "print(broken_packages()); install_training_packages(wheels=wheels); import pandas; print(pandas.__version__)"
    )
    assert run(code).splitlines() == ["{'pandas': 'It crashes Python.'}", "90.0"]
    assert "from the index" not in (site / "numpy" / "__init__.py").read_text()


def test_a_package_that_no_install_repairs_is_named_with_its_error(run, wheels):
    write_wheel(wheels, "PyWavelets", "90.0", code="raise ImportError('DLL load failed')")
    assert run("install_training_packages(wheels=wheels)").endswith("PyWavelets does not load: DLL load failed")


@pytest.mark.parametrize(
    ("said", "cause"),
    [("[WinError 5] Zugriff verweigert", "may not write"), ("[WinError 112] Espace insuffisant", "disk is full")],
)
def test_windows_errors_are_understood_in_any_language(said, cause):
    assert cause in _cause(f"ERROR: Could not install packages due to an OSError: {said}", None)


def test_a_source_release_is_never_built(run, wheels):
    next(wheels.glob("pandas*")).unlink()
    tarfile.open(wheels / "pandas-90.0.tar.gz", "w:gz").close()
    assert "does not hold all the wheels" in run("install_training_packages(wheels=wheels)")


def test_no_network_is_named_as_the_cause(run, site):
    assert "no network" in run("install_training_packages()")
    assert installed(site) == {"numpy-1.0"}


def test_downloaded_wheels_install_with_no_network(run, site, wheels, tmp_path):
    carried = str(tmp_path / "carried")
    run(f"download_training_packages({carried!r}, boosting=True)", PIP_FIND_LINKS=wheels.as_uri())
    assert installed(site) == {"numpy-1.0"}
    run(f"install_training_packages(wheels={carried!r}, boosting=True)")
    assert {"pandas-90.0", "catboost-90.0"} <= installed(site)
