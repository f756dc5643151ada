"""Start-up, Apply, stalls and Cancel in the real Slicer, with a clean profile."""

import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from Benchmarks.brats import with_ten_times_the_voxels, write_cohort
from Benchmarks.timing import Row
from Testing.application.application import CHECKOUT, NO_SLICER, Application, training_packages
from Testing.cohort.test_exports import EXPORT
from Testing.imaging.dicom_files import write_seg
from Testing.imaging.test_dicom import write_series
from Testing.real_data import DATA

INSIDE = "Testing.application.inside"
STUDIES = {"PosteriorFossaClassifier": "posterior fossa", "GBMvsMET": "GBM", "CSFDissemination": "CSF"}
MOVED = DATA / "mri" / "clinical-geometry"
FILTERS = ["wavelet", "log"]


def _time(job, seconds, note=""):
    return Row(f"Slicer: {job}", seconds[0], note=", ".join(filter(None, [note, f"processor {seconds[1]:.2f} s"])))


def _stall(job, seconds):
    return _time(f"longest stall, {job}", seconds, "target 0.2 s")


def _export(folder):
    """The patient who moved as a DICOM export: four series mixed in one folder, and a SEG."""
    images = {}
    for number, sequence, fields in (*EXPORT[1:4], EXPORT[7]):
        images[sequence] = sitk.ReadImage(MOVED / f"{sequence.lower()}.nii.gz")
        image = sitk.Cast(sitk.Clamp(images[sequence], lowerBound=0), sitk.sitkUInt16)
        fields = {**fields, "SeriesNumber": number, "StudyInstanceUID": "1.2"}
        write_series(image, folder, series=f"1.2.{number}", prefix=str(number), **fields)
    labels = sitk.GetArrayFromImage(sitk.ReadImage(MOVED / "seg.nii.gz"))
    write_seg({"Tumor": np.isin(labels, (1, 4)), "Edema": labels == 2}, images["T1CE"], folder / "seg", "1.2.7")
    return folder


def _patient_rows(timed, folder, name, *, filters):
    """One patient through the panel and the console of the GBM module, and then through the plain extractor."""
    seconds, stall = timed("open_patient", module="GBMvsMET", folder=folder)
    yield _time(f"open {name}", seconds)
    yield _stall(f"opening {name}", stall)
    seconds, stall = timed("apply")
    yield _time(f"Apply to the GBM verdict, {name}", seconds, "with alignment")
    yield _stall(f"Apply on {name}", stall)
    yield _stall(f"thumbnails of {name}", timed("click_thumbnails"))
    yield _time(f"the same prediction in the console, {name}", timed("console_predict"))
    seconds, stall, console = timed("every_segment", filters=filters)
    job = f"three segments{' with wavelets and LoG' if filters else ''} to a table"
    yield _time(f"{job}, {name}", seconds)
    yield _stall(f"{job}, {name}", stall)
    yield _time(f"the same segments in the console, {name}", console)


def _real_rows(timed, scratch):
    for module, study in STUDIES.items():
        timed("open_patient", module=module, folder=MOVED)
        seconds, stall = timed("apply")
        yield _time(f"Apply to the {study} verdict, a real patient who moved", seconds, "target 2 s")
        yield _stall(f"that Apply in {study}", stall)
    opening, _ = timed("open_patient", module="GBMvsMET", folder=_export(scratch / "export"))
    yield _time("that patient's DICOM export to the GBM verdict", np.add(opening, timed("apply")[0]))
    first, *_ = write_cohort(scratch / "gliomas", 4)
    yield _stall("four BraTS patients from folder to outlines", timed("real_cohort", folder=scratch / "gliomas"))
    yield from _patient_rows(timed, first, "a BraTS patient", filters=FILTERS)
    finer = with_ten_times_the_voxels(first, scratch / "finer")
    yield from _patient_rows(timed, finer, "10 times the voxels", filters=[])


def _rows(slicer, scratch):
    def timed(name, **arguments):
        return slicer.call(f"{INSIDE}.timing:{name}", **arguments)

    files = [folder / f"{folder.name}.py" for folder in CHECKOUT]
    seconds = slicer.call(f"{INSIDE}.startup:seconds_to_load", files=files)
    yield Row("Slicer: the four modules at start-up", seconds, note="target 0.2 s")
    yield _time("the first visit to a module", slicer.call(f"{INSIDE}.startup:seconds_to_open", module="GBMvsMET"))
    yield _stall("sample cohort to CSF model and its ROC curve", timed("sample_cohort", module="CSFDissemination"))
    yield _time("a new age to its nomogram", timed("new_age"))
    if DATA.is_dir():
        yield from _real_rows(timed, scratch)
    yield _time("Cancel, until every process has ended", timed("cancel"), "target 2 s")


def rows():
    if NO_SLICER:
        yield Row("Slicer", float("nan"), note=NO_SLICER)
        return
    with (
        tempfile.TemporaryDirectory() as scratch,
        Application(scratch, modules=(), packages=training_packages()) as slicer,
    ):
        yield from _rows(slicer, Path(scratch))


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
