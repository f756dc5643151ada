"""What a measurement records of the patient and their scans, to tell whether a model applies.

These are names in `Measurement.diagnostics`, which a table keeps as diagnostics_* columns.
"""

import re

# What a table puts before each of these names.
DIAGNOSTICS = "diagnostics_"

BRAINSTEM, CEREBELLUM, SUPRATENTORIAL = "brainstem", "cerebellum", "supratentorial"
# Each compartment of the head, and how a sentence says that a lesion is there.
COMPARTMENTS = {
    BRAINSTEM: "in the brainstem",
    CEREBELLUM: "in the cerebellum or fourth ventricle",
    SUPRATENTORIAL: "above the tentorium",
}
OUTSIDE = "outside"
PLACES = {**COMPARTMENTS, OUTSIDE: "outside the skull"}
# The one of PLACES that holds most of the lesion, or NOT_CHECKED.
LOCATION, NOT_CHECKED = "location", "not checked"
# The places that the lesion may be in, given the error of the fit, joined by spaces.
POSSIBLE_LOCATIONS = "location_possible"
SIDE = "location_side"
# In years, from the DICOM tags.
AGE = "age_years"
# The checks that the user overruled.
ACCEPTED = "accepted"

# What lies just around the tumor, as a ratio to the parenchyma. It follows a sequence's name: T2_surroundings.
SURROUNDINGS = "_surroundings"

# Facts of each scan, which follow its sequence's name: T1CE_slice_mm. The skull is 1 where the scan shows it.
PIXEL, SLICE, FIELD, SKULL = "pixel_mm", "slice_mm", "field_t", "skull"
SCAN_FACTS = {PIXEL: "pixel size", SLICE: "slice spacing", FIELD: "field strength", SKULL: "skull"}

_OF_A_SCAN = "|".join([SURROUNDINGS, *(f"_{fact}" for fact in SCAN_FACTS)])
_OF_THE_PATIENT = "|".join([LOCATION, POSSIBLE_LOCATIONS, SIDE, AGE, ACCEPTED, r"\w+_segments"])


def fact_column(title: str) -> str:
    """Spell a column of one of these facts as we do, whatever its letter case. Other titles stay as they are."""
    folded = title.casefold().replace(" ", "_")
    if scan := re.fullmatch(rf"{DIAGNOSTICS}([a-z\d]+)({_OF_A_SCAN})", folded):
        return DIAGNOSTICS + scan[1].upper() + scan[2]
    return folded if re.fullmatch(f"{DIAGNOSTICS}({_OF_THE_PATIENT})", folded) else title


def scan_fact(name: str) -> tuple[str, str] | None:
    """Split a name such as T1CE_slice_mm into its sequence and its fact, if it is one."""
    sequence, _, fact = name.partition("_")
    return (sequence, fact) if fact in SCAN_FACTS else None
