"""The cost of checking one sequence for motion."""

from functools import partial

from Benchmarks.timing import Row, best_of
from brainrad.imaging import overview
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.read import read_scan
from Testing.imaging.motion import find_motion
from Testing.real_data import DATA

CASES = (
    ("glioma-1", "nothing moved", "1,4"),
    ("metastasis", "2 mm apart", "2"),
    ("clinical-geometry", "moved 27 mm", "1,4"),
)


def _first_time(reference, moving, mask):
    overview._results.clear()
    find_motion(reference, moving, mask, name="FLAIR")


def rows():
    if not DATA.is_dir():
        return
    for case, what, segment in CASES:
        folder = DATA / "mri" / case
        images = [read_scan(folder / f"{name}.nii.gz").image for name in ("t1ce", "flair")]
        mask = read_segmentation(folder / "seg.nii.gz").mask(segment).image
        yield Row(f"Align one sequence, {case} ({what})", best_of(partial(_first_time, *images, mask), 3))
    yield Row("Align it again (remembered)", best_of(partial(find_motion, *images, mask, name="FLAIR")))
