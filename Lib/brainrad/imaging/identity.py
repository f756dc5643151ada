"""Compare the DICOM tags that identify a patient or a study, without ever showing or saving them."""

import hashlib
import itertools
from collections.abc import Collection, Mapping
from datetime import date
from functools import lru_cache

from brainrad.core.checks import overrule
from brainrad.core.errors import ImageError
from brainrad.imaging import tags
from brainrad.imaging.sequence_tags import description_words
from brainrad.imaging.tags import Tags

# Saved scenes hold these digests, so the mark, salt, rounds and lengths must stay as they are.
_MARK, _SALT, _ROUNDS = "DIGEST:", b"BrainTumorRadiomics", 20_000
# Hexadecimal digits kept. Every birth date or ID could be tried against a full digest, however slow or salted, so
# theirs are too short to single one out: a sixteenth of all dates share each. The study's UID, which cannot be
# listed so and differs between patients too, makes the comparison sure.
_DIGITS = {tags.PATIENT_ID: 2, tags.PATIENT_NAME: 2, tags.BIRTH_DATE: 1, tags.STUDY: 16}
# Studies further apart than this are two visits.
_MAX_DAYS = 14


def without_identity(header: Tags) -> dict[str, str]:
    """Reduce tags to what may be saved in a scene. Every check takes them as it takes the originals.

    Identities become digests, and the series description, which is free text, keeps only the words that we read.
    Tags that are already reduced stay as they are.
    """
    kept = {key: header[key] for key in (*tags.ACQUISITION, tags.PATIENT_AGE) if key in header}
    kept |= {key: identity_digest(header, key) for key in _DIGITS if key in header}
    if tags.DESCRIPTION in header:
        kept[tags.DESCRIPTION] = " ".join(sorted(description_words(header)))
    return kept


def identity_digest(header: Tags, key: str) -> str:
    """Return the digest of an identifying tag, whether it is plain or already reduced, or "" if it is absent."""
    value = tags.text(header, key)
    return value if not value or value.startswith(_MARK) else _MARK + _digest(f"{key} {value}")[: _DIGITS[key]]


@lru_cache(maxsize=1024)
def _digest(text: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", text.encode(errors="backslashreplace"), _SALT, _ROUNDS).hex().upper()


def check_same_examination(sources: Mapping[str, Tags], accept: Collection[str] = ()) -> list[str]:
    """Refuse scans and masks of different patients or visits, and return warnings. No message quotes an identifier.

    A hospital may file one visit as two studies, so those pass where the tags show one patient and close dates.
    """
    pairs = list(itertools.combinations(sources.items(), 2))
    for (first, one), (second, other) in pairs:
        if any(_differ(one, other, key) for key in (tags.PATIENT_ID, tags.PATIENT_NAME, tags.BIRTH_DATE)):
            raise ImageError(
                f"By their DICOM tags, {first} and {second} are of different patients. "
                "Give scans and masks of one examination."
            )
    warnings = []
    for (first, one), (second, other) in pairs:
        if _differ(one, other, tags.STUDY):
            said = f"By their DICOM tags, {first} and {second} are of different studies"
            if not any(tags.text(one, key) and tags.text(other, key) for key in (tags.PATIENT_ID, tags.PATIENT_NAME)):
                return [overrule("studies", ImageError(f"{said}, and nothing shows them to be one patient's."), accept)]
            if (days := _days_apart(one, other)) > _MAX_DAYS:
                return [overrule("studies", ImageError(f"{said}, {days} days apart."), accept)]
            warnings.append(f"{said} of one patient. Check that the tumor did not change between them.")
    return warnings[:1]


def _days_apart(first: Tags, second: Tags) -> int:
    try:
        one, other = (date.fromisoformat(tags.text(header, tags.STUDY_DATE)) for header in (first, second))
    except ValueError:
        return 0
    return abs((one - other).days)


def _differ(first: Tags, second: Tags, key: str) -> bool:
    one, other = tags.text(first, key), tags.text(second, key)
    if not (one and other):
        return False
    if one.startswith(_MARK) == other.startswith(_MARK):
        return one != other
    return identity_digest(first, key) != identity_digest(second, key)
