"""CSF dissemination: training on a table of the paper's size, and one 512 x 512 x 30 patient from case to risk."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import brainrad
from Benchmarks.timing import Row, best_of, command
from brainrad.charts.draw import png
from brainrad.charts.nomogram import patient_nomogram
from brainrad.charts.patient import patient_charts
from brainrad.core.case import Region
from brainrad.core.options import RegionOptions
from brainrad.samples.cohorts import write_cohort
from brainrad.samples.patients import phantom_patient
from brainrad.studies.patient import measure_for, predict_measured
from brainrad.tables.write import write_table
from Testing.training.simulated import as_table, draw

STUDY = "csf-dissemination"
SIZE, SPACING = (512, 512, 30), (0.45, 0.45, 4.0)
SPLITS = ["train"] * 60 + ["internal"] * 24 + ["external"] * 40


def at_the_papers_size(image, interpolator):
    center = image.TransformContinuousIndexToPhysicalPoint([(n - 1) / 2 for n in image.GetSize()])
    origin = np.array(center) - (np.array(SIZE) - 1) / 2 * SPACING
    return sitk.Resample(image, SIZE, sitk.Transform(), interpolator, origin.tolist(), SPACING, image.GetDirection())


def _patient():
    case = phantom_patient(STUDY, "disseminated")
    scan, mask = case.scans["T1CE"], case.tumor.shared
    scan = replace(scan, image=at_the_papers_size(scan.image, sitk.sitkLinear))
    mask = replace(mask, image=at_the_papers_size(mask.image, sitk.sitkNearestNeighbor))
    # The model is trained on coarser phantoms.
    options = RegionOptions(accept="acquisition")
    return replace(case, scans={"T1CE": scan}, regions={"tumor": Region(shared=mask)}, options=options)


def _training_rows(folder):
    cohort = write_cohort(STUDY, folder / "phantoms", patients=len(SPLITS))
    table = brainrad.extract(STUDY, cohort, labels=cohort / "labels.csv", out=folder / "all.csv")
    write_table(replace(table, frame=table.frame.assign(split=SPLITS)), folder / "split.csv")
    jobs = {"all for training": ["all.csv"], "split 60/24/40, with --paper": ["split.csv", "--paper"]}
    for what, (name, *options) in jobs.items():
        done = command("train", STUDY, folder / name, *options, "--jobs", 2, "--out", folder / Path(name).stem)
        yield Row(f"Train {STUDY}, 124 x {len(table.imaging)}, {what}", done.seconds)


def _tenfold_rows(folder):
    for patients, features in ((1240, 433), (124, 4330)):
        table = folder / f"{patients}.csv"
        write_table(as_table(*draw(np.random.default_rng(0), patients, features, 0.8)), table)
        seconds = command("train", STUDY, table, "--out", table.with_suffix(""), "--jobs", 2).seconds
        yield Row(f"Train {STUDY}, {patients:,} x {features:,}", seconds)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        yield from _training_rows(Path(scratch))
        yield from _tenfold_rows(Path(scratch))
        model = brainrad.load_model(Path(scratch, "all", "model.brainrad"))
    case = _patient()
    seconds = best_of(lambda: patient_charts(brainrad.predict(model, case)))
    yield Row("CSF risk and charts of a 512 x 512 x 30 patient in memory", seconds)
    measured, older = measure_for(model, case), {**case.clinical, "age": 9.0}
    seconds = best_of(lambda: png(patient_nomogram(predict_measured(model, measured, older)), dpi=240))
    yield Row("Nomogram redrawn for another age", seconds)
