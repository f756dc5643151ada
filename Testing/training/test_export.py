import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from brainrad.core.errors import ModelError
from brainrad.training.export import export
from Testing.models.estimators import ESTIMATORS, cohort, estimator, own_probabilities


def on_the_thresholds(predictor, x):
    """Rows on each split and a hair to either side, where single precision decides."""
    if not hasattr(predictor, "thresholds"):
        return x
    columns, thresholds = predictor.columns.ravel()[:300], predictor.thresholds.ravel()[:300]
    rows = []
    for factor in (1, 1 + 1e-9, 1 - 1e-9, 1 + 1e-7, 1 - 1e-7):
        rows.append(np.resize(x, (len(columns), x.shape[1])))
        rows[-1][np.arange(len(columns)), columns] = thresholds * factor
    return np.vstack(rows)


def assert_same(fitted, x):
    predictor = export(fitted)
    predictor.check(x.shape[1], len(fitted.classes_))
    rows = np.vstack([x, 2 * cohort(2, 200, x.shape[1], seed=1)[0], on_the_thresholds(predictor, x)])
    np.testing.assert_allclose(predictor.probabilities(rows), own_probabilities(fitted, rows), rtol=0, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_predictor_gives_its_estimators_probabilities(name, classes):
    x, y = cohort(classes)
    assert_same(estimator(name, pytest.importorskip).fit(x, y), x)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("xgboost", {"n_estimators": 100}),
        ("catboost", {"iterations": 40, "depth": 6}),
        ("adaboost", {"n_estimators": 50}),
        ("forest", {"class_weight": "balanced"}),
    ],
)
def test_ensembles_match_on_few_distinct_values(name, settings, classes):
    x, y = cohort(classes, width=2)
    x = np.sign(x)
    assert_same(estimator(name, pytest.importorskip, **settings).fit(x, y), x)


def test_adaboost_matches_when_a_perfect_stump_ends_it_early():
    x, y = cohort(2)
    x[:, 0] = y
    assert_same(estimator("adaboost").fit(x, y), x)


def test_an_unknown_classifier_or_setting_is_refused():
    x, y = cohort(2)
    with pytest.raises(ModelError, match="DummyClassifier cannot be stored"):
        export(DummyClassifier().fit(x, y))
    with pytest.raises(ModelError, match="kernel='poly'"):
        export(estimator("svm", kernel="poly").fit(x, y))
