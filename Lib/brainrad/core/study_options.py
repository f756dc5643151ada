"""The options that make a custom study."""

from dataclasses import dataclass

from brainrad.core.options import OutputOptions, RecipeOptions, region_name
from brainrad.core.settings import option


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
    contrasts: bool = option(False, "Contrasts", "Add the features that compare the regions.")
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
