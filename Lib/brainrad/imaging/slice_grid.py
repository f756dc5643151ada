"""When slices count as evenly spaced. DICOM folders and the volumes of Slicer's DICOM browser are held to the same."""

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.errors import ImageError

# A share of the slice spacing, and what positions that are written to one decimal can be off by.
_REGULAR, _ROUNDING_MM = 0.05, 0.125


def slice_tolerance(spacing: float) -> float:
    """Return how many mm a slice may lie from its place on a regular grid."""
    return max(_REGULAR * spacing, min(_ROUNDING_MM, spacing / 4))


def check_gaps(heights: Floats, name: str) -> None:
    """Refuse slices whose positions along their normal are not evenly spaced."""
    heights = np.sort(heights)
    gaps, regular = np.diff(heights), np.linspace(heights[0], heights[-1], len(heights))
    if gaps.size and np.abs(heights - regular).max() > slice_tolerance(gaps.mean()):
        raise ImageError(
            f"The slices in {name} are {gaps.min():.3g} to {gaps.max():.3g} mm apart; is one missing or damaged? "
            "Export the series again."
        )
