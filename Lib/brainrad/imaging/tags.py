"""The DICOM tags that we read, and what they say."""

import re
from collections.abc import Mapping

Tags = Mapping[str, str]

MODALITY = "0008|0060"
IMAGE_TYPE = "0008|0008"
DESCRIPTION = "0008|103e"
CONTRAST_AGENT = "0018|0010"
PATIENT_ID = "0010|0020"
PATIENT_NAME = "0010|0010"
BIRTH_DATE = "0010|0030"
STUDY = "0020|000d"
SEQUENCE_NAME = "0018|0024"
MANUFACTURER = "0008|0070"
B_VALUE = "0018|9087"
# A private tag means a b-value only on its own maker's scanners.
_PRIVATE_B_VALUES = {"SIEMENS": "0019|100c", "GE": "0043|1039", "PHILIPS": "2001|1003"}

# Phrases in the name of a series or a file. Some only seem to speak of contrast, such as "post fossa".
NOT_OF_CONTRAST = r"(?:pre|post) ?(?:op|surg|rt|treat|biopsy|fos|scan|sat)\w*|w(?:ith)? (?:and )?(?:wo|w o|without) \w+"
WITHOUT = r"pre|non?|un|without|wo|w o|ohne|sans|sin"
_PHRASES = {
    NOT_OF_CONTRAST: "",
    rf"(?:{WITHOUT}) ?(?:ce|gd|km|gad\w*|contrast\w*)": "PRE",
    r"apparent diffusion(?: coef\w*)?|dadc": "ADC",
    "deadc": "EADC",
}

# The words of a series description that the checks read.
BEFORE_CONTRAST = {"PRE", "PRECONTRAST", "PREGAD"}
AFTER_CONTRAST = {"POST", "POSTCONTRAST", "POSTGAD", "+C", "CE", "GD", "GAD", "GADO", "KM"}
EXPONENTIAL_ADC = {"EADC", "EXP", "EXPONENTIAL"}
DESCRIPTION_WORDS = {"ADC", *BEFORE_CONTRAST, *AFTER_CONTRAST, *EXPONENTIAL_ADC}

# What a Scan's `tags` should hold, where its source has them.
TAGS = (
    *(MODALITY, IMAGE_TYPE, DESCRIPTION, CONTRAST_AGENT, PATIENT_ID, PATIENT_NAME, BIRTH_DATE, STUDY),
    *(SEQUENCE_NAME, MANUFACTURER, B_VALUE, *_PRIVATE_B_VALUES.values()),
)


def text(tags: Tags, key: str) -> str:
    """Return a tag in capitals without its padding; empty where it is absent."""
    return tags.get(key, "").strip(" \0^").upper()


def tag_words(tags: Tags, key: str) -> set[str]:
    """Return the words of a tag, with each of `_PHRASES` as what it means."""
    plain = " ".join(re.findall(r"\+C(?![A-Z])|[A-Z]+", text(tags, key).replace("+ ", "+")))
    for phrase, meaning in _PHRASES.items():
        plain = re.sub(rf"\b(?:{phrase})\b", meaning, plain, flags=re.IGNORECASE)
    return set(plain.split())


def b_value(tags: Tags) -> int | None:
    """Return the diffusion weighting in s/mm2."""
    private = [key for maker, key in _PRIVATE_B_VALUES.items() if text(tags, MANUFACTURER).startswith(maker)]
    for key in (B_VALUE, *private):
        if found := re.match(r"(\d+(\.\d*)?(E\+?\d\d?)?)\s*(\\|$)", text(tags, key)):
            # GE may add a thousand million.
            return round(float(found[1])) % 1_000_000_000
    named = re.search(r"EP_B(\d+)", text(tags, SEQUENCE_NAME))
    return int(named[1]) if named else None
