from itertools import permutations

import numpy as np
import pytest

from brainrad.models.explain import explain
from brainrad.models.inputs import SITE, Input
from brainrad.models.pipeline import Calibration, Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.steps import Expand, Harmonize, Select
from brainrad.studies.patient import predict_values
from brainrad.studies.shipped import load_model
from Testing.models.estimators import ESTIMATORS, cohort, estimator, fit_model, model_of


@pytest.mark.parametrize(("classes", "width"), [(2, 4), (3, 14)])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_contributions_add_up_to_the_prediction(name, classes, width):
    x, y = cohort(classes, width=width)
    model = fit_model(estimator(name, pytest.importorskip), x, y)
    row = 0.7 * x[0]
    why, p = explain(model, row, "B", "A"), model.pipeline.probabilities(row[None])[0]
    parts = (why.start, *why.contributions)
    assert sum(part.probability for part in parts) == pytest.approx(p[1], abs=1e-9)
    if p.all():
        assert sum(part.log_odds for part in parts) == pytest.approx(np.log(p[1] / p[0]), abs=1e-9)
    assert why == explain(model, row, "B", "A")


def test_contributions_are_the_mean_gains_over_every_order():
    x, y = cohort(2)
    model = fit_model(estimator("svm"), x, y)
    gains = np.zeros(4)
    for order in permutations(range(4)):
        rows = np.tile((x[y == 0].mean(axis=0) + x[y == 1].mean(axis=0)) / 2, (5, 1))
        for turn, i in enumerate(order, 1):
            rows[turn:, i] = x[0, i]
        gains[list(order)] += np.diff(model.pipeline.probabilities(rows)[:, 0]) / 24
    found = sorted(explain(model, x[0], "A", "B").contributions, key=lambda part: part.name)
    np.testing.assert_allclose([part.probability for part in found], gains, atol=1e-12)


def test_a_wide_linear_model_contributes_weight_times_distance():
    x, y = cohort(2, width=300)
    fitted = estimator("logistic")
    why = explain(fit_model(fitted, x, y), x[0], "B", "A")
    expected = fitted.coef_[0] * (x[0] - (x[y == 0].mean(axis=0) + x[y == 1].mean(axis=0)) / 2) / x.std(axis=0)
    found = {part.name: part.log_odds for part in why.contributions}
    np.testing.assert_allclose([found[f"T2_original_glcm_{i}"] for i in range(300)], expected, atol=1e-10)


def test_adding_up_a_linear_models_terms_equals_applying_it_after_each_input(monkeypatch):
    (x, y), rng = cohort(3, width=30), np.random.default_rng(0)
    x[:, 0], x[:, -1] = np.arange(len(x)) % 3, np.arange(len(x)) % 2
    inputs = (
        Input("grade", levels=("1", "2", "3")),
        *(Input(f"f{i}") for i in range(28)),
        Input(SITE, levels=("a", "b")),
    )
    steps = (
        Expand(np.array([0, *range(30)]), np.array([1, 2, *[-1] * 29])),
        Harmonize(rng.uniform(1, 2, (2, 30)), rng.normal(size=(2, 30))),
        Select(rng.permutation(30)[:26]),
    )
    predictor = Linear(rng.normal(0, 0.2, (3, 26)), rng.normal(size=3))
    calibration = Calibration(0.7, rng.normal(size=3))
    model = model_of(Pipeline(inputs=inputs, steps=steps, predictor=predictor, calibration=calibration), x, y)

    def contributions():
        parts = sorted(explain(model, x[1], "B", "A").contributions, key=lambda part: part.name)
        return [(part.probability, part.log_odds) for part in parts]

    added = contributions()
    monkeypatch.setattr(Pipeline, "score_terms", lambda *_: None)
    np.testing.assert_allclose(added, contributions(), atol=1e-12)


def test_the_shipped_model_starts_from_the_prior_odds_and_enhancement_speaks_for_astrocytoma():
    why = predict_values(load_model("posterior-fossa"), {"T1CE_Ratio": 1.3, "ADC_Ratio": 2.05}).explanation
    assert (why.first, why.second) == ("PA", "BG")
    assert why.start.log_odds == pytest.approx(np.log(25 / 34))
    enhancement, diffusion = why.contributions
    assert enhancement.name == "T1CE_Ratio"
    assert enhancement.log_odds > 1.5
    assert abs(diffusion.log_odds) < 0.1
