from dataclasses import replace

import numpy as np
import pytest

from brainrad.charts.patient import patient_charts
from brainrad.studies.patient import predict_values
from brainrad.studies.shipped import load_model
from Testing.models.estimators import cohort, estimator, fit_model

VALUES = {"T2_Ratio": 1.75, "T1CE_Ratio": 1.4, "ADC_Ratio": 2.05, "ADC_Tumor": 1435.0, "ADC_Parenchyma": 700.0}


def charts_of(model, values, **options):
    return {chart.key: chart for chart in patient_charts(predict_values(model, values, **options))}


def test_the_most_telling_density_comes_first_with_the_patient_on_it():
    charts = charts_of(load_model("posterior-fossa"), VALUES, synthetic=True)
    assert list(charts)[:3] == ["density-T1CE_Ratio", "density-T2_Ratio", "density-ADC_Ratio"]
    *curves, patient = charts["density-T1CE_Ratio"].series
    assert [curve.name for curve in curves] == ["MB", "EP", "PA", "BG"]
    assert patient.x.tolist() == [1.4, 1.4]
    assert all(chart.synthetic for chart in charts.values())


def test_the_ratio_table_has_the_means_and_whom_each_speaks_for():
    table = charts_of(load_model("posterior-fossa"), VALUES)["features"]
    assert [row[:5] for row in table.rows] == [
        ("T1CE ratio", 1.4, None, None, "PA"),
        ("T2 ratio", 1.75, None, None, "BG"),
        ("ADC ratio", 2.05, 1435.0, 700.0, None),
    ]


def test_out_of_range_shows_the_cause_in_view_and_no_diagnosis():
    charts = charts_of(load_model("posterior-fossa"), VALUES | {"ADC_Ratio": 40.0})
    assert not {"probabilities", "contributions"} & set(charts)
    first = next(iter(charts.values()))
    assert first.key == "density-ADC_Ratio"
    assert first.x_range[1] > 40


def test_a_cause_without_a_density_is_shown_in_the_table_first():
    prediction = predict_values(load_model("posterior-fossa"), VALUES | {"ADC_Ratio": 40.0})
    reference = prediction.model.reference
    model = replace(prediction.model, reference=replace(reference, densities=reference.densities[:1]))
    first = patient_charts(replace(prediction, model=model))[0]
    assert (first.key, first.rows[0][0]) == ("features", "ADC ratio")


def test_many_contributions_are_gathered_and_still_add_up():
    x, y = cohort(2, width=30)
    model = fit_model(estimator("logistic"), x, y)
    prediction = predict_values(model, {c.name: v for c, v in zip(model.pipeline.inputs, x[0], strict=True)})
    bars = next(chart for chart in patient_charts(prediction) if chart.key == "contributions")
    why, p = prediction.explanation, prediction.probabilities
    assert bars.names == ("T2 tumor glcm (30 features)",)
    assert why.start.log_odds + bars.values.sum() == pytest.approx(np.log(p[why.first] / p[why.second]))
