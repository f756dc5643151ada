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


def _write(source, folder, start):
    folder.mkdir(parents=True)
    for name in ("t1ce.nii.gz", "t2.nii.gz", "seg.nii.gz"):
        sitk.WriteImage(sitk.ReadImage(source / name)[start::2, start::2, start::2], folder / name)
