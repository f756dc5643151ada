"""From the archive to a prediction, and on to the training packages. All is written to the test's own folder."""

import os
import shutil
import socket
from pathlib import Path

import pytest

import brainrad
from brainrad.core.packages import TRAINING_PACKAGES
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from Packaging.archive import NAME, build_archive
from Testing.application.application import MODULES, Application, installation, training_packages
from Testing.packaging.main_job import assert_trained, write_small_table
from Testing.packaging.wheels import installed, unpack, write_wheel, write_wheels

INSIDE = "Testing.application.inside.install"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}


def own_settings_and_extensions():
    """The developer's files, each with the time of its last change."""
    folders = (installation() / "slicer.org", Path.home() / ".config" / "slicer.org")
    return {path: path.lstat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A clean profile into which the archive has been installed."""
    home, before = tmp_path_factory.mktemp("home"), own_settings_and_extensions()
    with Application(home, modules=()) as slicer:
        assert slicer.call(f"{INSIDE}:install_archive", path=build_archive(home / "dist"))
    assert list(home.glob(f"**/Extensions-*/{NAME}"))
    yield home
    assert own_settings_and_extensions() == before


@pytest.fixture
def site(tmp_path):
    return tmp_path / "prefix" / "lib" / "python3.12" / "site-packages"


@pytest.fixture
def restart(home, site):
    def restart(**environment):
        environment["PIP_PREFIX"] = str(site.parents[2])
        return Application(home, modules=(), packages=site, environment=environment)

    return restart


def test_after_a_restart_the_modules_are_there_and_predict_with_no_package_and_no_network(
    restart, home, site, tmp_path
):
    folder = tmp_path / "patient"
    write_patient(phantom_patient(POSTERIOR_FOSSA, "MB"), folder)
    volumes = {sequence: folder / f"{sequence.lower()}.nii.gz" for sequence in ("T2", "T1CE", "ADC")}
    mask = folder / "seg.seg.nrrd"
    case = brainrad.read_case(volumes, mask, tumor_segment="Tumor", parenchyma=mask, parenchyma_segment="Parenchyma")
    expected = brainrad.predict(brainrad.load_model("posterior-fossa"), case).probabilities

    with restart(**OFFLINE) as slicer:
        extension = slicer.call(f"{INSIDE}:describe_extension", name=NAME, modules=MODULES)
        declined = slicer.call(f"{INSIDE}:ensure", press="Not now")
        failed = slicer.call(f"{INSIDE}:ensure", press="Download and install")
        prediction = slicer.call(f"{INSIDE}:predict_phantom", folder=folder)

    assert extension["metadata"]["revision"] == brainrad.__version__
    assert all(f"/{NAME}/lib/Slicer-" in file for file in extension["files"])
    assert extension["icons"] == [128] * len(MODULES)
    assert not declined["ready"] and not failed["ready"] and not installed(site)
    assert "scikit-learn" in declined["said"][0] and "Prediction works" in declined["status"]
    assert "no network" in failed["said"][1] and "Prediction works" in failed["said"][1]
    assert prediction == {"probabilities": pytest.approx(expected), "packages": []}


def test_the_extensions_manager_takes_the_macos_archive_when_set_to_macos(tmp_path):
    with Application(tmp_path, modules=()) as slicer:
        path = build_archive(tmp_path, macos_revision=int(slicer.call(f"{INSIDE}:revision")))
        (folder,) = slicer.call(f"{INSIDE}:install_as_macos", path=path, name=NAME)
    assert {f"{module}.py" for module in MODULES} <= set(os.listdir(folder))


def test_packages_install_from_a_folder_and_boosting_can_be_added_later(restart, site, tmp_path):
    choice = {"press": "Install from a folder...", "folder": write_wheels(tmp_path / "my wheels")}
    with restart(**OFFLINE) as slicer:
        assert slicer.call(f"{INSIDE}:ensure", **choice)["ready"]
        assert slicer.call(f"{INSIDE}:versions", modules=["sklearn"]) == ["90.0"]
        assert "catboost-90.0" not in installed(site)
        again = slicer.call(f"{INSIDE}:ensure")
        assert again["ready"] and not again["said"]
        assert slicer.call(f"{INSIDE}:ensure", boosting=True, **choice)["ready"]
    assert {"catboost-90.0", "xgboost_cpu-90.0"} <= installed(site)


def test_updating_a_package_that_is_in_use_asks_for_a_restart(restart, site, tmp_path):
    unpack(write_wheel(tmp_path / "old", "pandas", "1.5.3"), site)
    with restart(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(write_wheels(tmp_path / "wheels"))) as slicer:
        slicer.call(f"{INSIDE}:versions", modules=["pandas"])
        reply = slicer.call(f"{INSIDE}:ensure", press="Download and install", tick=True)
    assert not reply["ready"]
    assert "to update: pandas 1.5.3" in reply["said"][0] and "Restart Slicer" in reply["said"][1]
    assert {"pandas-90.0", "catboost-90.0"} <= installed(site)


def test_a_package_that_another_extension_has_broken_is_noticed_and_repaired(restart, site, tmp_path):
    wheels = write_wheels(tmp_path / "wheels")
    for wheel in wheels.iterdir():
        unpack(wheel, site)
    with restart(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(wheels)) as slicer:
        assert slicer.call(f"{INSIDE}:ensure")["ready"]
        shutil.rmtree(site / "pandas-90.0.dist-info")
        unpack(write_wheel(tmp_path / "other", "pandas", "91.0", ["numpy>=90"], "raise ImportError"), site)
        reply = slicer.call(f"{INSIDE}:ensure", press="Download and install")
        assert reply["ready"] and "to repair: pandas" in reply["said"][0]
        assert slicer.call(f"{INSIDE}:versions", modules=["pandas"]) == ["90.0"]


def test_the_installed_archive_trains_and_writes_a_report(home, tmp_path):
    with Application(home, modules=(), packages=training_packages()) as slicer:
        table = write_small_table(tmp_path / "table.csv")
        library = slicer.call(f"{INSIDE}:train", table=table, out=tmp_path / "run")
    assert f"/{NAME}/lib/Slicer-" in library
    assert_trained(tmp_path / "run")


def test_cancel_stops_a_download_that_hangs(restart, site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        index = f"http://127.0.0.1:{silent.getsockname()[1]}/simple"
        with restart(PIP_INDEX_URL=index, PIP_EXTRA_INDEX_URL="", PIP_FIND_LINKS="") as slicer:
            reply = slicer.call(f"{INSIDE}:ensure", press="Download and install", cancel_at="Looking in")
    assert not reply["ready"] and reply["cancelled"]
    assert len(reply["said"]) == 1 and not installed(site)


@pytest.mark.skipif(not os.environ.get("BRAINRAD_DOWNLOADS"), reason="downloads; set BRAINRAD_DOWNLOADS=1")
def test_the_real_packages_install_beside_slicers_own_while_the_window_answers(restart, site):
    with restart() as slicer:
        reply = slicer.call(f"{INSIDE}:ensure", press="Download and install", tick=True)
        assert reply["ready"], reply["said"]
        assert all(slicer.call(f"{INSIDE}:versions", modules=[*TRAINING_PACKAGES, "xgboost", "catboost"]))
    assert reply["turns"] > 20
    assert not [name for name in installed(site) if name.lower().startswith(("numpy", "scipy", "pillow", "nvidia"))]
