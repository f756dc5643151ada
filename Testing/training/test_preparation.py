from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import pywt
from scipy import stats

from brainrad.studies.search import WAVELET_BANKS, Search
from brainrad.training.cohort_split import split_cohort
from brainrad.training.fit import FitSettings, Fitter
from brainrad.training.prepare import fit_combat, prepare
from brainrad.training.screening import mrmr, screened_clinical, stable_columns
from brainrad.training.wavelets import arrange, wavelet_step
from Testing.training.cohorts import LASSO_ONLY, labels, table, with_clinical


def dataset(source):
    return split_cohort(source, LASSO_ONLY).train


def three_sites():
    rng, site = np.random.RandomState(1), np.repeat([0, 1, 2], [8, 12, 10])
    return rng.normal(size=(30, 5)) * rng.uniform(0.5, 2, (3, 5))[site] + rng.normal(size=(3, 5))[site] + 10, site


def test_combat_matches_neurocombat():
    x, site = three_sites()
    # neuroCombat 0.2.12 with its defaults; a patient of each site.
    theirs = [
        [11.48183, 8.95845, 9.87064, 9.83682, 10.90429],
        [10.43215, 8.83046, 8.38702, 10.34419, 9.35809],
        [11.36501, 10.99721, 10.61781, 8.99495, 10.83773],
    ]
    ours = fit_combat(x, site, sites=3, columns=np.ones(5, bool)).apply(np.column_stack([x, site]))
    np.testing.assert_allclose(ours[[0, 10, 25]], theirs, atol=1e-5)


def test_combat_leaves_unknown_sites_and_other_columns_as_measured():
    x, site = three_sites()
    step = fit_combat(x, site, sites=4, columns=np.arange(5) > 0)
    assert np.array_equal(step.apply(np.column_stack([x, site]))[:, 0], x[:, 0])
    for unknown in (3, np.nan):
        assert np.array_equal(step.apply(np.column_stack([x, np.full(30, unknown)])), x)


def wavelet_outputs(signal, bank):
    approximation, details = pywt.dwt2(signal, bank, mode="symmetric")
    outputs = []
    for c in (band.ravel() for band in (approximation, *details)):
        outputs += [c.max(), c.min(), c.mean(), np.median(c), c.std(), stats.entropy(c**2, base=2), np.sum(c**2)]
    for line in (stats.linregress(approximation.ravel(), band.ravel()) for band in details):
        outputs += [line.slope, line.stderr]
    return [*outputs, np.sum(signal**2), np.abs(np.diff(signal.ravel())).sum()]


@pytest.mark.parametrize("shape", [(4, 7), (3, 4)])
def test_the_36_outputs_match_pywavelets_for_all_31_banks(shape):
    assert len(set(WAVELET_BANKS)) == 31
    signals = np.random.default_rng(0).normal(size=(2, *shape))
    for bank in WAVELET_BANKS:
        ours = wavelet_step(bank, np.arange(signals[0].size).reshape(shape)).apply(signals.reshape(2, -1))
        np.testing.assert_allclose(ours, [wavelet_outputs(signal, bank) for signal in signals], atol=1e-8)


def test_the_layout_is_sequences_by_the_selected_names_with_zero_for_unstable_features():
    names = ["T2_b", "T1_a", "T1_b", "T2_a", "T1_c", "T2_c", "other"]
    assert arrange(names, selected=[0, 4, 6], ranked=[0, 1, 2, 3, 4, 6]).tolist() == [[2, 4], [0, -1]]
    assert arrange(names, selected=[0, 2], ranked=[2, 0, 5, 1, 3, 4]).tolist() == [[2, 4], [0, 5]]


def test_wavelet_outputs_do_not_blow_up_rounding_with_two_sequences():
    source = table(features=8)
    data = dataset(replace(source, roles=replace(source.roles, imaging=source.imaging[:4])))
    fitter = Fitter(data, FitSettings(search=Search()))
    for view in map(fitter.view, WAVELET_BANKS):
        np.testing.assert_allclose(view.apply(fitter.z * (1 + 1e-13)), view.apply(fitter.z), atol=1e-6)


def test_missing_values_are_filled_from_the_training_patients_alone():
    source = with_clinical(table(), sex=["f"] * 45 + ["m"] * 14 + [np.nan])
    source.frame.iloc[-1, 2] = np.nan
    data = dataset(source)
    preparation = prepare(data.take(np.arange(10, 50)))
    filled = preparation.apply(data)[-1] * preparation.scale.sd + preparation.scale.mean
    assert data.columns[-1].name == "sex = m"
    assert filled[[0, -1]] == pytest.approx([np.sort(data.x[10:50, 0])[18:22].mean(), 5 / 40])


def reread(source, reader, noisy, patients=30):
    rows = source.frame[:patients].assign(reader=reader)
    rows[source.imaging[noisy]] += 3 * np.random.default_rng(noisy).normal(size=patients)
    return rows


def test_a_feature_must_be_stable_within_and_between_readers_and_under_mask_changes():
    source = table(features=8, reader="A")
    others = [reread(source, "A#2", 0), reread(source, "B", 1), reread(source, "perturbed#1", 2)]
    data = dataset(replace(source, frame=pd.concat([source.frame, *others], ignore_index=True)))
    assert list(data.readings) == ["between readers A, B", "within reader A", "under small changes of the mask"]
    assert np.array_equal(data.x, dataset(source).x)
    assert stable_columns(data, np.arange(8), 0.75).tolist() == [3, 4, 5, 6, 7]
    # These patients were read once, so among them nothing speaks against any feature.
    assert len(stable_columns(data.take(np.arange(30, 60)), np.arange(8), 0.75)) == 8


def test_mrmr_passes_over_a_copy_of_a_chosen_feature():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 400))
    z = np.column_stack([noise, a, a + 0.1 * rng.normal(size=400), b])
    first, second = mrmr(z, (2 * a + b > 0).astype(int), count=2)
    assert first in (1, 2)
    assert second == 3


def test_clinical_screening_keeps_what_differs_with_all_its_levels():
    source, rng = table(), np.random.default_rng(0)
    y = labels(source)
    subtype = np.where(rng.random(60) < 0.2 + 0.6 * y, "c", rng.choice(["a", "b"], 60))
    data = dataset(with_clinical(source, age=5 + y + rng.random(60) * 2, weight=rng.random(60), subtype=subtype))
    assert [data.columns[c].name for c in screened_clinical(data)] == ["age", "subtype = a", "subtype = b"]
