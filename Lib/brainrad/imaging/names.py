"""What the usual names of files, series, volumes and segments say. Needs only the standard library."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR

# The `reader` of a mask that names none, and of the slightly changed masks that stand in for a second reader.
UNNAMED, PERTURBED = "main", "perturbed"
IMAGE_SUFFIX = re.compile(r"\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)$", re.IGNORECASE)

_PLANE = r"(?:ax|sag|cor|tra(?:ns?)?|3d|2d)?(?:[tf]?se)?"
_PRODUCTS = r"gadavist|gadovist|gadobutrol|dotarem|clariscan|magnevist|multi ?hance|pro ?hance|omniscan|gadoter\w+"
_AGENT = rf"(?:ce|gd|gad|gado|gadolini\w+|km|mdc|civ|contraste?|con|enh|enhanced|post|{_PRODUCTS})"
_SEQUENCE_WORDS = {
    "T1": rf"{_PLANE}(?:c|{_AGENT})?t1(?:wi?)?(?:n|c|pre\w*|native|t?se|{_AGENT}+)?|mp ?rage|f?spgr|bravo",
    "T2": rf"{_PLANE}t2(?:wi?)?|t2[tf]se",
    "FLAIR": rf"{_PLANE}(?:t2w?)?flair|t2f|dark ?fluid|da ?fl",
    "DWI": rf"{_PLANE}dwi|diff|diffusion|tracew?|b ?1000",
    "ADC": r"d?adc(?:map)?|apparent diffusion",
}
# These phrases only seem to speak of contrast, such as "post fossa" and "pre-SRS".
_NOT_OF_CONTRAST = (
    r"(?:pre|post?) ?(?:op|surg|rt|srs|gk|gamma|radi|treat|therap|chemo|resect|biopsy|fos|scan|sat|procedur)\w*"
    r"|w(?:ith)? (?:and )?(?:wo|w o|without) \w+"
)
_WITHOUT_AGENT = rf"(?:pre|non?|un|without|wo|w o|ohne|sans|sin|sem|senza) ?(?:{_AGENT}|c)(?: enhanced)?|nati(?:v|ve|f)"
_WITH_AGENT = rf"{_AGENT}+|pos|{_PLANE}t1(?:wi?)? ?(?:c|{_AGENT}+)|(?:c|{_AGENT})t1(?:wi?)?"
_EXPONENTIAL = r"d?e ?adc|exp|exponential"
# Maps and images that carry a sequence's name but not its contrast, and scans of the spine.
_DERIVED = (
    rf"{_EXPONENTIAL}|t2 ?star\w*|t2w?(?: \w+)* (?:f?gre|ffe|fl[23]d|me[23]d|medic|merge)|(?:gre|ffe) t2w?|hemo|swi\w*"
    r"|swan|t[12] ?(?:map|rho)|fa|colfa|mip|perf\w*|dsc|dce|asl|tof\w*|mr[av]|stir|(?<!\d )dir|ciss\w*"
    r"|inv ?[12]|defacemask|subtract\w*|t1\w*(?: \w+)* sub|sub t1\w*|loc|localizer|scout|survey|3 ?pl|pos disp"
    r"|fiesta|pha|phase|sbref|[ctl]?spine|spinal|cervical|thoracic|lumbar|lombar|coluna|columna|medula|[hbl]ws"
)
# In "flair_to_t1" the second name is the target.
_TARGET = r"\b(?:to|in) (?:t1|t2|flair|dwi|adc)\w*"
# Parts of a BIDS name that say nothing of the sequence. Siemens' SPACE is a sequence, and has no hyphen.
_BIDS_LABEL = re.compile(r"(?<![^_])(?:(?:sub|ses|space|dir|task)-[a-zA-Z0-9]+(?=_)|ce-(?:none|no|false))")

_MASK = (
    r"(?:d?segs?|segm|segmentations?|masks?|label(?:s|map)?|[rv]oi)\d*|truth|(?:tumou?r|lesion|brain)(?:mask|seg)"
    r"|glistr boost"
)
_TUMOR = r"tumou?r|lesion|gtv|mass|neoplasm"
_PARENCHYMA = r"parenchyma|normal|healthy|reference|ref|nawm"
_OTHER_TISSUE = (
    r"brain ?mask|brain parenchyma segmentation|head|skull|bet|o?edema|necro\w+|cysts?|cystic|ventricles?"
    r"|peri ?tumou?r\w*|wm|gm|aseg"
)
# These make a mask another tool's, unless it names a region too, as "brain tumor" and "normal tissue" do.
_ANATOMY = r"brain|brainseg|csf|cavity|tissues?|dseg|synth ?seg|synth ?strip|aparc|atlas|deface\w*|icv|body"
_PARTS_OF_TUMOR = r"necro\w+|ncr|cysts?|cystic|(?:non)?enhancing|core|solid"

_READER = re.compile(r"\b(?:(?:reader|rater|observer) ?|r(?=\d))([a-z0-9]+)\b(?: (\d)\b)?")
_REPEAT = re.compile(r"\b(?:(?:repeat|retest)(?: ?(\d))?|(?:reading|read|round) ?(\d))\b")


def is_visible(name: str) -> bool:
    """Hidden files include the ._ twins that a Mac leaves on drives and shares."""
    return not name.startswith((".", "__MACOSX"))


def visible_files(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield each folder under `root` with its files, in order."""
    for place, folders, files in os.walk(root, followlinks=True):
        here = Path(place).resolve()
        # A link back to a folder above would be walked without end.
        folders[:] = sorted(f for f in folders if is_visible(f) and not here.is_relative_to((here / f).resolve()))
        yield Path(place), [Path(place, name) for name in sorted(files) if is_visible(name)]


