"""Parameter files and image filters on the builtin engine."""

import csv
import gzip
import json
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad import extract_all_segments, extract_features
from brainrad.cli.main import main
from brainrad.core.errors import ImageError, InputError, LimitError, MaskError
from brainrad.core.options import RecipeOptions
from brainrad.core.parameters import FILTERS, named_filters
from brainrad.core.plain import to_plain
from brainrad.core.recipe import DEFAULT_RADIOMICS, Recipe
from brainrad.features.choices import with_engine_options
from brainrad.features.engine import glcm, resample, standard
from brainrad.features.engine.source import Intensities
from brainrad.features.engine.wavelet import wavelet_images
from brainrad.features.params_file import parse_parameters
from brainrad.features.row import measure
from brainrad.imaging.volume import Patch
from Testing.features.parameter_files import STORED, STORED_SEEDS, oracle, ours, random_case
from Testing.features.regions import agreeing_with, as_image, study_features
from Testing.imaging.heads import TEXTURES, case, head

VOXELS = np.random.default_rng(0).integers(100, 421, (14, 24, 25)).astype(np.int16)
LABELS = np.zeros(VOXELS.shape, np.uint8)
LABELS[4:10, 4:12, 4:20], LABELS[4:10, 13:20, 4:20], LABELS[1, 1, 1] = 1, 2, 3
IMAGE, MASK = as_image(VOXELS), as_image(LABELS == 1)
RECIPE = Recipe(sequences=("T2",), tumor_includes="tumor")


def _assert_same(found, expected):
    assert list(found) == list(expected)
    assert found == agreeing_with(expected)


@pytest.mark.parametrize("seed", STORED_SEEDS)
def test_random_parameter_files_give_the_stored_values_of_pyradiomics(seed, tmp_path):
    _assert_same(ours(*random_case(seed), tmp_path), json.loads(gzip.decompress(STORED.read_bytes()))[seed])


@pytest.mark.parametrize("seed", range(20, 48))
def test_random_parameter_files_agree_with_pyradiomics(seed, tmp_path):
    given = random_case(seed)
    expected = oracle(*given)
    _assert_same(ours(*given, tmp_path), expected)


def test_a_usual_file_for_mri_agrees_with_pyradiomics_on_a_real_scan(data, tmp_path):
    image, mask = (sitk.ReadImage(data / "mri/brain1" / name) for name in ("image.nrrd", "label.nrrd"))
    params = {
        "setting": {"normalize": True, "normalizeScale": 100, "resampledPixelSpacing": [2, 2, 2], "binWidth": 8},
        "imageType": {"Original": {}, "LoG": {"sigma": [3.0]}, "Wavelet": {}},
    }
    expected = oracle(image, mask, params)
    _assert_same(ours(image, mask, params, tmp_path), expected)


@pytest.mark.parametrize(("old", "new"), [((1, 1, 3), 1), ((1, 1, 1), 3), ((0.5, 0.5, 2), (0.5, 1, 2))])
@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_the_spline_around_a_region_has_the_last_bit_of_itk_on_the_whole_image(old, new, dtype, monkeypatch):
    voxels, inside = (
        np.random.default_rng(1).integers(0, 900, (14, 20, 130)).astype(dtype),
        np.zeros((14, 20, 130), bool),
    )
    inside[3:12, 4:16, 58:70] = True
    image, mask = as_image(voxels, old), as_image(inside, old)
    for each in (image, mask):
        each.SetOrigin((-90.3, 12.7, 5.1))
    found = extract_features(image, mask, spacing=new, bin_width=5, filters="gradient")
    monkeypatch.setattr(resample, "_rounds_as_itk", lambda: False)
    expected = extract_features(image, mask, spacing=new, bin_width=5, filters="gradient")
    assert found == agreeing_with(expected, rel=1e-9)


