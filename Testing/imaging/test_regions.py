from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist

from brainrad.core.case import Mask, Region
from brainrad.core.errors import InputError, MaskError
from brainrad.core.recipe import Recipe
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.place import place
from brainrad.imaging.slices import widest_slice
from brainrad.imaging.volume import Patch
from Testing.imaging.heads import NORMAL, RATIOS, TEXTURES, TUMOR, ball, case, grid, head, like, mask, restored, voxels

GRID = grid()
LARGE, SMALL = ball(GRID, TUMOR, 13), ball(GRID, (-35, -20, 16), 9)


def textures(inside, **options):
    return measure(case(tumor=like(inside, GRID), **options), TEXTURES)


def test_of_several_lesions_the_largest_is_measured_with_a_warning():
    result = textures(LARGE | SMALL)
    assert result.features == textures(LARGE).features
    assert result.diagnostics["lesions"] == 2
    assert f"2 separate lesions ({LARGE.sum() * 0.016:.3g}, {SMALL.sum() * 0.016:.3g} ml)" in result.warnings[0]


def test_a_lesion_can_be_chosen_or_all_taken_as_one():
    second = textures(LARGE | SMALL, lesion=2)
    assert (second.features, second.warnings) == (textures(SMALL).features, ())
    assert textures(LARGE | SMALL, lesion=0).diagnostics["tumor_volume_ml"] == pytest.approx(
        (LARGE | SMALL).sum() * 0.016
    )
    for inside, number in ((LARGE | SMALL, 3), (LARGE, 2)):
        with pytest.raises(MaskError, match=f"no lesion {number}"):
            textures(inside, lesion=number)


def test_a_near_speck_stays_and_a_far_one_cannot_stretch_the_tumor():
    near, far = ball(GRID, (36, 24, 0), 1), ball(GRID, (-40, -40, 20), 1)
    result = textures(LARGE | near | far)
    assert result.features == textures(LARGE | near, lesion=0).features != textures(LARGE).features
    assert result.warnings == ()
    assert result.notes == ("Specks of the tumor mask away from the lesion were left out (0.016 ml).",)


@pytest.mark.parametrize("seed", range(5))
def test_dilation_and_erosion_equal_scipys(seed):
    rng = np.random.default_rng(seed)
    radii = rng.integers(0, 4, 3)
    offsets = np.moveaxis(np.indices(2 * radii + 1), 0, -1) - radii
    ellipsoid = ((offsets / np.maximum(radii, 1)) ** 2).sum(axis=-1) <= 1
    for ours, theirs, share in (
        (Patch.dilated, ndimage.binary_dilation, 0.02),
        (Patch.eroded, ndimage.binary_erosion, 0.98),
    ):
        whole = np.pad(rng.random((9, 10, 11)) < share, 3)
        assert np.array_equal(ours(Patch.of(whole), radii).within(np.s_[0:15, 0:16, 0:17]), theirs(whole, ellipsoid))


def test_any_named_region_is_placed_and_checked_like_the_others():
    patient = case(("T2", "FLAIR"))
    patient = replace(patient, regions={**patient.regions, "edema": Region(Mask(like(SMALL, GRID), "mask", ("2",)))})
    placed, remarks = place(patient, ("T2", "FLAIR"), ["edema"])
    assert [scan.rois["edema"].patch.count for scan in placed] == [SMALL.sum()] * 2
    assert remarks.diagnostics["edema_segments"] == "2"
    with pytest.raises(InputError, match="T2 has no necrosis region"):
        place(patient, ("T2",), ["necrosis"])


def test_masks_of_single_sequences_follow_the_same_lesion():
    def row(on_flair):
        tumor = Region(Mask(like(LARGE | SMALL, GRID), "all"), {"FLAIR": Mask(like(on_flair, GRID), "own")})
        return measure(case(("T2", "FLAIR"), tumor, lesion=1), TEXTURES)

    shrunken = ball(GRID, TUMOR, 7)
    assert row(shrunken | SMALL).features == row(shrunken).features
    assert "same lesion" in row(SMALL).warnings[0]


