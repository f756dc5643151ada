"""Whether each scan is what its role says, from its tags and from its voxels."""

import itertools
from collections.abc import Mapping

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.errors import ImageError
from brainrad.imaging import tags
from brainrad.imaging.tags import Tags
from brainrad.imaging.volume import Volume

_NO_AGENT = {"NO", "NONE", "N", "NA", "N/A", "0", "NO CONTRAST"}


def check_distinct(volumes: Mapping[str, Volume]) -> None:
    """Refuse one image in two roles, also where it was copied, reoriented or rescaled."""
    for (first, one), (second, other) in itertools.combinations(volumes.items(), 2):
        if one.array.shape == other.array.shape and all(_proportional(one, other, step) for step in (11, 2)):
            raise ImageError(f"{first} and {second} are the same image. Give each its own series, or leave one out.")


def _proportional(one: Volume, other: Volume, step: int) -> bool:
    a, b = (np.nan_to_num(v.array[::step, ::step, ::step].astype(float), posinf=0, neginf=0) for v in (one, other))
    return np.allclose(a * np.abs(b).sum(), b * np.abs(a).sum(), rtol=1e-5, atol=0)


def check_tags(scans: Mapping[str, Tags]) -> list[str]:
    """Refuse a series that its tags show to be another, and warn where they only suggest it."""
    warnings = []
    for sequence, known in scans.items():
        if (modality := tags.text(known, tags.MODALITY)) in ("CT", "PT", "NM", "US", "SEG"):
            raise ImageError(f"{sequence} is not MRI: its DICOM modality is {modality}.")
        warnings += _check_diffusion(sequence, known)
    return warnings + _check_contrast(scans)


def _check_diffusion(sequence: str, known: Tags) -> list[str]:
    kind, b = tags.tag_words(known, tags.IMAGE_TYPE), tags.b_value(known)
    named = tags.tag_words(known, tags.DESCRIPTION)
    said = f"By its DICOM tags, the series given as {sequence} is"
    if sequence in ("ADC", "DWI") and tags.EXPONENTIAL_ADC & (kind | named):
        raise ImageError(f"{said} an exponential ADC map. Give {sequence}.")
    # A protocol's name, such as DWI_ADC, may stand on all of its series.
    if sequence != "ADC" and ("ADC" in kind or ("ADC" in named and (sequence != "DWI" or named == {"ADC"}))):
        raise ImageError(f"{said} an ADC map.")
    # An ADC map may carry its source's b-value, so that alone does not make an image DWI.
    acquired = "ORIGINAL" in kind and (b or 0) >= 500 and "ADC" not in kind | named
    if {"DWI": False, "ADC": acquired or "TRACEW" in kind}.get(sequence, "DIFFUSION" in kind):
        raise ImageError(f"{said} diffusion-weighted (DWI).")
    if sequence != "DWI" or b is None or b == 1000:
        return []
    if not 700 <= b <= 1300:
        raise ImageError(f"The series given as DWI has b={b}. Give the b=1000 trace image, or leave DWI out.")
    return [f"DWI has b={b} where b=1000 is expected, which shifts its values."]


def _contrast(known: Tags) -> bool | None:
    """Tell whether contrast was given, if the tags say. Some scanners name the agent on every series, some on none."""
    description, agent = tags.tag_words(known, tags.DESCRIPTION), tags.text(known, tags.CONTRAST_AGENT)
    if tags.BEFORE_CONTRAST & description and "POST" not in description:
        return False
    if agent:
        return agent not in _NO_AGENT
    return True if tags.AFTER_CONTRAST & description and not tags.BEFORE_CONTRAST & description else None


def _check_contrast(scans: Mapping[str, Tags]) -> list[str]:
    before, after = _contrast(scans.get("T1", {})), _contrast(scans.get("T1CE", {}))
    if after is False:
        raise ImageError("By its DICOM tags, the series given as T1CE was taken without contrast. Give it as T1.")
    if before and not after:
        raise ImageError("By its DICOM tags, the series given as T1 was taken after contrast. Give it as T1CE.")
    if before:
        return ["The DICOM tags of both T1 and T1CE speak of contrast. Check that T1 was taken before it."]
    if after is None and tags.text(scans.get("T1CE", {}), tags.MODALITY):
        return ["The DICOM tags of T1CE name no contrast agent. Check that it was taken after contrast."]
    return []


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
