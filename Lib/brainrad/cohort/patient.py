"""From one patient's folder, or from a cohort's entry, to a Case."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.folders import images_under
from brainrad.cohort.further_regions import with_region_files
from brainrad.cohort.matching import match_patient, wanted_roles
from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, TUMOR, Case, Role, Value
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.options import RegionOptions
from brainrad.core.recipe import Recipe
from brainrad.core.settings import takes
from brainrad.imaging.case import read_case
from brainrad.imaging.drawing_scan import with_drawing_scan
from brainrad.imaging.segments import NO_SEGMENT, region_file
from brainrad.models.model import Model
from brainrad.studies.patient import recipe_of
from brainrad.studies.shipped import load_model


@takes(RegionOptions)
def read_patient(
    model: Model | PathLike,
    folder: PathLike,
    *,
    choices: Mapping[str, PathLike] | None = None,
    clinical: Mapping[str, Value] | None = None,
    **options: Any,
) -> Case:
    """Find what a model needs in one patient's folder, such as a PACS export, and read it.

    Parameters
    ----------
    model
        A Model, or what `load_model` takes.
    folder
        The patient's DICOM series and image files, under any names and in any subfolders.
    choices
        A file or a series for any role, in place of what is found: ``{"T2": "#5", "tumor": "seg.nrrd"}``.
    clinical
        Clinical values by name.
    **options

    Returns
    -------
    The Case, which `predict` takes. Each scan's name is the file or series that was chosen.

    Examples
    --------
    >>> case = brainrad.read_patient("posterior-fossa", "export")
    >>> {sequence: scan.name for sequence, scan in case.scans.items()}
    """
    model, given = model if isinstance(model, Model) else load_model(model), RegionOptions.from_keywords(options)
    entry = find_patient(model, folder, given, {Role.parse(role): path for role, path in (choices or {}).items()})
    return read_entry(entry, recipe_of(model), entry.region_options(given), clinical)


def find_patient(
    model: Model | Recipe, folder: PathLike, options: RegionOptions, choices: Mapping[Role, PathLike] | None = None
) -> CohortEntry:
    """Match one patient's folder. The entry has the candidates for each role, the reasons, and any problems."""
    recipe, needed = (model, None) if isinstance(model, Recipe) else (recipe_of(model), model.needed_sequences)
    folder = Path(folder).absolute()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    wanted = wanted_roles(recipe, needed, options.drawn_on)
    entry = match_patient(folder.name, folder, list(images_under(folder)), wanted)[0]
    for role, path in (choices or {}).items():
        entry = entry.with_file(role, folder / path if str(path).startswith("#") else path)
    if options.drawn_on:
        entry = replace(entry, options={})
    return with_region_files(entry, options)


def read_entry(
    entry: CohortEntry, recipe: Recipe, options: RegionOptions, clinical: Mapping[str, Value] | None = None
) -> Case:
    if entry.problems:
        raise InputError(" ".join(entry.problems))
    scans, tumor, parenchyma = (
        {role.sequence: path for role, path in entry.files.items() if role.region == region}
        for region in (None, TUMOR, PARENCHYMA)
    )
    options = options if recipe.ratios else replace(options, parenchyma_segment=None)
    volumes = {str(sequence): path for sequence, path in scans.items()}
    keywords: dict[str, Any] = asdict(options) | {"regions": _further_regions(entry, recipe, options)}
    case = read_case(volumes, tumor, parenchyma=parenchyma or None, clinical=clinical, **keywords)
    return with_drawing_scan(case, [(str(match.role), match.path) for match in entry.spare_scans])


def _further_regions(entry: CohortEntry, recipe: Recipe, options: RegionOptions) -> dict[str, str]:
    """Say where each further region is: in the patient's own file for it, or else among the tumor mask's segments."""
    # Edema and the enhancing region are recognized by more than their exact names.
    regions = {name: name for name in recipe.regions if name not in (EDEMA, ENHANCING)}
    for name, given in (options.regions or {}).items():
        pattern, segments = region_file(given)
        if path := entry.files.get(Role(name)):
            regions[name] = f"{path}:{segments}" if segments else str(path)
        else:
            regions[name] = NO_SEGMENT if pattern else given
    return regions
