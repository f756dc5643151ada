"""The Cohort and Charts tabs, with the training packages."""

import time

import psutil
import pytest

from Testing.application.application import scenarios
from Testing.application.gliomas import add_oddities, write_gliomas
from Testing.marker import BIRTH_DATE, MARKER, holds_marker, leaks, marked_cohort

SCENARIOS = [
    pytest.param(module, behavior, fixtures, id=behavior)
    for module in ("trained_patient", "cohort", "console")
    for behavior, fixtures in scenarios(module).items()
]
INSIDE = "Testing.application.inside.cohort"


def processes_of_job(application):
    """Start an extraction, and return its launcher and all under it once they are measuring patients."""
    launcher = psutil.Process(application.call(f"{INSIDE}:start_job"))
    processes = [launcher, *launcher.children(recursive=True)]
    assert len(processes) > 2
    return processes


def survivors(processes):
    time.sleep(0.2)
    return [one for one in processes if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("module", ["GBMvsMET", "CSFDissemination"])
def test_the_widgets_go_from_sample_cohort_to_model_to_prediction_and_charts(equipped, module):
    equipped.call(f"{INSIDE}:whole_job", module=module)


@pytest.mark.parametrize(("module", "behavior", "fixtures"), SCENARIOS)
def test_that(equipped, module, behavior, fixtures, request):
    given = {name: request.getfixturevalue(name) for name in fixtures}
    equipped.call(f"Testing.application.inside.{module}:test_{behavior}", **given)


def test_the_widgets_go_from_real_gliomas_to_a_report_and_a_held_back_patient(equipped, data, tmp_path):
    write_gliomas(data, tmp_path)
    clicks = equipped.call("Testing.application.inside.cohort_study:glioma_study", folder=tmp_path)
    assert clicks["to the report"] <= 13


def test_every_further_choice_reaches_the_table_the_model_and_the_patient(equipped, data, tmp_path):
    write_gliomas(data, tmp_path)
    add_oddities(data, tmp_path)
    equipped.call("Testing.application.inside.cohort_choices:further_choices", folder=tmp_path)


def test_the_marker_reaches_no_file_that_the_panel_makes_for_sharing(equipped, tmp_path):
    runs = equipped.call(f"{INSIDE}:marked_cohort_to_files", cohort=marked_cohort(tmp_path), folder=tmp_path)
    assert [leaks(run) for run in runs] == [[], []]
    assert not [name for name in ("report.html", "features.csv", "named.html") if holds_marker(tmp_path / name)]
    assert "Study 007" in (tmp_path / "named.html").read_text(encoding="utf-8")
    # A scene has the user's own names for folders and nodes, but nothing that only the DICOM tags say.
    scene = (tmp_path / "scene.mrml").read_text(encoding="utf-8").lower()
    assert "braintumorradiomics.tags" in scene
    assert not [word for word in (f"{MARKER}^Child", f"{MARKER} Hospital", BIRTH_DATE) if word.lower() in scene]


@pytest.mark.parametrize("how", ["cancel", "reload", "quit"])
def test_interrupting_a_job_raises_nothing_and_leaves_no_process(equipped, how):
    processes = processes_of_job(equipped)
    if how == "quit":
        assert equipped.quit() == 0
        assert equipped.new_errors() == []
    else:
        equipped.call(f"{INSIDE}:interrupt", how=how)
    assert survivors(processes) == []
