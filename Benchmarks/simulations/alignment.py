"""Where the mask lands after known motions of the glioma cases."""

import itertools

import numpy as np
import SimpleITK as sitk

from brainrad.core.errors import AlignmentError
from brainrad.imaging.align import find_motion
from Testing.imaging.motion import landing_error, moved, random_motion
from Testing.real_data import DATA

TRIALS_A_SEQUENCE = 20


def main():
    rng = np.random.default_rng(0)
    errors, refused = [], 0
    for case, sequence in itertools.product(("glioma-1", "glioma-2"), ("t1", "t2", "flair")):
        reference, image, labels = (
            sitk.ReadImage(DATA / "mri" / case / f"{name}.nii.gz") for name in ("t1ce", sequence, "seg")
        )
        mask = (labels == 1) | (labels == 4)
        for _ in range(TRIALS_A_SEQUENCE):
            motion = random_motion(rng, image)
            try:
                found = find_motion(reference, moved(image, motion), mask, name=sequence)
            except AlignmentError:
                refused += 1
                continue
            errors.append(landing_error(mask, motion, found.transform))
            if errors[-1] > 1:
                print(f"{case} {sequence}: off by {errors[-1]:.2f} mm; mask moved: {found.transform is not None}")
    print(f"{len(errors) + refused} trials: {sum(error <= 1 for error in errors)} within 1 mm, {refused} refused")
    print(f"error: median {np.median(errors):.2f} mm, largest {max(errors):.2f} mm")


if __name__ == "__main__":
    main()
