"""One entry of a cohort, read and measured. This is what runs in a worker."""

from dataclasses import dataclass, replace
from pathlib import Path

from brainrad.cohort import cache
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, TUMOR, Case, Role
from brainrad.core.errors import BrainradError, MaskError, MissingPackageError, explain_lack_of_memory
from brainrad.core.measurement import Measurement
from brainrad.core.options import RegionOptions
from brainrad.core.recipe import Recipe
from brainrad.imaging.case import read_case
from brainrad.imaging.masks import segment_names
from brainrad.imaging.names import match_segments, region_of


@dataclass(frozen=True, kw_only=True)
class MeasureTask:
    entry: CohortEntry
    options: RegionOptions
    recipe: Recipe
    stability: bool = False
    outlines: bool = False
    cache: Path | None = None


def run_measure_task(job: MeasureTask) -> tuple[Measurement, ...] | str:
    """The measurement and, with `stability`, those of slightly changed masks; or else why there are none."""
    files = {str(role): path for role, path in job.entry.files.items()}
    key = job.cache and cache.cache_key(files, (job.recipe, job.options, job.stability, job.outlines))
    found = cache.load(job.cache, key) if job.cache and key else None
    if found is None:
        try:
            found = _measure(job)
        except MissingPackageError:
            raise
        except BrainradError as error:
            return str(error)
        except Exception as error:  # one odd file must not cost the rest of the cohort
            return f"Unexpected {type(error).__name__}: {error}"
        if job.cache and key:
            cache.store(job.cache, key, found)
    return found


@explain_lack_of_memory()
def _measure(job: MeasureTask) -> tuple[Measurement, ...]:
    from brainrad.features.row import measure, perturbed  # slow to import, and only the workers need it

    case = read_entry(job.entry, job.options, parenchyma=job.recipe.ratios)
    changed = perturbed(case, job.recipe) if job.stability else ()
    result = measure(case, job.recipe)
    # Pictures of patients reach the cache only where the user asked for pictures.
    result = result if job.outlines else replace(result, outlines=())
    return result, *(Measurement(features=row, synthetic=case.synthetic) for row in changed)


def read_entry(entry: CohortEntry, options: RegionOptions, *, parenchyma: bool = False) -> Case:
    """The entry's Case, with the parenchyma if asked. Segments that no option names are found by their own names."""
    files = entry.files
    tumor = _masks(files, TUMOR)
    normal = _masks(files, PARENCHYMA) if parenchyma else {}
    normal_segment = None
    if parenchyma:
        normal_segment = options.parenchyma_segment or _segment(normal or tumor, PARENCHYMA)
        if not normal and not normal_segment:
            raise MaskError(
                "No parenchyma region was found. Name one segment Parenchyma, add a file such as parenchyma.nii.gz, "
                "or say which segment it is with `parenchyma_segment`."
            )
    return read_case(
        {str(role): path for role, path in files.items() if not role.region},
        tumor,
        tumor_segment=options.tumor_segment or _segment(tumor, TUMOR),
        parenchyma=normal or None,
        parenchyma_segment=normal_segment,
        drawn_on=options.drawn_on,
        align=options.align,
        lesion=options.lesion,
    )


def _masks(files: dict[Role, Path], region: str) -> dict[str | None, Path]:
    return {role.sequence: path for role, path in files.items() if role.region == region}


def _segment(masks: dict[str | None, Path], region: str) -> str | None:
    """The segment whose name says that it is `region`. Only Slicer's NRRD files name their segments."""
    for path in masks.values():
        names = segment_names(path) if path.suffix.lower() in (".nrrd", ".nhdr") else ()
        if (position := match_segments(names).get(region)) is not None:
            return names[position]
        if region == TUMOR and names and all(region_of(name) == PARENCHYMA for name in names):
            raise MaskError(f"{path} holds no tumor segment, only {', '.join(names)}.")
    return None
