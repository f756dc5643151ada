"""The checks that a user may overrule for one patient, since they rest on how an adult's scans usually look."""

from collections.abc import Collection

from brainrad.core.errors import BrainradError

# Each check's name in `accept`, and what the user vouches for by giving it.
CHECKS = {
    "acquisition": "The model holds for scans with this voxel size, field strength and skull.",
    "age": "The model holds for a patient of this age.",
    "anatomy": "The sequences are of one patient, although their edges do not match.",
    "edema": "The tumor and the edema are the right way round, although the tumor surrounds it.",
    "enhancement": "T1 was taken before contrast and T1CE after it.",
    "fluid": "Each scan is the sequence that it is given as, however its fluid looks.",
    "labels": "Label 4 of the mask is tumor, and not the resection cavity of BraTS.",
    "location": "The lesion lies where the model applies.",
    "normal": "The mask is on the tumor, although it looks like normal brain.",
    "offset": "No constant was added to the intensities.",
    "owner": "The files of this row are this patient's, whatever their paths suggest.",
    "size": "The mask is the tumor, although it is as large as a brain.",
    "studies": "The DICOM studies are of one patient, and the tumor did not change between them.",
    "tags": "Each scan is the sequence that it is given as, whatever its DICOM tags say.",
}


def overruled_warning(check: str, found: object) -> str:
    return f"The {check} check was overruled. It found: {found}"


def overrule(check: str, error: BrainradError, accept: Collection[str]) -> str:
    """Return the warning that records that the user overruled a failed check, or else raise `error`."""
    if check in accept:
        return overruled_warning(check, error)
    refusal = type(error)(f"{error} If you have looked and all is right, set `accept` to {check}.")
    refusal.check = check
    raise refusal
