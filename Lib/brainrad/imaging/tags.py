"""The DICOM tags that we read, and the facts in them. Enhanced files and BIDS sidecars are put in the same terms."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# Several values of one tag are joined by a backslash, and times are in ms.
Tags = Mapping[str, str]

MODALITY = "0008|0060"
IMAGE_TYPE = "0008|0008"
DESCRIPTION = "0008|103e"
MANUFACTURER = "0008|0070"
PHOTOMETRIC = "0028|0004"
CONTRAST_AGENT = "0018|0010"
SCANNING_SEQUENCE = "0018|0020"
SEQUENCE_NAME = "0018|0024"
REPETITION_TIME, ECHO_TIME, INVERSION_TIME = "0018|0080", "0018|0081", "0018|0082"
FIELD_STRENGTH = "0018|0087"
B_VALUE, GRADIENT = "0018|9087", "0018|9089"
PATIENT_ID, PATIENT_NAME, BIRTH_DATE, PATIENT_AGE = "0010|0020", "0010|0010", "0010|0030", "0010|1010"
STUDY, STUDY_DATE = "0020|000d", "0008|0020"
# Of a mask, these are the series and the coordinate system that it was drawn on.
SERIES, FRAME_OF_REFERENCE = "0020|000e", "0020|0052"
# A private tag means a b-value only on its own maker's scanners.
PRIVATE_B_VALUES = {"SIEMENS": "0019|100c", "GE": "0043|1039", "PHILIPS": "2001|1003"}

# How a scan was taken. These say nothing of the patient.
ACQUISITION = (
    *(MODALITY, IMAGE_TYPE, MANUFACTURER, PHOTOMETRIC, CONTRAST_AGENT, SCANNING_SEQUENCE, SEQUENCE_NAME),
    *(REPETITION_TIME, ECHO_TIME, INVERSION_TIME, FIELD_STRENGTH, B_VALUE, GRADIENT, *PRIVATE_B_VALUES.values()),
)
# What a Scan's `tags` should hold, where its source has them.
TAGS = (
    *ACQUISITION,
    *(DESCRIPTION, PATIENT_ID, PATIENT_NAME, BIRTH_DATE, PATIENT_AGE, STUDY, STUDY_DATE, SERIES, FRAME_OF_REFERENCE),
)

_SIDECAR = {
    "Modality": MODALITY,
    "ImageType": IMAGE_TYPE,
    "SeriesDescription": DESCRIPTION,
    "Manufacturer": MANUFACTURER,
    "ContrastBolusIngredient": CONTRAST_AGENT,
    "ContrastBolusAgent": CONTRAST_AGENT,
    "ScanningSequence": SCANNING_SEQUENCE,
    "SequenceName": SEQUENCE_NAME,
    "MagneticFieldStrength": FIELD_STRENGTH,
}
_SIDECAR_SECONDS = {"RepetitionTime": REPETITION_TIME, "EchoTime": ECHO_TIME, "InversionTime": INVERSION_TIME}
_YEARS = {"Y": 1, "M": 1 / 12, "W": 7 / 365.25, "D": 1 / 365.25}


def text(tags: Tags, key: str) -> str:
    """Return a tag in capitals without its padding; empty where it is absent."""
    return tags.get(key, "").strip(" \0^").upper()


def tag_words(tags: Tags, key: str) -> set[str]:
    return set(re.findall(r"[A-Z0-9]+", text(tags, key)))


def numbers(tags: Tags, key: str) -> list[float]:
    """Return the values of a tag, or none where any is not a number."""
    values = [value.strip() for value in text(tags, key).split("\\")]
    are_numbers = all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(E[-+]?\d{1,2})?", value) for value in values)
    return list(map(float, values)) if are_numbers else []


def number(tags: Tags, key: str) -> float | None:
    return next(iter(numbers(tags, key)), None)


def b_value(tags: Tags) -> int | None:
    """Return the diffusion weighting in s/mm2."""
    private = [key for maker, key in PRIVATE_B_VALUES.items() if text(tags, MANUFACTURER).startswith(maker)]
    for key in (B_VALUE, *private):
        if (value := number(tags, key)) is not None and value >= 0:
            return round(value) % 1_000_000_000  # GE may add a thousand million.
    named = re.search(r"(?:EP|RE)_B(\d+)", text(tags, SEQUENCE_NAME))
    return int(named[1]) if named else None


def field_strength(tags: Tags) -> float | None:
    """Return the field strength in tesla. Older GE scanners state it in gauss."""
    value = number(tags, FIELD_STRENGTH)
    return None if not value else round(value / 10_000 if value > 100 else value, 2)


def patient_age(tags: Tags) -> float | None:
    """Return the age in years. Anonymizers write 000Y for an age that they removed."""
    found = re.fullmatch(r"(\d{1,3})([YMWD])", text(tags, PATIENT_AGE))
    return int(found[1]) * _YEARS[found[2]] if found and int(found[1]) else None


def beside(image: Path, suffix: str) -> Path:
    """Return the path of an image's companion file, such as its .json or .bval."""
    return image.with_name(Path(re.sub(r"(?i)\.gz$", "", image.name)).stem + suffix)


def sidecar_tags(image: Path) -> dict[str, str]:
    """Return what the BIDS sidecar of an image file says. One that is absent or unreadable says nothing."""
    with suppress(OSError, ValueError, AttributeError, TypeError, RecursionError):
        fields = json.loads(beside(image, ".json").read_bytes())
        found = {
            key: "\\".join(map(str, value)) if isinstance(value, list) else str(value)
            for name, key in _SIDECAR.items()
            if (value := fields.get(name))
        }
        if IMAGE_TYPE in found:  # A mosaic has been taken apart by now.
            found[IMAGE_TYPE] = found[IMAGE_TYPE].replace("\\MOSAIC", "")
        times = {key: fields.get(name) for name, key in _SIDECAR_SECONDS.items()}
        return found | {key: f"{1000 * time:g}" for key, time in times.items() if isinstance(time, int | float)}
    return {}
