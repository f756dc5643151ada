"""Known rigid motions, for tests and simulations."""

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from brainrad.imaging.align import Aligner
from brainrad.imaging.volume import Volume


def oriented(image):
    return Volume.stored(image).oriented()


def find_motion(reference, moving, mask, *, name, accept=(), **others):
    """The motion from `reference`, which `mask` was drawn on, to `moving`. `others` are further scans of the case."""
    scans = {"T1CE": reference, name: moving, **others}
    aligner = Aligner({sequence: oriented(image) for sequence, image in scans.items()}, accept)
    return aligner.motion("T1CE", name, oriented(mask))


def random_motion(rng, image, mm=15.0, degrees=15.0):
    """A shift of up to `mm` and a turn of up to `degrees` about the image's center, in random directions."""
    shift, axis = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
    turn = Rotation.from_rotvec(axis * rng.uniform(0, degrees), degrees=True)
    center = image.TransformContinuousIndexToPhysicalPoint([count / 2 for count in image.GetSize()])
    return sitk.AffineTransform(turn.as_matrix().ravel().tolist(), (shift * rng.uniform(0, mm)).tolist(), center)


def moved(image, motion):
    """The scan of a patient who moved, on the same grid. `motion` takes its points to the original's."""
    return sitk.Resample(image, motion, sitk.sitkLinear)


def landing_error(mask, motion, found):
    """The mean mm between where the mask's voxels are put and where they belong."""
    indices = np.argwhere(sitk.GetArrayViewFromImage(mask))[:, ::-1]
    points = [mask.TransformIndexToPhysicalPoint(index) for index in indices[:: len(indices) // 100 + 1].tolist()]
    truth, ours = motion.GetInverse(), found.GetInverse() if found else sitk.Transform()
    return np.mean([np.linalg.norm(np.subtract(truth.TransformPoint(p), ours.TransformPoint(p))) for p in points])
