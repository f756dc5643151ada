"""The expected values are those of R's rms 6.5.0 and pROC, from rms_values.R."""

import numpy as np
import pytest
from scipy.special import logit

from brainrad.models.nomogram import Points
from Testing.papers.csf_dissemination.children import train


@pytest.fixture(scope="module")
def points(frame):
    model = train(frame, classifier="clinical").model
    return Points(model.nomogram, model.pipeline)


def test_the_odds_ratios_are_those_of_lrm(result):
    terms = result.metrics["logistic"]["clinical"]
    coefficients = np.array([4.208815920, -0.210875773, -6.244705051, -2.4753879979, -2.1229010454])
    errors = np.array([1.380579456, 0.103614658, 2.753100382, 0.8384976722, 0.7524717911])
    assert [term["coefficient"] for term in terms] == pytest.approx(coefficients, abs=1e-6)
    assert [term["standard_error"] for term in terms] == pytest.approx(errors, abs=1e-6)
    assert terms[1]["odds_ratio"] == pytest.approx(np.exp(coefficients[1]))
    assert terms[1]["odds_ratio_ci"] == pytest.approx(
        np.exp(coefficients[1] + np.array([-1, 1]) * 1.959964 * errors[1])
    )


def test_the_points_are_those_of_nomogram(points):
    age, adc, enhancement = points.axes
    assert points.along(age, np.array([[0], [10], [18]])) == pytest.approx([100, 44.44444444, 0], abs=1e-6)
    assert points.along(adc, np.array([[0.2], [0.5], [0.65]])) == pytest.approx([74.03298352, 24.67766117, 0], abs=1e-6)
    assert enhancement.levels == ("diffuse", "incomplete", "minimal")
    assert points.along(enhancement, enhancement.stops) == pytest.approx([65.214487882, 0, 9.286324453], abs=1e-6)


def test_the_total_for_a_risk_is_that_of_nomogram(points):
    assert (1 / points.per_point, points.at_zero) == pytest.approx((26.34515799, -6.121394275), abs=1e-6)
    # rms finds these by interpolating on a grid.
    totals = (logit([0.1, 0.5, 0.9]) - points.at_zero) / points.per_point
    assert totals == pytest.approx([103.3828683, 161.2690993, 219.1554533], abs=1e-3)


def test_the_external_calibration_is_that_of_val_prob(result):
    figures = result.metrics["models"]["external"]["clinical"]
    found = [figures[name] for name in ("auc", "brier", "calibration_intercept", "calibration_slope")]
    assert found == pytest.approx([0.8483333333, 0.1600544799, 0.0693898963, 1.0038312953], abs=1e-6)
