"""Reduce the Colin 27 head to the template that says where a lesion lies. NOTICE.txt beside the result has its terms.

apt-get install mricron-data
python -m Packaging.head_template /usr/share/mricron/templates Lib/brainrad/imaging/template/head.npz

The compartments are model-labelled: a language model read the numbers below off sagittal and axial pictures of this
head, and checked their outlines on it. They are in MNI millimeters, and the same on both sides.
"""

import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator

from brainrad.core.arrays import Array, Floats
from brainrad.imaging.volume import Volume

VOXEL_MM = 2
# The height of the tentorium, by distance from the midline (rows) and from back to front (columns). In the notch it
# follows the top of the midbrain, and in front it drops along the petrous ridge and the clivus.
FROM_MIDLINE = (0, 8, 14, 20, 28, 36, 44, 52, 90)
BACK_TO_FRONT = (-130, -90, -80, -70, -60, -50, -40, -30, -20, -10, -4, 0, 100)
TENTORIUM = (
    (-20, -18, -14, -5, 4, 6, 2, -1, -4, -12, -35, -120, -120),
    (-20, -19, -14, -8, -4, 0, 0, -2, -5, -14, -36, -120, -120),
    (-20, -19, -14, -11, -9, -8, -9, -8, -8, -20, -45, -120, -120),
    (-20, -19, -16, -14, -13, -13, -15, -19, -25, -36, -120, -120, -120),
    (-20, -20, -18, -17, -17, -18, -21, -26, -33, -120, -120, -120, -120),
    (-20, -20, -18, -19, -20, -21, -24, -29, -45, -120, -120, -120, -120),
    (-21, -21, -20, -20, -22, -24, -27, -31, -120, -120, -120, -120, -120),
    (-21, -21, -20, -20, -24, -28, -30, -120, -120, -120, -120, -120, -120),
    (-21, -21, -20, -20, -24, -28, -30, -120, -120, -120, -120, -120, -120),
)
# At each height, the back of the brainstem and half its width.
HEIGHTS = (-72, -55, -45, -35, -25, -15, -5, 5)
BRAINSTEM_BACK = (-48, -46, -43, -39, -36, -35, -36, -36)
BRAINSTEM_HALF_WIDTH = (11, 12, 15, 19, 19, 17, 17, 15)
# Cisterns and large tumors reach this far beyond the surface of the brain.
BEYOND_BRAIN_MM = 8


def compartments(brain: Array, x: Floats, y: Floats, z: Floats) -> Array:
    """Number the voxels in the order of `brainrad.core.facts.COMPARTMENTS`, from 1."""
    roof = RegularGridInterpolator((FROM_MIDLINE, BACK_TO_FRONT), TENTORIUM)((np.abs(x), y))
    inside = ndimage.distance_transform_edt(~brain) <= BEYOND_BRAIN_MM
    fossa = inside & (z < roof)
    stem = (y > np.interp(z, HEIGHTS, BRAINSTEM_BACK)) & (np.abs(x) < np.interp(z, HEIGHTS, BRAINSTEM_HALF_WIDTH))
    return np.select([fossa & stem, fossa, inside], [1, 2, 3]).astype(np.uint8)


def build(folder: Path) -> dict[str, Array]:
    head, stripped = (Volume.stored(sitk.ReadImage(folder / f"{name}.nii.gz")).oriented() for name in ("ch2", "ch2bet"))
    left, back, z = np.tensordot(head.affine[:3, :3], np.indices(head.array.shape), 1) + head.affine[:3, 3:, None, None]
    brain = ndimage.binary_fill_holes(ndimage.binary_opening(stripped.array > 0, iterations=2))
    smooth = ndimage.gaussian_filter(head.array.astype(float), VOXEL_MM / 2.355)
    depth = ndimage.distance_transform_edt(brain) - ndimage.distance_transform_edt(~brain)
    kept = np.s_[::VOXEL_MM, ::VOXEL_MM, ::VOXEL_MM]
    return {
        "affine": head.affine * (VOXEL_MM, VOXEL_MM, VOXEL_MM, 1),
        "gray": smooth[kept].round().astype(np.uint8),
        "depth_mm": depth[kept].round().astype(np.int8),
        "compartments": compartments(brain, -left, -back, z)[kept],
    }


if __name__ == "__main__":
    np.savez_compressed(sys.argv[2], allow_pickle=False, **build(Path(sys.argv[1])))