def series_key(path: Path) -> str | None:
    """Return the "#12" of a path that names one DICOM series in a folder of several: export/#12 AX T2."""
    found = re.fullmatch(r"(#-?\d+(?:-[0-9a-f]{6})?)(?: .*)?", path.name)
    return found[1] if found and not os.path.exists(path) and os.path.isdir(path.parent) else None


def is_series(path: Path) -> bool:
    """Tell whether `path` is a folder, or one DICOM series in a folder."""
    return os.path.isdir(path) or series_key(path) is not None


def is_dicom(path: Path) -> bool:
    """Tell a DICOM file by its mark, or by the first tag of an old one that has no preamble."""
    if not IMAGE_SUFFIX.search(path.name) and os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            start = file.read(132)
            return start[128:] == b"DICM" or start[:4] in (b"\x08\0\0\0", b"\x08\0\x05\0", b"\x08\0\x08\0")
    return False


def words(name: str) -> str:
    """Put `name` in lower case with single spaces between its words: T1wPost+C gives "t1w post ce"."""
    name = re.sub(r"\+ ?[ck]\b|\bc\+", " ce ", name.replace("_", " ").replace("*", "star "), flags=re.IGNORECASE)
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def has_word(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text) is not None


def _telling_words(name: str) -> str:
    """Return the words of a scan's name, without accents and without those that would mislead."""
    name = _BIDS_LABEL.sub("", IMAGE_SUFFIX.sub("", name))
    name = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    # After a space, -C is "without contrast". In T1-C the hyphen may only join, so that name is ambiguous.
    name = re.sub(r"[ _]-[cC](?![a-zA-Z])", " without contrast", name)
    return re.sub(rf"{_TARGET}|\b(?:{_NOT_OF_CONTRAST})\b", " ", words(name))


def is_derived(name: str) -> bool:
    """Tell whether `name` is that of a scan or map that is none of the sequences, whichever it also mentions."""
    text = _telling_words(name)
    return has_word(_DERIVED, text) or (has_word("b ?0", text) and not has_word(r"d?adc|(?:b ?)?1000", text))


def is_exponential_adc(name: str) -> bool:
    return has_word(_EXPONENTIAL, words(name))


def contrast_in(name: str) -> bool | None:
    """Tell whether `name` says that a scan was taken after contrast or before it. None where it says neither."""
    rest, denials = re.subn(rf"\b(?:{_WITHOUT_AGENT})\b", " ", _telling_words(name))
    is_before = has_word(r"pre|t1w?pre\w*|t1n", rest)
    if has_word(_WITH_AGENT, rest) and (has_word("post|ce", rest) or not is_before):
        return True
    return False if denials or is_before else None


def sequences_in(name: str) -> tuple[str, ...]:
    """Return the sequences that `name` could mean: none, one, or several where it is ambiguous."""
    if is_derived(name):
        return ()
    text = re.sub(r"\b(t1w?) ?flair\b", r"\1", _telling_words(name))  # T1-weighted, whatever the vendor calls it
    found = {sequence for sequence, pattern in _SEQUENCE_WORDS.items() if has_word(pattern, text)}
    if "FLAIR" in found:
        # Siemens calls its T1 FLAIR t1_tirm_dark-fluid.
        found -= {"FLAIR"} if "T1" in found and has_word("tirm", text) else {"T2"}
    elif "T2" in found and has_word("tirm|ir|pdw?", text):
        return ()  # Only the timing tells FLAIR from STIR, and the two echoes of PD+T2 apart.
    if "ADC" in found or (has_word(r"b ?\d{2,4}", text) and not has_word("(?:b ?)?1000", text)):
        found.discard("DWI")
    if "T1" in found and contrast_in(name):
        found = found - {"T1"} | ({"T1", "T1CE"} if re.search(r"(?i)t1w?-c(?![a-z])", name) else {"T1CE"})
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
    return region_of(name) or (None if has_word(_ANATOMY, words(name)) else TUMOR)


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
    return re.sub(r"(?<![^-_ ])0+(?=\d)", "", patient.casefold().removeprefix("sub-").removesuffix(".0"))