def test_a_ring_is_shared_with_another_lesion_alike_where_the_patient_moved(data):
    folder = data / "mri/clinical-geometry"
    scans = {name: folder / f"{name.lower()}.nii.gz" for name in ("T1CE", "FLAIR")}
    patient = read_case(scans, folder / "seg.nii.gz", tumor_segment="1,2,4", drawn_on="T1CE")
    result = measure(patient, Recipe(sequences=tuple(scans), tumor_includes="all").with_regions(rings=[10]))
    assert result.diagnostics["FLAIR_moved_mm"] > 20
    still, moved = (int(note.partition("%")[0]) for note in result.notes if "nearer to another lesion" in note)
    assert moved == pytest.approx(still, abs=2)


@pytest.mark.parametrize("seed", range(10))
def test_the_widest_slice_holds_the_two_farthest_voxels(seed):
    rng = np.random.default_rng(seed)
    inside, spacing = rng.random((6, 14, 11)) < 0.08, rng.uniform(0.4, 5, 3)
    diameters = [pdist(np.argwhere(plane) * spacing[1:]).max(initial=0) for plane in inside]
    assert diameters[widest_slice(Patch(inside, np.zeros(3, int)), spacing)] == pytest.approx(max(diameters))


def test_equal_diameters_go_to_the_larger_area_then_the_middle_then_the_lower_slice():
    def chosen(inside):
        return widest_slice(Patch(inside, np.zeros(3, int)), np.ones(3))

    assert [chosen(np.ones((depth, 5, 5), bool)) for depth in (5, 4)] == [2, 1]
    hollow = np.ones((5, 5, 5), bool)
    hollow[:4, 2, 2] = False
    assert chosen(hollow) == 4


def test_a_sagittal_scan_is_measured_and_pictured_on_an_axial_plane():
    sagittal = grid((5.0, 1.0, 1.0))
    inside = ball(sagittal, (20, 25, -6), (11, 11, 4)) | ball(sagittal, (20, 25, 2), (3, 16, 5))
    scan, tumor = (
        restored(image, (1, 2, 0), (False, False, True)) for image in (head("T2", sagittal), like(inside, sagittal))
    )
    result = measure(case({"T2": scan}, tumor), RATIOS)
    assert result.features["T2_Tumor"] == pytest.approx(voxels(head("T2", sagittal))[66][inside[66]].mean())
    picture = result.outlines[0]
    assert picture.center == pytest.approx((20, 25, 2))
    assert picture.gray.shape == picture.mask.shape == (256, 228)
    # Posterior is down, and the patient's left is on the right.
    assert np.argwhere(picture.mask).mean(axis=0) == pytest.approx((115.5 * 256 / 180, 102.5 * 228 / 160), abs=1)


def test_a_region_drawn_on_one_slice_is_measured_whole_on_a_tilted_scan():
    tilted = grid((1.0, 1.0, 2.0), degrees=20)
    scan = head("T2", tilted)
    halves = like(voxels(scan) * np.where(np.arange(180)[:, None] > 113, 3, 1).astype(np.int16), tilted)
    result = measure(case({"T2": halves}, mask(TUMOR, (11, 11, 0.4), grid((1.0, 1.0, 1.0)))), RATIOS)
    assert result.features["T2_Tumor"] == pytest.approx(1200, rel=0.05)


@pytest.mark.parametrize(
    ("center", "radii", "doubt"),
    [
        (NORMAL, (3, 3, 1), "small"),
        ((-20, -18, 0), 8, "uneven"),
        ((0, -18, 0), 8, "as bright"),
        ((2, 25, 0), 7, "touches"),
    ],
)
def test_a_poor_parenchyma_region_is_doubted(center, radii, doubt):
    assert doubt in measure(case(parenchyma=mask(center, radii)), RATIOS).warnings[0]


@pytest.mark.parametrize(
    ("center", "radii", "cause"),
    [((8, 25, 0), 7, "lies in the tumor"), ((-70, -78, 0), 7, "blank voxels"), (NORMAL, 1.5, "too few voxels")],
)
def test_an_unusable_parenchyma_region_is_refused(center, radii, cause):
    with pytest.raises(MaskError, match=cause):
        measure(case(parenchyma=mask(center, radii)), RATIOS)


def test_a_missing_parenchyma_region_comes_with_how_to_place_it():
    with pytest.raises(InputError, match="normal-appearing cerebellum"):
        measure(case(parenchyma=Region()), RATIOS)
