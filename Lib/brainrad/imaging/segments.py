"""Choose which segments make up a region. Mask files and Slicer's segmentation nodes both come through here."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from brainrad.core.case import PARENCHYMA, TUMOR
from brainrad.core.errors import MaskError
from brainrad.imaging.names import IMAGE_SUFFIX, match_segments, region_of, words

# A name, ID or label value; several joined by commas or in a list; or None to go by the segments' own names.
SegmentChoice = str | int | Sequence[str | int] | None
# The choice that says that a patient has no such region.
NO_SEGMENT = "none"
_MASK_FILE = re.compile(rf"{IMAGE_SUFFIX.pattern}|\.dcm$", re.IGNORECASE)
_PLAIN_WORDS = r"\b(?:peri ?tumou?ral|tumou?r|region)\b"


@dataclass(frozen=True)
class Segment:
    """One segment of a mask. In a plain label map, its name is its label value."""

    name: str
    value: float
    layer: int = 0
    id: str = ""
    empty: bool = False


@dataclass(frozen=True)
class ChosenSegments:
    """The segments to join, and the label values that were asked for but that the mask lacks."""

    segments: tuple[Segment, ...]
    absent: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(segment.name for segment in self.segments)


def choose_segments(
    available: Sequence[Segment], choice: SegmentChoice, region: str | None, *, source: str = "the mask"
) -> ChosenSegments:
    """Return the segments that `choice` names, or refuse where that is uncertain or nothing is drawn in them.

    Without a choice, take the segment whose name says that it is `region`, or else the only one that is drawn.
    `region` is None for a mask of anything. Messages call the mask `source`.
    """
    parts = _parts(available, choice)
    chosen = _chosen(available, parts, source) if parts else ChosenSegments((_default(available, region, source),))
    if all(segment.empty for segment in chosen.segments):
        raise MaskError(f"Nothing is drawn in {', '.join(chosen.names)} of {source}: it is empty.")
    return chosen


def segment_named_for(available: Sequence[Segment], region: str) -> Segment | None:
    """Return the segment whose name says that it is `region`, if exactly one does. It may be empty.

    Where only one segment is left with the name that Slicer gave it, that is the tumor.
    """
    if region not in (TUMOR, PARENCHYMA):
        # The name may add a plain word, as in "Peritumoral edema" and "Enhancing tumor".
        said = [re.sub(_PLAIN_WORDS, "", words(segment.name)).replace(" ", "") for segment in available]
        said = [name.replace("oedema", "edema") for name in said]
        return available[said.index(region)] if said.count(region) == 1 else None
    positions = match_segments(segment.name for segment in available)
    others = [position for position in range(len(available)) if position not in positions.values()]
    if len(others) == 1 and (name := available[others[0]].name).startswith("Segment") and not region_of(name):
        positions.setdefault(TUMOR, others[0])
    return available[positions[region]] if region in positions else None


def holds_region(available: Sequence[Segment], choice: SegmentChoice, region: str) -> bool:
    """Tell whether any part of `choice` is among the segments or, without a choice, a drawn one named for `region`."""
    if parts := _parts(available, choice):
        return any(_matches(available, part) for part in parts)
    named = segment_named_for(available, region)
    return named is not None and not named.empty


def region_file(given: str) -> tuple[str | None, str | None]:
    """Split SEGMENTS, FILE or FILE:SEGMENTS, as a further region is given, into the file and the segments."""
    if _MASK_FILE.search(given):
        return given, None
    file, _, segments = given.rpartition(":")
    return (file, segments) if _MASK_FILE.search(file) else (None, given)


def lacks_region(available: Sequence[Segment], choice: SegmentChoice) -> bool:
    """Tell whether a patient simply has none of a further region, as a tumor may have no necrosis.

    A choice that looks like a mistake does not count, so that `choose_segments` refuses it.
    """
    parts = _parts(available, choice)
    matched = [segment for part in parts for segment in _matches(available, part)]
    absent = [part for part in parts if not _matches(available, part)]
    if [_folded(part) for part in absent] == [NO_SEGMENT] and not matched:
        return True
    names = [_folded(segment.name) for segment in available if not segment.name.isdecimal()]
    is_mistake = any(
        not part.isdecimal() and (not names or difflib.get_close_matches(_folded(part), names, cutoff=0.75))
        for part in absent
    )
    return bool(parts) and all(one.empty for one in matched) and not (is_mistake or _renumbered(absent, available))


def _renumbered(absent: Sequence[str], unused: Sequence[Segment]) -> bool:
    """BraTS changed its enhancing label from 4 to 3."""
    values = {segment.value for segment in unused}
    return ("4" in absent and 3 in values) or ("3" in absent and 4 in values)


def _default(available: Sequence[Segment], region: str | None, source: str) -> Segment:
    if region and (named := segment_named_for(available, region)):
        return named
    drawn = [segment for segment in available if not segment.empty]
    if not drawn:
        raise MaskError(f"Nothing is drawn in {source}: it is empty.")
    if region in (TUMOR, PARENCHYMA) and all(region_of(segment.name) not in (None, region) for segment in drawn):
        raise MaskError(f"{source} holds no {region} segment, only {', '.join(segment.name for segment in drawn)}.")
    if len(drawn) > 1:
        setting = f"`{region}_segment`" if region in (TUMOR, PARENCHYMA) else f"`regions`, as in {region}=FILE:2"
        purpose = f"is the {region} with {setting}" if region else "to measure with `segment`"
        raise MaskError(f"Say which segment of {source} {purpose}, or several joined by commas. {_holds(available)}")
    return drawn[0]


def _chosen(available: Sequence[Segment], parts: Sequence[str], source: str) -> ChosenSegments:
    found = {part: _matches(available, part) for part in parts}
    absent = tuple(part for part in found if not found[part])
    chosen = tuple(dict.fromkeys(segment for matches in found.values() for segment in matches))
    # Not every tumor has every label of its cohort.
    renumbered = _renumbered(absent, [segment for segment in available if segment not in chosen])
    if not chosen or renumbered or not all(part.isdecimal() for part in absent):
        raise MaskError(f"{source} has no segment {', '.join(absent)}. {_holds(available)}")
    for part, matches in found.items():
        if len(matches) > 1:
            ids = ", ".join(segment.id for segment in matches if segment.id)
            remedy = f"Rename one, or give its ID: {ids}." if ids else "Use unique names."
            raise MaskError(f"{len(matches)} segments of {source} match {part}. {remedy} {_holds(available)}")
    return ChosenSegments(chosen, absent)


def _parts(available: Sequence[Segment], choice: SegmentChoice) -> list[str]:
    """Split a choice into single names, IDs and label values."""
    if choice is None:
        return []
    if isinstance(choice, list | tuple):
        parts = [str(part) for part in choice]
    else:
        # A name may itself hold a comma.
        parts = [str(choice)] if _matches(available, str(choice)) else str(choice).split(",")
    return [part.strip() for part in parts if part.strip()]


def _matches(available: Sequence[Segment], part: str) -> list[Segment]:
    return (
        [segment for segment in available if segment.name == part]
        or [segment for segment in available if _folded(segment.name) == _folded(part)]
        or [segment for segment in available if segment.id == part]
        or [segment for segment in available if f"{segment.value:.10g}" == part.removesuffix(".0")]
    )


def _folded(name: str) -> str:
    """Ignore letter case and how accents are encoded, since macOS may hold an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def _holds(available: Sequence[Segment]) -> str:
    return f"It holds: {', '.join(segment.name for segment in available) or 'no segments'}."
