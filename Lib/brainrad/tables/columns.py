"""What a column's name says about its role."""

import re
from collections.abc import Collection, Iterable

from brainrad.core.case import SEQUENCES
from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.imaging.names import has_word, words

RESERVED = ("patient", "label", "site", "reader", "split")
SPLITS = ("train", "internal", "external")
DIAGNOSTICS = "diagnostics_"

# Other names of the reserved columns, without spaces. An earlier group wins; two columns of one group are ambiguous.
_NAMES = {
    "patient": (
        "patient",
        "(patient|subject|participant|pat|pt)(id|no|number|code)|subject|participant|pid",
        "id",
        r"case(id|no|number)?|brats\d*(subject)?id|mrn",
    ),
    "label": ("label", "target|labels", "class|diagnosis|outcome|tumou?rtype"),
    "site": ("site", "(site|center|centre)id|center|centre|institution|hospital"),
    "reader": ("reader", "rater|observer"),
    "split": ("split",),
}
_ID = re.compile("|".join(_NAMES["patient"]))
_NOT_A_FEATURE = {
    "an identifier": r"id|uid|mrn|accession|name|surname|initials|^(?:unnamed.*|index|row(?: .*)?|no|nr|case)$",
    "a date": r"date|dob|birth ?(?:day|date)|timestamp|^year(?: of .*)?$|(?:scan|birth|diagnosis) year",
    "a path": r"filename|folder|(?:path|file)$|^(?:image|mask)$",
    "free text": r"notes?|comments?|remarks?|description|report",
    "an outcome": r"^(?:labels?|target|label channel)$",
}
_RADIOMIC = re.compile(
    r"(^|[_.])(shape(2d)?|firstorder|glcm|glrlm|glszm|gldm|ngtdm)[_.](?!(ir)?regular)|_offset\d"
    rf"|^({'|'.join(SEQUENCES)})_(tumor|parenchyma|ratio|kurtosis|intensityvariability)$",
    re.IGNORECASE,
)
_IMAGING_WORDS = (
    r"(?:percentile|quantile)\d*|intensity|entropy|entroy|energy|variance|deviation|skewness|kurtosis|uniformity|moment"
    r"|emphasis|variability|sphericity|compactness\d|spherical|surface|volume|vol|voxel|wavelet|gabor|histogram|zone"
)
_ANALYSIS_KIT = {"FrequencySize", "MeanValue", "RMS", "Range", "contrast", "sumAverage", "Maximum3DDiameter"}
_CLINICAL_WORDS = (
    r"age|sex|gender|race|weight|height|bmi|kps|karnofsky|ecog|grade|stage|subtype|subgroup|histology|location|side"
    r"|idh\d?|mgmt|ki ?67|smoking|symptoms?|duration|survival|necrosis|enhancement|hydrocephalus|hemorrhage"
)
# More unexplained numbers than this are a feature set, not a clinic's records.
_MANY = 20


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id(name: str) -> bool:
    return _ID.fullmatch(_squeezed(name)) is not None


def is_diagnostic(name: str) -> bool:
    return DIAGNOSTICS in name.casefold() or name.startswith("general_info_")


def is_radiomic(name: str) -> bool:
    """Whether this is how we, PyRadiomics or Analysis Kit name a feature."""
    return _RADIOMIC.search(name) is not None and not is_diagnostic(name)


def find_column(names: Collection[str], wanted: str, source: str) -> str:
    """The column that the user named, in any letter case."""
    found = [wanted] if wanted in names else [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(found) != 1:
        others = [name for name in names if not is_radiomic(name) and not is_diagnostic(name)]
        raise TableError(f"{source} has no column {wanted!r}. It has {listed(others or list(names), 12)}.")
    return found[0]


def reserved_columns(names: Collection[str], source: str, chosen: dict[str, str]) -> dict[str, str]:
    """Each reserved column that is present, and its name in the file. `chosen` are those that the user named."""
    found = dict(chosen)
    squeezed = {name: _squeezed(name) for name in names if name not in chosen.values() and len(name) < 40}
    for role, groups in _NAMES.items():
        for group in groups if role not in chosen else ():
            matches = [name for name, text in squeezed.items() if re.fullmatch(group, text)]
            if len(matches) > 1:
                raise TableError(f"In {source}, the {role} could be {' or '.join(matches)}. Name one of them {role}.")
            if matches:
                found[role] = matches[0]
                break
    return found


def standard_name(name: str) -> str:
    """The spelling that studies and models use: age for "Age (years)", and ADC_Ratio for "adc ratio"."""
    text = words(name) if len(name) < 30 else ""
    if re.fullmatch(r"age( at diagnosis)?( in)?( (y|yrs?|years?))?", text):
        return "age"
    if ratio := re.fullmatch(rf"({'|'.join(SEQUENCES).lower()}) (tumor|parenchyma|ratio)", text):
        return f"{ratio[1].upper()}_{ratio[2].title()}"
    return "sex" if text in ("sex", "gender") else name


def kind_by_name(name: str) -> str | None:
    """Why a column of this name is never a feature, if so."""
    if is_id(name):
        return "an identifier"
    text = words(name)
    return next((kind for kind, pattern in _NOT_A_FEATURE.items() if has_word(pattern, text)), None)


def imaging_columns(numeric: Iterable[str], coded: Collection[str], *, ours: bool) -> set[str]:
    """The imaging features among numeric columns. `coded` hold a few whole numbers; `ours` has a known recipe."""
    numeric = list(numeric)
    imaging = set(filter(is_radiomic, numeric))
    others = [name for name in numeric if name not in imaging and not has_word(_CLINICAL_WORDS, words(name))]
    if not ours:
        imaging |= {name for name in others if name in _ANALYSIS_KIT or has_word(_IMAGING_WORDS, words(name))}
    unexplained = {name for name in others if name not in imaging and name not in coded}
    is_feature_set = not ours and (len(unexplained) > _MANY or not any(map(is_radiomic, imaging)))
    return imaging | unexplained if is_feature_set else imaging
