"""A cohort with a marker planted wherever an identity can be, and a search for it in files meant for sharing."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from Testing.cohort.toys import SIZE, ball, write_mask
from Testing.imaging.test_dicom import write_series

MARKER = "Zqxmarker"
BIRTH_DATE = "20170304"
PATIENTS = 30


def marked_cohort(folder):
    """Write a posterior fossa cohort of DICOM series, and return its folder.

    It has what makes a run talk about single patients: one without a mask, one without a label, one who is only in the
    label sheet, and a held-out one far out of range.
    """
    cohort = Path(folder) / f"{MARKER} cohort"
    rows = ["patient,label,age,site,split"]
    for number in range(PATIENTS):
        patient, rng = f"{MARKER}{number:02d}", np.random.default_rng(number)
        ratio = 9.0 if number == PATIENTS - 1 else rng.normal((0.9, 1.4)[number % 2], 0.2)
        voxels = rng.normal(800, 20, (SIZE,) * 3) * np.where(ball((10, 14, 14), 4), ratio, ball((14, 14, 14), 13))
        (cohort / patient).mkdir(parents=True)
        write_series(
            sitk.GetImageFromArray(voxels.astype(np.uint16)),
            cohort / patient / f"ADC {MARKER}",
            PatientID=patient,
            PatientName=f"{MARKER}^Child",
            PatientBirthDate=BIRTH_DATE,
            InstitutionName=f"{MARKER} Hospital",
        )
        if number != 0:
            write_mask(cohort / patient / f"{MARKER} seg.seg.nrrd", names=("Tumor", "Parenchyma"))
        label = "" if number == 1 else ("MB", "PA")[number % 2]
        split = "external" if number >= PATIENTS - 4 else "train"
        rows.append(f"{patient},{label},{3 + number % 9},{'AB'[number // 2 % 2]},{split}")
    (cohort / "labels.csv").write_text("\n".join([*rows, f"{MARKER}99,MB,5,A,train"]), encoding="utf-8")
    return cohort


def holds_marker(file):
    """Whether a file holds the marker or the birth date, in any letter case, also inside a zip or gzip."""
    contents = [Path(file).read_bytes()]
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            contents = [archive.read(name) + name.encode() for name in archive.namelist()]
    elif contents[0].startswith(b"\x1f\x8b"):
        contents = [gzip.decompress(contents[0])]
    return any(word.lower().encode() in content.lower() for content in contents for word in (MARKER, BIRTH_DATE))


def leaks(run):
    """The files of a run's folder that are meant for sharing and hold the marker, in their contents or their name."""
    names = [file.relative_to(run).as_posix() for file in Path(run).rglob("*") if file.is_file()]
    assert {"report.html", "metrics.json", "charts.json", "model.brainrad"} <= set(names)
    shared = [name for name in names if name != "predictions.csv" and not name.startswith("patients/")]
    return [name for name in shared if MARKER.lower() in name.lower() or holds_marker(Path(run, name))]
