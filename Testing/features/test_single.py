"""Settings, refusals and the invariances that studies rely on."""

import json
import sys
import tracemalloc

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad import extract_features
from brainrad.cli.main import main
from brainrad.core.errors import ImageError, InputError, LimitError, MaskError, MissingPackageError
from brainrad.core.recipe import PreprocessingSettings
from Testing.features.regions import agreeing_with, as_image, directional, oracle, study_features

# Whole numbers from 100 to 420, so that every tenth lies on an edge of 32 bins.
VOXELS = np.random.default_rng(0).integers(100, 421, (12, 24, 24)).astype(float)
INSIDE = np.zeros(VOXELS.shape, bool)
INSIDE[3:9, 4:20, 4:20] = True
IMAGE, MASK = as_image(VOXELS), as_image(INSIDE)
STUDY = PreprocessingSettings(spacing=(1, 1, 1), bin_count=32, normalize=True)
# No resampling; every third slice kept as it is; every voxel new.
SPACINGS = [(1, 1, 1), (1, 1, 3), (0.9, 0.9, 5.5)]


def _study(voxels, spacing, measure=study_features, texture=STUDY, **options):
    intensity = (np.median(voxels), 1 / voxels.std())
    return measure(as_image(voxels, spacing), as_image(INSIDE, spacing), texture, normalization=intensity, **options)


@pytest.mark.parametrize("measure", [study_features, directional])
@pytest.mark.parametrize("spacing", SPACINGS)
def test_a_study_does_not_depend_on_the_unit_of_intensity(spacing, measure):
    expected = agreeing_with(_study(VOXELS, spacing, measure), rel=1e-8)
    for factor in (1e-6, 0.37, np.pi, 1000):
        assert _study(VOXELS * factor, spacing, measure) == expected


def test_a_normalized_voxel_on_an_edge_goes_to_the_upper_bin():
    exact, found = extract_features(IMAGE, MASK, bin_count=32), _study(VOXELS * 0.37, (1, 1, 1))
    textures = [name for name in exact if "firstorder" not in name]
    assert [found[name] for name in textures] == pytest.approx([exact[name] for name in textures], rel=1e-12)


def test_a_study_normalizes_before_it_resamples():
    spacing = SPACINGS[2]
    scores = as_image((VOXELS - np.median(VOXELS)) / VOXELS.std(), spacing)
    expected = oracle(scores, as_image(INSIDE, spacing), bin_count=32, spacing=(1, 1, 1))
    assert _study(VOXELS.astype(np.int16), spacing) == agreeing_with(expected)


@pytest.mark.parametrize("texture", [STUDY, PreprocessingSettings(spacing=(1, 1, 1), bin_width=0.25)])
@pytest.mark.parametrize("spacing", SPACINGS)
def test_both_engines_give_a_study_the_same_row(spacing, texture):
    pytest.importorskip("radiomics")
    builtin = _study(VOXELS, spacing, texture=texture)
    assert _study(VOXELS, spacing, texture=texture, engine="pyradiomics") == agreeing_with(builtin)
    image, mask = as_image(VOXELS.astype(np.int16), spacing), as_image(INSIDE, spacing)
    raw = PreprocessingSettings(spacing=(1, 1, 1), bin_width=64)
    assert study_features(image, mask, raw, engine="pyradiomics") == agreeing_with(study_features(image, mask, raw))


def test_remembered_shape_features_follow_the_mask_and_the_spacing():
    volumes = [
        study_features(as_image(VOXELS, spacing), as_image(inside, spacing), PreprocessingSettings())[
            "original_shape_VoxelVolume"
        ]
        for inside, spacing in ((INSIDE, (1, 1, 1)), (INSIDE, (1, 1, 2)), (INSIDE & (VOXELS > 200), (1, 1, 2)))
    ]
    assert volumes == [INSIDE.sum(), 2 * INSIDE.sum(), 2 * (INSIDE & (VOXELS > 200)).sum()]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_undefined_voxels_in_the_region_are_refused_with_their_count(bad):
    voxels = VOXELS.copy()
    voxels[5, 8, 8:11] = bad
    with pytest.raises(ImageError, match=r"^3 of the region's 1,536 voxels"):
        extract_features(as_image(voxels), MASK, spacing=0.8)


