"""Find which sequence a mask was drawn on, and whether it must follow the patient's motion to the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.case import Mask
from brainrad.core.errors import AlignmentError, InputError
from brainrad.imaging.overview import overview
from brainrad.imaging.registration import CLEAR_GAIN, register, spread_points
from brainrad.imaging.volume import Volume, round_header_values, share_grid

_USUALLY_DRAWN_ON = ("T1CE", "T2", "FLAIR", "T1", "DWI", "ADC")
# The mask moves where the match improves by this share and it is displaced by this many mm. Thick or blurred
# slices cannot place it within a millimeter or two, so a small displacement needs the clearer gain.
_EVIDENCE = ((0.01, 3.0), (CLEAR_GAIN, 1.0))


@dataclass(frozen=True)
class ReferenceScan:
    """The sequence that a mask is taken to be drawn on, and why. Without a `reason` it is a guess."""

    sequence: str
    reason: str | None


@dataclass(frozen=True)
class Motion:
    """`transform` takes points of a sequence to the reference, and is None where the mask should stay.

    `mm` is the displacement found at the mask's center, also where it was too small to act on.
    """

    transform: sitk.Transform | None = None
    mm: float = 0.0

    @property
    def applied_mm(self) -> float:
        return 0.0 if self.transform is None else self.mm

    @property
    def matrix(self) -> Floats | None:
        if self.transform is None:
            return None
        origin, *axes = (np.array(self.transform.TransformPoint(p)) for p in [[0.0] * 3, *np.eye(3).tolist()])
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = np.transpose(axes - origin), origin
        return matrix


def find_motion(reference: sitk.Image, moving: sitk.Image, mask: sitk.Image, *, name: str) -> Motion:
    """Find the rigid motion from `reference`, which `mask` was drawn on, to `moving`. Messages call it `name`."""
    match = register(overview(reference), overview(moving))
    if match is None:
        raise AlignmentError(
            f"{name} cannot be registered to the sequence that the mask was drawn on: they do not show the same "
            "anatomy. Check that both are of this patient. If so, give it a mask of its own or, where you have seen "
            "that they line up, set `align` to never."
        )
    points = spread_points(mask, 1)
    shifts = np.array([match.pose.TransformPoint(point) for point in points.tolist()]) - points
    typical = np.linalg.norm(shifts, axis=1).mean()
    moved = any(match.gain >= gain and typical >= mm for gain, mm in _EVIDENCE)
    return Motion(match.pose.GetInverse() if moved else None, float(np.linalg.norm(shifts.mean(axis=0))))


def reference_of(mask: Mask, region: Volume, drawn_on: str | None, volumes: Mapping[str, Volume]) -> ReferenceScan:
    if drawn_on is not None:
        return ReferenceScan(drawn_on, "as stated")
    if mask.reference and mask.reference in volumes:
        return ReferenceScan(mask.reference, "its reference volume")
    present = [sequence for sequence in _USUALLY_DRAWN_ON if sequence in volumes]
    sharing = [sequence for sequence in present if share_grid(region, volumes[sequence])]
    return ReferenceScan(sharing[0], "whose grid it shares") if sharing else ReferenceScan(present[0], None)


@dataclass(eq=False)
class Aligner:
    """Finds each pair's motion once, so that all regions move together."""

    volumes: Mapping[str, Volume]
    _images: dict[str, sitk.Image] = field(default_factory=dict)
    _motions: dict[tuple[str, str], Motion] = field(default_factory=dict)

    def motion(self, reference: ReferenceScan, sequence: str, region: Volume) -> Motion:
        pair = self._acquisition(reference.sequence), self._acquisition(sequence)
        if pair[0] == pair[1]:
            return Motion()
        if pair not in self._motions:
            self._motions[pair] = self._find(*pair, region)
        motion = self._motions[pair]
        if motion.transform is not None and reference.reason is None:
            raise InputError(
                f"The patient moved {motion.mm:.0f} mm between {reference.sequence} and {sequence}, and the mask "
                "shares the grid of no sequence. Say which one it was drawn on with `drawn_on`."
            )
        return motion

    def _acquisition(self, sequence: str) -> str:
        """ADC is computed from DWI, so on one grid they cannot have moved apart."""
        twins = sequence == "ADC" and "DWI" in self.volumes and share_grid(self.volumes["ADC"], self.volumes["DWI"])
        return "DWI" if twins else sequence

    def _find(self, reference: str, sequence: str, region: Volume) -> Motion:
        for name in {reference, sequence} - self._images.keys():
            self._images[name] = _rounded_image(self.volumes[name])
        return find_motion(self._images[reference], self._images[sequence], _rounded_image(region), name=sequence)


def _rounded_image(volume: Volume) -> sitk.Image:
    """Round the header, so that the optimizer takes the same path from a node as from a file."""
    image = volume.image()
    image.SetSpacing(volume.spacing[::-1].tolist())
    image.SetOrigin(round_header_values(np.array(image.GetOrigin()), 2).tolist())
    image.SetDirection(round_header_values(np.array(image.GetDirection()), 4).tolist())
    return image
