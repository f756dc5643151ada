"""Read and measure one entry of a cohort. This is what runs in a worker."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from brainrad.cohort import cache
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, TUMOR, Case, Role
from brainrad.core.errors import BrainradError, MaskError, MissingPackageError, explain_lack_of_memory
from brainrad.core.measurement import Measurement
from brainrad.core.options import RegionOptions
from brainrad.core.recipe import Recipe
from brainrad.imaging.case import read_case
from brainrad.imaging.segments import NO_SEGMENT, region_file


@dataclass(frozen=True, kw_only=True)
class MeasureTask:
    """One entry to measure, and how."""

    entry: CohortEntry
    options: RegionOptions
    recipe: Recipe
    stability: bool = False
    outlines: bool = False
    # The cache's folder, where one is used.
    cache: Path | None = None


@dataclass(frozen=True)
class MeasuredEntry:
    """An entry's measurement and, with `stability`, the features of its slightly changed masks."""

    measurement: Measurement
    perturbed: tuple[Mapping[str, float], ...] = ()
    # What to store it under. None where it came from the cache, or where there is no cache.
    cache_key: str | None = None


def run_measure_task(task: MeasureTask) -> MeasuredEntry | str:
    """Measure an entry or find it in the cache, or else return why that is not possible."""
    try:
        with explain_lack_of_memory():
            case = _read_entry(task)
            if not task.cache:
                return _measure(case, task)
            key = cache.cache_key(case, task.recipe, task.stability, task.outlines)
            return cache.load(task.cache, key, MeasuredEntry) or replace(_measure(case, task), cache_key=key)
    except MissingPackageError:
        raise
    except BrainradError as error:
        return str(error)
    except Exception as error:  # One odd file must not cost the rest of the cohort.
        return f"Unexpected {type(error).__name__}: {error}"


def keep_result(task: MeasureTask, result: MeasuredEntry | str) -> None:
    """Cache a new result. The parent process does this, so that a cluster's disks hold no patients' data."""
    if task.cache and isinstance(result, MeasuredEntry) and result.cache_key:
        cache.store(task.cache, result.cache_key, replace(result, cache_key=None))


def _read_entry(task: MeasureTask) -> Case:
    files, needs_parenchyma = task.entry.files, task.recipe.ratios
    scans, tumor, parenchyma = (
        {role.sequence: path for role, path in files.items() if role.region == region}
        for region in (None, TUMOR, PARENCHYMA)
    )
    options = task.options if needs_parenchyma else replace(task.options, parenchyma_segment=None)
    volumes = {str(sequence): path for sequence, path in scans.items()}
    keywords = asdict(options) | {"regions": _further_regions(task)}
    case = read_case(volumes, tumor, parenchyma=parenchyma or None, **keywords)
    if needs_parenchyma and case.parenchyma is None:
        raise MaskError(
            "No parenchyma region was found. Name one segment Parenchyma, add a file such as parenchyma.nii.gz, "
            "or say which segment it is with `parenchyma_segment`."
        )
    return case


def _further_regions(task: MeasureTask) -> dict[str, str]:
    """Say where each further region is: in the patient's own file for it, or else among the tumor mask's segments."""
    # Edema and the enhancing region are recognized by more than their exact names.
    regions = {name: name for name in task.recipe.regions if name not in (EDEMA, ENHANCING)}
    for name, given in (task.options.regions or {}).items():
        pattern, segments = region_file(given)
        if path := task.entry.files.get(Role(name)):
            regions[name] = f"{path}:{segments}" if segments else str(path)
        else:
            regions[name] = NO_SEGMENT if pattern else given
    return regions


def _measure(case: Case, task: MeasureTask) -> MeasuredEntry:
    from brainrad.features.row import measure, perturbed  # It is slow to import, and only the workers need it.

    changed = tuple(perturbed(case, task.recipe)) if task.stability else ()
    measurement = measure(case, task.recipe)
    # Pictures of patients reach the cache only where the user asked for pictures.
    return MeasuredEntry(measurement if task.outlines else replace(measurement, outlines=()), changed)
