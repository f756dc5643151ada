"""Every option, written once. The command's flags, Python's keywords and the panel's fields are made from these."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from brainrad.core.checks import CHECKS
from brainrad.core.errors import InputError
from brainrad.core.settings import Options, Setting, option, settings_of

Align = Literal["auto", "never"]
Engine = Literal["builtin", "pyradiomics"]

# Column names join these with underscores, and letter case tells the two apart.
SEQUENCE_NAME, REGION_NAME = r"[A-Z][A-Z0-9]*", r"[a-z][a-z0-9]*"
MAX_RING_MM = 30

_SEGMENTS = "segment's name or label value, or several joined by commas."


def sequence_name(text: str) -> str:
    """Return a sequence's name as columns spell it: RCBV for r_cbv."""
    name = re.sub(r"[ _-]", "", text).upper()
    if not re.fullmatch(SEQUENCE_NAME, name):
        raise InputError(f"A sequence cannot be called {text!r}. Use the letters A to Z and digits, as in SWI.")
    return name


def region_name(text: str) -> str:
    """Return a further region's name as columns spell it: nonenhancing for Non-enhancing."""
    name = re.sub(r"[ _-]", "", text).lower()
    if name in ("tumor", "parenchyma"):
        raise InputError(f"Choose the {name} with `{name}_segment`, and further regions with `regions`.")
    if re.fullmatch(r"ring\d.*", name):
        raise InputError(f"A region cannot be called {text!r}, since that stands for a band made with `rings`.")
    if not re.fullmatch(REGION_NAME, name):
        raise InputError(f"A region cannot be called {text!r}. Use the letters a to z and digits, as in edema.")
    return name


def _segments_as_text(choice: object) -> str:
    return ",".join(map(str, choice)) if isinstance(choice, list | tuple) else str(choice)