@pytest.mark.parametrize("wavelet", ["coif1", "db4", "sym8"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_wavelets_have_the_last_bit_of_pywavelets_up_to_the_edges_of_the_image(wavelet, dtype):
    pywt = pytest.importorskip("pywt")
    voxels = np.random.default_rng(0).normal(size=(6, 19, 20)).astype(dtype)
    settings = parse_parameters(f"imageType: {{Wavelet: {{wavelet: {wavelet}, start_level: 1}}}}").images[0]
    found = dict(wavelet_images(Intensities(voxels), Patch.of(np.ones(voxels.shape, bool)), settings))
    smooth = pywt.swtn(np.pad(voxels, [(0, 0), (0, 1), (0, 0)], "wrap"), wavelet, 1, axes=(2, 1, 0))[0]["aaa"]
    for name, band in pywt.swtn(smooth, wavelet, 1, axes=(2, 1, 0))[0].items():
        ours = found["wavelet-" + name.replace("a", "L").replace("d", "H")]
        # A build for ARM fuses each multiplication with its addition.
        assert np.abs(ours - band[:, :19].ravel()).max() <= (0 if platform.machine() in ("x86_64", "AMD64") else 1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_images_that_are_counted_together_have_the_features_of_each_alone(seed, monkeypatch, tmp_path):
    given = random_case(8 * seed + seed % 2)
    together = ours(*given, tmp_path)
    monkeypatch.setattr(standard, "_BATCH_CELLS", 0)
    _assert_same(together, ours(*given, tmp_path))


@pytest.mark.parametrize("symmetric", [True, False])
def test_mcc_is_the_same_by_either_solver(symmetric, monkeypatch):
    pairs = np.random.default_rng(0).poisson(0.2, (3, 60, 60))
    # Two groups of levels that never meet, and levels that are independent.
    pairs[1, :30, 30:] = pairs[1, 30:, :30] = 0
    pairs[2] = 1
    matrices = glcm.Glcm(pairs, pairs.sum(axis=1), symmetric=symmetric)
    dense = matrices.second_eigenvalue()
    monkeypatch.setattr(glcm, "_MOST_DENSE_LEVELS", 10)
    assert matrices.second_eigenvalue() == pytest.approx(dense, abs=1e-7)
    assert dense[1:] == pytest.approx([1, 0], abs=1e-9)


def test_filters_are_a_short_parameter_file(tmp_path):
    params = {"imageType": {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [2.0, 3.0, 4.0, 5.0]}}}
    found = extract_features(IMAGE, MASK, filters="LoG, wavelet")
    assert len(found) == 14 + 13 * 93
    assert found == ours(IMAGE, MASK, params, tmp_path)
    with pytest.raises(InputError, match="`filters` has no gabor"):
        extract_features(IMAGE, MASK, filters="gabor")


def test_both_engines_give_the_same_filtered_features():
    pytest.importorskip("radiomics")
    options = {"filters": "log,square", "spacing": 1.5}
    _assert_same(
        extract_features(IMAGE, MASK, **options), extract_features(IMAGE, MASK, engine="pyradiomics", **options)
    )
    options = {"normalization": (250, 0.01), "filters": named_filters("gradient")}
    expected = study_features(IMAGE, MASK, DEFAULT_RADIOMICS, engine="pyradiomics", **options)
    _assert_same(study_features(IMAGE, MASK, DEFAULT_RADIOMICS, **options), expected)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.9, 0.9, 3), (0.5, 0.5, 2)])
def test_filters_in_a_study_leave_its_features_and_ignore_the_unit_of_intensity(spacing):
    def measured(factor, filters):
        image, mask = as_image(VOXELS * factor, spacing), as_image(LABELS == 1, spacing)
        return study_features(image, mask, DEFAULT_RADIOMICS, (250 * factor, 0.01 / factor), filters=filters)

    filters = (FILTERS["wavelet"], replace(FILTERS["log"], sigma=(2.0,)))
    found = measured(1.0, filters)
    assert {name: found[name] for name in list(found)[:107]} == measured(1.0, ())
    assert measured(0.37, filters) == agreeing_with(found)


