"""Whether each scan is what its role says, from its voxels."""

import itertools
from collections.abc import Mapping

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.errors import ImageError
from brainrad.imaging.volume import Volume


def check_distinct(volumes: Mapping[str, Volume]) -> None:
    """Refuse one image in two roles, also where it was copied, reoriented or rescaled."""
    for (first, one), (second, other) in itertools.combinations(volumes.items(), 2):
        if one.array.shape == other.array.shape and all(_proportional(one, other, step) for step in (11, 2)):
            raise ImageError(f"{first} and {second} are the same image. Give each its own series, or leave one out.")


def _proportional(one: Volume, other: Volume, step: int) -> bool:
    a, b = (np.nan_to_num(v.array[::step, ::step, ::step].astype(float), posinf=0, neginf=0) for v in (one, other))
    return np.allclose(a * np.abs(b).sum(), b * np.abs(a).sum(), rtol=1e-5, atol=0)


def check_fluid(sequence: str, tissue: Floats) -> list[str]:
    """Fluid is over twice as bright as brain on ADC and T2, and under half on DWI and T1.

    `tissue` is the inner head without the tumor, over its median.
    """
    bright, dark = np.mean(tissue > 2.001), np.mean(tissue < 0.499)
    only_dark, mostly_bright = bright < 0.01 and dark > 0.02, bright > 0.03 and bright > dark
    if sequence == "ADC" and only_dark:
        raise ImageError("Fluid is dark on the image given as ADC, so it is DWI or exponential ADC. Give the ADC map.")
    if sequence == "DWI" and mostly_bright:
        raise ImageError("Fluid is bright on the image given as DWI, so it is ADC or b=0. Give the b=1000 image.")
    # Age and protocol change these contrasts too much for a refusal.
    if sequence == "T2" and only_dark:
        return ["Fluid looks dark on the image given as T2. Check that it is not T1 or FLAIR."]
    if sequence in ("T1", "T1CE") and mostly_bright:
        return [f"Fluid looks bright on the image given as {sequence}. Check that it is not T2."]
    return []


def check_enhancement(brightness: Mapping[str, float]) -> list[str]:
    """Contrast never darkens a tumor. `brightness` is that of its brightest part against brain, by sequence."""
    if "T1CE" in brightness and brightness.get("T1", 0) > 1.25 * max(brightness["T1CE"], 0.9):
        return ["The tumor is brighter on T1 than on T1CE. Check that the two are not swapped."]
    return []
