"""The user's own study, and the small file that holds it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike, check_output, new_file
from brainrad.core.formats import StoredFormat
from brainrad.core.options import REGION_NAME, SEQUENCE_NAME, RecipeOptions, StudyOptions
from brainrad.core.plain import from_plain, stored, to_plain
from brainrad.core.recipe import DEFAULT_RADIOMICS, Recipe
from brainrad.features.choices import with_engine_options
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.search import WAVELET_BANKS, Search
from brainrad.studies.study import Study

STUDY_FORMAT = StoredFormat(name="study", error=InputError)

_RECIPE = Recipe(
    sequences=("T1", "T1CE", "T2", "FLAIR", "DWI", "ADC"),
    tumor_includes="the tumor as it was outlined",
    radiomics=DEFAULT_RADIOMICS,
)
_SEARCH = Search(candidates=tuple(one for one in GBM_VS_MET.quick.candidates if one.features not in WAVELET_BANKS))

CUSTOM = Study(
    name="custom",
    title="Custom study",
    citation="",
    classes={},
    recipe=_RECIPE,
    paper_recipe=_RECIPE,
    needs_predictors=True,
    quick=_SEARCH,
    full=replace(_SEARCH, repeats=10),
)


@stored("CustomStudy")
@dataclass(frozen=True, kw_only=True)
class StudyDefinition:
    """What a user chose for a custom study. A file or a scene stores this, and the search is the release's."""

    title: str = CUSTOM.title
    # Label to full name, and of two the positive one last. Without any, a cohort's labels are the classes.
    classes: Mapping[str, str] = field(default_factory=dict)
    clinical: tuple[str, ...] = ()
    force: tuple[str, ...] = ()
    recipe: Recipe = _RECIPE

    def __post_init__(self) -> None:
        if len(self.classes) == 1 or len({label.casefold() for label in self.classes}) < len(self.classes):
            raise InputError(f"A study needs two or more different `classes`, not {', '.join(self.classes)}.")
        if self.force and len(self.classes) > 2:
            raise InputError("`force` applies to a study of two classes.")
        recipe = self.recipe
        if not (recipe.sequences and all(re.fullmatch(SEQUENCE_NAME, name) for name in recipe.sequences)):
            raise InputError("A study needs one or more `sequences`, named in capital letters and digits.")
        if not all(re.fullmatch(REGION_NAME, name) for name in recipe.regions):
            raise InputError("A study's `regions` are named in small letters and digits.")
        # These check the widths of the rings.
        RecipeOptions(rings=recipe.rings)
        for settings in filter(None, (recipe.radiomics, recipe.directional)):
            if not settings.is_possible or (settings.bin_width is None) == (settings.bin_count is None):
                raise InputError("A study needs a positive `bin_width` or a `bin_count`, and no negative `spacing`.")

    @classmethod
    def of(cls, study: Study) -> "StudyDefinition":
        return cls(
            title=study.title, classes=study.classes, clinical=study.predictors, force=study.force, recipe=study.recipe
        )

    @property
    def study(self) -> Study:
        return replace(
            CUSTOM,
            title=self.title,
            classes=self.classes,
            predictors=tuple(dict.fromkeys((*self.clinical, *self.force))),
            force=self.force,
            recipe=self.recipe,
            paper_recipe=self.recipe,
        )


def _classes(given: tuple[str, ...]) -> dict[str, str]:
    pairs = [[part.strip() for part in text.partition("=")] for text in given]
    if not all(label for label, _, _ in pairs) or len({label for label, _, _ in pairs}) < len(pairs):
        raise InputError(f"Each of the `classes` needs a label of its own, as in 1=grade II, not {', '.join(given)}.")
    return {label: name or label for label, _, name in pairs}


def _recipe(options: StudyOptions) -> Recipe:
    settings = replace(DEFAULT_RADIOMICS, normalize=options.normalize)
    if options.bin_width is not None or options.bin_count is not None:
        settings = replace(settings, bin_width=options.bin_width, bin_count=options.bin_count)
    if options.spacing is not None:
        sizes = options.spacing if isinstance(options.spacing, tuple) else (options.spacing,)
        if len(sizes) not in (1, 3):
            raise InputError("`spacing` takes one number, or three for x, y and z.")
        x, y, z = sizes * (3 // len(sizes))
        settings = replace(settings, spacing=(x, y, z))
    if options.params and settings != DEFAULT_RADIOMICS:
        raise InputError("With `params`, the bins, the spacing and the normalization belong in the parameter file.")
    recipe = replace(
        _RECIPE,
        sequences=options.sequences or _RECIPE.sequences,
        tumor_includes=options.tumor_includes or _RECIPE.tumor_includes,
        radiomics=settings,
        location=options.location,
    )
    return with_engine_options(recipe.with_regions(options.regions, options.rings), options)


def custom_study(options: StudyOptions) -> Study:
    """Make the study that the options describe, and save it where they say."""
    study = StudyDefinition(
        title=(options.title or "").strip() or CUSTOM.title,
        classes=_classes(options.classes),
        clinical=options.clinical,
        force=options.force,
        recipe=_recipe(options),
    ).study
    if options.out:
        check_output(options.out, overwrite=options.overwrite, inputs=[options.params])
        save_study(study, options.out, overwrite=options.overwrite)
    return study


def study_text(study: Study) -> str:
    """Return what the file of a custom study holds."""
    return json.dumps(STUDY_FORMAT.wrap(to_plain(StudyDefinition.of(study))), indent=2, ensure_ascii=False) + "\n"


def save_study(study: Study, path: PathLike, *, overwrite: bool = False) -> None:
    with new_file(path, overwrite=overwrite) as partial:
        partial.write_text(study_text(study), encoding="utf-8")


def read_study(path: PathLike) -> Study:
    try:
        contents = STUDY_FORMAT.unwrap(json.loads(Path(path).read_bytes()), path)
        definition: StudyDefinition = from_plain(StudyDefinition, contents)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a study file: {error}.") from error
    return definition.study
