"""Compare the DICOM tags that identify a patient or a study, without ever showing or saving them."""

import hashlib
import itertools
from collections.abc import Mapping
from functools import lru_cache

from brainrad.core.errors import ImageError
from brainrad.imaging import tags
from brainrad.imaging.tags import Tags

# Saved scenes hold these digests, so the mark, salt, rounds and lengths must stay as they are.
_MARK, _SALT, _ROUNDS = "DIGEST:", b"BrainTumorRadiomics", 20_000
# Hexadecimal digits kept. Every birth date or ID could be tried against a full digest, however slow or salted, so
# theirs are too short to single one out: a sixteenth of all dates share each. The study's UID, which cannot be
# listed so and differs between patients too, makes the comparison sure.
_DIGITS = {tags.PATIENT_ID: 2, tags.PATIENT_NAME: 2, tags.BIRTH_DATE: 1, tags.STUDY: 16}


def without_identity(header: Tags) -> dict[str, str]:
    """Reduce tags to what may be saved in a scene. Every check takes them as it takes the originals.

    Identities become digests, and the series description, which is free text, keeps only the words that we read.
    Tags that are already reduced stay as they are.
    """
    kept = {key: header[key] for key in tags.TAGS if key in header}
    kept |= {key: identity_digest(header, key) for key in _DIGITS if key in header}
    if tags.DESCRIPTION in header:
        words = tags.tag_words(header, tags.DESCRIPTION)
        kept[tags.DESCRIPTION] = " ".join(sorted({w if w in tags.DESCRIPTION_WORDS else "OTHER" for w in words}))
    return kept


def identity_digest(header: Tags, key: str) -> str:
    """Return the digest of an identifying tag, whether it is plain or already reduced, or "" if it is absent."""
    value = tags.text(header, key)
    return value if not value or value.startswith(_MARK) else _MARK + _digest(f"{key} {value}")[: _DIGITS[key]]


@lru_cache(maxsize=1024)
def _digest(text: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", text.encode(errors="backslashreplace"), _SALT, _ROUNDS).hex().upper()


def check_same_examination(sources: Mapping[str, Tags]) -> None:
    """Refuse scans and masks of different patients or studies. The message quotes no identifier."""
    for key in _DIGITS:
        known = [role for role, header in sources.items() if tags.text(header, key)]
        for first, second in itertools.combinations(known, 2):
            if _differ(sources[first], sources[second], key):
                kind = "studies" if key == tags.STUDY else "patients"
                raise ImageError(
                    f"By their DICOM tags, {first} and {second} are of different {kind}. "
                    "Give scans and masks of one examination."
                )


def _differ(first: Tags, second: Tags, key: str) -> bool:
    one, other = tags.text(first, key), tags.text(second, key)
    if one.startswith(_MARK) == other.startswith(_MARK):
        return one != other
    return identity_digest(first, key) != identity_digest(second, key)
