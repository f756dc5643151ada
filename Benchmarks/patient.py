"""One real patient through whole commands and through Python, at BraTS's size and with ten times the voxels."""

import tempfile
from pathlib import Path

import SimpleITK as sitk

import brainrad
from Benchmarks.brats import SEQUENCES, with_ten_times_the_voxels, write_cohort
from Benchmarks.cohort import beside_pyradiomics
from Benchmarks.timing import Row, best_of, command
from Testing.imaging.dicom_files import write_seg
from Testing.imaging.test_dicom import write_series
from Testing.real_data import DATA

CORE, EDEMA = ("--tumor-segment", "1,4"), ("--region", "edema=2")


def _dicom_export(source, folder):
    folder.mkdir()
    for number, (name, description) in enumerate({"t1ce": "T1 +C", "t2": "T2 TSE"}.items(), 1):
        image = sitk.Cast(sitk.ReadImage(source / f"{name}.nii.gz"), sitk.sitkInt16)
        write_series(image, folder / name, series=f"1.2.{number}", SeriesDescription=description, SeriesNumber=number)
    labels = sitk.GetArrayFromImage(sitk.ReadImage(source / "seg.nii.gz"))
    write_seg({"Tumor": (labels == 1) | (labels == 4), "Edema": labels == 2}, image, folder / "seg.dcm", "1.2.1")
    return folder


def _patient_rows(folder, size, scratch, repeats):
    def timed(job, *words, peer=()):
        return Row(f"{job}, {size}", best_of(lambda: command(*words), repeats), *peer)

    patient, report = ("--folder", folder, *CORE), ("--report", scratch / "patient.html", "--overwrite")
    yield timed("Predict gbm-vs-met", "predict", "gbm-vs-met", *patient, *EDEMA, peer=beside_pyradiomics([folder]))
    yield timed("Predict gbm-vs-met with ranges and report", "predict", "gbm-vs-met", *patient, *EDEMA, *report)
    export = _dicom_export(folder, scratch / f"dicom {size}")
    yield timed("Predict gbm-vs-met from a DICOM export", "predict", "gbm-vs-met", "--folder", export)
    yield timed("Predict posterior-fossa, with location and parenchyma", "predict", "posterior-fossa", *patient)
    files = (folder / "t1ce.nii.gz", folder / "seg.nii.gz")
    yield timed("Every segment, wavelet and LoG", "features", *files, "--all-segments", "--filters", "wavelet,log")
    # Alignment and location are remembered, so only a first call counts.
    volumes = {name: folder / f"{name}.nii.gz" for name in SEQUENCES}
    case = brainrad.read_case(volumes, files[1], tumor_segment="1,4", regions={"edema": 2})
    for model in ("gbm-vs-met", "posterior-fossa"):
        seconds = best_of(lambda model=model: brainrad.predict(model, case), 1)
        yield Row(f"Python: predict {model} in memory, {size}", seconds)


def rows():
    if not DATA.is_dir():
        return
    with tempfile.TemporaryDirectory() as scratch:
        (folder,) = write_cohort(Path(scratch, "cohort"), 1)
        yield from _patient_rows(folder, "BraTS size", Path(scratch), 2)
        finer = with_ten_times_the_voxels(folder, Path(scratch, "finer"))
        yield from _patient_rows(finer, "10 times the voxels", Path(scratch), 1)
    moved = ("--folder", DATA / "mri" / "clinical-geometry", *CORE)
    seconds = best_of(lambda: command("predict", "posterior-fossa", *moved), 2)
    yield Row("Predict posterior-fossa, a patient with skull who moved between all sequences", seconds)
