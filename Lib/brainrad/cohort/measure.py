"""Read and measure one entry of a cohort. This is what runs in a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from brainrad.cohort import cache
from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.patient import read_entry
from brainrad.core.case import Case
from brainrad.core.errors import BrainradError, MissingPackageError, explain_lack_of_memory
from brainrad.core.measurement import Measurement
from brainrad.core.options import RegionOptions
from brainrad.core.recipe import Recipe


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
            case = read_entry(task.entry, task.recipe, task.options)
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


def _measure(case: Case, task: MeasureTask) -> MeasuredEntry:
    from brainrad.features.row import measure, perturbed  # It is slow to import, and only the workers need it.

    changed = tuple(perturbed(case, task.recipe)) if task.stability else ()
    measurement = measure(case, task.recipe)
    # Pictures of patients reach the cache only where the user asked for pictures.
    pictures = tuple(replace(one, inside=None, affine=None) for one in measurement.outlines if task.outlines)
    return MeasuredEntry(replace(measurement, outlines=pictures), changed)
