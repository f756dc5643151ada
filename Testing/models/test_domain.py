from dataclasses import replace

import numpy as np
import pytest

from brainrad.models.inputs import Input
from brainrad.models.pipeline import Pipeline
from brainrad.models.steps import Select
from brainrad.studies.shipped import load_model
from brainrad.training.export import export
from Testing.models.estimators import cohort, estimator, model_of
from Testing.models.simulated_ratios import SWAPS, draw, real_tables, share_outside, trained, turned_away

MEDULLOBLASTOMA = np.array([[0.8, 1.33, 1.14, 1.23, 1.31, 0.92]])


@pytest.mark.parametrize("kind", ["shipped", "trained"])
def test_ordinary_patients_are_in_range_and_swapped_ones_are_not(kind):
    rng = np.random.default_rng(0)
    model = load_model("posterior-fossa") if kind == "shipped" else trained(*draw(rng))
    x, _ = draw(rng, 6)
    assert share_outside(model, x) <= 0.02
    assert share_outside(model, SWAPS["tumor and parenchyma"](x[::3])) >= 0.95
    assert share_outside(model, SWAPS["T1 and T2"](x[::3])) >= 0.75


@pytest.mark.parametrize("swap", ["tumor and parenchyma", "T1 and T2"])
def test_a_swap_is_named(swap):
    found = load_model("posterior-fossa").out_of_range(SWAPS[swap](MEDULLOBLASTOMA)[0])
    assert found.swapped == swap
    assert "T2_Ratio" in [outlier.name for outlier in found.outliers]


def test_one_wild_feature_is_the_one_responsible():
    found = load_model("posterior-fossa").out_of_range(MEDULLOBLASTOMA[0] * [1, 1, 4, 1, 1, 1])
    (outlier,) = found.outliers
    assert (outlier.name, found.swapped) == ("FLAIR_Ratio", None)
    assert outlier.low < 1.14 < outlier.high < outlier.value


@pytest.fixture(scope="module")
def selective():
    """A model that reads two of 300 features, and fresh patients."""
    x, y = cohort(2, patients=80, width=300)
    inputs = tuple(Input(f"{'T1' if i < 150 else 'T2'}_{i}") for i in range(300))
    predictor = export(estimator("logistic").fit(x[:, :2], y))
    model = model_of(Pipeline(inputs=inputs, steps=(Select(np.arange(2)),), predictor=predictor), x, y)
    return model, cohort(2, patients=200, width=300, seed=1)[0]


def test_unselected_features_show_a_foreign_scan(selective):
    model, x = selective
    assert share_outside(model, x) <= 0.02
    assert share_outside(model, x + 3 * (np.arange(300) // 50 == 1)) == 1


def test_the_range_is_judged_on_what_the_patient_has(selective):
    model, x = selective
    for count in (150, 2):
        part = np.where(np.arange(300) < count, x, np.nan)
        assert share_outside(model, part) <= 0.02
        part[:, 0] = 1000
        assert {model.out_of_range(row).outliers[0].name for row in part} == {"T1_0"}


def test_a_model_without_a_reference_turns_nobody_away(selective):
    assert replace(selective[0], reference=None).out_of_range(np.full(300, 1e9)) is None


def test_few_real_patients_are_turned_away(data):
    counts, totals = zip(*map(turned_away, real_tables(data)), strict=True)
    assert sum(counts) <= 0.02 * sum(totals)
