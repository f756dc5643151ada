"""What a measurement records of the patient and their scans, to tell whether a model applies.

These are names in `Measurement.diagnostics`, which a table keeps as diagnostics_* columns.
"""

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

# Facts of each scan, which follow its sequence's name: T1CE_slice_mm. The skull is 1 where the scan shows it.
PIXEL, SLICE, FIELD, SKULL = "pixel_mm", "slice_mm", "field_t", "skull"
SCAN_FACTS = {PIXEL: "pixel size", SLICE: "slice spacing", FIELD: "field strength", SKULL: "skull"}


def scan_fact(name: str) -> tuple[str, str] | None:
    """Split a name such as T1CE_slice_mm into its sequence and its fact, if it is one."""
    sequence, _, fact = name.partition("_")
    return (sequence, fact) if fact in SCAN_FACTS else None
