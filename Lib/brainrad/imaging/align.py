"""Find which sequence a mask was drawn on, and whether it must follow the patient's motion to the others."""

from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.case import Mask
from brainrad.core.checks import overrule
from brainrad.core.errors import AlignmentError, InputError
from brainrad.core.text import listed
from brainrad.imaging.overview import overview, remembered, rounded_image
from brainrad.imaging.registration import CLEAR_GAIN, Registration, register, spread_points
from brainrad.imaging.stillness import Stillness, StillnessTest
from brainrad.imaging.volume import Volume, share_grid

_USUALLY_DRAWN_ON = ("T1CE", "T2", "FLAIR", "T1", "DWI", "ADC")
# The mask moves where it is displaced by this many mm and the match improves by this share.
_FAR_MM, _FAR_GAIN = 3.0, 0.01
# Thick or blurred slices cannot place it within a millimeter or two, so a smaller displacement needs a sharp peak.
# On real scans, a true one gains over 0.02 for each squared mm, and one that thick slices feign under 0.017.
_NEAR_MM, _SHARP_GAIN = 1.0, 0.02


@dataclass(frozen=True)
class ReferenceScan:
    """The sequence that a mask is taken to be drawn on, and why."""

    sequence: str
    reason: str


@dataclass(frozen=True)
class Motion:
    """`transform` takes points of a sequence to the reference, and is None where the mask should stay.

    `mm` is the displacement found at the mask's center, also where it was too small to act on.
    """

    transform: sitk.Transform | None = None
    mm: float = 0.0
    # The record of a check that the user overruled.
    warnings: tuple[str, ...] = ()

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


def reference_of(
    mask: Mask, region: Volume, drawn_on: str | None, volumes: Mapping[str, Volume], what: str
) -> ReferenceScan:
    """Find the sequence that a mask was drawn on, or ask. Messages call the mask `what`."""
    if drawn_on is not None:
        return ReferenceScan(drawn_on, "as stated")
    if mask.reference and mask.reference in volumes:
        return ReferenceScan(mask.reference, "as its segmentation records")
    for sequence in likeliest_first(volumes):
        if share_grid(region, volumes[sequence]):
            return ReferenceScan(sequence, "whose slices it matches")
    raise InputError(
        f"The {what} lies on another grid than {listed(volumes, len(volumes))}, so it was drawn on some other scan, "
        "and the patient may have moved since. Give that scan too. Or, if you have seen that the mask lines up with "
        "one of these, name that one with `drawn_on`."
    )


def likeliest_first(sequences: Collection[str]) -> list[str]:
    """Order sequences by how often masks are drawn on them."""
    return [name for name in dict.fromkeys([*_USUALLY_DRAWN_ON, *sequences]) if name in sequences]


