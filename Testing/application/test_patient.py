"""The Patient tab and the console, with only the packages that Slicer bundles."""

import shutil

import pytest
import SimpleITK as sitk

from brainrad.samples.patients import phantom_patient
from Testing.application.application import MODULES, Application, scenarios
from Testing.cohort.test_exports import EXPORT, T2
from Testing.imaging.dicom_files import write_seg
from Testing.imaging.test_dicom import write_series
from Testing.real_data import ROOT

SCENARIOS = {
    behavior: (module, fixtures)
    for module in ("patient", "patient_routes")
    for behavior, fixtures in scenarios(module).items()
}


@pytest.fixture
def export(tmp_path):
    return write_export(tmp_path / "007")


def write_export(folder):
    """A phantom's series mixed in one folder, with a localizer, a second T2 and a DICOM SEG."""
    case = phantom_patient("posterior-fossa", "MB")
    for number, sequence, fields in [*EXPORT[:4], *EXPORT[5:8], (9, "T2", T2)]:
        image = sitk.Cast(sitk.Clamp(case.scans[sequence].image, lowerBound=0), sitk.sitkUInt16)
        fields = {"SeriesNumber": number, "SeriesDescription": "head", **fields, "StudyInstanceUID": "1.2"}
        write_series(image, folder, series=f"1.2.{number}", prefix=str(number), **fields)
    drawn_on = case.scans["T1CE"].image
    masks = {
        name: sitk.Resample(one.shared.image, drawn_on, interpolator=sitk.sitkNearestNeighbor)
        for name, one in case.regions.items()
    }
    segments = {name.title(): sitk.GetArrayFromImage(mask) > 0 for name, mask in masks.items()}
    write_seg(segments, drawn_on, folder / "Z1", "1.2.7")
    return folder


def test_start_up_imports_no_third_party_package(bundled):
    assert bundled.call("Testing.application.inside.startup:imported_by_modules") == []


@pytest.mark.parametrize("module", MODULES)
def test_sample_data_gives_a_phantom_and_the_self_test_passes(bundled, module):
    bundled.call("Testing.application.inside.patient:sample_and_self_test", module=module)


@pytest.mark.parametrize("behavior", SCENARIOS)
def test_that(bundled, behavior, request):
    module, names = SCENARIOS[behavior]
    fixtures = {name: request.getfixturevalue(name) for name in names}
    bundled.call(f"Testing.application.inside.{module}:test_{behavior}", **fixtures)


def test_reload_runs_the_edited_library_in_every_module(tmp_path):
    for name in (*MODULES, "Lib"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    with Application(tmp_path, modules=[tmp_path / "checkout" / name for name in MODULES]) as slicer:
        slicer.call("Testing.application.inside.startup:edit_and_reload")


def test_quitting_in_the_middle_of_apply_raises_nothing(bundled):
    bundled.call("Testing.application.inside.patient:start_apply")
    assert bundled.quit() == 0
    assert bundled.new_errors() == []
