"""The mean in the tumor on its slice of largest diameter, the mean in normal parenchyma, and their ratio."""

import numpy as np

from brainrad.core.errors import ImageError, MaskError
from brainrad.imaging.head import Head
from brainrad.imaging.place import MIN_ROI_VOXELS
from brainrad.imaging.regions import band_around
from brainrad.imaging.volume import Patch, Volume

# The surroundings lie this near to the outline and no nearer, since outlines are a little off.
_SURROUNDINGS_MM = (1.0, 4.0)


def ratio_features(volume: Volume, tumor: Patch, parenchyma: Patch) -> dict[str, float]:
    """Compute both means and their ratio. `tumor` is the part of it that is measured."""
    if min(tumor.count, parenchyma.count) < MIN_ROI_VOXELS:
        raise MaskError(f"The tumor covers under {MIN_ROI_VOXELS} voxels on its widest slice, too few for a mean.")
    own, normal = (float(volume.values(one).mean(dtype=np.float64)) for one in (tumor, parenchyma))
    if not (0 < own < np.inf and 0 < normal < np.inf):
        raise ImageError(
            f"A ratio needs positive means, but the tumor's is {own:.3g} and the parenchyma's {normal:.3g}. "
            "Give the scanner's intensities, not z-scores."
        )
    return {"Tumor": own, "Parenchyma": normal, "Ratio": own / normal}


def surroundings_ratio(volume: Volume, tumor: Patch, parenchyma: Patch) -> float | None:
    """Divide the median just around the measured part of the tumor, in its slice, by the parenchyma's mean."""
    in_plane = volume.spacing * (np.inf, 1, 1)
    inner, outer = (band_around(tumor, in_plane, mm) for mm in _SURROUNDINGS_MM)
    values = volume.values(outer.without(inner).clipped(volume.array.shape))
    values = values[np.isfinite(values) & (values > 0)]
    if len(values) < MIN_ROI_VOXELS:
        return None
    return float(np.median(values) / volume.values(parenchyma).mean(dtype=np.float64))


def check_true_zero(head: Head) -> None:
    """Refuse a shifted intensity scale, on which two positive means still have a meaningless ratio."""
    tissue = head.values()
    if len(tissue) and min(head.background, tissue[len(tissue) // 10]) < -0.1 * abs(tissue[len(tissue) * 9 // 10]):
        raise ImageError(
            "Much of the image is negative, as with z-scores, and a ratio needs positive means on a scale that "
            "starts at zero. Give the scanner's intensities."
        )