@dataclass(frozen=True, kw_only=True)
class RegionOptions(Options):
    """Which segments are measured, and how they reach each sequence."""

    tumor_segment: str | None = option(None, "Tumor segments", f"The tumor {_SEGMENTS}", metavar="S")
    parenchyma_segment: str | None = option(None, "Parenchyma segments", f"The parenchyma {_SEGMENTS}", metavar="S")
    regions: Mapping[str, str] | None = option(
        None,
        "Further regions",
        "A further region and its segments, such as edema=2. A mask file may stand in their place, or none.",
        flag="--region",
        metavar="NAME=S",
    )
    drawn_on: str | None = option(None, "Drawn on", "The sequence that the mask was drawn on.", metavar="SEQUENCE")
    align: Align = option("auto", "Alignment", "Whether the mask follows a patient who moved between sequences.")
    lesion: int | None = option(
        None, "Lesion", "Which of several lesions to measure, from 1 for the largest; 0 joins them.", metavar="N"
    )
    accept: tuple[str, ...] = option(
        (), "Overrule", f"Checks to overrule, once you have looked at the scans: {', '.join(CHECKS)}.", metavar="CHECK"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        regions = {region_name(name): _segments_as_text(choice) for name, choice in (self.regions or {}).items()}
        object.__setattr__(self, "regions", regions or None)
        object.__setattr__(self, "drawn_on", self.drawn_on.upper() if self.drawn_on else None)
        object.__setattr__(self, "accept", tuple(sorted({check.lower() for check in self.accept})))
        if unknown := [check for check in self.accept if check not in CHECKS]:
            raise InputError(f"`accept` takes {', '.join(CHECKS)}, not {unknown[0]!r}.")


@dataclass(frozen=True, kw_only=True)
class EngineOptions(Options):
    """What computes the PyRadiomics features."""

    engine: Engine | None = option(None, "Engine", "What computes the PyRadiomics features.")
    params: str | None = option(None, "Parameter file", "A PyRadiomics parameter file.", metavar="FILE")
    filters: tuple[str, ...] = option(
        (), "Image filters", "Also measure filtered images, such as wavelet,log.", metavar="NAMES"
    )


@dataclass(frozen=True, kw_only=True)
class FeatureOptions(EngineOptions):
    """The options of measuring one image and one mask."""

    segment: str | None = option(None, "Segment", f"The {_SEGMENTS}", metavar="S")
    bin_width: float | None = option(None, "Bin width", "The width of a gray level; by default 25.", metavar="W")
    bin_count: int | None = option(
        None, "Bin count", "The number of gray levels, in place of a width.", metavar="N", minimum=2
    )
    spacing: float | tuple[float, ...] | None = option(
        None,
        "Spacing",
        "Resample to this many mm: one number, or x, y and z where 0 keeps an axis.",
        metavar="MM",
    )


def _ring_widths(given: tuple[object, ...]) -> tuple[int, ...]:
    widths = {str(width).removesuffix(".0") for width in given}
    if wrong := sorted(width for width in widths if not (width.isdecimal() and 1 <= int(width) <= MAX_RING_MM)):
        raise InputError(f"`rings` takes whole millimeters from 1 to {MAX_RING_MM}, not {wrong[0]!r}.")
    return tuple(sorted(set(map(int, widths))))


@dataclass(frozen=True, kw_only=True)
class RecipeOptions(EngineOptions):
    """Changes to a study's recipe."""

    paper: bool = option(False, "The paper's settings", "Use the paper's own extraction settings.")
    radiomics: bool = option(False, "Add radiomics", "Add the PyRadiomics features to a study that has none.")
    location: bool = option(False, "Add location", "Add columns that say where in the head the lesion lies.")
    tumor_includes: str | None = option(
        None, "Tumor includes", "What the tumor masks include, if not what the study says.", metavar="TEXT"
    )
    sequences: tuple[str, ...] = option(
        (), "Sequences", "The sequences to measure in place of the study's, such as T1CE,ADC,SWI.", metavar="NAMES"
    )
    rings: tuple[int, ...] = option(
        (), "Rings", "Also measure a band of this many mm around the tumor.", flag="--ring", metavar="MM"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "sequences", tuple(dict.fromkeys(map(sequence_name, self.sequences))))
        object.__setattr__(self, "rings", _ring_widths(self.rings))


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Options):
    """Which column of a table has which role."""

    id_column: str | None = option(
        None, "Patient column", "The column that names the patient.", flag="--id", metavar="COL"
    )
    label_column: str | None = option(
        None, "Label column", "The column that holds the class.", flag="--label", metavar="COL"
    )
    site_column: str | None = option(
        None, "Site column", "The column that names the hospital or scanner.", flag="--site", metavar="COL"
    )
    split_column: str | None = option(
        None, "Split column", "The column that says train, internal or external.", flag="--split", metavar="COL"
    )
    group: str | None = option(
        None, "Group by", "Where the rows are lesions, the column that says whose they are.", metavar="COL"
    )
    clinical: tuple[str, ...] = option(
        (), "Clinical predictors", "Columns that may enter a model, besides the study's own.", metavar="COL"
    )
    features: tuple[str, ...] = option(
        (), "Further features", "Further imaging columns; a * stands for any text.", metavar="COL"
    )
    exclude: tuple[str, ...] = option((), "Exclude", "Columns to ignore; a * stands for any text.", metavar="COL")


