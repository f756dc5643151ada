"""What a feature's column name says: its sequence, region, image type, family and feature."""

import re
from dataclasses import dataclass
from functools import cache

from brainrad.core.case import SEQUENCES, TUMOR
from brainrad.core.facts import COMPARTMENTS
from brainrad.core.options import REGION_NAME, SEQUENCE_NAME

# The families besides PyRadiomics' own: ADC_Ratio, T1CE_Inertia_angle45_offset1 and T2_edema_vs_tumor_VolumeRatio.
RATIOS, DIRECTIONAL, CONTRASTS = "ratio", "directional", "contrast"
# The share of the lesion in each compartment, and how far it is from the midline. These belong to no sequence.
LOCATION_FEATURES = (*(f"location_{name}" for name in COMPARTMENTS), "location_from_midline_mm")

# One word, unless an export turned its hyphens into underscores. Other words are another program's way of naming.
_IMAGE_TYPE = r"[a-z][a-zA-Z\d-]*|(?:wavelet|log|lbp)_[\w-]+?"
_FORMS = {
    CONTRASTS: rf"(?P<region>{REGION_NAME})_vs_(?P<versus>{REGION_NAME})_(?P<feature>[A-Z]\w+)",
    "pyradiomics": (
        rf"(?:(?P<region>{REGION_NAME})_)?(?P<image_type>{_IMAGE_TYPE})"
        r"_(?P<family>shape2D|shape|firstorder|glcm|glrlm|glszm|gldm|ngtdm)_(?P<feature>\w+)"
    ),
    DIRECTIONAL: (
        rf"(?:(?P<region>{REGION_NAME})_)?(?P<feature>[A-Z]\w+_offset\d(?:_SD)?|kurtosis|IntensityVariability)"
    ),
    RATIOS: r"(?P<feature>Tumor|Parenchyma|Ratio)",
}


@dataclass(frozen=True, kw_only=True)
class FeatureName:
    """The parts of a column's name. A part that the name does not tell is None."""

    sequence: str | None = None
    region: str | None = None
    # The second region of a feature that compares two.
    versus: str | None = None
    # Such as original or wavelet-LLH.
    image_type: str | None = None
    # Such as glcm, or RATIOS, DIRECTIONAL or CONTRASTS. None where the name is not of our or PyRadiomics' form.
    family: str | None = None
    feature: str

    @property
    def regions(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.region, self.versus)))


@cache
def split_feature_name(name: str) -> FeatureName:
    """Split a name such as T2_ring5_wavelet-LLH_firstorder_Mean. Without a region, it is the tumor's."""
    prefix, _, rest = name.partition("_")
    if name in LOCATION_FEATURES:
        return FeatureName(region=TUMOR, family=prefix, feature=rest)
    sequence, rest = (prefix, rest) if rest and re.fullmatch(SEQUENCE_NAME, prefix) else (None, name)
    for family, form in _FORMS.items():
        if (sequence or family == "pyradiomics") and (found := re.fullmatch(form, rest)):
            parts = {part: text for part, text in found.groupdict().items() if text}
            return FeatureName(sequence=sequence, **{"region": TUMOR, "family": family, **parts})
    # In another program's table, a prefix such as GLCM is no sequence.
    return FeatureName(sequence=sequence, feature=rest) if sequence in SEQUENCES else FeatureName(feature=name)


def column_prefix(sequence: str, region: str) -> str:
    """Return how the names of a region's features begin: T2_ for the tumor, and T2_edema_ for the edema."""
    return f"{sequence}_" if region == TUMOR else f"{sequence}_{region}_"
