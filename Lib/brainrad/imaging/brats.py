"""BraTS has given label 4 to enhancing tumor, to the resection cavity and to edema, in different years."""

import re
from collections.abc import Collection

from brainrad.core.case import Mask
from brainrad.core.checks import overrule
from brainrad.core.errors import MaskError

# The file names that came in with 3 as the enhancing label.
_SINCE_2023 = re.compile(r"BraTS-(?:GLI|MET|SSA)-\d", re.IGNORECASE)


def check_label_4(mask: Mask, accept: Collection[str]) -> list[str]:
    """Refuse a tumor that takes 4 for enhancing tumor where it is the cavity. Warn where it may be either."""
    chosen = {name.removeprefix("Segment_") for name in mask.segments}
    is_recent = bool(_SINCE_2023.search(mask.name))
    if "4" not in chosen or max(mask.labels, default=0) != 4 or not (is_recent or 3 in mask.labels):
        return []
    found = (
        "The tumor includes label 4. In BraTS since 2023, enhancing tumor is 3, and 4 is the resection cavity or, in "
        "children, edema. An adult's tumor core is 1,3."
    )
    if is_recent or (len(chosen) > 1 and "3" not in chosen):
        return [overrule("labels", MaskError(found), accept)]
    return [found]
