"""What the usual names of files, series, volumes and segments say. Needs only the standard library."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR
from brainrad.imaging.tags import NOT_OF_CONTRAST, WITHOUT

# The `reader` of a mask that names none, and of the slightly changed masks that stand in for a second reader.
UNNAMED, PERTURBED = "main", "perturbed"
IMAGE_SUFFIX = re.compile(r"\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)$", re.IGNORECASE)

_PLANE = r"(?:ax|sag|cor|tra|3d|2d)?"
_AGENT = r"(?:ce|gd|gad|gado|gadolinium|km|contrast|con|enh|enhanced|post)"
_SEQUENCE_WORDS = {
    "T1": rf"{_PLANE}(?:c|{_AGENT})?t1(?:wi?)?(?:n|c|pre\w*|native|{_AGENT}+)?|mp ?rage|f?spgr|bravo",
    "T2": rf"{_PLANE}t2(?:wi?)?|t2[tf]se",
    "FLAIR": rf"{_PLANE}(?:t2w?)?flair|t2f|dark ?fluid",
    "DWI": rf"{_PLANE}dwi|diff|diffusion|tracew?|b ?1000",
    "ADC": r"d?adc(?:map)?|apparent diffusion",
}
_CONTRAST = rf"{_AGENT}+|{_PLANE}t1(?:wi?)? ?(?:c|{_AGENT}+)|(?:c|{_AGENT})t1(?:wi?)?"
_NO_CONTRAST = rf"(?:{WITHOUT}) ?(?:{_AGENT}|c)"
# Maps and images that carry a sequence's name but not its contrast.
_DERIVED = (
    r"e ?adc|exp|exponential|t2 ?star\w*|t2 (?:gre|ffe)|swi|t[12] ?(?:map|rho)|b ?0|fa|colfa|mip|perf\w*|dsc|dce"
    r"|subtract\w*|t1\w*(?: \w+)* sub|localizer|scout|survey"
)
# In "flair_to_t1" the second name is the target.
_BESIDE_THE_POINT = rf"\b(?:(?:to|in|space) (?:t1|t2|flair|dwi|adc)\w*|{NOT_OF_CONTRAST})\b"

_MASK = r"(?:d?segs?|segm|segmentations?|masks?|label(?:s|map)?|[rv]oi)\d*|truth|(?:tumou?r|lesion|brain)(?:mask|seg)"
_TUMOR = r"tumou?r|lesion|gtv|mass|neoplasm"
_PARENCHYMA = r"parenchyma|normal|healthy|reference|ref|nawm"
_OTHER_TISSUE = r"brain ?mask|head|skull|bet|o?edema|necro\w+|cysts?|cystic|ventricles?|peri ?tumou?r\w*|wm|gm|aseg"
_PARTS_OF_TUMOR = r"necro\w+|ncr|cysts?|cystic|(?:non)?enhancing|core|solid"

_READER = re.compile(r"\b(?:(?:reader|rater|observer) ?|r(?=\d))([a-z0-9]+)\b(?: (\d)\b)?")
_REPEAT = re.compile(r"\b(?:(?:repeat|retest)(?: ?(\d))?|(?:reading|read|round) ?(\d))\b")


def words(name: str) -> str:
    """Put `name` in lower case with single spaces between its words: T1wPost+C gives "t1w post ce"."""
    name = re.sub(r"\+ ?c\b|\bc\+", " ce ", name.replace("_", " ").replace("*", "star "), flags=re.IGNORECASE)
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def has_word(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text) is not None


def is_derived(name: str) -> bool:
    return has_word(_DERIVED, words(name))


def sequences_in(name: str) -> tuple[str, ...]:
    """Return the sequences that `name` could mean: none, one, or several where it is ambiguous."""
    text = re.sub(_BESIDE_THE_POINT, " ", words(IMAGE_SUFFIX.sub("", name)))
    if is_derived(name):
        return ()
    text = re.sub(r"\b(t1w?) ?flair\b", r"\1", text)  # T1-weighted, whatever the vendor calls it
    found = {sequence for sequence, pattern in _SEQUENCE_WORDS.items() if has_word(pattern, text)}
    if "FLAIR" in found:
        found.discard("T2")
    if "ADC" in found or re.search(r"\bb ?(?!1000\b)\d{2,4}\b", text):
        found.discard("DWI")
    if "T1" in found and has_word(_CONTRAST, re.sub(rf"\b{_NO_CONTRAST}(?: enhanced)?\b", " ", text)):
        found = found - {"T1"} | {"T1CE"}
    return tuple(sequence for sequence in SEQUENCES if sequence in found)


def sequence_of(name: str) -> str | None:
    """Return the one sequence that `name` means, if there is one."""
    found = sequences_in(name)
    return found[0] if len(found) == 1 else None


def region_of(name: str) -> str | None:
    """Return TUMOR or PARENCHYMA, where a segment's name says which."""
    text = words(name)
    if has_word(_OTHER_TISSUE, text):
        return None
    tumor, parenchyma = has_word(_TUMOR, text), has_word(_PARENCHYMA, text)
    return None if tumor == parenchyma else TUMOR if tumor else PARENCHYMA