def test_a_study_filters_the_normalized_image_as_pyradiomics_would(tmp_path):
    image, mask = as_image((VOXELS - 250) * 0.01, (0.8, 1, 2)), as_image(LABELS == 1, (0.8, 1, 2))
    setting = {"binCount": 32, "resampledPixelSpacing": [1, 1, 1], "padDistance": 10}
    expected = ours(image, mask, {"setting": setting, "imageType": {"LoG": {"sigma": [5.0]}}}, tmp_path)
    found = study_features(image, mask, DEFAULT_RADIOMICS, (0, 1), filters=(replace(FILTERS["log"], sigma=(5.0,)),))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6, abs=1e-7)


def test_a_stored_recipe_is_measured_without_the_packages_that_read_its_file(tmp_path):
    (path := tmp_path / "params.yaml").write_text(
        "imageType:\n  Wavelet: {wavelet: db2}\n  LoG: {sigma: [1, 2.0]}\n  LBP2D: {binWidth: 1}\n"
        "featureClass:\n  glcm: [Contrast]\nsetting:\n  binWidth: 2.5e1\n"
    )
    recipe = with_engine_options(RECIPE, RecipeOptions(params=path))
    script = """if True:
        import json, sys
        sys.modules.update(dict.fromkeys(["yaml", "pywt", "skimage", "radiomics"]))
        import numpy as np
        from brainrad.core.plain import from_plain
        from brainrad.core.recipe import Recipe
        from brainrad.features.radiomics import SequenceRadiomics
        from brainrad.imaging.volume import Patch, Volume
        recipe, voxels, labels = json.load(sys.stdin)
        features = SequenceRadiomics(Volume(np.array(voxels), np.eye(4)), from_plain(Recipe, recipe)).features
        print(json.dumps(features(Patch.of(np.array(labels) == 1))))
    """
    given = json.dumps([to_plain(recipe), VOXELS.tolist(), LABELS.tolist()])
    found = json.loads(
        subprocess.run([sys.executable, "-c", script], input=given, text=True, capture_output=True, check=True).stdout
    )
    assert found == agreeing_with(extract_features(IMAGE, MASK, params=path))
    assert {"log-sigma-1-mm-3D_glcm_Contrast", "log-sigma-2-0-mm-3D_glcm_Contrast"} < found.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("setting: [", "not YAML or JSON at line 1"),
        ("just words", "names with their values"),
        ("settings: {binWidth: 5}", "has settings under the top level.*Write setting,"),
        ("setting: {binwidth: 5}", "has binwidth under setting.*Write binWidth"),
        ("setting: {binWidth: 0}", "binWidth as 0, and it must be a number above 0"),
        ("setting: {binCount: 2.5}", "binCount as 2.5"),
        ("setting: {normalize: 1}", "true or false"),
        ("setting: {resampledPixelSpacing: [1, 1]}", "list of three"),
        ("setting: {interpolator: cubic}", "sitkBSpline"),
        ("setting: {binWidth: 5}\nsetting: {binCount: 5}", "has setting twice"),
        ('{"setting": {"label": 1, "label": 2}}', "has label twice"),
        ("voxelSetting: {kernelRadius: 2}", "voxelSetting, and voxel-based maps are not supported"),
        ("imageType: {LBP3D: {}}", "has LBP3D"),
        ("imageType: {LoG: {}}", "LoG without sigma"),
        ("imageType: {Wavelet: {wavelet: morl}}", "wavelet as morl"),
        ("imageType: {Original: {normalize: true}}", "normalize under Original, where it has no effect"),
        ("featureClass: {glcm: [Contrst]}", "has Contrst under glcm.*Write Contrast"),
        ("featureClass: {glcm: Contrast}", "list of features under glcm"),
        ("featureClass: {shape2D: }", "no features.*needs force2D"),
    ],
)
def test_what_a_file_cannot_mean_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        parse_parameters(text)


