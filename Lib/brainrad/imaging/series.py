"""Whether each scan is what its role says, from its voxels."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from brainrad.core.case import Case
from brainrad.core.checks import overrule
from brainrad.core.errors import ImageError
from brainrad.imaging.appearance import Appearance
from brainrad.imaging.sequence_tags import contrast
from brainrad.imaging.volume import Volume

# An offset of a tenth of the brain's intensity turns a ratio of 2 into 1.9. DWI has a true noise floor above that.
_MAX_OFFSET, _MAX_DWI_OFFSET = 0.1, 0.3
# A tumor enhances where its brightest part is this many times as bright as brain, and as it was before contrast.
_ENHANCING = 1.25
# The share of the inner head that is thin and bright. In adults it is above 0.0015 after contrast, and mostly under
# half of that before.
_FEW_VESSELS = 0.0008


def check_distinct(volumes: Mapping[str, Volume]) -> None:
    """Refuse one image in two roles, also where it was copied, reoriented or rescaled."""
    for (first, one), (second, other) in itertools.combinations(volumes.items(), 2):
        if one.array.shape == other.array.shape and all(_proportional(one, other, step) for step in (11, 2)):
            raise ImageError(f"{first} and {second} are the same image. Give each its own series, or leave one out.")


def _proportional(one: Volume, other: Volume, step: int) -> bool:
    a, b = (np.nan_to_num(v.array[::step, ::step, ::step].astype(float), posinf=0, neginf=0) for v in (one, other))
    return np.allclose(a * np.abs(b).sum(), b * np.abs(a).sum(), rtol=1e-5, atol=0)


def check_appearance(case: Case, scans: Mapping[str, Appearance], *, ratios: bool) -> list[str]:
    """Refuse scans that do not look like their sequence or, for `ratios`, whose zero is shifted. Return warnings."""
    scans = {sequence: scan for sequence, scan in scans.items() if scan.brain}
    # Phantoms have no vessels, and tags that name a contrast agent are better evidence than vessels.
    by_vessels = "T1CE" in scans and not case.synthetic and not contrast(case.scans["T1CE"].tags)
    findings = {
        "offset": _offsets(scans) if ratios else (),
        "fluid": _wrong_fluid(scans),
        # Some tumors are darker after contrast than before, and only vessels tell those from a swap.
        "enhancement": () if case.synthetic else _wrong_enhancement(scans, by_vessels=by_vessels),
    }
    accept = case.options.accept
    warnings = [overrule(check, ImageError(found), accept) for check in findings for found in findings[check]]
    # With the skull on, fat at its base passes for vessels. The upper head alone has too few for a refusal.
    if by_vessels and "enhancement" not in accept and _is_unenhanced(scans, scans["T1CE"].upper.bright_lines / 1.5):
        warnings.append("Few vessels and no tumor are bright on T1CE. Check that it was taken after contrast.")
    return warnings


def _offsets(scans: Mapping[str, Appearance]) -> Iterator[str]:
    for sequence, scan in scans.items():
        if scan.offset > (_MAX_DWI_OFFSET if sequence == "DWI" else _MAX_OFFSET):
            yield (
                f"The air around the head is {scan.head.background:.4g} on {sequence}, and not 0. A constant that was "
                "added to the intensities draws every ratio toward 1. Give the scanner's intensities."
            )


def _wrong_fluid(scans: Mapping[str, Appearance]) -> Iterator[str]:
    """Fluid is over twice as bright as brain on ADC and T2, and under half on the others."""
    if "T2" in scans and "FLAIR" in scans:
        t2, flair = scans["T2"].upper, scans["FLAIR"].upper
        if t2.dark > 2 * flair.dark + 0.005 and t2.dark_lines >= flair.dark_lines:
            yield "Fluid is darker on T2 than on FLAIR, so the two seem to be swapped."
    if "ADC" in scans and (adc := scans["ADC"].whole).bright < 0.01 and adc.dark > 0.02:
        yield "Fluid is dark on the image given as ADC, so it is DWI or exponential ADC. Give the ADC map."
    if "DWI" in scans and (dwi := scans["DWI"].whole).bright > max(0.03, dwi.dark):
        yield "Fluid is bright on the image given as DWI, so it is ADC or b=0. Give the b=1000 image."
    # Edema is as bright as fluid, and blood as dark. Only fluid also fills the sulci, which are thin lines.
    for sequence in [name for name in ("T2", "FLAIR", "T1", "T1CE") if name in scans]:
        seen = scans[sequence].upper
        # A child's white matter can be that dark on T2, with few sulci. Vessels make bright lines after contrast.
        most_lines = (4 if seen.dark > 2 * seen.bright else 1) * seen.dark_lines
        is_dark = seen.dark > max(0.005, seen.bright / 3) and seen.bright_lines < most_lines
        is_bright = seen.bright > max(0.01, 10 * seen.dark) and seen.bright_lines > 4 * seen.dark_lines
        if sequence == "T2" and is_dark:
            yield "Fluid is dark on the image given as T2, so it seems to be FLAIR or T1."
        elif sequence != "T2" and is_bright:
            yield f"Fluid is bright on the image given as {sequence}, so it seems to be T2."


def _wrong_enhancement(scans: Mapping[str, Appearance], *, by_vessels: bool) -> Iterator[str]:
    """Contrast brightens vessels and many tumors, and darkens neither."""
    if "T1" in scans and "T1CE" in scans:
        before, after = scans["T1"], scans["T1CE"]
        if before.tumor > _ENHANCING * max(after.tumor, 1.0) and not _has_more_vessels(after, before):
            yield "The tumor is brighter on T1 than on T1CE, so the two seem to be swapped."
        elif by_vessels and _has_more_vessels(before, after) and after.tumor < _ENHANCING * max(before.tumor, 0.9):
            yield "Vessels are brighter on T1 than on T1CE, so the two seem to be swapped."
    if by_vessels and _is_unenhanced(scans, scans["T1CE"].whole.bright_lines):
        yield "Neither the vessels nor the tumor are bright on T1CE, so it seems to have been taken without contrast."


def _has_more_vessels(one: Appearance, other: Appearance) -> bool:
    return one.upper.bright_lines > 2 * other.upper.bright_lines + _FEW_VESSELS / 2


def _is_unenhanced(scans: Mapping[str, Appearance], vessels: float) -> bool:
    """A scan too blurred to show sulci would show no vessels either."""
    scan = scans["T1CE"]
    before = min(scans["T1"].tumor, 1.0) if "T1" in scans else 1.0
    return vessels < _FEW_VESSELS < scan.whole.dark_lines and scan.tumor < _ENHANCING * before
