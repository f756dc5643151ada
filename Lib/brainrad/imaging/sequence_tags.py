"""Which sequence a scan is: by its tags first, and by its name second."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from brainrad.core.case import SEQUENCES
from brainrad.core.checks import overrule
from brainrad.core.errors import ImageError
from brainrad.imaging import names, tags
from brainrad.imaging.tags import Tags

_NO_AGENT = {"NO", "NONE", "N", "NA", "N/A", "0", "NO CONTRAST"}
_CALLED = {
    "T1": "T1-weighted",
    "T2": "T2-weighted",
    "FLAIR": "FLAIR",
    "DWI": "diffusion-weighted (DWI)",
    "ADC": "an ADC map",
}
# What the words of Image Type make of a series, whatever its timing. The first that fits counts.
_OTHER_TYPES = {
    "an exponential ADC map": {"EADC", "EXP"},
    "a localizer": {"LOCALIZER"},
    "a subtraction": {"SUB", "SUBTRACT", "SUBTRACTION"},
    "a phase image": {"P", "PHASE"},
    "an anisotropy map": {"FA", "ANISO", "TENSOR"},
    "a projection": {"MIP", "MNIP", "MINIP"},
    "a perfusion or functional scan": {"PERFUSION", "FMRI", "ASL"},
}


@dataclass(frozen=True)
class Finding:
    """Which sequence a scan is, and how that is known. One that is none of them has only the reason."""

    sequence: str | None
    reason: str


def identify(known: Tags, name: str = "") -> Finding:
    """Tell the sequence from a scan's tags, or else from its file's or folder's `name` or its description."""
    titles = [title for title in (name, known.get(tags.DESCRIPTION, "").strip()) if title]
    found = weighting(known)
    if found and not found.sequence:
        return found
    # A map or a scout has the timing of the scan that it resembles.
    if not (found and found.sequence == "ADC"):
        telling = next((title for title in titles if names.is_derived(title) or names.sequences_in(title)), "")
        if names.is_derived(telling):
            return Finding(None, "named as another kind of scan")
        named = names.sequences_in(telling)
        # Diffusion scans can have the timing of T2, and their maps the b-value of their source.
        is_map = named == ("ADC",) and found and found.sequence == "DWI" and "TRACEW" not in _image_type(known)
        if not found or is_map or (found.sequence == "T2" and named in (("DWI",), ("ADC",))):
            if not named or (len(named) > 1 and named != ("T1", "T1CE")):
                return Finding(None, "its name fits several sequences" if named else "not recognized")
            found = Finding(named[0].removesuffix("CE"), "by its name")
    if found.sequence != "T1":
        return found
    # Some scanners name the agent on every series, so a file that its user called just T1 stays T1.
    after = False if names.words(names.IMAGE_SUFFIX.sub("", name)) == "t1" else contrast(known)
    if after is None:
        if any(names.sequences_in(title) == ("T1", "T1CE") for title in titles):
            return Finding(None, "its name may mean with or without contrast")
        after = names.contrast_in(name)
    if not after:
        return found
    return Finding("T1CE", f"{found.reason}, {'with a contrast agent' if _agent(known) else 'named for contrast'}")


def weighting(known: Tags) -> Finding | None:
    """Tell what the tags alone show, if anything. A T1-weighted scan is T1 here, with contrast or without."""
    if (modality := tags.text(known, tags.MODALITY)) not in ("", "MR", "OT"):
        return Finding(None, f"not MRI (modality {modality})")
    kind = _image_type(known)
    if other := next((called for called, words in _OTHER_TYPES.items() if words & kind), None):
        return Finding(None, other)
    return _diffusion(known) or _timing(known)


def _image_type(known: Tags) -> set[str]:
    words = tags.tag_words(known, tags.IMAGE_TYPE)
    return words - {"PHASE"} if words & {"IN", "OUT", "OPP"} else words  # Dixon's IN_PHASE is a magnitude image.


def _diffusion(known: Tags) -> Finding | None:
    kind, named, b = _image_type(known), description_words(known), tags.b_value(known)
    if "EADC" in named and "ADC" not in kind:
        return Finding(None, "an exponential ADC map")
    if "ADC" in kind:
        return Finding(None, "an exponential ADC map") if "EADC" in named else Finding("ADC", "image type ADC")
    # A protocol's name, such as DWI_ADC, may stand on all of its series. An ADC map may carry its source's b-value.
    if named == {"ADC"} and "TRACEW" not in kind:
        return Finding("ADC", "described as ADC")
    if {"TRACEW", "ISOTROPIC", "ATTNTD"} & kind:
        return Finding("DWI", "a trace image" if b is None else f"b={b}")
    # GE keeps other things in its b-value's tag on scans that are not echo-planar.
    is_ge = tags.text(known, tags.MANUFACTURER).startswith("GE") and tags.B_VALUE not in known
    is_weighted = (b or 0) >= 50 and (not is_ge or "EP" in tags.tag_words(known, tags.SCANNING_SEQUENCE))
    if "ORIGINAL" in kind and "ADC" not in named and (is_weighted or "DIFFUSION" in kind):
        return Finding("DWI", "image type diffusion" if b is None else f"b={b}")
    return None