def test_features_that_pyradiomics_has_removed_are_named_in_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no values for glcm Homogeneity1"):
        found = ours(IMAGE, MASK, {"featureClass": {"glcm": ["Homogeneity1", "Id"]}}, tmp_path)
    assert list(found) == ["original_glcm_Id"]


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"setting": {"minimumROISize": 768}}, MaskError, "has 768 voxels.*minimumROISize"),
        ({"setting": {"resegmentRange": [500]}}, MaskError, "resegmentRange leaves 0"),
        ({"setting": {"force2D": True}}, MaskError, "shape2D needs a region in one slice"),
        ({"imageType": {"LoG": {"sigma": [40]}}}, ImageError, "too small for a LoG filter of 40 mm"),
        ({"imageType": {"Square": {"binWidth": 0.01}}}, LimitError, "square image has .* gray levels"),
    ],
)
def test_a_region_that_does_not_suit_the_file_is_refused(params, error, message, tmp_path):
    with pytest.raises(error, match=message):
        ours(IMAGE, MASK, params, tmp_path)


def test_undefined_voxels_outside_the_region_spoil_no_filter(tmp_path):
    voxels = VOXELS.astype(float)
    voxels[3, 5:9, 5:9] = np.nan
    images = {"Wavelet": {}, "LoG": {"sigma": [1]}, "Gradient": {}, "Logarithm": {}}
    found = ours(as_image(voxels), MASK, {"setting": {"normalize": True, "binCount": 8}, "imageType": images}, tmp_path)
    assert np.isfinite(list(found.values())).all()


def test_the_label_of_a_file_chooses_among_segments_unless_one_is_named(tmp_path):
    params = {"setting": {"label": 2}, "featureClass": {"shape": ["VoxelVolume"]}}
    with pytest.warns(UserWarning, match="only 2 was measured"):
        assert ours(IMAGE, as_image(LABELS), params, tmp_path) == {"original_shape_VoxelVolume": 672}
    assert ours(IMAGE, as_image(LABELS), params, tmp_path, segment=1) == {"original_shape_VoxelVolume": 768}


def test_every_segment_gets_a_row_and_one_that_is_too_small_says_why(tmp_path, capsys):
    with pytest.warns(UserWarning, match="Segment 3: .*single voxel"):
        rows = extract_all_segments(IMAGE, as_image(LABELS))
    assert rows[:2] == [{"segment": str(n), **extract_features(IMAGE, as_image(n == LABELS))} for n in (1, 2)]
    assert list(rows[2]) == ["segment", "problem"]

    image, mask, out = (str(tmp_path / name) for name in ("image.nrrd", "mask.nrrd", "out.csv"))
    sitk.WriteImage(IMAGE, image)
    sitk.WriteImage(as_image(LABELS), mask)
    command = ["features", image, mask, "--all-segments", "--out", out]
    assert main(command) == 0
    with open(out, encoding="utf-8-sig") as file:
        saved = list(csv.DictReader(file))
    assert [row["segment"] for row in saved] == ["1", "2", "3"]
    assert float(saved[1]["original_glcm_Contrast"]) == rows[1]["original_glcm_Contrast"]
    assert main(command) != 0
    assert "already exists" in capsys.readouterr().err


def test_a_prediction_measures_only_the_filtered_images_that_it_needs():
    recipe = replace(TEXTURES, sequences=("T2",), filters=named_filters("wavelet,log,gradient"))
    patient, needed = case({"T2": head("T2")}), ["T2_wavelet-LHL_glcm_Id", "T2_log-sigma-3-0-mm-3D_firstorder_Mean"]
    every, some = measure(patient, recipe).features, measure(patient, recipe, [*needed, "T1_gradient_glcm_Id"]).features
    assert {name.split("_")[1] for name in some} == {"original", "wavelet-LHL", "log-sigma-3-0-mm-3D"}
    assert some == pytest.approx({name: every[name] for name in some}, rel=1e-9)
