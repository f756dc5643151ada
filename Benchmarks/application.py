"""Start-up, Apply, stalls and Cancel in the real Slicer, with a clean profile."""

import tempfile
from pathlib import Path

import SimpleITK as sitk

from Benchmarks.brats import with_ten_times_the_voxels
from Benchmarks.csf_dissemination import at_the_papers_size
from Benchmarks.timing import Row
from brainrad.samples.patients import phantom_patient
from Testing.application.application import CHECKOUT, MODULES, NO_SLICER, Application, training_packages
from Testing.real_data import DATA

INSIDE = "Testing.application.inside"
CORES = {
    "glioma-1": ["Segment_1", "Segment_4"],
    "glioma-2": ["Segment_1", "Segment_4"],
    "metastasis": ["Segment_2"],
    "clinical-geometry": ["Segment_1", "Segment_4"],
}


def _large_patient(folder):
    case = phantom_patient("csf-dissemination", "disseminated")
    folder.mkdir()
    sitk.WriteImage(at_the_papers_size(case.scans["T1CE"].image, sitk.sitkLinear), folder / "t1ce.nrrd")
    sitk.WriteImage(at_the_papers_size(case.tumor.shared.image, sitk.sitkNearestNeighbor), folder / "seg.nrrd")
    return folder


def _rows(slicer, scratch):
    def timed(name, **arguments):
        return slicer.call(f"{INSIDE}.timing:{name}", **arguments)

    files = [folder / f"{folder.name}.py" for folder in CHECKOUT]
    yield Row(
        "Slicer: the three modules at start-up",
        slicer.call(f"{INSIDE}.startup:seconds_to_load", files=files),
        note="target 0.2 s",
    )
    stall = max(timed("cohort_stall", module=module) for module in MODULES)
    yield Row("Slicer: longest stall from sample cohort to model, of three studies", stall, note="target 0.2 s")
    yield Row("Slicer: Cancel, until every process has ended", timed("cancel"), note="target 2 s")
    seconds = timed("apply", module="CSFDissemination", folder=_large_patient(scratch / "large"))
    yield Row("Slicer: Apply to CSF risk, 512 x 512 x 30", seconds, note="target 0.5 s")
    yield Row("Slicer: a new age to its nomogram", timed("new_age"))
    for name, segments in CORES.items() if DATA.is_dir() else ():
        seconds = timed("apply", module="GBMvsMET", folder=DATA / "mri" / name, segments=segments)
        yield Row(f"Slicer: Apply to GBM verdict, {name}", seconds, note="target 1 s, without alignment")
    if DATA.is_dir():
        seconds = timed(
            "alignment_stall", folder=DATA / "mri" / "clinical-geometry", segments=CORES["clinical-geometry"]
        )
        yield Row("Slicer: longest stall while clinical-geometry is aligned and shown", seconds)
        finer = with_ten_times_the_voxels(DATA / "mri" / "glioma-1", scratch / "finer")
        seconds = timed("apply", module="GBMvsMET", folder=finer, segments=CORES["glioma-1"])
        yield Row("Slicer: Apply to GBM verdict, glioma-1 with 10 times the voxels", seconds)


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
