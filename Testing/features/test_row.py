from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st

from brainrad import extract_features
from brainrad.core.errors import BrainradError, ImageError, InputError, MaskError
from brainrad.core.plain import from_plain, to_plain
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.features.row import measure, perturbed
from brainrad.imaging.case import read_case
from brainrad.imaging.head import find_head, normalization
from brainrad.imaging.volume import Volume
from Testing.imaging.heads import (
    NORMAL,
    RATIOS,
    TEXTURES,
    TUMOR,
    ball,
    case,
    grid,
    head,
    like,
    mask,
    restored,
    voxels,
    write,
)

GRID = grid()
BOTH = replace(TEXTURES, ratios=True)
storage = st.tuples(st.permutations((0, 1, 2)), st.tuples(*[st.booleans()] * 3))


def with_t2(values, recipe=BOTH):
    return measure(case({"T2": like(values, GRID)}), recipe).features


def unitless(features):
    return {name: value for name, value in features.items() if not name.endswith(("_Tumor", "_Parenchyma"))}


def test_the_ratio_is_of_the_slice_of_largest_diameter_not_area():
    inside = ball(GRID, (20, 25, 0), (11, 11, 1)) | ball(GRID, (20, 25, 4), (3, 17, 1))
    values, normal = voxels(head("ADC")), ball(GRID, NORMAL, 7)
    tumor, parenchyma = values[17][inside[17]].mean(), values[normal].mean()
    result = measure(case(["ADC"], like(inside, GRID)), RATIOS)
    assert result.features == pytest.approx(
        {"ADC_Tumor": tumor, "ADC_Parenchyma": parenchyma, "ADC_Ratio": tumor / parenchyma}
    )
    assert result.diagnostics["tumor_volume_ml"] == pytest.approx(inside.sum() * 0.016)
    assert [(picture.region, picture.center[2]) for picture in result.outlines] == [("tumor", 4), ("parenchyma", 0)]


def test_any_subset_of_the_recipes_sequences_is_measured():
    recipe = replace(RATIOS, sequences=("T1", "ADC"))
    assert list(measure(case(["T2", "ADC"]), recipe).features) == ["ADC_Tumor", "ADC_Parenchyma", "ADC_Ratio"]
    with pytest.raises(InputError, match="Give T1 or ADC"):
        measure(case(["T2"]), recipe)


def test_what_the_tumor_includes_is_stored_with_the_recipe_and_the_segments_with_the_row():
    assert from_plain(Recipe, to_plain(RATIOS)).tumor_includes == "solid tumor"
    labels = like(voxels(mask()) + 3 * voxels(mask(TUMOR, 6)), GRID)
    read = read_case({"T2": head("T2")}, labels, tumor_segment="1,4")
    assert measure(read, TEXTURES).diagnostics["tumor_segments"] == "1, 4"


@pytest.mark.parametrize("spacing", [(2.0, 2.0, 4.0), (1.5, 1.5, 1.5)])
def test_without_normalizing_the_row_is_pyradiomics_own_on_an_lps_scan(spacing):
    recipe = replace(TEXTURES, radiomics=PreprocessingSettings(spacing=spacing, bin_width=16.0))
    expected = extract_features(head("T2"), mask(), bin_width=16, spacing=spacing)
    assert measure(case(), recipe).features == pytest.approx({f"T2_{name}": value for name, value in expected.items()})


@settings(max_examples=12)
@given(storage, storage, st.sampled_from([0, 17, 45]))
def test_the_row_does_not_depend_on_how_scan_and_masks_are_stored(of_scan, of_masks, degrees):
    scan = head("T2", grid(degrees=degrees))
    # Every voxel of the scan lies on a corner of this grid's voxels.
    fine = grid((1.0, 1.0, 2.0), (90, 90, 80), np.reshape(scan.GetDirection(), (3, 3)) @ (0.5, 0.5, 1), degrees)
    masks = mask(on=fine), mask(NORMAL, 7, fine)
    turned = case({"T2": restored(scan, *of_scan)}, *(restored(one[1:, 2:, 3:], *of_masks) for one in masks))
    assert measure(turned, BOTH).features == measure(case({"T2": scan}, *masks), BOTH).features


@pytest.mark.parametrize("spacing", [(2.0, 2.0, 4.0), (1.0, 1.0, 1.0)])
@pytest.mark.parametrize("unit", [1e-6, 1e-3, np.pi, 1e4])
def test_the_row_does_not_depend_on_the_unit_of_intensity(unit, spacing):
    recipe = replace(BOTH, radiomics=replace(BOTH.radiomics, spacing=spacing))
    values = voxels(head("T2"))
    # A range of 128 puts every fourth whole number on the edge of one of 32 bins.
    inside = ball(GRID, TUMOR, 13)
    values[inside] = np.random.default_rng(0).permutation(np.resize(np.arange(540, 669), inside.sum()))
    assert unitless(with_t2(values * unit, recipe)) == pytest.approx(unitless(with_t2(values, recipe)), rel=1e-6)


