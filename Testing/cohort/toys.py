"""Tiny patients, quick to measure. They have no anatomy, so they need align="never"."""

import numpy as np
import SimpleITK as sitk

SIZE = 28


def ball(center, radius):
    return np.linalg.norm(np.indices((SIZE,) * 3).T - center, axis=-1) <= radius


def write_scan(path, seed):
    noise = np.random.default_rng(seed).normal(500, 20, (SIZE,) * 3)
    voxels = (noise + 200 * ball((10, 14, 14), 4)) * ball((14, 14, 14), 13)
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(sitk.GetImageFromArray(voxels.astype(np.int16)), path)


def write_mask(path, *, radius=4, value=1, names=()):
    """A tumor, and with `names` a Slicer segmentation that also has a second segment."""
    labels = value * ball((10, 14, 14), radius) + (2 * ball((20, 14, 14), 3) if names else 0)
    image = sitk.GetImageFromArray(labels.astype(np.uint8))
    for number, name in enumerate(names):
        for key, text in {"Name": name, "LabelValue": number + 1, "Layer": 0}.items():
            image.SetMetaData(f"Segment{number}_{key}", str(text))
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, path)


def write_patients(folder, count, sequences=("t2",)):
    for number in range(count):
        for position, sequence in enumerate(sequences):
            write_scan(folder / f"{number:03d}" / f"{sequence}.nii.gz", 10 * number + position)
        write_mask(folder / f"{number:03d}" / "seg.nii.gz")
    return folder


def touch(folder, *names):
    """Empty files, which is all that matching by name needs."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder
