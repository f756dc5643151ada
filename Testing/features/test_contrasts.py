from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.core.case import Scan
from brainrad.core.errors import InputError, MaskError
from brainrad.core.feature_names import FeatureName, split_feature_name
from brainrad.core.options import ExtractOptions
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.features.row import measure, perturbed
from brainrad.imaging.case import read_case
from brainrad.imaging.regions import band_around
from brainrad.imaging.volume import Patch

PLAIN = Recipe(sequences=("T1CE", "SWI"), tumor_includes="the core")
RECIPE = PLAIN.with_regions(["enhancing", "edema"], [4])
TEXTURES = replace(RECIPE, radiomics=PreprocessingSettings(bin_count=16))


def image(array):
    made = sitk.GetImageFromArray(array)
    made.SetSpacing((1.5, 1.5, 2.0))
    return made


def radius(x=24):
    z, y, across = np.indices((30, 48, 48))
    return np.sqrt((2.0 * (z - 15)) ** 2 + (1.5 * (y - 24)) ** 2 + (1.5 * (across - x)) ** 2)


def labels(x=24):
    """Necrosis is 1, edema 2 and the enhancing rim 4."""
    return np.select([radius(x) < 5, radius(x) < 9, radius(x) < 14], [1, 4, 2]).astype(np.uint8)


def patient(mask=None, seed=0, **choices):
    mask, rng = labels() if mask is None else mask, np.random.default_rng(seed)
    levels = {"T1CE": [500, 300, 450, 0, 900], "SWI": [400, 200, 600, 0, 350]}
    scans = {
        name: image((np.take(level, mask) + rng.normal(0, 25, mask.shape)).round() * (radius() < 28))
        for name, level in levels.items()
    }
    choices = {"tumor_segment": "1,4", "regions": {"edema": 2}, "align": "never"} | choices
    return read_case(scans, image(mask), **choices)


@pytest.mark.parametrize("seed", range(5))
def test_no_linear_change_of_intensity_alters_a_contrast(seed):
    case, rng = patient(seed=seed), np.random.default_rng(seed)
    changed = {
        name: Scan(scan.image * 10 ** rng.uniform(-3, 3) + rng.uniform(-2000, 2000), name)
        for name, scan in case.scans.items()
    }
    before = measure(case, RECIPE).features
    assert len(before) == 2 * 6 * 4
    assert measure(replace(case, scans=changed), RECIPE).features == pytest.approx(before, abs=1e-6)


def test_contrasts_follow_from_each_regions_own_pyradiomics_features():
    found = measure(patient(), TEXTURES).features

    def of(region, name):
        return found[f"SWI_{region}original_{name}"]

    for pair, one, other in (("enhancing_vs_tumor", "enhancing_", ""), ("edema_vs_ring4", "edema_", "ring4_")):
        spread = of(other, "firstorder_InterquartileRange")
        expected = {
            "MedianContrast": (of(one, "firstorder_Median") - of(other, "firstorder_Median")) / spread,
            "LogSpreadRatio": np.log(of(one, "firstorder_InterquartileRange") / spread),
            "LogVolumeRatio": np.log(of(one, "shape_VoxelVolume") / of(other, "shape_VoxelVolume")),
            "LogDiameterRatio": np.log(of(one, "shape_MajorAxisLength") / of(other, "shape_MajorAxisLength")),
        }
        assert {name: found[f"SWI_{pair}_{name}"] for name in expected} == pytest.approx(expected)


def test_a_region_is_measured_as_if_it_were_the_tumor():
    alone = measure(patient(tumor_segment=2, regions={}), replace(PLAIN, radiomics=TEXTURES.radiomics)).features
    together = measure(patient(), TEXTURES).features
    assert {name: together[name.replace("_", "_edema_", 1)] for name in alone} == alone


def test_the_found_enhancing_region_is_the_rim_and_is_shown():
    found, drawn = (measure(patient(regions={"edema": 2, **more}), RECIPE) for more in ({}, {"enhancing": 4}))
    assert found.features == drawn.features
    assert found.diagnostics["enhancing_segments"].startswith("found")
    assert drawn.diagnostics["enhancing_segments"] == "4"
    assert [one.region for one in found.outlines[:4]] == ["tumor", "edema", "enhancing", "ring4"]