@pytest.mark.parametrize(
    ("scan", "labels", "segment"),
    [
        ("brain1/image.nrrd", "brain1/label.nrrd", None),
        ("clinical-geometry/t2.nii.gz", "clinical-geometry/seg.nii.gz", "1,4"),
    ],
)
def test_a_real_scan_saved_again_in_another_order_and_unit_gives_the_same_row(data, tmp_path, scan, labels, segment):
    fine = PreprocessingSettings(spacing=(1.0, 1.0, 1.0), bin_count=32, normalize=True)
    recipe = replace(TEXTURES, radiomics=fine, directional=replace(fine, spacing=(0.5, 0.5, 4.0)))
    scan, labels = data / "mri" / scan, data / "mri" / labels
    expected = measure(read_case({"T2": scan}, labels, tumor_segment=segment, drawn_on="T2"), recipe).features
    scaled = sitk.ReadImage(scan, sitk.sitkFloat64) * 0.0137
    scan = write(restored(scaled, (2, 0, 1), (True, True, False)), tmp_path / "scan.nii")
    labels = write(restored(sitk.ReadImage(labels), (1, 2, 0), (False, True, True)), tmp_path / "labels.nii")
    assert measure(
        read_case({"T2": scan}, labels, tumor_segment=segment, drawn_on="T2"), recipe
    ).features == pytest.approx(expected, rel=1e-6)


def test_nan_around_the_head_has_no_effect_and_in_a_region_is_counted():
    values = voxels(head("T2"), np.float32)
    expected = with_t2(values)
    values[values == 0] = np.nan
    values[0, 0, 0] = np.inf
    assert with_t2(values) == pytest.approx(expected, rel=1e-4)
    values[16, 57, 50:53] = np.nan
    with pytest.raises(ImageError, match="On T2, the tumor mask holds 3 NaN"):
        with_t2(values)


@pytest.mark.parametrize("stripped", [False, True])
def test_z_scores_give_the_same_textures_and_no_ratio(stripped):
    values = voxels(head("T2"), float)
    scores = np.where(values > 0, (values - 430) / 150, 0) if stripped else (values - values.mean()) / values.std()
    assert with_t2(scores, TEXTURES) == pytest.approx(with_t2(values, TEXTURES), rel=0.02, abs=1e-3)
    with pytest.raises(ImageError, match=r"T2: .*positive means"):
        with_t2(scores, RATIOS)


@pytest.mark.parametrize("sequence", ["t1", "t1ce", "t2", "flair"])
def test_normalization_is_much_the_same_with_and_without_skull(data, sequence):
    brain = sitk.ReadImage(data / "mri" / "glioma-2" / f"{sequence}.nii.gz")[::2, ::2, ::2]
    values = voxels(brain, float)
    mm = voxels(sitk.SignedMaurerDistanceMap(brain > 0, squaredDistance=False, useImageSpacing=True))
    typical = np.median(values[values > 0])
    noise = np.random.default_rng(0).rayleigh(0.03 * typical, values.shape)
    whole = np.where(values > 0, values, noise + 2.5 * typical * ((mm > 7) & (mm < 14)))
    (offset, scale), (with_skull, its_scale) = (
        normalization(find_head(Volume.stored(like(one, brain)))) for one in (values, whole)
    )
    assert abs(with_skull - offset) * scale < 25
    assert its_scale == pytest.approx(scale, rel=0.15)


def test_a_scan_cropped_to_the_tumor_is_doubted():
    assert "whole head" in measure(case({"T2": head("T2")[42:59, 50:66, 12:21]}), TEXTURES).warnings[-1]


def test_one_gray_level_or_thousands_are_refused_with_the_sequence():
    flat = np.where(ball(GRID, TUMOR, 13), 600, voxels(head("T2")))
    with pytest.raises(BrainradError, match=r"T2: .*(one|same)"):
        with_t2(flat)
    with pytest.raises(BrainradError, match=r"T2: .*bin"):
        with_t2(voxels(head("T2")) * 1e3, replace(TEXTURES, radiomics=PreprocessingSettings(bin_width=1.0)))


def test_one_slice_gives_a_ratio_but_is_never_taken_for_a_3d_texture():
    thick = case({"T2": head("T2", grid((2.0, 2.0, 1.0)))}, mask(TUMOR, (10, 10, 1)))
    assert measure(thick, RATIOS).features["T2_Ratio"] == pytest.approx(1.5, rel=0.02)
    with pytest.raises(MaskError, match="one slice"):
        measure(thick, TEXTURES)


def test_perturbed_outlines_are_a_millimeter_larger_smaller_and_shifted():
    fine = grid((1.0, 1.0, 1.0), (100, 100, 60))
    patient = case({"T2": head("T2", fine)}, mask(on=fine))
    recipe = replace(TEXTURES, radiomics=PreprocessingSettings(bin_count=32))
    rows = [measure(patient, recipe).features, *perturbed(patient, recipe)]
    radii = [(3 * row["T2_original_shape_VoxelVolume"] / 4 / np.pi) ** (1 / 3) for row in rows]
    assert radii == pytest.approx([13, 14, 12, 13, 13], abs=0.25)
    assert len({row["T2_original_firstorder_Mean"] for row in rows}) == 5


def test_perturbed_ratios_include_the_neighboring_slices():
    values, inside = voxels(head("T2")), ball(GRID, TUMOR, 13)
    rows = list(perturbed(case(), RATIOS))
    assert len(rows) == 6
    assert [row["T2_Tumor"] for row in rows[-2:]] == pytest.approx([values[z][inside[z]].mean() for z in (15, 17)])


def test_a_region_on_one_slice_is_perturbed_within_it():
    fine = grid((1.0, 1.0, 1.0), (100, 100, 60))
    patient = case({"T2": head("T2", fine)}, mask(TUMOR, (13, 13, 0.4), fine), mask(NORMAL, (6, 6, 0.4), fine))
    grown, shrunk, *others = (row["T2_Ratio"] for row in perturbed(patient, RATIOS))
    assert grown < min(others) <= max(others) < shrunk
