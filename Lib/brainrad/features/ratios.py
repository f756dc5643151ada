"""The mean in the tumor on its slice of largest diameter, the mean in normal parenchyma, and their ratio."""

import numpy as np

from brainrad.core.errors import ImageError, MaskError
from brainrad.imaging.head import Head
from brainrad.imaging.place import MIN_ROI_VOXELS
from brainrad.imaging.volume import Patch, Volume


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


def check_true_zero(head: Head) -> None:
    """Refuse a shifted intensity scale, on which two positive means still have a meaningless ratio."""
    tissue = head.values()
    if len(tissue) and min(head.background, tissue[len(tissue) // 10]) < -0.1 * abs(tissue[len(tissue) * 9 // 10]):
        raise ImageError(
            "Much of the image is negative, as with z-scores, and a ratio needs positive means on a scale that "
            "starts at zero. Give the scanner's intensities."
        )