@dataclass(eq=False)
class Aligner:
    """Finds each pair's motion once, so that all regions move together. `accept` names the checks to overrule."""

    volumes: Mapping[str, Volume]
    accept: Collection[str] = ()
    _tests: dict[str, StillnessTest] = field(default_factory=dict)
    _overviews: dict[str, sitk.Image] = field(default_factory=dict)
    _motions: dict[tuple[str, str], Motion] = field(default_factory=dict)

    def motion(self, reference: str, sequence: str, region: Volume) -> Motion:
        """Find how the patient moved from `reference`, which `region` was drawn on, to `sequence`."""
        pair = self._acquisition(reference), self._acquisition(sequence)
        if pair[0] == pair[1]:
            return Motion()
        # Where the tumor stays between two scans, so does a region that was drawn on the other of them.
        if (back := self._motions.get(pair[::-1])) and back.transform is None:
            return back
        if pair not in self._motions:
            self._motions[pair] = self._find(*pair, spread_points(rounded_image(region), 1))
        return self._motions[pair]

    def find_motions(self, reference: str, sequences: Iterable[str], region: Volume) -> None:
        """Find several motions side by side, on as many threads as ITK may use, so that `motion` has them ready."""
        others = [name for name in dict.fromkeys(map(self._acquisition, sequences)) if name != reference]
        if (count := min(len(others), sitk.ProcessObject.GetGlobalDefaultNumberOfThreads())) > 1:
            # All threads share the reference's test.
            self._test(self._acquisition(reference))
            with ThreadPoolExecutor(count) as threads:
                list(threads.map(partial(self.motion, reference, region=region), others))

    def check_anatomy(self, sequence: str, region: Volume) -> tuple[str, ...]:
        """Refuse another patient's scan, though it has `region` for its own and needs no motion. Return warnings."""
        acquisitions = likeliest_first({self._acquisition(name): name for name in self.volumes})
        if len(acquisitions) == 1:
            return ()
        pair = acquisitions[0], acquisitions[max(acquisitions.index(self._acquisition(sequence)), 1)]
        # This motion is not kept, since it is judged at another place than that of a mask which must follow it.
        return (self._motions.get(pair) or self._find(*pair, spread_points(rounded_image(region), 1))).warnings

    def registration(self, reference: str, sequence: str, points: Floats) -> Registration:
        """Register two sequences, unless it is plain that `points` lie at the same place in both."""
        # A poor scan may have few edges in common with the reference, and enough with a sequence that is more like it.
        others = [name for name in likeliest_first(self.volumes) if name not in (reference, sequence)]
        stillness = partial(self._stillness, points=points)
        if (first_look := stillness(reference, sequence)).in_place and (
            first_look.same_anatomy
            or any(stillness(reference, between).passes and stillness(between, sequence).passes for between in others)
        ):
            return Registration(sitk.Transform(), 0.0)
        direct = self._register(reference, sequence)
        if direct.same_anatomy:
            return direct
        for between in others:
            if not (last := self._register(between, sequence)).same_anatomy:
                continue
            if (first := self._register(reference, between)).same_anatomy:
                return Registration(
                    sitk.CompositeTransform([last.pose, first.pose]), max(direct.gain, first.gain, last.gain)
                )
        return direct

    def _acquisition(self, sequence: str) -> str:
        """ADC is computed from DWI, so on one grid they cannot have moved apart."""
        twins = sequence == "ADC" and "DWI" in self.volumes and share_grid(self.volumes["ADC"], self.volumes["DWI"])
        return "DWI" if twins else sequence

    def _test(self, reference: str) -> StillnessTest:
        if reference not in self._tests:
            self._tests[reference] = StillnessTest(self.volumes[reference])
        return self._tests[reference]

    def _stillness(self, reference: str, sequence: str, points: Floats) -> Stillness:
        return self._test(reference).compare(self.volumes[sequence], points)

    def _register(self, reference: str, sequence: str) -> Registration:
        for name in {reference, sequence} - self._overviews.keys():
            self._overviews[name] = overview(self.volumes[name])
        return remembered(register, self._overviews[reference], self._overviews[sequence])

    def _find(self, reference: str, sequence: str, points: Floats) -> Motion:
        match, warnings = self.registration(reference, sequence, points), []
        if not match.same_anatomy:
            doubt = f"{sequence} and {reference} do not show the same anatomy, so one may be another patient's."
            warnings.append(overrule("anatomy", AlignmentError(doubt), self.accept))
        shifts = np.array([match.pose.TransformPoint(point) for point in points.tolist()]) - points
        typical = np.linalg.norm(shifts, axis=1).mean()
        needed = _FAR_GAIN if typical >= _FAR_MM else min(_SHARP_GAIN * typical**2, CLEAR_GAIN)
        moved = typical >= _NEAR_MM and match.gain >= needed
        mm = float(np.linalg.norm(shifts.mean(axis=0)))
        return Motion(match.pose.GetInverse() if moved else None, mm, tuple(warnings))
