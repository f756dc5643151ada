"""Further regions that each patient of a cohort has in a mask file of its own."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry, FileMatch
from brainrad.core.case import Role
from brainrad.core.options import RegionOptions
from brainrad.imaging.names import reader_in
from brainrad.imaging.segments import region_file


def with_region_files(entry: CohortEntry, defaults: RegionOptions) -> CohortEntry:
    """Match each region that is given as a file's name, such as edema.nii.gz, among the patient's files."""
    for region, given in (entry.region_options(defaults).regions or {}).items():
        pattern, role = region_file(given)[0], Role(region)
        if pattern is None or role in entry.candidates:
            continue
        files = _named(entry.others, pattern)
        own = [path for path in files if reader_in(path.name) in ("", entry.reader)]
        # By its name alone, enhancing_mask.nii.gz was taken for the tumor. A file that holds both stays the tumor's.
        kept = [m for m in entry.matches if m.path not in files or len(entry.candidates[m.role]) == 1]
        entry = replace(
            entry,
            matches=(*kept, *(FileMatch(role, path) for path in own)),
            reasons={**entry.reasons, **{str(path): "as stated" for path in own}},
        )
    return entry


def _named(files: tuple[Path, ...], pattern: str) -> list[Path]:
    """Find the files of this name or, failing that, those that put something such as the patient's ID before it."""
    if Path(pattern).is_absolute():
        return [Path(pattern)]
    ending = pattern.replace("\\", "/").casefold()
    exact, prefixed = (
        [path for path in files if fnmatchcase(path.as_posix().casefold(), start + ending)]
        for start in ("*/", "*[-_ .]")
    )
    return exact or [path for path in prefixed if not fnmatchcase(path.name.casefold(), f"*non?{ending}")]
