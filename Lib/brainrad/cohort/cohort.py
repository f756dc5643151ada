"""A cohort as plain data: which file plays which role for each patient. It passes to the worker as JSON."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainrad.core.case import TUMOR, Role, Value
from brainrad.core.files import PathLike
from brainrad.core.options import RegionOptions
from brainrad.imaging.names import UNNAMED, region_of, series_key, split_reader


def region_of_option(name: str) -> str | None:
    """Return the further region whose segments a patient's option gives, as edema_segment does."""
    found = re.fullmatch(r"([a-z][a-z0-9_]*)_segment", name)
    return found[1].replace("_", "") if found and not region_of(found[1]) else None


@dataclass(frozen=True)
class FileMatch:
    """A file that could play a role. `reader` is who drew it, where it is a mask whose name says so."""

    role: Role
    path: Path
    reader: str = ""


@dataclass(frozen=True, kw_only=True)
class CohortEntry:
    """One reading of one patient."""

    patient: str
    reader: str = ""
    # A role with several matches is ambiguous, and has no file.
    matches: tuple[FileMatch, ...] = ()
    # Scans of sequences that are not measured. One is read only where the mask was drawn on it.
    spare_scans: tuple[FileMatch, ...] = ()
    # Every image and mask of the patient, for choosing another.
    others: tuple[Path, ...] = ()
    # The label, site, split and clinical variables.
    values: Mapping[str, Value] = field(default_factory=dict)
    # This patient's own fields of RegionOptions, and such as edema_segment, already checked. See `region_options`.
    options: Mapping[str, str | int] = field(default_factory=dict)
    # A reason not to measure this patient.
    left_out: str | None = None
    # Why each image was taken for its role or for none, by its path.
    reasons: Mapping[str, str] = field(default_factory=dict, compare=False)
    # What speaks against the matching, until the user corrects it.
    doubts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.patient} (reader {self.reader})" if self.reader else self.patient

    @property
    def candidates(self) -> dict[Role, tuple[Path, ...]]:
        """The files that could play each role."""
        return {
            role: tuple(dict.fromkeys(match.path for match in self.matches if match.role == role))
            for role in dict.fromkeys(match.role for match in self.matches)
        }

    @property
    def files(self) -> dict[Role, Path]:
        """The file of each role that is not ambiguous."""
        return {role: paths[0] for role, paths in self.candidates.items() if len(paths) == 1}

    @property
    def unused(self) -> list[Path]:
        return [path for path in self.others if all(path != match.path for match in self.matches)]

    @property
    def problems(self) -> tuple[str, ...]:
        """Why this entry cannot be measured, as far as names and headers can tell."""
        problems = [self.left_out] if self.left_out else []
        for role, paths in self.candidates.items():
            if len(paths) > 1:
                names = [path.name for path in paths]
                names = names if len(set(names)) == len(names) else list(map(str, paths))
                problems.append(f"{role} could be {' or '.join(names)}. Choose one.")
            elif not (os.path.exists(paths[0]) or series_key(paths[0])):
                problems.append(f"The {role} file {paths[0]} does not exist.")
        among = f" among {', '.join(path.name for path in self.unused[:8])}" if self.unused else ""
        regions = {match.role.region for match in self.matches}
        if None not in regions:
            problems.append(f"None of the study's sequences was recognized{among}.")
        if TUMOR not in regions:
            problems.append(f"No tumor mask was recognized{among}.")
        return (*problems, *self.doubts)

    def choices(self) -> list[str]:
        """Return a line for each image: its role, its name, and why."""
        rows = [(str(role), path) for role, paths in self.candidates.items() for path in paths]
        return [
            f"{role:<11} {Path(*path.parts[-2:])}" + (f" ({why})" if (why := self.reasons.get(str(path))) else "")
            for role, path in [*rows, *(("not used", path) for path in self.unused)]
        ]

    def with_file(self, role: Role, path: PathLike | None) -> "CohortEntry":
        """Return the entry with one match corrected or cleared."""
        matches, options, reasons = [m for m in self.matches if m.role != role], dict(self.options), dict(self.reasons)
        if path:
            path = Path(path).absolute()
            # A series is shown by its full name, also where only its number was given.
            named = (one for one in self.others if series_key(one) == path.name and path.parent in one.parents)
            path = next(named, path)
            matches.append(FileMatch(role, path))
            reasons[str(path)] = "as stated"
        # What the mask said about its scan holds neither for another mask nor for another scan.
        is_replaced = role == Role(sequence=str(options.get("drawn_on"))) and self.files.get(role, path) != path
        if role == Role(TUMOR) or is_replaced:
            options.pop("drawn_on", None)
        return replace(self, matches=tuple(matches), options=options, reasons=reasons, doubts=())

    def region_options(self, defaults: RegionOptions) -> RegionOptions:
        """Return the whole cohort's options, with this patient's own in their place."""
        keywords = {**defaults.part(RegionOptions).given(), **self.options}
        further = {region: keywords.pop(name) for name in self.options if (region := region_of_option(name))}
        return RegionOptions.from_keywords(keywords | {"regions": {**(defaults.regions or {}), **further}})


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The patients of a folder or a spreadsheet of paths, with their files matched."""

    entries: tuple[CohortEntry, ...]
    # The roles that the study uses.
    wanted: tuple[Role, ...]
    # What the matching decided.
    notes: tuple[str, ...] = ()
    # The label sheet and the spreadsheet of paths that were read.
    sheets: tuple[Path, ...] = ()

    @property
    def roles(self) -> tuple[Role, ...]:
        """The columns of the patient-by-role grid."""
        return tuple(dict.fromkeys([*self.wanted, *(match.role for entry in self.entries for match in entry.matches)]))

    @property
    def inputs(self) -> list[Path]:
        """Every file and DICOM folder of the cohort. No output may replace one."""
        return [*self.sheets, *(match.path for entry in self.entries for match in entry.matches + entry.spare_scans)]

    def with_file(self, row: int, role: Role, path: PathLike | None) -> "Cohort":
        """Return the cohort with one match corrected or cleared. All readings of a patient share their scans."""
        entries = list(self.entries)
        for position, entry in enumerate(entries):
            if position == row or (role.region is None and entry.patient == entries[row].patient):
                entries[position] = entry.with_file(role, path)
        return replace(self, entries=tuple(entries))


def patient_entries(
    patient: str, matches: Iterable[FileMatch], wanted: tuple[Role, ...], others: Iterable[Path]
) -> list[CohortEntry]:
    """Make an entry for each reader who outlined the tumor, the first reading first."""
    matches, others = list(matches), tuple(others)
    readers = sorted({match.reader for match in matches if match.role.region == TUMOR} or {""}, key=split_reader)
    sequences = {role.sequence for role in wanted}
    entries = []
    for reader in readers:
        chosen: list[tuple[Role, Path]] = []
        drawn_on = None
        for region in (role.region for role in wanted if role.region):
            masks = [match for match in matches if match.role.region == region and match.reader == reader]
            masks = masks or [match for match in matches if match.role.region == region and not match.reader]
            if len({mask.path for mask in masks}) == 1:  # It serves all sequences.
                chosen.append((Role(region), masks[0].path))
                if region == TUMOR and len(masks) == 1:
                    drawn_on = masks[0].role.sequence
            else:
                chosen += [(mask.role, mask.path) for mask in masks if mask.role.sequence in sequences]
        # The scan that the mask was drawn on is needed to align the others, even where it is not measured.
        needed = {Role(sequence=sequence) for sequence in (*sequences, drawn_on) if sequence}
        scans = [(match.role, match.path) for match in matches if match.role in needed]
        is_unnamed = (reader or len(readers) > 1) and not split_reader(reader)[0]
        entries.append(
            CohortEntry(
                patient=patient,
                reader=UNNAMED + reader if is_unnamed else reader,
                matches=tuple(FileMatch(role, path) for role, path in dict.fromkeys([*scans, *chosen])),
                spare_scans=tuple(m for m in matches if not m.role.region and m.role.sequence and m.role not in needed),
                others=others,
                options={"drawn_on": drawn_on} if drawn_on else {},
            )
        )
    return entries
