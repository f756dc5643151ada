"""Record what tells whether a model applies: each scan's acquisition, the patient's age and the lesion's location."""

import math
from collections.abc import Sequence

from brainrad.core import facts
from brainrad.core.case import TUMOR, Case
from brainrad.core.feature_names import LOCATION_FEATURES
from brainrad.imaging.location import DIFFUSION, fit_head, locate
from brainrad.imaging.place import Remarks, SequenceROIs
from brainrad.imaging.skull import shows_skull
from brainrad.imaging.tags import field_strength, patient_age

# A greater age could tell who the patient is.
_OLDEST_RECORDED = 90.0


def record_facts(case: Case, placed: Sequence[SequenceROIs], remarks: Remarks) -> None:
    """Add what is known of the scans, and the age in their tags, to the diagnostics."""
    for scan in placed:
        finer, coarser, between_slices = sorted(scan.volume.spacing.tolist())
        known = {
            facts.PIXEL: math.sqrt(finer * coarser),
            facts.SLICE: between_slices,
            facts.FIELD: field_strength(case.scans[scan.sequence].tags),
            facts.SKULL: None if scan.sequence in DIFFUSION else shows_skull(scan.volume, scan.head),
        }
        for name, value in known.items():
            if value is not None:
                remarks.diagnostics[f"{scan.sequence}_{name}"] = round(float(value), 2)
    if ages := [age for scan in case.scans.values() if (age := patient_age(scan.tags)) is not None]:
        # Rounded down, so that nobody comes of age by rounding.
        remarks.diagnostics[facts.AGE] = min(math.floor(10 * ages[0] + 1e-6) / 10, _OLDEST_RECORDED)


def record_location(case: Case, placed: Sequence[SequenceROIs], remarks: Remarks) -> dict[str, float]:
    """Say where the lesion lies, and return that as features, which are NaN where it is not known."""
    volumes = {scan.sequence: scan.volume for scan in placed}
    tumors = {scan.sequence: scan.rois[TUMOR] for scan in placed}
    fit = fit_head(case, volumes, remarks.diagnostics.get("drawn_on"))
    location = fit and locate(fit, tumors[fit.sequence].patch, volumes[fit.sequence])
    if location:
        remarks.diagnostics |= location.diagnostics
        remarks.notes.insert(0, location.sentence)
        return location.features
    if fit:
        remarks.diagnostics |= dict.fromkeys((facts.LOCATION, facts.POSSIBLE_LOCATIONS), facts.OUTSIDE)
        remarks.warnings.append("The lesion seems to lie outside the skull. Check its mask.")
    else:
        remarks.diagnostics[facts.LOCATION] = facts.NOT_CHECKED
        if case.synthetic:
            remarks.notes.append("The lesion's location was not checked, since this is a phantom.")
        else:
            remarks.warnings.append(
                "The lesion's location was not checked, since the head template does not fit these scans."
            )
    return dict.fromkeys(LOCATION_FEATURES, math.nan)