def _timing(known: Tags) -> Finding | None:
    """The limits leave gaps on purpose: where the timing could be of two kinds, the name decides."""
    tr, te, ti = (tags.number(known, key) or 0 for key in (tags.REPETITION_TIME, tags.ECHO_TIME, tags.INVERSION_TIME))
    technique = tags.tag_words(known, tags.SCANNING_SEQUENCE)
    # Philips calls its diffusion scans plain spin echo, and maps keep the timing of their source.
    may_be_diffusion = "EP" in technique or "DIFFUSION" in _image_type(known) or tags.b_value(known)
    if not (tr and te) or may_be_diffusion or {"ADC", "DWI"} & description_words(known):
        return None
    times = ", ".join(f"{label} {ms:.4g}" for label, ms in (("TR", tr), ("TE", te), ("TI", ti)) if ms) + " ms"
    if ti >= 1500 and tr >= 4000 and te >= 70:
        return Finding("FLAIR", times)
    if 400 <= ti <= 1300 and te <= 35 and tr <= 3500:
        return Finding("T1", times)
    if ti or "IR" in technique:
        return None
    if "GR" in technique:
        return Finding(None, f"T2*-weighted ({times})") if 13 <= te <= 60 and "SE" not in technique else None
    if "SE" not in technique:
        return None
    if te <= 35 and tr <= 900:
        return Finding("T1", times)
    if tr >= 1800 and te <= 35:
        return Finding(None, f"weighted by proton density ({times})")
    return Finding("T2", times) if tr >= 1800 and te >= 70 else None


def description_words(known: Tags) -> set[str]:
    """Reduce the series description, which is free text, to the words that the checks read. The rest is OTHER."""
    description = known.get(tags.DESCRIPTION, "")
    words = re.sub(r"\bapparent diffusion( coef\w*)?|\bdadc\b", "adc", names.words(description)).split()
    found = {"ADC" if word == "adc" else "OTHER" for word in words if not re.fullmatch(r"\d+|mm?[2²]?|s|map", word)}
    if names.sequences_in(description) == ("DWI",):
        found.add("DWI")
    if names.is_exponential_adc(description):
        found.add("EADC")
    if (after := names.contrast_in(description)) is not None and names.sequences_in(description) != ("T1", "T1CE"):
        found.add("POST" if after else "PRE")
    return found


def _agent(known: Tags) -> bool | None:
    agent = tags.text(known, tags.CONTRAST_AGENT)
    return agent not in _NO_AGENT if agent else None


def contrast(known: Tags) -> bool | None:
    """Tell whether contrast was given, if the tags say. Some scanners name the agent on every series, some on none."""
    named, agent = description_words(known), _agent(known)
    if "PRE" in named:
        return False
    return True if agent is None and "POST" in named else agent


def check_storage(known: Tags, name: str) -> None:
    """Refuse the forms of DICOM whose voxels, as Slicer or we would read them, are not the scan's."""
    if "MOSAIC" in _image_type(known):
        raise ImageError(f"{name} is mosaic DICOM. Convert it with dcm2niix.")
    if tags.text(known, tags.PHOTOMETRIC) == "MONOCHROME1":
        raise ImageError(f"{name} is stored as a negative (MONOCHROME1). Convert it with dcm2niix, and look at it.")


def check_tags(scans: Mapping[str, Tags], accept: Collection[str] = ()) -> list[str]:
    """Refuse a series that its tags show to be another, and warn where they only suggest it."""
    problems, warnings = [], []
    for sequence, known in scans.items():
        check_storage(known, sequence)
        if sequence in SEQUENCES:
            problems.append(_mismatch(sequence, known))
    before, after = contrast(scans.get("T1", {})), contrast(scans.get("T1CE", {}))
    if after is False:
        problems.append("By its DICOM tags, the series given as T1CE was taken without contrast. Give it as T1.")
    elif before and not after:
        problems.append("By its DICOM tags, the series given as T1 was taken after contrast. Give it as T1CE.")
    elif before:
        warnings.append("The DICOM tags of both T1 and T1CE speak of contrast. Check that T1 was taken before it.")
    elif after is None and tags.text(scans.get("T1CE", {}), tags.MODALITY):
        warnings.append("The DICOM tags of T1CE name no contrast agent. Check that it was taken after contrast.")
    if (b := tags.b_value(scans.get("DWI", {}))) not in (None, 1000):
        warnings.append(f"DWI has b={b} where b=1000 is expected, which shifts its values.")
    return [overrule("tags", ImageError(problem), accept) for problem in problems if problem] + warnings


def is_near_1000(b: float) -> bool:
    return 700 <= b <= 1300


def _mismatch(sequence: str, known: Tags) -> str | None:
    found, b = weighting(known), tags.b_value(known)
    said = f"By its DICOM tags, the series given as {sequence} is"
    if found and not found.sequence:
        return f"{said} {found.reason}."
    if found and found.sequence and found.sequence != sequence.removesuffix("CE"):
        return f"{said} {_CALLED[found.sequence]}: {found.reason}."
    if sequence not in ("ADC", "DWI") and ("ADC" in description_words(known) or "DIFFUSION" in _image_type(known)):
        return f"{said} an ADC map or another diffusion image."
    if sequence == "DWI" and b is not None and not is_near_1000(b):
        return f"The series given as DWI has b={b}. Give the b=1000 trace image, or leave DWI out."
    if sequence == "DWI" and any(tags.numbers(known, tags.GRADIENT)):
        return f"{said} weighted in one direction only. Give the b=1000 trace image, or all the directions."
    return None
