import gzip
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

from brainrad.core.errors import MaskError
from brainrad.core.recipe import PreprocessingSettings
from Testing.features.regions import as_image, directional, oracle

WIDTH_ONE = PreprocessingSettings(bin_width=1)
STEPS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}


def _levels(seed, shape=(3, 19, 22)):
    """Gray levels from 1, with 0 outside the region."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(1, 3 + seed, shape) * (rng.random(shape) < 0.8)
    # A gap that is narrower or wider than the offsets.
    return np.insert(levels, [10] * 2 * seed, 0, axis=1).astype(np.int16)


def _features(levels):
    return directional(as_image(levels), as_image(levels > 0), WIDTH_ONE)


def _brute_force(levels, dy, dx):
    at = {tuple(place): int(levels[tuple(place)]) for place in np.argwhere(levels)}
    pairs, runs = np.zeros((levels.max(), levels.max())), []
    for (z, y, x), level in at.items():
        if other := at.get((z, y + dy, x + dx)):
            pairs[level - 1, other - 1] += 1
            pairs[other - 1, level - 1] += 1
        if at.get((z, y - dy, x - dx)) != level:
            length = 1
            while at.get((z, y + length * dy, x + length * dx)) == level:
                length += 1
            runs.append((level, length))
    p = pairs / pairs.sum()
    i, j = np.indices(p.shape)
    mean, sums = (i * p).sum(), p.sum(axis=0)
    g, r = np.array(runs, float).T
    return {
        "ClusterProminence": ((i + j - 2 * mean) ** 4 * p).sum(),
        "ClusterShade": ((i + j - 2 * mean) ** 3 * p).sum(),
        "Correlation": ((i - mean) * (j - mean) * p).sum() / ((i - mean) ** 2 * p).sum(),
        "GLCMEnergy": (p**2).sum(),
        "GLCMEntropy": -(p[p > 0] * np.log2(p[p > 0])).sum(),
        "HaralickCorrelation": ((i * j * p).sum() - sums.mean() ** 2) / sums.var(),
        "Inertia": ((i - j) ** 2 * p).sum(),
        "InverseDifferenceMoment": (p / (1 + (i - j) ** 2)).sum(),
        "GreyLevelNonuniformity": sum(n**2 for n in Counter(g).values()) / len(runs),
        "RunLengthNonuniformity": sum(n**2 for n in Counter(r).values()) / len(runs),
        "HighGreyLevelRunEmphasis": np.mean(g**2),
        "LowGreyLevelRunEmphasis": np.mean(1 / g**2),
        "LongRunEmphasis": np.mean(r**2),
        "ShortRunEmphasis": np.mean(1 / r**2),
        "LongRunHighGreyLevelEmphasis": np.mean(r**2 * g**2),
        "LongRunLowGreyLevelEmphasis": np.mean(r**2 / g**2),
        "ShortRunHighGreyLevelEmphasis": np.mean(g**2 / r**2),
        "ShortRunLowGreyLevelEmphasis": np.mean(1 / (r * g) ** 2),
    }


@pytest.mark.parametrize("seed", range(1, 7))
def test_all_324_match_a_voxel_by_voxel_count(seed):
    levels, expected = _levels(seed), {}
    for offset in (1, 4, 7):
        by_angle = {angle: _brute_force(levels, dy * offset, dx * offset) for angle, (dy, dx) in STEPS.items()}
        for name in by_angle[0]:
            values = [found[name] for found in by_angle.values()]
            expected |= {f"{name}_angle{angle}_offset{offset}": found[name] for angle, found in by_angle.items()}
            expected[f"{name}_AllDirection_offset{offset}"] = np.mean(values)
            expected[f"{name}_AllDirection_offset{offset}_SD"] = np.var(values)
    found = _features(levels)
    assert len(expected) == 324
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("offset", [1, 4, 7])
def test_angles_match_the_matrices_of_pyradiomics(offset):
    pytest.importorskip("radiomics")
    from radiomics import cMatrices, glcm, glrlm

    levels = _levels(4)
    found, image, mask = _features(levels), as_image(levels), as_image(levels > 0)
    settings = {"binWidth": 1, "force2D": True, "distances": [offset]}
    pairs = glcm.RadiomicsGLCM(image, mask, **settings)
    pairs._initCalculation()
    # At a distance it also takes the directions between our four.
    steps = cMatrices.generate_angles(np.array(levels.shape), np.array([offset]), False, True, 0).tolist()
    i, j = np.indices(pairs.P_glcm.shape[1:3])
    for angle, (dy, dx) in STEPS.items():
        (index,) = (steps.index(s) for sign in (offset, -offset) if (s := [0, sign * dy, sign * dx]) in steps)
        contrast = (pairs.P_glcm[0, :, :, index] * (i - j) ** 2).sum()
        assert found[f"Inertia_angle{angle}_offset{offset}"] == pytest.approx(contrast)
    if offset == 1:
        runs = glrlm.RadiomicsGLRLM(image, mask, **settings).execute()
        assert found["RunLengthNonuniformity_AllDirection_offset1"] == pytest.approx(runs["RunLengthNonUniformity"])
        assert found["GLCMEntropy_AllDirection_offset1"] == pytest.approx(pairs.execute()["JointEntropy"])


def test_the_two_other_features_of_the_rad_score_are_those_of_pyradiomics():
    levels = _levels(5)
    expected, found = oracle(as_image(levels), as_image(levels > 0), bin_width=1), _features(levels)
    assert found["kurtosis"] == pytest.approx(expected["original_firstorder_Kurtosis"])
    assert found["IntensityVariability"] == pytest.approx(expected["original_glszm_GrayLevelNonUniformity"])


def test_the_names_are_those_of_a_real_export(data):
    with gzip.open(data / "tables/Li2020.csv.gz", "rt") as file:
        columns = file.readline().strip().split(",")
    expected = {name for name in columns if "_offset" in name} | {"kurtosis", "IntensityVariability"}
    assert set(_features(_levels(1))) == expected <= set(columns)


@pytest.mark.parametrize("feature", ["ShortRunHighGreyLevelEmphasis", "ClusterShade"])
def test_the_spread_over_the_angles_is_the_variance_as_in_a_real_export(data, feature):
    export = pd.read_csv(data / "tables/Li2020.csv.gz")
    names = [f"{feature}_angle{angle}_offset7" for angle in STEPS]
    z, mean, spread = export[names].to_numpy(), *(f"{feature}_AllDirection_offset7{end}" for end in ("", "_SD"))
    # The export is z-scored. The mean over the angles gives their scales back, and their means enter linearly.
    scaled = z * np.linalg.lstsq(z, export[mean], rcond=None)[0]
    terms = np.column_stack([scaled.var(axis=1), z, np.ones(len(z))])
    fitted = terms @ np.linalg.lstsq(terms, export[spread], rcond=None)[0]
    assert np.corrcoef(fitted, export[spread])[0, 1] > 0.99999
    ours = _features(_levels(3))
    assert ours[spread] == pytest.approx(np.var([ours[name] for name in names]))


def test_a_region_narrower_than_the_largest_offset_is_refused():
    with pytest.raises(MaskError, match=r"too small.*7 apart"):
        _features(_levels(2, (3, 20, 7)))


def test_a_left_right_mirror_swaps_the_diagonals():
    levels = _levels(3)
    image = sitk.Flip(as_image(levels), (True, False, False))
    found, mirrored = _features(levels), directional(image, image > 0, WIDTH_ONE)
    assert mirrored["Inertia_angle45_offset4"] == found["Inertia_angle135_offset4"] != found["Inertia_angle45_offset4"]
