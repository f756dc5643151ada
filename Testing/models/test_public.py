"""What a user does with a Model and a Prediction in Python."""

import doctest
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import brainrad
from brainrad.core.errors import ModelError
from brainrad.core.measurement import Measurement
from brainrad.models.model import Model, Validation
from brainrad.studies.patient import predict_values
from Testing.models.estimators import cohort, estimator, fit_model
from Testing.released.stored import HERE, expected


def test_predict_proba_gives_the_estimators_probabilities_and_nan_out_of_range():
    (x, y), fitted = cohort(3), estimator("logistic")
    model = fit_model(fitted, x, y)
    frame = pd.DataFrame(x[:3], columns=model.pipeline.names, index=["a", "b", "c"]).assign(other="ignored")
    wanted = fitted.predict_proba(model.pipeline.transform(x[:3]))
    np.testing.assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), wanted)
    assert model.predict_proba(frame[:0]).shape == (0, 3)
    frame.iloc[1, 0], wanted[1] = 1000, np.nan
    with pytest.warns(UserWarning, match="outside this model's range.*: b"):
        np.testing.assert_allclose(model.predict_proba(frame), wanted)
    frame.iloc[2, :3] = np.nan
    with pytest.raises(ModelError, match="Row c cannot be scored"):
        model.predict_proba(frame)
    with pytest.raises(ModelError, match="no column for T2_original_glcm_0"):
        model.predict_proba(frame.iloc[:, 1:])
    with pytest.raises(ModelError, match="more than one column for T2_original_glcm_0"):
        model.predict_proba(frame.iloc[:, [0, 0, 1, 2, 3]])


def test_the_examples_in_the_docstrings_are_true():
    for documented in (Model.__doc__, Model.predict_proba.__doc__):
        examples = doctest.DocTestParser().get_doctest(documented, {}, "Model", None, None)
        failed, tried = doctest.DocTestRunner().run(examples)
        assert tried and not failed


def test_to_dict_is_strict_json_where_a_figure_is_undefined():
    model = fit_model(estimator("logistic"), *cohort(2), validation=Validation(summary="", figures={"auc": np.nan}))
    record = predict_values(model, dict.fromkeys(model.pipeline.names, 0.0) | {"other": np.inf}).to_dict()
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    assert record["features"]["other"] is record["model"]["validation"]["figures"]["auc"] is None


def test_reprs_fit_a_screen_and_say_what_matters():
    model = brainrad.load_model(HERE / "csf-dissemination" / "model.brainrad")
    features, warnings = expected("csf-dissemination")["head"]["result"]["features"], ("Look again. " * 99,) * 99
    prediction = replace(predict_values(model, features), warnings=warnings)
    for value in (model, prediction, Measurement(features=features, warnings=warnings, synthetic=True)):
        lines = repr(value).splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 110
        assert "synthetic" in repr(value).lower()
    assert "disseminated 94%" in repr(prediction)
