"""What Benchmarks/application.py measures inside Slicer."""

import time
from contextlib import contextmanager
from itertools import pairwise

import qt
import slicer

import brainrad
from brainrad.core.case import Role
from brainrad.gui.cohort_states import REGIONS
from Testing.application.inside import drive
from Testing.application.inside.cohort import start_job
from Testing.application.inside.cohort_drive import fresh, sample_to_model
from Testing.application.inside.drive import CHARTS, COHORT, press, settle, wait_for

# The segments of the BraTS masks that make up the tumor, and the edema.
CORE, EDEMA = ("Segment_1", "Segment_4"), "Segment_2"


@contextmanager
def stalls():
    """Yields a list that receives the longest time in which the window could not have answered.

    That is given by the clock, and then as the processor time of the window's thread, which other work hardly changes.
    """

    def beat():
        beats.append((time.perf_counter(), time.thread_time()))

    beats, timer, longest = [], qt.QTimer(), []
    timer.connect("timeout()", beat)
    timer.start(5)
    beat()
    yield longest
    # The views are drawn a moment later.
    drive.pause(0.1)
    timer.stop()
    longest += [max(later - earlier for earlier, later in pairwise(times)) for times in zip(*beats, strict=True)]


def _timed(action):
    """The seconds by the clock, and those of the processor in all of Slicer's threads."""
    clock, processor = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - clock, time.process_time() - processor


def _panel():
    return slicer.util.getModuleWidget(slicer.util.selectedModule()).panel


def open_patient(module, folder):
    panel = fresh(module)
    with stalls() as longest:
        with drive.naming(folder):
            panel.patient.folder.button.click()
        seconds = _timed(lambda: settle(panel))
    assert panel.patient.inputs.volumes, panel.patient.error.text
    return seconds, longest


def apply():
    """From the click to the verdict in the panel. The stall is the longest until views, charts and ranges are in."""
    panel = _panel()
    patient = panel.patient
    if Role("tumor") not in patient.inputs.regions:
        drive.tick_segments(panel, *CORE)
        if "edema" in patient.selection.regions:
            drive.pick(patient.form.segments[Role("edema")].widget, EDEMA)
    if not patient.models.key:
        drive.pick(patient.models.box, "Synthetic")
    if "age" in patient.clinical.fields:
        drive.type_in(patient.clinical.fields["age"], 6)
    settle(panel)
    with stalls() as longest:
        seconds = _timed(lambda: (patient.apply.click(), wait_for(lambda: patient.result or patient.error.text)))
        assert settle(panel).patient.result, patient.error.text
    return seconds, longest


def click_thumbnails():
    panel = _panel()
    with stalls() as longest:
        for tile in list(panel.patient.result_view.tiles.values())[1:3]:
            press(panel, tile)
    return longest


def console_predict():
    widget = slicer.util.getModuleWidget(slicer.util.selectedModule())
    inputs = widget.panel.patient.inputs
    nodes = {"volumes": inputs.volumes, "segmentation": inputs.segmentations[0]}
    return _timed(lambda: widget.logic.predict(**nodes, tumor=CORE, regions={"edema": EDEMA}, ranges=False))


def every_segment(filters):
    """In the panel and in the console, on the patient who is in the scene."""
    panel = drive.open_module("CustomStudy")
    extractor = panel.patient.extractor
    press(panel, panel.patient.plain)
    for name, box in extractor.filters.items():
        box.checked = name in filters
    with stalls() as longest:
        seconds = _timed(lambda: press(panel, extractor.extract))
    assert drive.tabled().GetNumberOfColumns() == 4, panel.patient.error.text
    nodes = extractor.volume.currentNode(), extractor.segmentation.currentNode()
    return seconds, longest, _timed(lambda: brainrad.extract_all_segments(*nodes, filters=filters, bin_width=25))


def real_cohort(folder):
    """The longest stall from choosing a folder of BraTS patients, through Extract, to the sheet of all outlines."""
    panel = fresh("GBMvsMET", COHORT)
    tab = panel.cohort
    with stalls() as longest:
        drive.type_in(tab.patients.source.patients, folder)
        press(settle(panel), tab.steps.buttons[REGIONS])
        for label in "14":
            press(panel, tab.regions.ticks["tumor"].boxes[label])
        for button in (tab.measure.extract, tab.measure.review, *[tab.patients.grid.accept] * 3):
            press(panel, button)
        panel.tabs.currentIndex = CHARTS
        drive.choose_chart(panel, [key for key in panel.charts.charts if key.startswith("cohort/")][1])
    assert len(tab.patients.grid.edits.verdicts) == 3, tab.notice.text
    return longest


def sample_cohort(module):
    """The longest stall from the click on the sample cohort until the trained model's ROC curve shows."""
    panel = fresh(module, COHORT)
    with stalls() as longest:
        sample_to_model(panel)
    return longest


def new_age():
    """From the keystroke to the new nomogram on the screen."""
    panel = drive.open_module("CSFDissemination")
    drive.close_scene()
    press(settle(panel), panel.patient.sample)
    apply()
    return _timed(lambda: (drive.type_in(panel.patient.clinical.fields["age"], 9), settle(panel)))


def cancel():
    start_job()
    job = _panel().cohort.job
    return _timed(lambda: (job.cancel.click(), wait_for(lambda: job.worker is None)))
