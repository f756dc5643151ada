"""What Benchmarks/application.py measures inside Slicer."""

import time
from contextlib import contextmanager
from itertools import pairwise

import qt
import slicer

from Testing.application.inside import drive
from Testing.application.inside.cohort import start_job, trained
from Testing.application.inside.cohort_drive import fresh, sample_to_model
from Testing.application.inside.drive import COHORT, settle, wait_for


@contextmanager
def stalls():
    """Yields a list that receives the longest time in which the window could not have answered."""
    beats, timer, longest = [time.perf_counter()], qt.QTimer(), []
    timer.connect("timeout()", lambda: beats.append(time.perf_counter()))
    timer.start(5)
    yield longest
    timer.stop()
    longest.append(max(later - earlier for earlier, later in pairwise([*beats, time.perf_counter()])))


def cohort_stall(module):
    """From the click on the sample cohort until the trained model and its charts are listed."""
    panel = fresh(module, COHORT)
    drive.pause(1)
    with stalls() as longest:
        sample_to_model(panel)
    return longest[0]


def cancel():
    start_job()
    job = slicer.util.getModuleWidget("PosteriorFossaClassifier").panel.cohort.job
    start = time.perf_counter()
    job.cancel.click()
    wait_for(lambda: job.worker is None)
    return time.perf_counter() - start


def _patient(module, folder, segments):
    panel = trained(module)
    slicer.mrmlScene.Clear()
    drive.load_folder(folder)
    settle(panel)
    if segments:
        drive.tick_segments(panel, *segments)
    drive.pick(panel.patient.models.box, "Synthetic")
    if "age" in panel.patient.clinical.fields:
        drive.type_in(panel.patient.clinical.fields["age"], 6)
    return panel


def apply(module, folder, segments=()):
    """From the click to the verdict in the panel, the best of three, without alignment."""
    panel, times = _patient(module, folder, segments), []
    panel.patient.form.align.click()
    for _ in range(3):
        start = time.perf_counter()
        panel.patient.apply.click()
        wait_for(lambda: not panel.patient.measuring.busy)
        times.append(time.perf_counter() - start)
        assert settle(panel).patient.result, panel.patient.error.text or panel.patient.status.text
    return min(times)


def new_age():
    """From the keystroke to the new nomogram on the screen."""
    panel = slicer.util.getModuleWidget("CSFDissemination").panel
    start = time.perf_counter()
    drive.type_in(panel.patient.clinical.fields["age"], 9)
    settle(panel)
    return time.perf_counter() - start


def alignment_stall(folder, segments):
    """While a patient who moved is registered and measured, up to the moment when the result is shown."""
    panel = _patient("GBMvsMET", folder, segments)
    panel.patient.apply.click()
    with stalls() as longest:
        wait_for(lambda: not panel.patient.measuring.busy)
    settle(panel)
    return longest[0]