def test_a_region_that_is_absent_or_tiny_leaves_only_its_own_features_empty():
    recipe, whole = TEXTURES.with_regions(["cyst"]), measure(patient(), TEXTURES).features
    absent = measure(patient(regions={"edema": 2, "cyst": 7}), recipe)
    assert absent.features == whole
    assert absent.diagnostics["cyst_segments"] == "none"
    speck = np.zeros_like(labels())
    speck[15, 24, 24:26] = 1
    tiny = measure(patient(regions={"edema": 2, "cyst": image(speck)}), recipe)
    assert tiny.features == whole
    assert any("cyst region is too small" in warning for warning in tiny.warnings)


def test_a_region_that_was_not_given_or_looks_mistyped_is_refused():
    with pytest.raises(InputError, match="Outline all that is bright on T2"):
        measure(patient(regions={}), RECIPE)
    for wrong in ("Edema", 3):
        with pytest.raises(MaskError, match="has no segment"):
            patient(regions={"edema": wrong})
    with pytest.raises(MaskError, match="edema lies within the tumor"):
        measure(patient(tumor_segment="1,2,4"), RECIPE)


def test_swapped_tumor_and_edema_are_refused_unless_overruled():
    swapped = {"tumor_segment": 2, "regions": {"edema": "1,4", "enhancing": "none"}}
    with pytest.raises(MaskError, match="seem to be swapped"):
        measure(patient(**swapped), RECIPE)
    assert "edema check was overruled" in measure(patient(**swapped, accept="edema"), RECIPE).warnings[0]


def test_a_region_on_one_slice_gives_no_ratio_of_volumes():
    one_slice = labels() * (np.arange(30) == 15)[:, None, None].astype(np.uint8)
    with pytest.raises(MaskError, match="Outline it on every slice"):
        measure(patient(one_slice), RECIPE)
    found = measure(patient(np.where(labels() == 2, one_slice, labels())), RECIPE)
    assert found.features and not any("edema" in name for name in found.features)
    assert "edema region lies in one slice" in found.warnings[0]


def test_edema_that_is_painted_over_the_tumor_is_kept_out_of_it():
    assert measure(patient(regions={"edema": "1,2,4"}), RECIPE).features == measure(patient(), RECIPE).features


def test_another_lesion_takes_its_own_edema_with_it():
    own, other = labels(16), (2 * (radius(38) < 7) + 2 * (radius(38) < 4)).astype(np.uint8)
    name = "T1CE_tumor_vs_edema_LogVolumeRatio"
    assert measure(patient(own + other), RECIPE).features[name] == measure(patient(own), RECIPE).features[name]


def test_changed_outlines_change_every_region():
    before, rows = measure(patient(), RECIPE).features, list(perturbed(patient(), RECIPE))
    assert [row.keys() for row in rows] == [before.keys()] * 4
    assert all(rows[0][name] != before[name] for name in before if "Volume" in name)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (5.5, 0.9, 0.9), (0.7, 3, 1.2)])
def test_a_band_holds_the_voxels_within_its_width_of_the_surface(spacing):
    inside, spacing = np.random.default_rng(0).random((3, 4, 5)) < 0.2, np.array(spacing)
    band = band_around(Patch(inside, np.zeros(3, int)), spacing, 5)
    points = np.indices((21, 22, 23)).reshape(3, -1).T - 9
    gaps = np.maximum(np.abs(points[:, None] - np.argwhere(inside)) - 0.5, 0) * spacing
    expected = (np.linalg.norm(gaps, axis=2).min(axis=1) <= 5).reshape(21, 22, 23)
    assert np.array_equal(band.within(tuple(slice(-9, n - 9) for n in expected.shape)), expected)


@pytest.mark.parametrize("slice_mm", [2.0, 5.0])
def test_a_ring_stops_at_the_skull_though_a_vein_crosses_it(slice_mm):
    scan = np.select([radius() < 22, radius() < 25, radius() < 30], [500.0, 40, 2000])
    scan[15, 24, 24:] = np.where(scan[15, 24, 24:] == 40, 500, scan[15, 24, 24:])
    images = [image(scan + np.random.default_rng(0).normal(0, 5, scan.shape)), image(np.uint8(radius(32) < 7))]
    for one in images:
        one.SetSpacing((1.5, 1.5, slice_mm))
    recipe = replace(PLAIN, radiomics=TEXTURES.radiomics).with_regions(rings=[10])
    found = measure(read_case({"T1CE": images[0]}, images[1], accept="enhancement"), recipe).features
    assert (
        450 < found["T1CE_ring10_original_firstorder_Minimum"] < found["T1CE_ring10_original_firstorder_Maximum"] < 550
    )


