"""The roles of a table's columns, and what a column's name says about its role."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from brainrad.core.case import SEQUENCES
from brainrad.core.errors import TableError
from brainrad.core.facts import DIAGNOSTICS, fact_column
from brainrad.core.feature_names import RATIOS, split_feature_name
from brainrad.core.text import counted, listed, squeezed
from brainrad.imaging.names import has_word, words
from brainrad.studies.catalog import STUDIES
from brainrad.studies.classes import class_of

# Where the rows are lesions, `patient` tells them apart and this column says whose they are.
GROUP = "patient_group"
RESERVED = ("patient", GROUP, "label", "site", "reader", "split")
SPLITS = ("train", "internal", "external")

# PyRadiomics' column of image paths is kept under this name, since rows with one image are one patient.
SCAN_PATH = f"{DIAGNOSTICS}scan_path"
TUMOR_SITE = "tumor_site"
# What the roles give as the site's column where stacked tables stand in for one.
SOURCE_TABLE = "each patient's table"

# Other names of the reserved columns, without spaces. An earlier group wins; two columns of one group are ambiguous.
_NAMES = {
    "patient": (
        "patient",
        "(info)?(patient|subject|participant|pat|pt)(id|no|number|code)|subject|participant|pid",
        "id",
        r"case(id|no|number|name)?|brats\d*(subject)?id|mrn|samplename|infopatientname",
    ),
    GROUP: ("patientgroup",),
    "label": ("label", "target|labels", "class", "diagnosis|outcome|tumou?rtype"),
    "site": ("site", "(site|center|centre)id|center|centre|institution|hospital"),
    "reader": ("reader", "rater|observer"),
    "split": ("split",),
}
_ID = re.compile("|".join(_NAMES["patient"]))
_ANATOMY = (
    r"(?:non ?)?midline|(?:bi)?lateral|left|right|\w*(?:frontal|parietal|temporal|occipital|tentorial|ventric)\w*"
    r"|cereb\w+|vermi\w+|brain ?stem|pons|thalam\w+|hemispher\w+|fossa|spin\w+|lung|breast"
)
_NOT_A_FEATURE = {
    "an identifier": r"id|uid|mrn|accession|name|surname|initials|^(?:unnamed.*|index|row(?: .*)?|no|nr|case)$",
    "a date": r"date|dob|birth ?(?:day|date)|timestamp|^year(?: of .*)?$|(?:scan|birth|diagnosis) year",
    "a path": r"filename|folder|(?:path|file)$|^(?:image|mask)$",
    "free text": r"notes?|comments?|remarks?|description|report",
    "an outcome": r"^(?:labels?|target|label channel)$",
}
# What LIFEx and MIRP write beside their features, and what any program calls the scan's geometry.
_SETTING = re.compile(
    r"(^|_)(INFO|PARAMS|CHECK)_|^(image|img_data)_|TimePosition|zLocation"
    r"|(?i:(voxel|pixel|bin)[ _.]?(size|width)([ _.]?[xyz])?$|spacing|slice[ _.]?thickness)"
)
_RADIOMIC = re.compile(
    r"(^|[_.])(shape(2d)?|firstorder|glcm|glrlm|glszm|glzlm|gldm|ngtdm|ngldm)[_.](?!(ir)?regular)|_offset\d"
    rf"|^({'|'.join(SEQUENCES)})_(tumor|parenchyma|ratio|kurtosis|intensityvariability)$"
    r"|\boriginal (shape|first ?order|glcm|glrlm|glszm|gldm|ngtdm) "
    # The other families of CaPTk, LIFEx and MIRP.
    r"|(?-i:_(Intensity|Histogram|Morphologic|Volumetric|LBP|Collage)_"
    r"|(^|_)(MORPHOLOGICAL|CONVENTIONAL|DISCRETIZED|HISTO|INTENSITY.?(BASED|HISTOGRAM)\S*)_|\(IBSI:"
    r"|^(morph|loc_peak|stat|ih|ivh|cm|rlm|szm|dzm|ngt|ngl)_)",
    re.IGNORECASE,
)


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
    # The refusal that awaits whoever needs a column that could not be read. These name files, so no report has them.
    unreadable: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "ColumnRoles") -> "ColumnRoles":
        """Combine the roles of two tables that are merged."""
        return ColumnRoles(
            reserved={**other.reserved, **self.reserved},
            imaging=tuple(dict.fromkeys(self.imaging + other.imaging)),
            clinical=tuple(dict.fromkeys(self.clinical + other.clinical)),
            unused=tuple(dict.fromkeys(self.unused + other.unused)),
            categorical=tuple(dict.fromkeys(self.categorical + other.categorical)),
            set_aside={**other.set_aside, **self.set_aside},
            unreadable={**other.unreadable, **self.unreadable},
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """Every column that describes a patient, whether it is a predictor or not."""
        return (*self.clinical, *self.unused)

    def with_predictors(self, names: Iterable[str]) -> "ColumnRoles":
        """Return the roles with those of a study's predictors that the table has as clinical."""
        wanted = {squeezed(standard_name(name)) for name in names}
        self.require(wanted)
        named = tuple(name for name in self.unused if squeezed(name) in wanted)
        return replace(self, clinical=self.clinical + named, unused=tuple(n for n in self.unused if n not in named))

    def require(self, names: Iterable[str]) -> None:
        """Refuse the table if any of these columns could not be read."""
        wanted = set(map(squeezed, names))
        for name, refusal in self.unreadable.items():
            if squeezed(name) in wanted:
                raise TableError(refusal)

    @property
    def summary(self) -> str:
        """A few sentences on which column has which role. They name no patient and no file."""
        titles = [f"{role.replace('_', ' ')} = {self.reserved[role]}" for role in RESERVED if role in self.reserved]
        if self.imaging:
            titles.append(counted(len(self.imaging), "imaging feature"))
        said = f"Columns: {'; '.join(titles) or 'no roles'}."
        if self.clinical:
            said += f" Clinical predictors: {listed(self.clinical, 20)}."
        if self.unused:
            said += f" Not used as predictors: {listed(self.unused, 20)}."
        return said

    @property
    def notes(self) -> list[str]:
        """Sentences on what the user may not expect."""
        named = listed((f"{name} ({kind})" for name, kind in self.set_aside.items()), 12)
        return [f"Not used as features: {named}."] if self.set_aside else []


