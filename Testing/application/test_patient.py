"""The Patient tab and the console, with only the packages that Slicer bundles."""

import shutil

import pytest

from Testing.application.application import MODULES, Application, scenarios
from Testing.real_data import ROOT

SCENARIOS = scenarios("patient")


def test_start_up_imports_no_third_party_package(bundled):
    assert bundled.call("Testing.application.inside.startup:imported_by_modules") == []


@pytest.mark.parametrize("module", MODULES)
def test_sample_data_gives_a_phantom_and_the_self_test_passes(bundled, module):
    bundled.call("Testing.application.inside.patient:sample_and_self_test", module=module)


@pytest.mark.parametrize("behavior", SCENARIOS)
def test_that(bundled, behavior, request):
    fixtures = {name: request.getfixturevalue(name) for name in SCENARIOS[behavior]}
    bundled.call(f"Testing.application.inside.patient:test_{behavior}", **fixtures)


def test_reload_runs_the_edited_library_in_all_three_modules(tmp_path):
    for name in (*MODULES, "Lib"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    with Application(tmp_path, modules=[tmp_path / "checkout" / name for name in MODULES]) as slicer:
        slicer.call("Testing.application.inside.startup:edit_and_reload")


def test_quitting_in_the_middle_of_apply_raises_nothing(bundled):
    bundled.call("Testing.application.inside.patient:start_apply")
    assert bundled.quit() == 0
    assert bundled.new_errors() == []
