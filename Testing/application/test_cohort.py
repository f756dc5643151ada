"""The Cohort and Charts tabs, with the training packages."""

import time

import psutil
import pytest

from Testing.application.application import MODULES, scenarios

SCENARIOS = scenarios("cohort")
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


@pytest.mark.parametrize("module", MODULES)
def test_the_widgets_go_from_sample_cohort_to_model_to_prediction_and_charts(equipped, module):
    equipped.call(f"{INSIDE}:whole_job", module=module)


@pytest.mark.parametrize("behavior", SCENARIOS)
def test_that(equipped, behavior, request):
    fixtures = {name: request.getfixturevalue(name) for name in SCENARIOS[behavior]}
    equipped.call(f"{INSIDE}:test_{behavior}", **fixtures)


@pytest.mark.parametrize("how", ["cancel", "close", "reload", "quit"])
def test_interrupting_a_job_raises_nothing_and_leaves_no_process(equipped, how):
    processes = processes_of_job(equipped)
    if how == "quit":
        assert equipped.quit() == 0
        assert equipped.new_errors() == []
    else:
        equipped.call(f"{INSIDE}:interrupt", how=how)
    assert survivors(processes) == []