def is_id(name: str) -> bool:
    return _ID.fullmatch(squeezed(name)) is not None


def is_diagnostic(name: str) -> bool:
    return DIAGNOSTICS in name.casefold().replace(" ", "_") or name.startswith("general_info_")


def is_feature(name: str) -> bool:
    """Whether a column of a FeatureTable is imaging or clinical."""
    return name not in RESERVED and not is_diagnostic(name)


def is_radiomic(name: str) -> bool:
    """Whether this is how we or another radiomics program name a feature."""
    if is_diagnostic(name):
        return False
    named = split_feature_name(name)
    # Any capitals pass for a sequence, as in NL_Ratio, so only the table's own record makes those imaging.
    return _RADIOMIC.search(name) is not None or named.family not in (None, RATIOS)


def find_column(names: Collection[str], wanted: str, source: str) -> str:
    """Find the column that the user named, in any letter case."""
    found = [wanted] if wanted in names else [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(found) != 1:
        others = [name for name in names if not is_radiomic(name) and not is_diagnostic(name)]
        raise TableError(f"{source} has no column {wanted!r}. It has {listed(others or list(names), 12)}.")
    return found[0]


def matching(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """Return the columns that the user named, in any letter case. A * stands for any text."""
    forms = [re.escape(standard_name(pattern)).replace(r"\*", ".*") for pattern in patterns]
    return [name for name in names if forms and re.fullmatch("|".join(forms), standard_name(name), re.IGNORECASE)]


def lesion_id(patient: str, lesion: object) -> str:
    """Return what stands in the patient column for one of a patient's lesions."""
    return f"{patient} lesion {re.sub('[.,]0$', '', str(lesion))}".strip()


def is_lesion(name: str) -> bool:
    return re.fullmatch("lesion(id|no|number|index)?", squeezed(name)) is not None


def study_classes(label: str) -> set[str]:
    """Return the classes that a label spells in any of the studies."""
    spelled = ((class_of(label, study.classes, study.aliases), study) for study in STUDIES.values())
    return {key for key, study in spelled if key in study.classes}


def _bears_out(role: str, title: str, cells: Sequence[str]) -> bool:
    """Whether the cells confirm the role: an Outcome may be survival, and a Site may be the tumor's."""
    if role == "label" and re.fullmatch(_NAMES[role][-1], squeezed(title)):
        return any(map(study_classes, set(cells)))
    if role == "site" and squeezed(title) == "site":
        return sum(has_word(_ANATOMY, words(cell)) for cell in cells) <= sum(map(bool, cells)) / 2
    return True


def reserved_candidates(cells: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Find the titles that fit each reserved role best. More than one is ambiguous."""
    found: dict[str, list[str]] = {}
    short = {title: squeezed(title) for title in cells if len(title) < 40}
    for role, groups in _NAMES.items():
        for group in groups:
            named = (title for title, text in short.items() if re.fullmatch(group, text))
            if titles := [title for title in named if _bears_out(role, title, cells[title])]:
                found.setdefault(role, titles)
    # A "Patient group" is a class more often than not.
    return {role: titles for role, titles in found.items() if role != GROUP or titles == [GROUP]}


def reserved_columns(cells: Mapping[str, Sequence[str]], source: str, chosen: dict[str, str]) -> dict[str, str]:
    """Find the title of each reserved column that is present. `chosen` are those that the user named."""
    taken = [title for role, title in chosen.items() if role != GROUP]
    found = reserved_candidates({title: column for title, column in cells.items() if title not in taken})
    for role, titles in found.items():
        if len(titles) > 1 and role not in chosen:
            raise TableError(f"In {source}, the {role} could be {' or '.join(titles)}. Name one of them {role}.")
    return {role: titles[0] for role, titles in found.items()} | chosen


def standard_name(name: str) -> str:
    """Return the spelling that studies and models use: age for "Age (years)", and ADC_Ratio for "adc ratio"."""
    if is_diagnostic(name):
        return fact_column(name)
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
    if _SETTING.search(name):
        return "a setting"
    text = words(name)
    return next((kind for kind, pattern in _NOT_A_FEATURE.items() if has_word(pattern, text)), None)
