"""The window as the manual shows it."""

import os

import qt
import slicer

from brainrad.samples.cohorts import write_cohort
from Testing.application.inside import drive
from Testing.application.inside.cohort_drive import fresh, sample_to_model
from Testing.application.inside.drive import COHORT, press


def _dress(style):
    slicer.util.setDataProbeVisible(False)
    slicer.util.setModuleHelpSectionVisible(False)
    slicer.util.setStatusBarVisible(False)
    drive.dress(1366, 768, style)


def _to_top():
    drive.pause(0.3)
    slicer.util.findChild(slicer.util.mainWindow(), "ModulePanel").findChild(
        qt.QScrollArea
    ).verticalScrollBar().value = 0


def patient():
    _dress("Light Slicer")
    panel = fresh("PosteriorFossaClassifier")
    press(panel, panel.patient.sample)
    press(panel, panel.patient.apply)
    drive.choose_chart(panel, "patient/density-ADC_Ratio")
    _to_top()


def nomogram():
    _dress("Dark Slicer")
    sample_to_model(fresh("CSFDissemination", COHORT))
    panel = drive.open_module("CSFDissemination")
    press(panel, panel.patient.sample)
    press(panel, panel.patient.apply)
    _to_top()


def cohort():
    _dress("Light Slicer")
    panel = fresh("GBMvsMET", COHORT)
    # A relative path, so that the picture shows no folder of this computer.
    os.chdir(slicer.app.temporaryPath)
    write_cohort("gbm-vs-met", "phantoms", patients=12, overwrite=True)
    drive.type_in(panel.cohort.patients.source.patients, "phantoms")
    drive.pick(panel.cohort.extraction.fields["align"], "Trust the headers")
    press(drive.settle(panel), panel.cohort.measure.extract)
    press(panel, panel.cohort.measure.review)
    for verdict in ("accept", "accept", "reject", "accept"):
        press(panel, getattr(panel.cohort.patients.grid, verdict))
    _to_top()
