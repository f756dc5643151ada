"""Find how the patient moved between two sequences."""

import hashlib
import itertools
import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.errors import AlignmentError
from brainrad.imaging.agreement import edge_agreement, is_plain
from brainrad.imaging.overview import AIR, overview
from brainrad.imaging.registration import Pair

# The mask moves where the match improves by this share and it is displaced by this many mm. Thick or blurred
# slices cannot place it within a millimeter or two, so a small displacement needs the clearer gain.
_CLEAR_GAIN = 0.065
_EVIDENCE = ((0.01, 3.0), (_CLEAR_GAIN, 1.0))
# On real scans, edge agreement is above 0.14 for one patient and below 0.04 for two.
_SAME_ANATOMY = 0.08
# Images with no inner detail still count as aligned where shifting one costs this share of the match.
_SHARP_PEAK, _PEAK_SHIFT_MM = 0.2, 6.0
# Between plain test objects, turning a ball or blurring noise gains information too. Motion at least doubles it,
# or adds the larger of these; a gain under the smaller is noise.
_BEYOND_NOISE = (0.02, 0.1)
_RETRY_DEGREES = 20
_REMEMBERED = 64


@dataclass(frozen=True)
class Motion:
    """`transform` takes points of the sequence to the reference, and is None where the mask should stay.

    `mm` is the displacement found at the mask's center, also where it was too small to act on.
    """

    transform: sitk.Transform | None
    mm: float


@dataclass(frozen=True)
class _Match:
    pose: sitk.Euler3DTransform
    gain: float


_matches: OrderedDict[bytes, _Match | None] = OrderedDict()
_lock = threading.Lock()


def find_motion(reference: sitk.Image, moving: sitk.Image, mask: sitk.Image, *, name: str) -> Motion:
    """The rigid motion from `reference`, which `mask` was drawn on, to `moving`. Messages call that `name`."""
    match = _remembered_match(overview(reference), overview(moving))
    if match is None:
        raise AlignmentError(
            f"{name} cannot be registered to the sequence that the mask was drawn on: they do not show the same "
            "anatomy. Check that both are of this patient. If so, give it a mask of its own or, where you have seen "
            "that they line up, turn alignment off (--align never)."
        )
    points = _points(mask, 1)
    shifts = np.array([match.pose.TransformPoint(point) for point in points.tolist()]) - points
    typical = np.linalg.norm(shifts, axis=1).mean()
    moved = any(match.gain >= gain and typical >= mm for gain, mm in _EVIDENCE)
    return Motion(match.pose.GetInverse() if moved else None, float(np.linalg.norm(shifts.mean(axis=0))))


def _points(image: sitk.Image, least: int) -> Floats:
    """Six points with the center and spread of the voxels of at least this value, in physical space."""
    voxels = sitk.GetArrayViewFromImage(image)
    indices = np.array(np.unravel_index(np.flatnonzero(voxels >= least), voxels.shape))[::-1]
    steps = np.diag(np.sqrt(3) * indices.std(axis=1))
    around = indices.mean(axis=1) + np.r_[steps, -steps]
    return np.array([image.TransformContinuousIndexToPhysicalPoint(index) for index in around.tolist()])


def _remembered_match(fixed: sitk.Image, moving: sitk.Image) -> _Match | None:
    digest = hashlib.sha256()
    for image in (fixed, moving):
        digest.update(np.r_[image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection()].tobytes())
        digest.update(sitk.GetArrayViewFromImage(image).tobytes())
    key = digest.digest()
    with _lock:
        if key not in _matches:
            _matches[key] = _match(fixed, moving)
        if len(_matches) > _REMEMBERED:
            _matches.popitem(last=False)
        return _matches[key]


def _match(fixed: sitk.Image, moving: sitk.Image) -> _Match | None:
    if not (sitk.GetArrayViewFromImage(fixed).any() and sitk.GetArrayViewFromImage(moving).any()):
        return None
    pair = Pair(fixed, moving)
    still = pair.information(pair.pose())
    best = 0.0
    for pose in _rough_poses(pair, fixed, moving):
        information = pair.refine(pose)
        if not best and information < still + np.clip(still, *_BEYOND_NOISE) and is_plain(fixed) and is_plain(moving):
            return _Match(pair.pose(), 0.0)
        best = max(best, information)
        if information and edge_agreement(fixed, moving, pose) >= _SAME_ANATOMY:
            return _Match(_rounded(pose), 1 - still / information)
    shifts = _PEAK_SHIFT_MM * np.r_[np.eye(3), -np.eye(3)]
    around = np.mean([pair.information(pair.pose(shift=shift)) for shift in shifts])
    if still >= (1 - _CLEAR_GAIN) * best and around < (1 - _SHARP_PEAK) * still:
        return _Match(pair.pose(), 0.0)
    return None


def _rough_poses(pair: Pair, fixed: sitk.Image, moving: sitk.Image) -> Iterator[sitk.Euler3DTransform]:
    """Where the headers put the heads; failing that, the best two of several starts from head on head."""
    yield pair.rough(pair.pose())[1]
    shift = _points(moving, AIR).mean(axis=0) - _points(fixed, AIR).mean(axis=0)
    turns = np.radians([(0, 0, 0), *itertools.product((-_RETRY_DEGREES, _RETRY_DEGREES), repeat=3)])
    found = [pair.rough(pair.pose(turn, shift)) for turn in turns]
    for _, pose in sorted(found, key=lambda scored: -scored[0])[:2]:
        yield pose


def _rounded(pose: sitk.Euler3DTransform) -> sitk.Euler3DTransform:
    """Rounded far below its accuracy, so that the last digits of a platform's arithmetic cannot move a voxel."""
    parameters = np.array(pose.GetParameters())
    pose.SetParameters([*parameters[:3].round(4), *parameters[3:].round(2)])
    return pose