@pytest.mark.parametrize("alone", ["T1CE", "T2", "SWI"])
def test_a_ring_is_the_same_whichever_other_sequences_the_patient_has(alone):
    rng, fluid = np.random.default_rng(0), radius(16) < 5
    scans = {
        name: image(np.where(fluid, level, 500 + 300 * (radius() < 9)) + rng.normal(0, 9, fluid.shape))
        for name, level in {"T1CE": 100, "T2": 1200, "SWI": 450}.items()
    }
    scans = {name: scan * image(np.float64(radius() < 28)) for name, scan in scans.items()}
    recipe = replace(PLAIN, sequences=tuple(scans), radiomics=TEXTURES.radiomics).with_regions(rings=[5])
    together, apart = (
        measure(read_case(given, image(np.uint8(radius() < 9)), align="never"), recipe).features
        for given in (scans, {alone: scans[alone]})
    )
    assert apart == {name: value for name, value in together.items() if name.startswith(alone)}
    assert together["T1CE_ring5_original_shape_VoxelVolume"] < together["T2_ring5_original_shape_VoxelVolume"]


def test_a_sequence_without_tissue_around_the_tumor_leaves_the_rings_of_the_others():
    case, recipe = patient(regions={}), PLAIN.with_regions(rings=[2])
    blanked = Scan(case.scans["SWI"].image * image(np.float64((radius() < 9) | (radius() > 13))), "SWI")
    found, whole = measure(replace(case, scans={**case.scans, "SWI": blanked}), recipe), measure(case, recipe)
    assert found.features == {name: value for name, value in whole.features.items() if name.startswith("T1CE")}
    assert "On SWI, no ring2 region was found, so its features are empty." in found.warnings


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("T2_ring5_wavelet-LLH_firstorder_Mean", ("T2", "ring5", None, "wavelet-LLH", "firstorder", "Mean")),
        ("SWI_log-sigma-1-0-mm-3D_glcm_Id", ("SWI", "tumor", None, "log-sigma-1-0-mm-3D", "glcm", "Id")),
        ("original_shape2D_Perimeter", (None, "tumor", None, "original", "shape2D", "Perimeter")),
        ("T2_tumor_vs_edema_MedianContrast", ("T2", "tumor", "edema", None, "contrast", "MedianContrast")),
        ("T1CE_edema_kurtosis", ("T1CE", "edema", None, None, "directional", "kurtosis")),
        ("CBV_Ratio", ("CBV", "tumor", None, None, "ratio", "Ratio")),
        ("SWI_log_sigma_1_0_mm_3D_glcm_Id", ("SWI", "tumor", None, "log_sigma_1_0_mm_3D", "glcm", "Id")),
        ("CE_mask_with_T2_image_glcm_Id", (None, None, None, None, None, "CE_mask_with_T2_image_glcm_Id")),
        ("GLCM_contrast", (None, None, None, None, None, "GLCM_contrast")),
    ],
)
def test_a_name_splits_into_its_parts(name, parts):
    fields = ("sequence", "region", "versus", "image_type", "family", "feature")
    assert split_feature_name(name) == FeatureName(**dict(zip(fields, parts, strict=True)))


def test_options_take_names_as_people_write_them_and_refuse_what_columns_cannot_hold():
    options = ExtractOptions(regions={"Non-enhancing": [1, 3]}, rings="10,5.0", sequences="t1ce,r_cbv")
    assert (options.regions, options.rings, options.sequences) == ({"nonenhancing": "1,3"}, (5, 10), ("T1CE", "RCBV"))
    for wrong in (
        {"rings": 0},
        {"rings": 2.5},
        {"regions": {"ring5": 2}},
        {"regions": {"tumor": 1}},
        {"sequences": "T2*"},
    ):
        with pytest.raises(InputError):
            ExtractOptions(**wrong)