def says_mask(name: str) -> bool:
    """Tell whether `name` has a word such as seg, mask or roi."""
    return has_word(_MASK, words(name))


def is_mask(name: str) -> bool:
    """Tell whether a file or column is named like an outline, if only after its region."""
    return has_word(f"{_MASK}|{_TUMOR}|{_PARENCHYMA}", words(name))


def mask_region(name: str) -> str | None:
    """Return the region that a mask file or column holds. A plain "seg" is the tumor; a brain mask is neither."""
    if not is_mask(name) or has_word(_OTHER_TISSUE, words(name)):
        return None
    return region_of(name) or TUMOR


def match_sequences(names: Iterable[str]) -> dict[str, list[int]]:
    """List, for each sequence, the positions of the names that could be it. Use only a single match."""
    matches: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if not says_mask(name) and (sequence := sequence_of(name)):
            matches.setdefault(sequence, []).append(position)
    return matches


def match_segments(names: Iterable[str]) -> dict[str, int]:
    """Return the position of the tumor segment and of the parenchyma segment, each only where it is unambiguous."""
    # Beside "Necrosis", a segment "Tumor" may be the whole tumor or only the rest of it.
    regions = [region_of(name) or ("part" if has_word(_PARTS_OF_TUMOR, words(name)) else None) for name in names]
    wanted = (PARENCHYMA,) if "part" in regions else (TUMOR, PARENCHYMA)
    return {region: regions.index(region) for region in wanted if regions.count(region) == 1}


def reader_in(name: str) -> str:
    """Return the `reader` that a mask's name gives: "2" for seg_reader2, "A#2" for seg_readerA_repeat, else ""."""
    text = words(IMAGE_SUFFIX.sub("", name))
    reader, repeat = _READER.search(text), _REPEAT.search(text)
    reading = int(repeat[1] or repeat[2] or 2) if repeat else int(reader[2] or 1) if reader else 1
    return (reader[1].upper() if reader else "") + (f"#{reading}" if reading > 1 else "")


def split_reader(reader: str) -> tuple[str, int]:
    """Tell who read, and which reading it is: ("A", 1) for "A", and ("A", 2) for "A#2"."""
    name, mark, reading = reader.rpartition("#")
    return (name.strip(), int(reading)) if mark and reading.strip().isdecimal() else (reader, 1)


def match_ids(patients: Collection[str], ids: Collection[str]) -> dict[str, str]:
    """Find each patient's id in another list: the same one, or else one that can only be theirs."""
    exact, loose = set(ids), {_loosely(name): name for name in ids}
    ours, theirs = Counter(map(_loosely, set(patients))), Counter(map(_loosely, exact))
    return {
        patient: patient if patient in exact else loose[_loosely(patient)]
        for patient in patients
        if patient in exact or ours[_loosely(patient)] == theirs[_loosely(patient)] == 1
    }


def _loosely(patient: str) -> str:
    """Remove from an id what spreadsheets and people drop: letter case, BIDS' sub- and leading zeros."""
    return re.sub(r"^0+(?=\d)", "", patient.casefold().removeprefix("sub-").removesuffix(".0"))
