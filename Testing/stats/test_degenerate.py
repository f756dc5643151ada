"""What has no answer gives an error or None, and never a number."""

import numpy as np
import pandas as pd
import pytest

from brainrad.core.errors import InputError
from brainrad.papers.posterior_fossa.features import correlation_charts
from brainrad.stats import calibration, compare, roc
from brainrad.stats.agreement import icc
from brainrad.stats.density import kde, overlap
from brainrad.stats.logistic import fit_logistic
from brainrad.stats.outcomes import positive_class
from brainrad.stats.predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error")

Y = [0, 0, 0, 1, 1, 1]
SEPARATED = [0.1, 0.2, 0.3, 0.7, 0.8, 0.9]
MIXED = [0.1, 0.6, 0.3, 0.7, 0.4, 0.9]
CONSTANT = [0.1] * 6


@pytest.mark.parametrize(
    ("function", "y", "score", "cause"),
    [
        (roc.auc, [1] * 6, MIXED, "both classes"),
        (roc.auc, [1, 2] * 3, MIXED, "0 or 1"),
        (roc.auc, Y, MIXED[1:], "5 for 6"),
        (roc.auc, Y, [np.nan, *MIXED[1:]], "missing"),
        (roc.multiclass_auc, np.array([0, 0]), np.eye(2), "two classes"),
        (calibration.calibration_line, Y, [10, 60, 30, 70, 40, 90], "from 0 to 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, y, score, cause):
    with pytest.raises(InputError, match=cause):
        function(y, score)


@pytest.mark.parametrize(("score", "area"), [(SEPARATED, 1), (SEPARATED[::-1], 0), (CONSTANT, 0.5)])
def test_separated_and_constant_scores_have_a_wide_interval_and_no_slope(score, area):
    predictions = Predictions.from_scores(Y, score)
    assert predictions.auc().value == area
    assert predictions.auc().high - predictions.auc().low > 0.45
    assert predictions.metrics()["calibration_slope"] is None


def test_one_class_has_rates_but_no_auc_or_comparison():
    predictions = Predictions.from_scores([1] * 6, MIXED)
    assert (predictions.auc(), predictions.compare(predictions)) == (None, None)
    assert (predictions.metrics()["sensitivity"], predictions.metrics()["specificity"]) == (0.5, None)


def test_scores_that_only_touch_are_separated_too():
    assert calibration.calibration_line(Y, [0.1, 0.2, 0.5, 0.5, 0.8, 0.9]) is None


def test_a_certain_patient_changes_nothing_if_right_and_voids_the_slope_if_wrong():
    assert calibration.calibration_line([*Y, 1], [*MIXED, 1]) == calibration.calibration_line(Y, MIXED)
    assert calibration.calibration_line([*Y, 0], [*MIXED, 1]) is None


def test_collinear_columns_have_no_fit():
    assert fit_logistic(np.column_stack([MIXED, np.multiply(MIXED, 2)]), Y) is None


def test_scores_of_one_order_do_not_differ_and_a_test_without_variance_has_no_p():
    def p(a, b):
        return Predictions.from_scores(Y, a).compare(Predictions.from_scores(Y, b)).delong_p

    assert p(MIXED, np.square(MIXED)) == 1
    assert p(SEPARATED, CONSTANT) is None


def test_useless_scores_have_no_threshold_and_calling_nobody_has_no_ppv():
    assert roc.youden_threshold(Y, CONSTANT) is None
    assert roc.youden_threshold(Y, SEPARATED[::-1]) is None
    assert Predictions.from_scores(Y, MIXED, threshold=1).rates()["ppv"] is None


def test_constants_have_no_test_agreement_correlation_or_density():
    assert calibration.hosmer_lemeshow(Y, CONSTANT) is None
    assert compare.compare_means([CONSTANT, CONSTANT]) is None
    assert compare.compare_means([[1.0], MIXED]) is None
    assert compare.compare_counts([[3, 4], [0, 0]]) is None
    assert Predictions.from_scores(Y, MIXED, folds=np.arange(6)[None] % 3).fold_test(np.array(CONSTANT)) is None
    assert np.isnan(icc(np.full((7, 3, 1), 0.1))).all()
    assert np.isnan(correlation_charts(pd.DataFrame({"a": CONSTANT, "b": MIXED}))[1].rows[0][3:]).all()
    assert kde(CONSTANT, MIXED) is None
    assert np.isnan(overlap(CONSTANT, MIXED))


@pytest.mark.parametrize(
    ("labels", "named", "expected"),
    [
        (("1", "0"), None, "1"),
        (("0.0", "1.0"), "0", "0.0"),
        (("No", "YES"), None, "YES"),
        (("absent", "present"), None, "present"),
        (("metastasis", "Non-metastasis"), None, "metastasis"),
        (("GBM", "MET"), "gbm", "GBM"),
    ],
)
def test_the_positive_class_is_the_named_one_or_the_one_that_means_yes(labels, named, expected):
    assert positive_class(labels, named) == expected


def test_a_study_supplies_its_usual_positive_class():
    assert positive_class(("met", "gbm"), usual=("MET",)) == "met"


@pytest.mark.parametrize(
    ("labels", "named", "cause"),
    [
        (("GBM", "MET"), None, "`positive`"),
        (("1", "2"), None, "`positive`"),
        (("0", "1"), "yes", "not one of"),
        (("a", "b", "c"), "a", "found 3"),
    ],
)
def test_the_positive_class_is_never_guessed(labels, named, cause):
    with pytest.raises(InputError, match=cause):
        positive_class(labels, named)
