from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from brainrad.core.errors import AlignmentError
from brainrad.imaging import align, overview, registration
from brainrad.imaging.align import Motion
from brainrad.imaging.stillness import Stillness, StillnessTest
from brainrad.samples.patients import phantom_patient
from Testing.imaging.heads import like, voxels
from Testing.imaging.motion import find_motion, landing_error, moved, oriented, random_motion


@pytest.fixture(scope="module")
def phantom():
    case = phantom_patient("posterior-fossa")
    return {name: scan.image for name, scan in case.scans.items()} | {"mask": case.tumor.shared.image}


def read(data, case, name):
    return sitk.DICOMOrient(sitk.ReadImage(data / "mri" / case / f"{name}.nii.gz"), "LPS")


def real_motion(data, case, sequence, reference="t1ce", other=None):
    moving = read(data, other or case, sequence)
    return find_motion(read(data, case, reference), moving, read(data, case, "seg") > 0, name=sequence)


@pytest.mark.parametrize(("sequence", "mm"), [("t1", 8), ("t2", 20), ("flair", 28)])
def test_the_displacements_of_a_patient_who_moved_are_found(data, sequence, mm):
    motion = real_motion(data, "clinical-geometry", sequence)
    assert motion.transform is not None
    assert motion.mm == pytest.approx(mm, abs=2)


@pytest.mark.parametrize(
    ("case", "reference", "sequence"),
    [("glioma-1", "t1ce", "t2"), ("metastasis", "t1ce", "t2")],
)
def test_the_mask_stays_on_scans_that_line_up(data, case, reference, sequence):
    assert real_motion(data, case, sequence, reference).transform is None


def test_a_distorted_diffusion_scan_moves_the_mask_by_about_a_millimeter_at_most(data):
    assert real_motion(data, "diffusion", "flair", "dwi").applied_mm < 1.2


def test_a_small_motion_of_a_sharp_scan_is_followed(data):
    t1ce, flair, labels = (read(data, "glioma-4", name) for name in ("t1ce", "flair", "seg"))
    flair.SetOrigin(np.add(flair.GetOrigin(), (0.8, 0.8, 0.6)).tolist())
    assert find_motion(t1ce, flair, labels > 0, name="FLAIR").applied_mm == pytest.approx(1.3, abs=0.3)


def test_another_patients_scan_is_refused_even_in_the_same_atlas_space(data):
    with pytest.raises(AlignmentError, match="flair and T1CE do not show the same anatomy"):
        real_motion(data, "glioma-1", "flair", other="glioma-2")


@pytest.mark.parametrize(("seed", "sequence"), [(0, "T1"), (1, "T2"), (2, "DWI"), (3, "ADC")])
def test_a_known_motion_is_undone(phantom, seed, sequence):
    motion = random_motion(np.random.default_rng(seed), phantom[sequence])
    found = find_motion(phantom["T1CE"], moved(phantom[sequence], motion), phantom["mask"], name=sequence)
    assert landing_error(phantom["mask"], motion, found.transform) < 1


def test_a_head_that_the_header_puts_far_away_is_found(phantom):
    far = sitk.Image(phantom["T2"])
    far.SetOrigin(np.add(far.GetOrigin(), (300, 0, -400)).tolist())
    assert find_motion(phantom["T1CE"], far, phantom["mask"], name="T2").mm == pytest.approx(500, abs=1)


def test_the_result_repeats_exactly_in_any_unit(phantom):
    image = moved(phantom["T2"], random_motion(np.random.default_rng(7), phantom["T2"]))
    found = []
    for factor in (1, 1e-3):
        overview._results.clear()
        scaled = sitk.Cast(image, sitk.sitkFloat64) * factor
        found.append(find_motion(phantom["T1CE"], scaled, phantom["mask"], name="T2").transform.GetParameters())
    assert found[0] == found[1]


def test_a_pair_is_registered_once(phantom, monkeypatch):
    image = moved(phantom["T1"], sitk.TranslationTransform(3, (5.0, 0.0, 0.0)))
    first = find_motion(phantom["T1CE"], image, phantom["mask"], name="T1")
    monkeypatch.delattr(registration, "_Pair")
    assert find_motion(phantom["T1CE"], sitk.Image(image), phantom["mask"], name="T1").mm == first.mm


@pytest.mark.parametrize("case", ["glioma-6", "glioma-7"])
def test_real_scans_that_line_up_need_no_registration(data, case, monkeypatch):
    monkeypatch.setattr(align, "register", None)
    assert real_motion(data, case, "flair") == Motion()


