"""A small scan and its labels, and NIfTI files of them from nibabel. Importing this skips a test file without it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

nibabel = pytest.importorskip("nibabel")

LABELS = np.zeros((48, 44, 24), np.uint8)
LABELS[10:14, 14:26, 8:14], LABELS[14:20, 14:26, 8:14], LABELS[20:23, 14:26, 8:14] = 1, 2, 4
SCAN = (np.random.default_rng(0).normal(300, 40, LABELS.shape) + 200.0 * LABELS).astype(np.float32)
MEAN = SCAN[LABELS == 2].mean()
OBLIQUE = np.eye(4)
OBLIQUE[:3] = np.c_[Rotation.from_rotvec([0.2, 0.1, 0.3]).as_matrix() * (0.8984, 0.8984, 5.5), (-20.456, 8.123, 30.789)]


def shifted(affine, mm):
    return nibabel.affines.from_matvec(np.eye(3), np.array(mm, float)) @ affine


def write_nifti(path, array, sform, qform=None, *, stored_as=None, order="<"):
    """The sform is marked as aligned and the qform as the scanner's, as after a coregistration."""
    image = nibabel.Nifti1Image(array, None, nibabel.Nifti1Header(endianness=order))
    image.set_data_dtype(stored_as or array.dtype)
    image.set_qform(sform if qform is None else qform, 0 if qform is None else 1)
    image.set_sform(sform, 0 if sform is None else 2)
    nibabel.save(image, path)
    return path