def test_undefined_voxels_outside_the_region_never_reach_it():
    voxels = np.where(INSIDE, VOXELS, np.nan)
    assert extract_features(as_image(voxels), MASK) == extract_features(IMAGE, MASK)
    # Around a box, the nearest voxel of the region is its edge, repeated.
    repeated = np.pad(VOXELS[3:9, 4:20, 4:20], ((3, 3), (4, 4), (4, 4)), mode="edge")
    for spacing in SPACINGS:
        found, expected = (
            extract_features(as_image(each, spacing), as_image(INSIDE, spacing), spacing=1)
            for each in (voxels, repeated)
        )
        assert found == expected


def test_undefined_voxels_do_not_reach_the_region_in_pyradiomics_either():
    pytest.importorskip("radiomics")
    image = as_image(np.where(INSIDE, VOXELS, np.nan))
    builtin = extract_features(image, MASK, spacing=0.8)
    assert extract_features(image, MASK, spacing=0.8, engine="pyradiomics") == agreeing_with(builtin)


@pytest.mark.parametrize(
    ("voxels", "settings", "error", "message"),
    [
        (VOXELS * 1e-6, {}, ImageError, r"one gray level at a bin width of 25.*near 1e-05.*`bin_count`"),
        (VOXELS * 1e9, {}, LimitError, r"12,800,000,001 gray levels.*`bin_width`"),
        (VOXELS, {"bin_count": 5000}, LimitError, "bin count must be from 2 to 1,024"),
        (np.where(INSIDE, 7, VOXELS), {"bin_count": 32, "spacing": 0.7}, ImageError, "Every voxel of the region is 7"),
        (VOXELS, {"spacing": 0.001}, LimitError, "limit is 20,000,000.*`spacing`"),
        (VOXELS, {"spacing": 50}, MaskError, "Nothing of the region is left"),
        (VOXELS, {"bin_width": 0}, InputError, "`bin_width` must be"),
        (VOXELS, {"bin_width": np.nan}, InputError, "`bin_width` must be"),
        (VOXELS, {"bin_count": 2.5}, InputError, "`bin_count` must be"),
        (VOXELS, {"bin_count": 8, "bin_width": 5}, InputError, "not both"),
        (VOXELS, {"spacing": -1}, InputError, "`spacing` must be"),
        (VOXELS, {"spacing": (1, 1)}, InputError, "`spacing` must be"),
        (VOXELS, {"engine": "fast"}, InputError, "`engine` must be"),
        (VOXELS, {"params": "absent.yaml"}, InputError, "Cannot read the parameter file"),
        (VOXELS, {"params": "absent.yaml", "bin_width": 5}, InputError, "its own settings"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_memory_is_taken(voxels, settings, error, message):
    image = as_image(voxels)
    tracemalloc.start()
    with pytest.raises(error, match=message):
        extract_features(image, MASK, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def _only(*places):
    inside = np.zeros(VOXELS.shape, bool)
    for place in places:
        inside[place] = True
    return as_image(inside)


def test_one_slice_warns_on_its_own_and_is_refused_in_a_study():
    mask = _only(np.s_[5, 4:20, 4:20])
    with pytest.warns(UserWarning, match="one slice"):
        assert extract_features(IMAGE, mask)["original_shape_LeastAxisLength"] == 0
    with pytest.raises(MaskError, match="one slice"):
        study_features(IMAGE, mask, STUDY)


def test_tiny_regions_are_refused():
    with pytest.raises(MaskError, match="single voxel or line"):
        extract_features(IMAGE, _only(np.s_[5, 5, 4:20]))
    with pytest.raises(MaskError, match="single voxel or line"):
        extract_features(IMAGE, _only(np.s_[5, 5, 5]))
    with pytest.raises(MaskError, match="No two voxels"):
        extract_features(IMAGE, _only(np.s_[::3, ::3, ::3]))
    with pytest.raises(MaskError, match="encloses no volume"):
        extract_features(IMAGE, _only((0, 0, 0), (0, 4, 2), (1, 2, 1), (1, 3, 0), (1, 4, 1)))
    with pytest.raises(MaskError, match=r"has 8 voxels.*need 27"):
        study_features(IMAGE, _only(np.s_[4:6, 4:6, 4:6]), STUDY)


def test_memory_follows_the_region_and_not_the_volume():
    image, mask = (sitk.ConstantPad(each, (0, 0, 0), (400, 400, 60)) for each in (IMAGE, MASK))
    tracemalloc.start()
    study_features(image, mask, PreprocessingSettings(spacing=(0.7, 0.7, 0.7), bin_count=32), normalization=(0, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.GetNumberOfPixels() / 2


def test_a_mask_on_another_grid_is_mapped_through_space():
    flipped = sitk.DICOMOrient(MASK[2:22, 1:23, 2:11], "RAS")
    assert extract_features(IMAGE, flipped, spacing=0.8) == extract_features(IMAGE, MASK, spacing=0.8)
    assert extract_features(IMAGE, MASK[:21, :21, :10], spacing=0.8) == extract_features(IMAGE, MASK, spacing=0.8)
    flipped.SetOrigin(np.add(flipped.GetOrigin(), (12, 0, 0)))
    with pytest.raises(MaskError, match="outside"):
        extract_features(IMAGE, flipped)


def test_without_pyradiomics_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "radiomics.featureextractor", None)
    with pytest.raises(MissingPackageError, match="SlicerRadiomics"):
        extract_features(IMAGE, MASK, engine="pyradiomics")


PARAMS = """
setting: {binWidth: 20, label: 3}
imageType: {Original: {}, Wavelet: {}}
featureClass: {glcm: [Contrast]}
"""


def test_a_released_recipe_with_a_parameter_file_still_runs_pyradiomics(tmp_path):
    pytest.importorskip("radiomics")
    (tmp_path / "params.txt").write_text(PARAMS)
    found = extract_features(IMAGE, MASK, params=tmp_path / "params.txt")
    assert len(found) == 9
    assert "wavelet-LLH_glcm_Contrast" in found
    builtin = extract_features(IMAGE, MASK, bin_width=20)
    assert found["original_glcm_Contrast"] == pytest.approx(builtin["original_glcm_Contrast"])
    assert study_features(IMAGE, MASK, STUDY, params=PARAMS, engine="pyradiomics") == agreeing_with(found)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("setting: {binWdth: 5}", InputError, "binWdth"),
        ("setting: [", InputError, "parameter file"),
        ("", InputError, "parameter file"),
        ("setting: {binWidth: 0.001}", LimitError, "gray levels"),
        ("setting: {resampledPixelSpacing: [0.001, 0.001, 0.001]}", LimitError, "box"),
    ],
)
def test_a_bad_parameter_file_is_refused_with_the_cause(text, error, message):
    pytest.importorskip("radiomics")
    with pytest.raises(error, match=message):
        study_features(IMAGE, MASK, STUDY, params=text, engine="pyradiomics")


def test_the_command_prints_json_or_lines_and_one_message_for_bad_input(tmp_path, capsys):
    image, mask = str(tmp_path / "image.nrrd"), str(tmp_path / "mask.nrrd")
    sitk.WriteImage(IMAGE, image)
    sitk.WriteImage(MASK * 4 + _only(np.s_[1, 2:9, 2:9]), mask)
    assert main(["features", image, mask, "--segment", "4", "--bin-count", "8", "--spacing", "2,2,0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == extract_features(IMAGE, MASK, bin_count=8, spacing=(2, 2, 0))
    assert main(["features", image, mask, "--segment", "1"]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 107
    assert printed.err.startswith("Warning: The region lies in one slice")
    assert main(["features", image, mask, "--segment", "4", "--bin-width", "1000"]) == 2
    assert "one gray level" in capsys.readouterr().err
