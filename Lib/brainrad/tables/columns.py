"""The roles of a table's columns, and what a column's name says about its role."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from brainrad.core.case import SEQUENCES
from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.imaging.names import has_word, words

# Where the rows are lesions, `patient` tells them apart and this column says whose they are.
GROUP = "patient_group"
RESERVED = ("patient", GROUP, "label", "site", "reader", "split")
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
_MAX_UNNAMED_CLINICAL = 20


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """What each column of a table is for. It is settled once, and then travels with the table and in its stamp."""

    # The source's own title of each reserved column that it has, as in {"label": "Diagnosis"}.
    reserved: Mapping[str, str] = field(default_factory=dict)
    imaging: tuple[str, ...] = ()
    # The clinical predictors, which the study or the user named.
    clinical: tuple[str, ...] = ()
    # The other variables. They stay in the table to describe the patients, and enter no model.
    unused: tuple[str, ...] = ()
    # The columns that hold categories although their cells look like numbers.
    categorical: tuple[str, ...] = ()
    # Each column that is no feature, and what it is instead, such as "a date".
    set_aside: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "ColumnRoles") -> "ColumnRoles":
        """Combine the roles of two tables that are merged."""
        return ColumnRoles(
            reserved={**other.reserved, **self.reserved},
            imaging=tuple(dict.fromkeys(self.imaging + other.imaging)),
            clinical=tuple(dict.fromkeys(self.clinical + other.clinical)),
            unused=tuple(dict.fromkeys(self.unused + other.unused)),
            categorical=tuple(dict.fromkeys(self.categorical + other.categorical)),
            set_aside={**other.set_aside, **self.set_aside},
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """Every column that describes a patient, whether it is a predictor or not."""
        return (*self.clinical, *self.unused)

    def with_predictors(self, names: Iterable[str]) -> "ColumnRoles":
        """Return the roles with those of a study's predictors that the table has as clinical."""
        wanted = {_squeezed(name) for name in names}
        named = tuple(name for name in self.unused if _squeezed(name) in wanted)
        return replace(self, clinical=self.clinical + named, unused=tuple(n for n in self.unused if n not in named))

    @property
    def notes(self) -> list[str]:
        """Sentences on what the user may not expect."""
        named = listed((f"{name} ({kind})" for name, kind in self.set_aside.items()), 12)
        return [f"Not used as features: {named}."] if self.set_aside else []


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id(name: str) -> bool:
    return _ID.fullmatch(_squeezed(name)) is not None


def is_diagnostic(name: str) -> bool:
    return DIAGNOSTICS in name.casefold().replace(" ", "_") or name.startswith("general_info_")


def is_feature(name: str) -> bool:
    """Whether a column of a FeatureTable is imaging or clinical."""
    return name not in RESERVED and not is_diagnostic(name)


def is_radiomic(name: str) -> bool:
    """Whether this is how we, PyRadiomics or Analysis Kit name a feature."""
    return _RADIOMIC.search(name) is not None and not is_diagnostic(name)


def find_column(names: Collection[str], wanted: str, source: str) -> str:
    """Find the column that the user named, in any letter case."""
    found = [wanted] if wanted in names else [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(found) != 1:
        others = [name for name in names if not is_radiomic(name) and not is_diagnostic(name)]
        raise TableError(f"{source} has no column {wanted!r}. It has {listed(others or list(names), 12)}.")
    return found[0]


def reserved_columns(names: Collection[str], source: str, chosen: dict[str, str]) -> dict[str, str]:
    """Find the title of each reserved column that is present. `chosen` are those that the user named."""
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
    """Return the spelling that studies and models use: age for "Age (years)", and ADC_Ratio for "adc ratio"."""
    text = words(name) if len(name) < 30 else ""
    if re.fullmatch(r"age( at diagnosis)?( in)?( (y|yrs?|years?))?", text):
        return "age"
    if ratio := re.fullmatch(rf"({'|'.join(SEQUENCES).lower()}) (tumor|parenchyma|ratio)", text):
        return f"{ratio[1].upper()}_{ratio[2].title()}"
    return "sex" if text in ("sex", "gender") else name


def kind_by_name(name: str) -> str | None:
    """Say why a column of this name is never a feature, if that is so."""
    if is_id(name):
        return "an identifier"
    text = words(name)
    return next((kind for kind, pattern in _NOT_A_FEATURE.items() if has_word(pattern, text)), None)


def imaging_columns(numeric: Iterable[str], coded: Collection[str], *, ours: bool) -> set[str]:
    """Infer which numeric columns are imaging. `coded` hold a few whole numbers; `ours` means a known recipe."""
    numeric = list(numeric)
    imaging = set(filter(is_radiomic, numeric))
    others = [name for name in numeric if name not in imaging and not has_word(_CLINICAL_WORDS, words(name))]
    if not ours:
        imaging |= {name for name in others if name in _ANALYSIS_KIT or has_word(_IMAGING_WORDS, words(name))}
    unexplained = {name for name in others if name not in imaging and name not in coded}
    is_feature_set = not ours and (len(unexplained) > _MAX_UNNAMED_CLINICAL or not any(map(is_radiomic, imaging)))
    return imaging | unexplained if is_feature_set else imaging
