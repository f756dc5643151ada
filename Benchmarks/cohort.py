"""Extract the whole tumors of a BraTS cohort on four sequences, as whole processes, beside PyRadiomics.

Both read the same files, normalize them, and take 32 bins at 1 mm. Ours also checks and aligns the scans.
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import SimpleITK as sitk

from Benchmarks.brats import SEQUENCES, write_cohort
from Benchmarks.timing import Row, best_of, command, python_with, run
from Testing.real_data import DATA

WHOLE_TUMOR = ("--tumor-segment", "1,2,4")
REGIONS = ("--tumor-segment", "1,4", "--region", "edema=2", "--region", "enhancing=4", "--ring", 5)


def measure_with_pyradiomics(folders):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    settings = {"resampledPixelSpacing": [1, 1, 1], "binCount": 32, "normalize": True, "additionalInfo": False}
    extractor = RadiomicsFeatureExtractor(**settings)
    for folder in folders:
        mask = sitk.ReadImage(Path(folder, "seg.nii.gz")) > 0
        for name in SEQUENCES:
            assert len(extractor.execute(str(Path(folder, f"{name}.nii.gz")), mask)) == 107


def beside_pyradiomics(folders):
    """The peer's name and seconds, as a Row takes them."""
    if python := python_with("radiomics"):
        return "PyRadiomics", run(python, "-m", "Benchmarks.cohort", *folders, one_thread=True).seconds
    return "", None


def rows():
    if not DATA.is_dir():
        return
    with tempfile.TemporaryDirectory() as scratch:
        cohort, many = Path(scratch, "cohort"), Path(scratch, "many")
        folders = write_cohort(cohort)
        extract = ("extract", "gbm-vs-met", "--out", Path(scratch, "table.csv"), "--overwrite", "--no-cache")
        job, peer = f"Extract {len(folders)} BraTS patients", beside_pyradiomics(folders)
        for settings, options in {"default settings": (), "no alignment": ("--align", "never")}.items():
            ours = partial(command, *extract, cohort, *WHOLE_TUMOR, *options, "--jobs", 1, one_thread=True)
            yield Row(f"{job}, {settings}", best_of(ours, 2), *peer, "one process each")
        cores = f"{os.cpu_count()} cores"
        yield Row(f"{job}, three regions and a ring", command(*extract, cohort, *REGIONS).seconds, note=cores)
        done = command(*extract, cohort, *WHOLE_TUMOR, "--filters", "wavelet,log")
        yield Row(f"{job}, wavelet and LoG images", done.seconds, note=cores)
        for copy in range(10):
            for folder in folders:
                shutil.copytree(folder, many / f"{folder.name}-{copy}", copy_function=os.link)
        done = command(*extract, many, *WHOLE_TUMOR)
        yield Row(f"{job} ten times over", done.seconds, note=f"{cores}; {done.megabytes:.0f} MB a worker at most")


if __name__ == "__main__":
    measure_with_pyradiomics(sys.argv[1:])
