"""Alignment on the real tumor patients: as they are, after known motions, and with another patient's scan.

Each trial goes through every check of `place`. Run `python -m Benchmarks.simulations.alignment [MOTIONS [STRANGERS]]`
with the number of motions for each sequence, and of other patients for each patient.
"""

import sys
from dataclasses import replace

import numpy as np

from Benchmarks.brats import file_of, tumor_cores
from brainrad.core.errors import AlignmentError, BrainradError
from brainrad.imaging.align import Aligner
from brainrad.imaging.case import read_case
from brainrad.imaging.place import place
from brainrad.imaging.read import read_scan
from brainrad.imaging.registration import spread_points
from Testing.imaging.motion import find_motion, moved, oriented, random_motion

MOVING = ("T1", "T2", "FLAIR")
# Warnings that a moved patient should get.
EXPECTED = ("The patient moved", "separate lesions")


def _doubts(case, sequences):
    """The refusal, or the unexpected warnings, of a good patient."""
    try:
        warnings = place(case, sequences)[1].warnings
    except BrainradError as error:
        return [f"REFUSED: {error}"]
    return [warning for warning in warnings if not any(words in warning for words in EXPECTED)]


def _places(case, sequence):
    """Where registration finds the tumor on a sequence, and where its mask is put."""
    mask = case.tumor.shared.image
    aligner = Aligner({name: oriented(scan.image) for name, scan in case.scans.items()})
    points = spread_points(mask, 1)
    pose = aligner.registration("T1CE", sequence, points).pose
    found = np.array([pose.TransformPoint(point) for point in points.tolist()])
    return found, found if aligner.motion("T1CE", sequence, oriented(mask)).transform else points


def _motions(patient, case, count, rng):
    """Yield the mm by which each motion is missed, and by which the mask is, or None for a refusal."""
    for sequence in MOVING:
        # Some of these patients really moved. The known motion comes on top of that.
        scan, (before, _) = case.scans[sequence], _places(case, sequence)
        for _ in range(count):
            motion = random_motion(rng, scan.image)
            later = replace(case, scans={**case.scans, sequence: replace(scan, image=moved(scan.image, motion))})
            # Only the moved scan and the one that its appearance is compared with need to be placed again.
            doubts = _doubts(later, [sequence, {"T1": "T1CE", "T2": "FLAIR", "FLAIR": "T2"}[sequence]])
            if doubts:
                print(patient.name, sequence, *doubts, flush=True)
            if any(doubt.startswith("REFUSED") for doubt in doubts):
                yield None
                continue
            truth = np.array([motion.GetInverse().TransformPoint(point) for point in before.tolist()])
            errors = [np.linalg.norm(places - truth, axis=1).mean() for places in _places(later, sequence)]
            if max(errors) > 1:
                print(
                    f"{patient.name} {sequence}: found {errors[0]:.2f} mm off, mask {errors[1]:.2f} mm off", flush=True
                )
            yield errors


def _refuses(case, sequence, stranger):
    scan = read_scan(file_of(stranger, sequence)).image
    own = {name: case.scans[name].image for name in MOVING if name != sequence}
    try:
        find_motion(case.scans["T1CE"].image, scan, case.tumor.shared.image, name=sequence, **own)
    except AlignmentError:
        return True
    print(f"The {sequence} of {stranger.name} was accepted", flush=True)
    return False


def main(motions=10, strangers=4):
    rng, names = np.random.default_rng(0), list(tumor_cores())
    trials, refusals = [], []
    for number, (patient, core) in enumerate(tumor_cores().items()):
        scans = {name: file_of(patient, name) for name in ("T1CE", *MOVING)}
        case = read_case(scans, file_of(patient, "seg"), tumor_segment=core, lesion=1)
        print(f"{patient.name} as it is:", *_doubts(case, list(scans)) or ["passes"], flush=True)
        trials += _motions(patient, case, motions, rng)
        for step in range(1, strangers + 1):
            refusals.append(_refuses(case, MOVING[(number + step) % 3], names[(number + step) % len(names)]))
    errors = np.reshape([trial for trial in trials if trial], (-1, 2))
    print(f"{len(trials)} motions, {trials.count(None)} refused")
    for what, mm in zip(("Motion found", "Mask put"), errors.T if trials else (), strict=False):
        print(f"{what}: {np.sum(mm <= 1)} within 1 mm; median {np.median(mm):.2f} mm, largest {mm.max():.2f} mm")
    print(f"Another patient's scan: {sum(refusals)} of {len(refusals)} refused")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
