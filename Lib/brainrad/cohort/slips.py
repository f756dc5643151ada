"""Catch a column of a spreadsheet of paths that has slipped against the others, by what the paths have in common."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import Role
from brainrad.core.checks import overrule
from brainrad.core.errors import TableError
from brainrad.core.options import RegionOptions
from brainrad.imaging import names

# A patient, with one of their scans or with None for their id.
_Source = tuple[str, Role | None]


def with_slips(entries: Sequence[CohortEntry], defaults: RegionOptions) -> list[CohortEntry]:
    """Doubt each file whose path has something of one other patient's id or scans, and nothing of its own."""
    sources: dict[str, set[_Source]] = {}
    for entry in entries:
        sources.setdefault(_plain(entry.patient), set()).add((entry.patient, None))
        for match in entry.matches:
            if not match.role.region:
                for piece in _pieces(match.path):
                    sources.setdefault(piece, set()).add((entry.patient, match.role))
    # A piece that the scans of several patients share, such as their parent folder, tells nothing.
    telling = {piece: own for piece, own in sources.items() if len({who for who, role in own if role}) < 2}
    checked = []
    for entry in entries:
        try:
            _check_paths(entry, telling, defaults)
            checked.append(entry)
        except TableError as error:
            checked.append(replace(entry, doubts=(str(error),)))
    return checked


def _check_paths(entry: CohortEntry, telling: Mapping[str, set[_Source]], defaults: RegionOptions) -> None:
    for role, path in entry.files.items():
        found = {source for piece in _pieces(path) for source in telling.get(piece, ())} - {(entry.patient, role)}
        # Patients who are just numbered 1, 2 and 3 may well lie in folders that are numbered otherwise.
        owners = {who for who, source in found if source or who == entry.patient or not who.isdecimal()}
        if owners and entry.patient not in owners:
            said = f"By its path, the {role} file {Path(*path.parts[-2:])} is that of {min(owners)}."
            overrule(
                "owner", TableError(f"{said} Has a column slipped by a row?"), entry.region_options(defaults).accept
            )


def _pieces(path: Path) -> set[str]:
    """Return the folders of a path, and whatever in their names and the file's could be an id."""
    pieces = set(map(_plain, path.parent.parts))
    for part in (*path.parent.parts, names.IMAGE_SUFFIX.sub("", path.name)):
        words = _plain(part).split()
        # A name's start is its id, if it has one. What follows may be a series number or a reader.
        pieces |= {" ".join(words[:end]) for end in range(1, len(words) + 1)}
        pieces |= {word for word in words if re.search(r"\d", word) and not word.isdecimal()}
        pieces |= set(map(_plain, re.findall(r"\d{3,}", part)))
    return {piece for piece in pieces if not (names.sequences_in(piece) and " " not in piece)}


def _plain(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", " ".join(re.findall(r"[^\W_]+", name.casefold())))