@dataclass(frozen=True, kw_only=True)
class CohortOptions(ColumnOptions):
    """What is known about a cohort's patients besides their scans."""

    labels: str | None = option(
        None, "Labels", "A table of labels and clinical variables; by default the cohort's labels.csv.", metavar="TABLE"
    )
    values: Mapping[str, float | str | None] | None = option(
        None, "Values for all", "Values for every patient, such as label=GBM.", flag="--set", metavar="NAME=VALUE"
    )


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Where a result is written."""

    out: str | None = option(None, "Save to", "Where to write the result.", metavar="PATH")
    overwrite: bool = option(False, "Replace", "Replace what an earlier run wrote there.")


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(Options):
    """Where the work runs."""

    jobs: int | None = option(
        None, "Processes", "How many processes to use; by default one per core.", metavar="N", minimum=1
    )
    scheduler: str | None = option(None, "Dask cluster", "The address of a Dask cluster to run on.", metavar="ADDRESS")


@dataclass(frozen=True, kw_only=True)
class ExtractOptions(OutputOptions, CohortOptions, RegionOptions, RecipeOptions, WorkerOptions):
    """The options of measuring a cohort. A patient's own, from a spreadsheet, win over these."""

    stability: bool = option(False, "Stability", "Also measure slightly changed masks, where there is one reader.")
    each_lesion: bool = option(False, "Each lesion", "Write a row for each lesion, and not only for the largest.")
    outlines: str | None = option(
        None, "Outlines", "Save every outline on a contact sheet: .png, or .json for the panel.", metavar="FILE"
    )
    cache: bool = option(True, "Cache", "Use and keep earlier measurements, beside the table.", flag="--no-cache")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(RecipeOptions, OutputOptions):
    """What makes a custom study."""

    title: str | None = option(None, "Title", "The title of the report and the model.", metavar="TEXT")
    classes: tuple[str, ...] = option(
        (),
        "Classes",
        "The labels, such as low,high or 1=grade I,2=grade II. Of two, the positive one is last.",
        metavar="LABELS",
    )
    clinical: tuple[str, ...] = option((), "Clinical predictors", "Columns that may enter the model.", metavar="COL")
    force: tuple[str, ...] = option((), "Forced predictors", "Clinical columns that must enter it.", metavar="COL")
    regions: tuple[str, ...] = option(
        (), "Further regions", "A further region to measure, such as edema.", flag="--region", metavar="NAME"
    )
    bin_width: float | None = option(None, "Bin width", "The width of a gray level, in place of a count.", metavar="W")
    bin_count: int | None = option(
        None, "Bin count", "The number of gray levels; by default 32.", metavar="N", minimum=2
    )
    spacing: float | tuple[float, ...] | None = option(
        None,
        "Spacing",
        "Resample to this many mm, by default 1; or to x, y and z, where 0 keeps an axis.",
        metavar="MM",
    )
    normalize: bool = option(True, "Normalize", "Normalize the intensities of each scan.", flag="--no-normalize")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "regions", tuple(dict.fromkeys(map(region_name, self.regions))))


@dataclass(frozen=True, kw_only=True)
class SampleOptions(OutputOptions):
    """The options of writing a phantom cohort."""

    patients: int = option(40, "Patients", "How many phantoms to make.", metavar="N", minimum=1)
    seed: int = option(0, "Seed", "The same seed gives the same phantoms.", metavar="N")


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(OutputOptions, ColumnOptions):
    """The options of testing a model on a table."""

    positive: str | None = option(None, "Positive class", "Which of two labels is the positive class.", metavar="VALUE")


@dataclass(frozen=True, kw_only=True)
class FitOptions(ValidateOptions):
    """The options of recalibrating a model, which training shares."""

    sensitivity: float | None = option(
        None,
        "Sensitivity",
        "Set the threshold for this sensitivity, such as 0.9, and not by Youden's index.",
        metavar="SHARE",
    )
    seed: int = option(0, "Seed", "The same seed gives the same result.", metavar="N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sensitivity is not None and not 0 < self.sensitivity < 1:
            raise InputError(f"`sensitivity` must be above 0 and below 1, such as 0.9, not {self.sensitivity:g}.")


@dataclass(frozen=True, kw_only=True)
class TrainOptions(FitOptions, WorkerOptions):
    """The options of training a model."""

    title: str | None = option(None, "Title", "The title of the report and the model.", metavar="TEXT")
    force: tuple[str, ...] = option(
        (),
        "Forced predictors",
        "Clinical columns that must enter the model, which is then the combined one.",
        metavar="COL",
    )
    search: Literal["quick", "full"] = option("quick", "Search", "How many pipelines to try.")
    classifier: str | None = option(None, "Classifier", "Deploy this classifier, and not the best.", metavar="NAME")
    repeats: int | None = option(None, "Repeats", "How often to repeat the cross-validation.", metavar="N", minimum=1)
    combat: bool = option(False, "ComBat", "Harmonize the features between sites.")
    paper: bool = option(False, "The paper's order of steps", "Add the paper's own, optimistic, order of steps.")


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Options):
    """The options of applying a model."""

    prior: Mapping[str, float | str] | None = option(
        None,
        "Local mix",
        "A class's share of your patients, such as MB=40%. A share of 0 rules the class out.",
        metavar="CLASS=SHARE",
    )


def all_settings() -> dict[str, Setting]:
    """Every setting that a message may name, by its keyword."""
    groups = (StudyOptions, SampleOptions, FeatureOptions, ExtractOptions, PredictOptions, TrainOptions)
    return {setting.name: setting for group in groups for setting in settings_of(group)}
