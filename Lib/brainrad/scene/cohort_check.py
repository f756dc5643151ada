"""All that can be known about a cohort before a job. This reads files and touches no node, so it runs on a thread."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.find import label_sheet
from brainrad.core.case import PARENCHYMA, TUMOR, Role
from brainrad.core.errors import BrainradError, MaskError
from brainrad.core.options import ExtractOptions, RecipeOptions, RegionOptions
from brainrad.core.packages import explain_missing_packages
from brainrad.imaging.masks import Segmentation, read_segmentation
from brainrad.imaging.names import is_dicom
from brainrad.imaging.read import read_scan
from brainrad.imaging.segments import Segment, choose_segments, lacks_region, region_file
from brainrad.scene.cohort_edits import CohortEdits
from brainrad.scene.cohort_table import TableFacts, table_facts
from brainrad.scene.worker import find_cohort_in_scene
from brainrad.studies.study import Study
from brainrad.tables.choices import ColumnChoices, column_choices
from brainrad.tables.sheet import Sheet, read_sheet

# A check returns after reading masks for this long, so that a large cohort's grid fills as it goes.
_READING_SECONDS = 1.5


@dataclass(frozen=True, kw_only=True)
class CohortPlan:
    """What the Cohort tab's fields say."""

    study: Study
    source: Path | Sheet | None = None
    labels: Path | Sheet | None = None
    options: ExtractOptions = field(default_factory=ExtractOptions)
    # An entry's name, a role, and a path or "".
    corrections: Sequence[tuple[str, str, str]] = ()
    edits: CohortEdits = field(default_factory=CohortEdits)
    table: Path | None = None
    # The digest that each entry had when the table was extracted.
    measured: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Matching:
    """A cohort as its files and sheets have it, or why they cannot be read."""

    cohort: Cohort | None = None
    error: str = ""
    # The table of labels, and what its columns offer.
    sheet: Path | None = None
    choices: ColumnChoices | None = None


@dataclass(frozen=True, kw_only=True)
class CheckedEntry:
    """One row of the grid."""

    entry: CohortEntry
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # Why the chosen segments do not fit the mask. The field that mends it says this once for all.
    segment_problem: str = ""
    # Of the files and settings that decide the features.
    digest: str = ""
    # Whether the table was extracted with those, and how many lesions it found.
    is_current: bool = False
    lesions: int = 1

    @property
    def is_usable(self) -> bool:
        return not (self.problems or self.segment_problem)


@dataclass(frozen=True, kw_only=True)
class CohortCheck:
    """What the Cohort tab shows, and what its jobs use."""

    matching: Matching = field(default_factory=Matching)
    rows: tuple[CheckedEntry, ...] = ()
    # In how many of the tumor masks each segment is drawn.
    segments: Mapping[str, int] = field(default_factory=dict)
    # How many masks are still to be read.
    unread: int = 0
    table: TableFacts | None = None

    @property
    def cohort(self) -> Cohort | None:
        """The cohort with the user's edits."""
        found = self.matching.cohort
        return found and replace(found, entries=tuple(row.entry for row in self.rows))

    @property
    def choices(self) -> ColumnChoices | None:
        return self.matching.choices or (self.table.choices if self.table and not self.rows else None)

    @property
    def outdated(self) -> list[str]:
        """The entries that would take part, but that the table does not have as they are now."""
        return [row.entry.name for row in self.rows if not (row.problems or row.is_current)]

    @property
    def segment_problems(self) -> Counter[str]:
        return Counter(row.segment_problem for row in self.rows if row.segment_problem)


def match(plan: CohortPlan) -> Matching:
    """Read the folder and the sheets. The columns are offered even where the sheet is refused, to mend that."""
    if plan.source is None:
        return Matching()
    found, sheet = Matching(), plan.labels or plan.source
    try:
        with explain_missing_packages():
            own = label_sheet(sheet) if isinstance(sheet, Path) and os.path.isdir(sheet) else sheet
            found = Matching(sheet=own if isinstance(own, Path) else None)
            if own:
                found = replace(found, choices=column_choices(read_sheet(own) if isinstance(own, Path) else own))
            cohort = find_cohort_in_scene(plan.study, plan.source, plan.labels, plan.options)
    except (BrainradError, OSError) as error:
        return replace(found, error=str(error))
    lines = {entry.name: line for line, entry in enumerate(cohort.entries)}
    for name, role, path in plan.corrections:
        if name in lines:
            cohort = cohort.with_file(lines[name], Role.parse(role), path or None)
    return replace(found, cohort=cohort)


