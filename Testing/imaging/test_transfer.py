import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.core.case import Mask
from brainrad.core.errors import MaskError
from brainrad.features.row import measure
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Volume
from Testing.imaging.heads import RATIOS, TUMOR, case, grid, head, like, mask, restored, voxels

SMALL = (80, 80, 100)


def carried(image, onto):
    stored = Volume.stored(onto)
    return mask_on_stored_grid(Mask(image, "mask"), stored)[0].within(stored.box).view(np.uint8)


@pytest.mark.parametrize("seed", range(5))
def test_a_mask_on_another_grid_maps_as_simpleitks_nearest_neighbor(seed):
    rng = np.random.default_rng(seed)
    source, target = (
        grid(rng.uniform(0.9, 3, 3).tolist(), SMALL, rng.normal(size=3), rng.uniform(-30, 30)) for _ in range(2)
    )
    target = restored(target, rng.permutation(3).tolist(), (True, False, True))
    drawn = mask((3, 4, 5), (14, 11, 16), source)
    expected = voxels(sitk.Resample(drawn, target, sitk.Transform(), sitk.sitkNearestNeighbor))
    assert np.array_equal(carried(drawn, target), expected)


def test_half_voxel_ties_do_not_depend_on_storage_cropping_or_rounding():
    target = grid((1.0, 1.0, 1.0), SMALL)
    drawn = mask((0, 0, 0), 5, grid((2.0, 2.0, 2.0), SMALL))
    expected = carried(drawn, target)
    assert expected.sum() == 8 * voxels(drawn).sum()
    for error in (-3e-5, 3e-5):
        other = restored(drawn[3:-7, 5:, 11:], (2, 0, 1), (True, True, False))
        other.SetOrigin([mm + error for mm in other.GetOrigin()])
        assert np.array_equal(carried(other, target), expected)


@pytest.mark.parametrize("degrees", [0, 9])
def test_one_thin_slice_survives_on_thick_slices_at_every_level(degrees):
    thin, thick = grid((2.0, 2.0, 2.0), SMALL), grid((1.0, 1.0, 5.0), SMALL, degrees=degrees)
    for level in range(-30, 30, 2):
        drawn = mask((0, 0, level), (12, 12, 0.5), thin)
        found = carried(drawn, thick)
        assert found.sum() / voxels(drawn).sum() == pytest.approx(4, rel=0.06)
        center = thick.TransformContinuousIndexToPhysicalPoint(np.argwhere(found).mean(axis=0)[::-1].tolist())
        assert center[2] == pytest.approx(level, abs=2.51)


def test_a_thin_sagittal_region_survives_too():
    drawn = mask((2, 0, 0), (0.4, 10, 10), grid((1.0, 1.0, 1.0), SMALL))
    assert carried(drawn, grid((5.0, 1.0, 1.0), SMALL)).sum() == voxels(drawn).sum()


def test_a_mask_outside_a_sequence_is_refused_with_the_share():
    inside = voxels(mask())
    share = inside[17:].sum() / inside.sum()
    with pytest.raises(MaskError, match=f"{share:.0%} of the tumor mask lies outside ADC"):
        measure(case({"T2": head("T2"), "ADC": head("ADC")[:, :, :17]}), RATIOS)
    with pytest.raises(MaskError, match="100% of the tumor mask lies outside T2"):
        measure(case(tumor=mask((500, 0, 0), on=grid(shift=(500, 0.3, 0)))), RATIOS)


def test_a_sliver_outside_only_warns():
    inside = voxels(mask(TUMOR, 11))
    inside[19, 57, 50] = 1
    result = measure(case({"T2": head("T2")[:, :, :19]}, like(inside, grid())), RATIOS)
    assert f"{1 / inside.sum():.1%} of the tumor mask lies outside T2 and was left out." in result.warnings
