"""Extract a cohort of four-sequence BraTS patients' whole tumors, as whole processes, beside PyRadiomics.

Both read the same .nii.gz files on the same cores, with no cache. Ours also checks and aligns the scans.
Run `python -m Benchmarks.cohort [PATIENTS]` with a Python that has PyRadiomics, or name one in
BRAINRAD_PEER_PYTHONS.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pool
from pathlib import Path

import SimpleITK as sitk

from Benchmarks.engine import _python_with
from Benchmarks.timing import Row
from Testing.real_data import DATA, ROOT

SIZE = (240, 240, 155)
SEQUENCES = ("t1", "t1ce", "t2", "flair")
CASES = (*(f"glioma-{number}" for number in range(1, 9)), "metastasis")
# Our options, and PyRadiomics' settings for the same job.
RECIPES = {
    "paper's settings": (["--paper"], {"binWidth": 64}),
    "default settings": ([], {"binCount": 32, "normalize": True}),
}
JOBS = os.cpu_count()


def _write_cohort(folder, patients):
    for number in range(patients):
        case = CASES[number % len(CASES)]
        target = folder / f"{number:03d}"
        if number >= len(CASES):
            shutil.copytree(folder / f"{number % len(CASES):03d}", target)
            continue
        target.mkdir(parents=True)
        for name in (*SEQUENCES, "seg"):
            image = sitk.ReadImage(DATA / "mri" / case / f"{name}.nii.gz")
            if name == "seg":
                image = image > 0
            padding = [max(wanted - size, 0) for wanted, size in zip(SIZE, image.GetSize(), strict=True)]
            sitk.WriteImage(sitk.ConstantPad(image, (0, 0, 0), padding), target / f"{name}.nii.gz")


def _run(*command):
    """The seconds that a Python process takes, and the peak memory in MB of it or its largest worker."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*map(str, command)], cwd=ROOT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _peer_patient(folder, recipe):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    extractor = RadiomicsFeatureExtractor(resampledPixelSpacing=[1, 1, 1], additionalInfo=False, **RECIPES[recipe][1])
    mask = sitk.ReadImage(folder / "seg.nii.gz")
    return [extractor.execute(str(folder / f"{name}.nii.gz"), mask) for name in SEQUENCES]


def peer(cohort, recipe):
    with Pool(JOBS) as pool:
        found = pool.starmap(_peer_patient, [(folder, recipe) for folder in sorted(Path(cohort).iterdir())], 1)
    assert all(len(features) == 107 for patient in found for features in patient)


def rows(patients=100):
    if not DATA.is_dir():
        return
    peer_python = _python_with("radiomics")
    with tempfile.TemporaryDirectory() as scratch:
        cohort, table = Path(scratch, "cohort"), Path(scratch, "table.csv")
        _write_cohort(cohort, patients)
        for recipe, (options, _) in RECIPES.items():
            fixed = ["--out", table, "--overwrite", "--no-cache", "--jobs", JOBS]
            seconds, memory = _run(sys.executable, "-m", "brainrad", "extract", "gbm-vs-met", cohort, *fixed, *options)
            job, note = (
                f"Extract {patients} BraTS patients, {recipe}",
                f"{JOBS} cores; {memory:.0f} MB a worker at most",
            )
            if peer_python:
                call = "import sys; from Benchmarks.cohort import peer; peer(*sys.argv[1:])"
                yield Row(job, seconds, "PyRadiomics", _run(peer_python, "-c", call, cohort, recipe)[0], note)
            else:
                yield Row(job, seconds, note=f"{note}; PyRadiomics is not installed")


if __name__ == "__main__":
    for row in rows(*map(int, sys.argv[1:])):
        print(row)
