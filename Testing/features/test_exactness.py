"""The builtin engine against PyRadiomics and IBSI."""

import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.distance import pdist

from brainrad import extract_features
from brainrad.features.engine.diameters import diameters
from Testing.features.regions import STORED, agreeing_with, as_image, oracle, random_region

pytestmark = pytest.mark.filterwarnings("ignore:The region lies in one slice")


@pytest.mark.parametrize("number", range(6))
def test_real_scans_give_the_reference_values_in_their_order(data, number):
    case = json.loads((data / "pyradiomics_reference.json").read_text())["cases"][number]
    settings = case["settings"]
    found = extract_features(
        data / case["image"],
        data / case["mask"],
        segment=case["label"],
        bin_width=settings.get("binWidth"),
        bin_count=settings.get("binCount"),
        spacing=settings.get("resampledPixelSpacing"),
    )
    assert list(found) == list(case["features"])
    assert found == agreeing_with(case["features"], rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_random_regions_give_the_stored_values_of_pyradiomics(seed):
    image, mask, settings = random_region(seed)
    stored = {name: values[seed] for name, values in json.loads(STORED.read_text()).items()}
    assert extract_features(image, mask, **settings) == agreeing_with(stored)


@pytest.mark.parametrize("seed", range(150))
def test_random_regions_agree_with_pyradiomics(seed):
    image, mask, settings = random_region(seed)
    expected = oracle(image, mask, **settings)
    assert extract_features(image, mask, **settings) == agreeing_with(expected)


def _noise(shape, dtype=np.int16, high=1000):
    return np.random.default_rng(0).integers(0, high, shape).astype(dtype)


def _marked(shape, *places):
    mask = np.zeros(shape, bool)
    for place in places:
        mask[place] = True
    return mask


CUBE = _marked((9, 12, 12), np.s_[2:7, 2:10, 2:10])
ONE_MM = {"spacing": (1, 1, 1)}
SPECIAL = {
    "every third new slice is an old one": (_noise(CUBE.shape), CUBE, (1, 1, 3), ONE_MM),
    "the same in float64": (_noise(CUBE.shape, float), CUBE, (1, 1, 3), ONE_MM),
    "the spacing is the target but for rounding": (_noise(CUBE.shape), CUBE, (1, 1.000001, 1), ONE_MM),
    "the spline overshoots the pixel type": (
        _noise(CUBE.shape, np.uint8, 2) * np.uint8(255),
        CUBE,
        (1.7, 1.7, 2.9),
        {"bin_count": 16, **ONE_MM},
    ),
    "a wide flat area": (
        np.where(np.arange(90) < 80, 300, _noise((8, 8, 90))).astype(np.int16),
        _marked((8, 8, 90), np.s_[2:6, 2:6, 5:88]),
        (0.9, 0.9, 2.2),
        ONE_MM,
    ),
    "the image reaches far beyond the region": (
        _noise((70, 70, 70)),
        _marked((70, 70, 70), np.s_[31:37, 30:38, 32:39]),
        (0.8, 0.9, 1.7),
        ONE_MM,
    ),
    "tenths on edges a tenth apart": (_noise(CUBE.shape, float, 40) / 10, CUBE, (1, 1, 1), {"bin_width": 0.1}),
    "the same in float32": (_noise(CUBE.shape, np.float32, 40) / 10, CUBE, (1, 1, 1), {"bin_width": 0.1}),
    "tenths in 13 bins": (_noise(CUBE.shape, np.float32, 40) / 10, CUBE, (1, 1, 1), {"bin_count": 13}),
    "more than 255 levels": (_noise(CUBE.shape, high=270), CUBE, (1, 1, 1), {"bin_width": 1}),
    "runs longer than 255": (
        _noise((4, 4, 1)).repeat(300, axis=2),
        _marked((4, 4, 300), np.s_[1:, 1:]),
        (1, 1, 1),
        {"bin_width": 200},
    ),
    "directions that hold two voxels but no neighbors": (
        _noise((7, 7, 7)),
        _marked((7, 7, 7), np.s_[1, 1:3, 1:5], np.s_[4, 1:3, 1:3]),
        (1, 1, 1),
        {},
    ),
}


@pytest.mark.parametrize("name", SPECIAL)
def test_hard_cases_agree_with_pyradiomics(name):
    voxels, inside, spacing, settings = SPECIAL[name]
    image, mask = as_image(voxels, spacing), as_image(inside, spacing)
    expected = oracle(image, mask, **settings)
    assert extract_features(image, mask, **settings) == agreeing_with(expected)


def test_a_mask_whose_header_differs_by_rounding_sets_the_grid_as_in_pyradiomics():
    image, mask = as_image(_noise(CUBE.shape, float), (0.9, 0.9, 5.5)), as_image(CUBE, (0.9, 0.9, 5.5))
    mask.SetDirection(sitk.Euler3DTransform((0, 0, 0), 2e-8, -3e-8, 1e-8).GetMatrix())
    expected = oracle(image, mask, **ONE_MM)
    assert extract_features(image, mask, **ONE_MM) == agreeing_with(expected, rel=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_diameters_are_the_largest_of_all_pairs(seed):
    padded = np.pad(sitk.GetArrayFromImage(random_region(seed)[1]) > 0, 1)
    spacing = np.array([2.5, 0.7, 1.1])
    vertices = np.vstack([np.argwhere(np.diff(padded, axis=a)) + np.eye(3)[a] / 2 for a in range(3)]) * spacing
    planar = [max(pdist(vertices[along == at]).max(initial=0) for at in set(along)) for along in vertices.T]
    assert diameters(padded, spacing) == pytest.approx([*planar, pdist(vertices).max()])


# Our names by family, each with IBSI's tag.
IBSI = {
    ("shape", "morph_{}"): """MeshVolume volume VoxelVolume vol_approx SurfaceArea area_mesh SurfaceVolumeRatio av
        Sphericity sphericity Maximum3DDiameter diam Elongation pca_elongation Flatness pca_flatness
        MajorAxisLength pca_maj_axis MinorAxisLength pca_min_axis LeastAxisLength pca_least_axis""",
    ("firstorder", "stat_{}"): """Mean mean Variance var Skewness skew Kurtosis kurt Median median Minimum min
        10Percentile p10 90Percentile p90 Maximum max InterquartileRange iqr Range range MeanAbsoluteDeviation mad
        RobustMeanAbsoluteDeviation rmad Energy energy RootMeanSquared rms""",
    ("firstorder", "ih_{}"): "Entropy entropy Uniformity uniformity",
    ("glcm", "cm_{}_3D_avg"): """MaximumProbability joint_max JointAverage joint_avg SumSquares joint_var
        JointEntropy joint_entr DifferenceAverage diff_avg DifferenceVariance diff_var DifferenceEntropy diff_entr
        SumAverage sum_avg SumEntropy sum_entr JointEnergy energy Contrast contrast Id inv_diff Idn inv_diff_norm
        Idm inv_diff_mom Idmn inv_diff_mom_norm InverseVariance inv_var Correlation corr Autocorrelation auto_corr
        ClusterTendency clust_tend ClusterShade clust_shade ClusterProminence clust_prom Imc1 info_corr1
        Imc2 info_corr2""",
    ("glrlm", "rlm_{}_3D_avg"): """ShortRunEmphasis sre LongRunEmphasis lre LowGrayLevelRunEmphasis lgre
        HighGrayLevelRunEmphasis hgre ShortRunLowGrayLevelEmphasis srlge ShortRunHighGrayLevelEmphasis srhge
        LongRunLowGrayLevelEmphasis lrlge LongRunHighGrayLevelEmphasis lrhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm RunLengthNonUniformity rlnu RunPercentage r_perc
        RunLengthNonUniformityNormalized rlnu_norm GrayLevelVariance gl_var RunVariance rl_var RunEntropy rl_entr""",
    ("glszm", "szm_{}_3D"): """SmallAreaEmphasis sze LargeAreaEmphasis lze LowGrayLevelZoneEmphasis lgze
        HighGrayLevelZoneEmphasis hgze SmallAreaLowGrayLevelEmphasis szlge SmallAreaHighGrayLevelEmphasis szhge
        LargeAreaLowGrayLevelEmphasis lzlge LargeAreaHighGrayLevelEmphasis lzhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm SizeZoneNonUniformity zsnu ZonePercentage z_perc
        SizeZoneNonUniformityNormalized zsnu_norm GrayLevelVariance gl_var ZoneVariance zs_var ZoneEntropy zs_entr""",
    ("gldm", "ngl_{}_3D"): """SmallDependenceEmphasis lde LargeDependenceEmphasis hde LowGrayLevelEmphasis lgce
        HighGrayLevelEmphasis hgce SmallDependenceLowGrayLevelEmphasis ldlge GrayLevelNonUniformity glnu
        SmallDependenceHighGrayLevelEmphasis ldhge LargeDependenceLowGrayLevelEmphasis hdlge
        LargeDependenceHighGrayLevelEmphasis hdhge DependenceNonUniformity dcnu DependenceEntropy dc_entr
        DependenceNonUniformityNormalized dcnu_norm GrayLevelVariance gl_var DependenceVariance dc_var""",
    ("ngtdm", "ngt_{}_3D"): "Coarseness coarseness Contrast contrast Busyness busyness Complexity complexity "
    "Strength strength",
}


def test_the_ibsi_phantom_gives_the_published_values(data):
    found = extract_features(data / "ibsi/phantom.nii.gz", data / "ibsi/mask.nii.gz", bin_width=1)
    # IBSI takes the excess kurtosis, and divides the covariance of the phantom's 74 positions by 73.
    found["original_firstorder_Kurtosis"] -= 3
    for axis in ("Major", "Minor", "Least"):
        found[f"original_shape_{axis}AxisLength"] *= np.sqrt(74 / 73)
    with open(data / "ibsi/reference_values.csv", encoding="utf-8-sig") as file:
        published = {row["tag"]: row for row in csv.DictReader(file)}
    compared, wrong = 0, []
    for (family, pattern), text in IBSI.items():
        words = text.split()
        for name, tag in zip(words[::2], words[1::2], strict=True):
            row = published[pattern.format(tag)]
            # IBSI gives three significant digits.
            rounded = float(f"{found[f'original_{family}_{name}']:.3g}")
            compared += 1
            if abs(rounded - float(row["reference value"])) > float(row["tolerance"]) + 1e-12:
                wrong.append((name, rounded, row["reference value"]))
    assert (compared, wrong) == (102, [])
