"""Which sequence a mask was drawn on, and how far the patient had moved on each of the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.case import Case, Mask
from brainrad.core.errors import InputError
from brainrad.imaging.volume import Volume, round_header_values, share_grid

_USUALLY_DRAWN_ON = ("T1CE", "T2", "FLAIR", "T1", "DWI", "ADC")


@dataclass(frozen=True)
class ReferenceScan:
    """The sequence that a mask counts as drawn on, and why; with no `reason` it is a guess."""

    sequence: str
    reason: str | None


@dataclass(frozen=True, eq=False)
class Move:
    """`matrix` takes a sequence's points to the reference's; None where the mask stays."""

    matrix: Floats | None = None
    mm: float = 0.0


def reference_of(mask: Mask, region: Volume, case: Case, volumes: Mapping[str, Volume]) -> ReferenceScan:
    if case.options.drawn_on is not None:
        return ReferenceScan(case.options.drawn_on, "as stated")
    if mask.reference and mask.reference in volumes:
        return ReferenceScan(mask.reference, "its reference volume")
    present = [sequence for sequence in _USUALLY_DRAWN_ON if sequence in volumes]
    sharing = [sequence for sequence in present if share_grid(region, volumes[sequence])]
    return ReferenceScan(sharing[0], "whose grid it shares") if sharing else ReferenceScan(present[0], None)


@dataclass(eq=False)
class Aligner:
    """Finds each pair's motion once, so that tumor and parenchyma move together."""

    volumes: Mapping[str, Volume]
    _images: dict[str, sitk.Image] = field(default_factory=dict)
    _moves: dict[tuple[str, str], Move] = field(default_factory=dict)

    def move(self, reference: ReferenceScan, sequence: str, region: Volume) -> Move:
        pair = self._acquisition(reference.sequence), self._acquisition(sequence)
        if pair[0] == pair[1]:
            return Move()
        if pair not in self._moves:
            self._moves[pair] = self._find(*pair, region)
        move = self._moves[pair]
        if move.matrix is not None and reference.reason is None:
            raise InputError(
                f"The patient moved {move.mm:.0f} mm between {reference.sequence} and {sequence}, and the mask shares "
                "the grid of no sequence. Say which one it was drawn on."
            )
        return move

    def _acquisition(self, sequence: str) -> str:
        """ADC is computed from DWI, so on one grid they cannot have moved apart."""
        twins = sequence == "ADC" and "DWI" in self.volumes and share_grid(self.volumes["ADC"], self.volumes["DWI"])
        return "DWI" if twins else sequence

    def _find(self, reference: str, sequence: str, region: Volume) -> Move:
        # Registration's imports are slow, and many runs never need them.
        from brainrad.imaging.align import find_motion

        for name in {reference, sequence} - self._images.keys():
            self._images[name] = _steady(self.volumes[name])
        motion = find_motion(self._images[reference], self._images[sequence], _steady(region), name=sequence)
        if motion.transform is None:
            return Move(None, motion.mm)
        origin, *axes = (np.array(motion.transform.TransformPoint(p)) for p in [[0.0] * 3, *np.eye(3).tolist()])
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = np.transpose(axes - origin), origin
        return Move(matrix, motion.mm)


def _steady(volume: Volume) -> sitk.Image:
    """The image with its header rounded, so that an optimizer takes the same path from a node as from a file."""
    image = volume.image()
    image.SetSpacing(volume.spacing[::-1].tolist())
    image.SetOrigin(round_header_values(np.array(image.GetOrigin()), 2).tolist())
    image.SetDirection(round_header_values(np.array(image.GetDirection()), 4).tolist())
    return image