class CohortChecker:
    """Remembers each mask's segments for as long as its file is unchanged."""

    def __init__(self) -> None:
        self._masks: dict[object, tuple[Segment, ...] | str] = {}

    def check(self, plan: CohortPlan, matching: Matching | None = None) -> CohortCheck:
        """Check every entry. Give the last `matching` unless the folder or a sheet may have changed."""
        matching = matching or match(plan)
        entries = [plan.edits.applied(entry) for entry in matching.cohort.entries] if matching.cohort else []
        is_used = plan.source is None or plan.measured
        table = table_facts(plan.table) if plan.table and is_used else None
        scans = dict.fromkeys(role for entry in entries for role in entry.candidates if not role.region)
        settings = repr((plan.study.recipe, plan.options.part(RecipeOptions), _file_state(plan.options.params)))
        settings += repr((plan.options.stability, plan.options.each_lesion))
        deadline, rows, unread, drawn = time.monotonic() + _READING_SECONDS, [], 0, Counter[str]()
        for entry in entries:
            masks = {role: self._segments(entry, path, deadline) for role, path in _masks_of(entry).items()}
            unread += None in masks.values()
            read = {role: found for role, found in masks.items() if isinstance(found, tuple)}
            drawn.update({one.name for segments in read.values() for one in segments if not one.empty})
            options = entry.region_options(plan.options)
            files = sorted((str(role), _file_state(path)) for role, path in entry.files.items())
            digest = hashlib.sha256(repr((settings, options, files)).encode()).hexdigest()[:16]
            row = CheckedEntry(
                entry=entry,
                problems=(*entry.problems, *(found for found in masks.values() if isinstance(found, str))),
                warnings=tuple(f"There is no {role}." for role in scans if role not in entry.candidates),
                segment_problem="" if entry.left_out else _segment_problem(plan.study, read, options),
                digest=digest,
            )
            rows.append(_with_table(row, table) if table and plan.measured.get(entry.name) == digest else row)
        segments = dict(sorted(drawn.items(), key=lambda pair: (pair[0].isdecimal() and len(pair[0]), pair[0])))
        return CohortCheck(matching=matching, rows=tuple(rows), segments=segments, unread=unread, table=table)

    def _segments(self, entry: CohortEntry, path: Path, deadline: float) -> tuple[Segment, ...] | str | None:
        """Return a mask's segments, why it cannot be read, or None where there was no time for it."""
        key = _file_state(path)
        if key not in self._masks and time.monotonic() < deadline:
            try:
                self._masks[key] = read_mask(entry, path).segments
            except BrainradError as error:
                self._masks[key] = str(error)
        return self._masks.get(key)


def _masks_of(entry: CohortEntry) -> dict[Role, Path]:
    masks = {role: path for role, path in entry.files.items() if role.region in (TUMOR, PARENCHYMA)}
    return {role: path for role, path in masks.items() if os.path.exists(path)}


def _file_state(path: Path | str | None) -> tuple[object, ...]:
    with suppress(OSError):
        if path:
            status = os.stat(path)
            return str(path), status.st_size, status.st_mtime_ns
    return (str(path),)


def read_mask(entry: CohortEntry, path: Path) -> Segmentation:
    try:
        return read_segmentation(path)
    except BrainradError:
        if not (is_dicom(path) or os.path.isdir(path)):
            raise
    # An RTSTRUCT needs the scan that it was drawn on.
    scans = {str(role): read_scan(one, sequence=role.sequence) for role, one in entry.files.items() if not role.region}
    return read_segmentation(path, scans)


def _segment_problem(study: Study, masks: Mapping[Role, tuple[Segment, ...]], options: RegionOptions) -> str:
    """Try the choices on the mask that serves all sequences, in words that are the same for each patient."""
    if not (segments := masks.get(Role(TUMOR))):
        return ""
    choices = [(TUMOR, segments, options.tumor_segment)]
    if study.recipe.ratios and (options.parenchyma_segment or Role(PARENCHYMA) in masks):
        choices.append((PARENCHYMA, masks.get(Role(PARENCHYMA), segments), options.parenchyma_segment))
    for region, given in (options.regions or {}).items():
        if region_file(given)[0] is None and given and not lacks_region(segments, given):
            choices.append((region, segments, given))
    for region, available, choice in choices:
        try:
            choose_segments(available, choice, region)
        except MaskError as error:
            if not choice and sum(not one.empty for one in available) > 1:
                return f"The mask holds several segments. Tick those that make up the {region}."
            return str(error)[0].upper() + str(error)[1:]
    return ""


def _with_table(row: CheckedEntry, table: TableFacts) -> CheckedEntry:
    """Add what the extraction found."""
    name, patient = row.entry.name, row.entry.patient
    return replace(
        row,
        is_current=name in table.left_out or patient in table.lesions,
        problems=row.problems or ((table.left_out[name],) if name in table.left_out else ()),
        warnings=table.warnings.get(patient, row.warnings),
        lesions=table.lesions.get(patient, 1),
    )