def test_no_motion_of_a_millimeter_and_no_other_patient_passes_for_stillness(data):
    reference, t2 = (oriented(read(data, "glioma-2", name)) for name in ("t1ce", "t2"))
    test, points = StillnessTest(reference), registration.spread_points(read(data, "glioma-2", "seg"), 1)
    assert test.compare(t2, points).passes
    assert not test.compare(oriented(read(data, "glioma-3", "t2")), points).passes
    rng = np.random.default_rng(0)
    for mm in (1, 1, 1, 1, 2, 4, 8, 30):
        turn = Rotation.from_rotvec(rng.normal(size=3) * rng.integers(2) / 100).as_matrix()
        shift, center, motion = rng.normal(size=3), points.mean(axis=0), np.eye(4)
        motion[:3] = np.c_[turn, center - turn @ center + mm * shift / np.linalg.norm(shift)]
        assert not test.compare(replace(t2, affine=motion @ t2.affine), points).passes


def half_of(image, side):
    """The image with one side of the head made noise, so that only the other has edges."""
    array = voxels(image)
    half = array[..., 56:] if side else array[..., :64]
    half[half > 0] = np.median(half[half > 0]) * np.random.default_rng(side).normal(1, 0.1, np.count_nonzero(half))
    return like(array, image)


def test_a_third_sequence_vouches_for_a_poor_scan_that_lies_still_and_for_no_stranger(data, monkeypatch):
    t1ce, t2, flair = (read(data, "glioma-8", name) for name in ("t1ce", "t2", "flair"))
    mask, strangers = read(data, "glioma-8", "seg") > 0, read(data, "glioma-4", "flair")
    array = voxels(t1ce).astype(float)
    array[array > 0] += np.random.default_rng(0).normal(0, 0.3 * np.median(array[array > 0]), np.sum(array > 0))
    poor, points = like(array, t1ce), registration.spread_points(mask, 1)
    assert StillnessTest(oriented(poor)).compare(oriented(flair), points) == Stillness(True, False)
    with pytest.raises(AlignmentError):
        find_motion(poor, strangers, mask, name="FLAIR", T2=t2)
    monkeypatch.setattr(align, "register", None)
    assert find_motion(poor, flair, mask, name="FLAIR", T2=t2) == Motion()


def test_a_scan_with_no_edges_in_common_with_the_reference_is_aligned_by_way_of_a_third(data):
    t1ce, t2, flair = (sitk.BinShrink(read(data, "glioma-8", name), [2] * 3) for name in ("t1ce", "t2", "flair"))
    mask, motion = read(data, "glioma-8", "seg") > 0, random_motion(np.random.default_rng(1), flair)
    scans = half_of(t1ce, 0), moved(half_of(flair, 1), motion), mask
    with pytest.raises(AlignmentError, match="set `accept` to anatomy"):
        find_motion(*scans, name="FLAIR")
    # Half of each scan is lost, so the fit is rougher than usual.
    t2 = moved(t2, sitk.TranslationTransform(3, (0.0, 15.0, 10.0)))
    assert landing_error(mask, motion, find_motion(*scans, name="FLAIR", T2=t2).transform) < 2.5
    overruled = find_motion(*scans, name="FLAIR", accept=["anatomy"])
    assert landing_error(mask, motion, overruled.transform) < 2.5
    assert "anatomy check was overruled" in overruled.warnings[0]


@pytest.mark.parametrize("noise", [0, 50])
def test_an_image_without_anatomy_is_refused(phantom, noise):
    blank = sitk.GetImageFromArray(np.random.default_rng(0).normal(500, noise, phantom["T2"].GetSize()[::-1]))
    blank.CopyInformation(phantom["T2"])
    with pytest.raises(AlignmentError, match="same anatomy"):
        find_motion(phantom["T1CE"], blank, phantom["mask"], name="T2")


def ball_in_noise(contrast, noise, seed, shift=0):
    z, y, x = np.ogrid[-20:20, -20 - shift : 20 - shift, -14:26]
    inside = z**2 + y**2 + x**2 <= 23
    voxels = np.where(inside, contrast, 1) * 100 + np.random.default_rng(seed).normal(0, noise, inside.shape)
    return sitk.GetImageFromArray(voxels), sitk.GetImageFromArray(inside.astype(np.uint8))


@pytest.mark.parametrize("noise", [3, 15])
@pytest.mark.parametrize("contrast", [0.85, 1, 1.45])
def test_the_mask_stays_on_test_objects_that_show_no_motion(contrast, noise):
    reference, mask = ball_in_noise(1.6, noise, 0)
    assert find_motion(reference, ball_in_noise(contrast, noise, 1)[0], mask, name="T2").transform is None


def test_the_mask_follows_a_test_object_that_clearly_moved():
    reference, mask = ball_in_noise(1.6, 3, 0)
    assert find_motion(reference, ball_in_noise(1.45, 3, 1, shift=6)[0], mask, name="T2").mm == pytest.approx(6, abs=1)
