"""The BraTS patients that the benchmarks run on: the eight real gliomas, or those in the folder BRAINRAD_COHORT."""

import os
import shutil
from pathlib import Path

import SimpleITK as sitk

from Testing.real_data import DATA

SIZE = (240, 240, 155)
SEQUENCES = ("t1", "t1ce", "t2", "flair")
OTHER = os.environ.get("BRAINRAD_COHORT")
GLIOMAS = sorted(Path(OTHER).iterdir() if OTHER else (DATA / "mri").glob("glioma-*"))


def file_of(folder, name):
    return next(folder.glob(f"*{name.lower()}.nii.gz"))


def tumor_cores():
    """The labels of each patient's tumor core, by folder. The real data has two patients besides its gliomas."""
    others = {} if OTHER else {DATA / "mri" / "metastasis": "2", DATA / "mri" / "clinical-geometry": "1,4"}
    return dict.fromkeys(GLIOMAS, "1,4") | others


def write_cohort(folder, patients=None):
    """Give each patient a folder of t1.nii.gz and so on, at BraTS's full size, and return those folders."""
    sources = GLIOMAS[:patients]
    for source in sources:
        (folder / source.name).mkdir(parents=True)
        for name in (*SEQUENCES, "seg"):
            path, target = file_of(source, name), folder / source.name / f"{name}.nii.gz"
            image = sitk.ReadImage(path)
            if any(padding := [max(wanted - size, 0) for wanted, size in zip(SIZE, image.GetSize(), strict=True)]):
                sitk.WriteImage(sitk.ConstantPad(image, (0, 0, 0), padding), target)
            else:
                shutil.copyfile(path, target)
    return [folder / source.name for source in sources]


def with_ten_times_the_voxels(source, folder):
    """The same patient at 0.46 mm."""
    folder.mkdir()
    for name in (*SEQUENCES, "seg"):
        image = sitk.ReadImage(source / f"{name}.nii.gz")
        size, spacing = [round(n * 10 ** (1 / 3)) for n in image.GetSize()], [10 ** (-1 / 3)] * 3
        how = sitk.sitkNearestNeighbor if name == "seg" else sitk.sitkLinear
        finer = sitk.Resample(image, size, sitk.Transform(), how, image.GetOrigin(), spacing, image.GetDirection())
        sitk.WriteImage(finer, folder / f"{name}.nii.gz", useCompression=True, compressionLevel=1)
    return folder
