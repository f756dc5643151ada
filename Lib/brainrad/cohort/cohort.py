"""A cohort as plain data: which file plays which role for each patient."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR, Value
from brainrad.core.files import PathLike
from brainrad.imaging.names import UNNAMED, split_reader

# What a spreadsheet may set for one patient. `left_out` holds a reason not to measure them.
OPTIONS = ("tumor_segment", "parenchyma_segment", "drawn_on", "align", "lesion", "left_out")


@dataclass(frozen=True, kw_only=True)
class CohortEntry:
    """One reading of one patient. A role is a sequence, a region, or a region on one sequence such as tumor_ADC."""

    patient: str
    reader: str = ""
    # A role with several candidates is ambiguous, and has no file.
    candidates: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    # Every image and mask of the patient, for choosing another.
    others: tuple[Path, ...] = ()
    # The label, site, split and clinical variables.
    values: Mapping[str, Value] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.patient} (reader {self.reader})" if self.reader else self.patient

    @property
    def files(self) -> dict[str, Path]:
        return {role: paths[0] for role, paths in self.candidates.items() if len(paths) == 1}

    @property
    def unused(self) -> list[Path]:
        return [path for path in self.others if not any(path in paths for paths in self.candidates.values())]

    @property
    def problems(self) -> tuple[str, ...]:
        """Why this entry cannot be measured, as far as names can tell."""
        problems = [self.options["left_out"]] if "left_out" in self.options else []
        for role, paths in self.candidates.items():
            if len(paths) > 1:
                names = [path.name for path in paths]
                names = names if len(set(names)) == len(names) else list(map(str, paths))
                problems.append(f"{role} could be {' or '.join(names)}. Choose one.")
            elif not os.path.exists(paths[0]):
                problems.append(f"The {role} file {paths[0]} does not exist.")
        among = f" among {', '.join(path.name for path in self.unused[:8])}" if self.unused else ""
        if not set(self.candidates) & set(SEQUENCES):
            problems.append(f"None of the study's sequences was recognized{among}.")
        if not any(role.startswith(TUMOR) for role in self.candidates):
            problems.append(f"No tumor mask was recognized{among}.")
        return tuple(problems)


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """`wanted` are the roles that the study uses. `notes` say what the matching decided."""

    entries: tuple[CohortEntry, ...]
    wanted: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns of the patient-by-role grid."""
        return tuple(dict.fromkeys([*self.wanted, *(role for entry in self.entries for role in entry.candidates)]))

    def with_file(self, row: int, role: str, path: PathLike | None) -> "Cohort":
        """The cohort with one match corrected, or cleared. A scan is the same for all readings of its patient."""
        entries = list(self.entries)
        for position, entry in enumerate(entries):
            if position == row or (role in SEQUENCES and entry.patient == entries[row].patient):
                candidates = {name: paths for name, paths in entry.candidates.items() if name != role}
                candidates |= {role: (Path(path).absolute(),)} if path else {}
                # What the old mask's name said about its scan does not hold for the new one.
                options = {key: value for key, value in entry.options.items() if (role, key) != (TUMOR, "drawn_on")}
                entries[position] = replace(entry, candidates=candidates, options=options)
        return replace(self, entries=tuple(entries))


@dataclass(frozen=True)
class Match:
    """A file that could play a role: a sequence, a region, or a region on that sequence."""

    path: Path
    sequence: str | None
    region: str | None = None
    reader: str = ""


def entries_of(
    patient: str, matches: Iterable[Match], wanted: tuple[str, ...], others: Iterable[Path]
) -> list[CohortEntry]:
    """An entry for each reader who outlined the tumor, the first reading first."""
    matches, others = list(matches), tuple(others)
    readers = sorted({match.reader for match in matches if match.region == TUMOR} or {""}, key=split_reader)
    entries = []
    for reader in readers:
        roles = [(match.sequence, match.path) for match in matches if not match.region and match.sequence in wanted]
        options = {}
        for region in (region for region in (TUMOR, PARENCHYMA) if region in wanted):
            masks = [match for match in matches if match.region == region and match.reader == reader]
            masks = masks or [match for match in matches if match.region == region and not match.reader]
            if len({mask.path for mask in masks}) == 1:  # it serves all sequences
                roles.append((region, masks[0].path))
                if region == TUMOR and len(masks) == 1 and masks[0].sequence:
                    options["drawn_on"] = masks[0].sequence
            else:
                usable = [mask for mask in masks if mask.sequence in (None, *wanted)]
                roles += [(f"{region}_{mask.sequence}" if mask.sequence else region, mask.path) for mask in usable]
        if (drawn_on := options.get("drawn_on")) and drawn_on not in wanted:  # needed to align the others
            roles += [(drawn_on, match.path) for match in matches if not match.region and match.sequence == drawn_on]
        candidates = {str(role): tuple(dict.fromkeys(p for r, p in roles if r == role)) for role, _ in roles}
        name = UNNAMED + reader if (reader or len(readers) > 1) and not split_reader(reader)[0] else reader
        entries.append(CohortEntry(patient=patient, reader=name, candidates=candidates, others=others, options=options))
    return entries
