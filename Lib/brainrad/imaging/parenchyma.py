"""The normal-tissue reference, on which every ratio depends."""

import numpy as np

from brainrad.core.errors import MaskError
from brainrad.imaging.volume import Patch, Volume

PLACEMENT = (
    "Paint a disk 10 to 15 mm across in the deep white matter of normal-appearing cerebellum, away from the tumor and "
    "on any axial slice. Stay 5 mm clear of tumor, edema, fluid, vessels and bone, check it on every sequence, and "
    "place it the same way in every patient."
)
# What a table records, and Slicer calls the segment, where the user drew none.
PLACED = "Parenchyma (placed)"

MIN_AREA_MM2 = 50.0
MAX_RELATIVE_SD = 0.2
MAX_RATIO_TO_BRAIN = 1.7
MAX_OVERLAP = 0.05


def clear_of_tumor(parenchyma: Patch, tumor: Patch, sequence: str) -> tuple[Patch, list[str]]:
    """Return the parenchyma without the few voxels that it may share with the tumor, and warnings."""
    clear = Patch(parenchyma.inside & ~tumor.within(parenchyma.box), parenchyma.start)
    overlap = 1 - clear.count / parenchyma.count
    if overlap > MAX_OVERLAP:
        raise MaskError(f"On {sequence}, {overlap:.0%} of the parenchyma region lies in the tumor. {PLACEMENT}")
    if overlap:
        return clear, [f"On {sequence}, the parenchyma region touches the tumor; that part was left out."]
    return clear, []


def parenchyma_warnings(volume: Volume, parenchyma: Patch, sequence: str, brain: float | None) -> list[str]:
    """Warn if the region is too small, too uneven or too unlike `brain`, the typical intensity, to stand for it."""
    warnings = []
    area = parenchyma.count * volume.spacing.prod() / volume.spacing.max()
    if area < MIN_AREA_MM2:
        warnings.append(f"On {sequence}, the parenchyma region is small ({area:.0f} mm2). Make it 10 to 15 mm across.")
    values = volume.values(parenchyma).astype(np.float64)
    if values.std() > MAX_RELATIVE_SD * values.mean() > 0:
        warnings.append(
            f"On {sequence}, the parenchyma region is uneven (its SD is {values.std() / values.mean():.0%} of its "
            "mean). Move it clear of fluid, vessels, bone and edema."
        )
    if brain and not 1 / MAX_RATIO_TO_BRAIN < values.mean() / brain < MAX_RATIO_TO_BRAIN:
        warnings.append(
            f"On {sequence}, the parenchyma region is {values.mean() / brain:.2g} times as bright as most of the "
            "brain. Check that it lies in normal tissue."
        )
    return warnings
