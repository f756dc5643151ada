import numpy as np
import pytest
from scipy.stats import gaussian_kde

from brainrad.models.inputs import Input
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.steps import Impute, Select
from brainrad.training.deploy import conformal_cutoffs
from brainrad.training.export import export
from brainrad.training.wavelets import wavelet_step
from Testing.models.estimators import cohort, estimator, fit_model, model_of
from Testing.models.simulated_ratios import coverage, draw, trained


def test_a_cutoff_is_the_conformal_rank_within_its_own_class():
    y = np.repeat([0, 1, 2], [29, 9, 8])
    own = np.concatenate([np.arange(1, 30) / 32, np.arange(1, 10) / 16, np.full(8, 0.9)])
    scores = np.eye(3)[y] * own[:, None]
    # The third lowest of 29 and the lowest of 9. Eight patients are too few to rule their class out.
    expected = pytest.approx([3 / 32, 1 / 16, 0], abs=1e-4)
    assert conformal_cutoffs(scores, y) == expected
    assert conformal_cutoffs(np.array([scores] * 5), y) == expected


def test_the_sets_cover_the_rare_class_too():
    rng = np.random.default_rng(0)
    *shares, size = np.mean([coverage(trained(*draw(rng), ("lda",), 1), *draw(rng)) for _ in range(15)], axis=0)
    assert min(shares) > 0.85
    assert size < 2.2


def test_densities_are_scotts_kernel_estimates():
    x, y = cohort(2)
    for density in fit_model(estimator("lda"), x, y).reference.densities:
        column = x[:, int(density.name[-1])]
        expected = [gaussian_kde(column[y == k])(density.grid) for k in (0, 1)]
        np.testing.assert_allclose(density.values, expected, atol=density.values.max() / 900)


def test_inputs_without_a_weight_or_a_split_are_not_used():
    x, y = cohort(2)
    inputs = tuple(map(Input, "abcd"))
    sparse = Linear(np.array([[0.0, 0, 0], [1, 0, 2]]), np.zeros(2))
    model = model_of(Pipeline(inputs=inputs, steps=(Select(np.array([3, 0, 1])),), predictor=sparse), x, y)
    assert [column.name for column in model.used] == ["b", "d"]
    x[:, 2] += 20 * y
    assert [column.name for column in fit_model(estimator("tree"), x, y, inputs).used] == ["c"]


def test_every_input_of_a_wavelet_is_used_whichever_output_is_read():
    x, y = cohort(2, width=9)
    wavelet = wavelet_step("haar", np.arange(8).reshape(2, 4))
    stump = export(estimator("tree", max_depth=1).fit(wavelet.apply(x), y))
    model = model_of(Pipeline(inputs=tuple(map(Input, "abcdefghi")), steps=(wavelet,), predictor=stump), x, y)
    assert "".join(column.name for column in model.used) == "abcdefgh"


@pytest.mark.filterwarnings("error")
def test_constant_empty_and_nearly_constant_columns_do_no_harm():
    x, y = cohort(2, patients=12, width=6)
    x[:, 1], x[:, 2], x[:, 3], x[y == 1, 4], x[:, 5] = 7, np.nan, np.arange(12) == 0, np.nan, y
    predictor = Linear(np.array([np.zeros(6), np.ones(6)]), np.zeros(2))
    pipeline = Pipeline(inputs=tuple(map(Input, "abcdef")), steps=(Impute(np.zeros(6)),), predictor=predictor)
    model = model_of(pipeline, x, y)
    model.check()
    assert model.reference.ranges[0].columns.tolist() == [0, 3, 4, 5]
