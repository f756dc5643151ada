"""A cohort that is large enough to train on, made from the few real gliomas. No accuracy may be quoted from it."""

from pathlib import Path

import SimpleITK as sitk


def write_gliomas(data, folder):
    """Write twelve patients with made-up labels, and one who is held back.

    Each of six gliomas gives two patients, from its even and from its odd voxels. The last has no label.
    """
    rows = []
    for number in range(12):
        _write(
            Path(data, "mri", f"glioma-{number // 2 + 1}"), Path(folder, "gliomas", f"G{number + 1:02d}"), number % 2
        )
        rows.append(
            f"G{number + 1:02d};{'' if number == 11 else ('low', 'high')[number // 6]};{40 + number * 7 % 31}\n"
        )
    Path(folder, "readings.csv").write_text("Patient ID;Reading;Age\n" + "".join(rows))
    _write(Path(data, "mri", "glioma-7"), Path(folder, "held-back", "H01"), 0)


def add_oddities(data, folder):
    """Give everyone an SWI, for which T1 stands in. G01 gets a second lesion, and G02 its FLAIR named as T2."""
    for number, patient in enumerate([*sorted(Path(folder, "gliomas").iterdir()), Path(folder, "held-back", "H01")]):
        _halve(Path(data, "mri", f"glioma-{number // 2 + 1}", "t1.nii.gz"), patient / "swi.nii.gz", number % 2)
    _halve(Path(data, "mri", "glioma-1", "flair.nii.gz"), Path(folder, "gliomas", "G02", "t2.nii.gz"), 1)
    mask = sitk.ReadImage(path := Path(folder, "gliomas", "G01", "seg.nii.gz"))
    mask[42:48, 72:78, 44:50] = 4
    sitk.WriteImage(mask, path)


def _write(source, folder, start):
    folder.mkdir(parents=True)
    for name in ("t1ce.nii.gz", "t2.nii.gz", "seg.nii.gz"):
        _halve(source / name, folder / name, start)


def _halve(source, target, start):
    sitk.WriteImage(sitk.ReadImage(source)[start::2, start::2, start::2], target)
