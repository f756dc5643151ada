import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from brainrad.charts.draw import svg
from brainrad.charts.nomogram import nomogram_chart, round_ticks
from brainrad.charts.patient import patient_charts
from brainrad.cli.predict_output import as_json, patient_text
from brainrad.core.errors import InputError, ModelError
from brainrad.core.measurement import Measurement
from brainrad.models.file import read_model, save_model
from brainrad.report.patient import patient_page
from brainrad.studies.patient import predict_measured, predict_values
from Testing.models.bundled_only import run_bundled
from Testing.papers.csf_dissemination.children import charts, children, train, values


def printed_rulers(chart):
    """For each ruler's name, where its labels stand across the page. Only the picture is read."""
    texts = ElementTree.fromstring(svg(chart)).iter("{http://www.w3.org/2000/svg}text")
    texts = [(t.text, float(t.get("x")), float(t.get("y")), "anchor: middle" in t.get("style")) for t in texts]
    heights = {ruler.name: next(y for text, _, y, _ in texts if ruler.name.startswith(text)) for ruler in chart.rulers}
    rulers = {name: {} for name in heights}
    for text, x, y, centered in texts:
        if centered:
            rulers[min(heights, key=lambda name: abs(heights[name] - 3 - y))][text.replace("−", "-")] = x
    return rulers


def line(ruler, read=float):
    """From a value to its place on the page, checking that the ruler is straight."""
    numbers, places = [read(label) for label in ruler], list(ruler.values())
    fitted = np.polynomial.Polynomial.fit(numbers, places, 1).convert()
    assert fitted(np.array(numbers)) == pytest.approx(places, abs=1e-3)
    return fitted


def value_at(place, scale):
    return (scale - place).roots()[0]


def test_reading_the_printed_rulers_gives_the_models_probability(result, frame):
    rulers = printed_rulers(charts(result)["nomogram"])
    points, total, age, adc, score = (
        line(rulers[name]) for name in ("Points", "Total points", "Age (years)", "minADC", "Rad-score")
    )
    risk = line(rulers["Risk of CSF dissemination"], lambda label: logit(float(label[:-1]) / 100))
    formula = result.metrics["rad_score"]
    for row in range(0, 60, 3):
        child = values(frame, row)
        terms = (one["weight"] * (child[one["feature"]] - one["mean"]) / one["sd"] for one in formula["features"])
        places = [score(formula["intercept"] + sum(terms)), age(child["age"]), adc(child["minADC"])]
        places.append(rulers["Enhancement"][child["enhancement"]])
        read = expit(value_at(total(sum(value_at(place, points) for place in places)), risk))
        assert read == pytest.approx(predict_values(result.model, child).probabilities["disseminated"], abs=1e-5)


@given(age=st.floats(0, 16), enhancement=st.sampled_from(["diffuse", "Minimal", "incomplete"]))
def test_a_patients_marks_stand_at_their_values_total_and_risk(result, frame, age, enhancement):
    prediction = predict_values(result.model, values(frame, 1, age=age, enhancement=enhancement))
    _, *predictors, total, risk = patient_charts(prediction)[0].rulers
    _, ages, _, levels = predictors
    assert np.interp(age, list(map(float, ages.labels)), ages.positions) == pytest.approx(ages.mark)
    assert levels.positions[levels.labels.index(enhancement.lower())] == pytest.approx(levels.mark)
    assert total.mark * float(total.labels[-1]) == pytest.approx(100 * sum(ruler.mark for ruler in predictors))
    log_odds = np.polyfit(risk.positions, [logit(float(label[:-1]) / 100) for label in risk.labels], 1)
    assert expit(np.polyval(log_odds, risk.mark)) == pytest.approx(prediction.probabilities["disseminated"])


@given(low=st.floats(-1e4, 1e4), width=st.floats(1e-3, 1e4))
def test_round_ticks_span_their_range_in_few_steps(low, width):
    ticks = round_ticks(low, low + width)
    assert ticks[0] <= low + 1e-8 * width
    assert ticks[-1] >= low + width * (1 - 1e-6)
    assert 4 <= len(ticks) <= 12


def test_a_weak_model_still_has_risks_to_read(result):
    pipeline = result.model.pipeline
    weak = replace(pipeline.predictor, weights=pipeline.predictor.weights / 200)
    risk = nomogram_chart(replace(result.model, pipeline=replace(pipeline, predictor=weak))).rulers[-1]
    assert len(set(risk.labels)) >= 3
    assert all(0 < position < 1 for position in risk.positions)


def test_a_value_beyond_its_ruler_is_said_to_be_extrapolated(result, frame):
    prediction = predict_values(result.model, values(frame, 2, age=19))
    assert prediction.nomogram.points["age"] < 0
    assert "The age lies beyond" in patient_charts(prediction)[0].caption


def test_a_patient_out_of_range_gets_no_points_and_no_rank(result, frame):
    child = {name: v * 3 if name.startswith("T1CE") else v for name, v in values(frame).items()}
    prediction = predict_values(result.model, child)
    assert (prediction.probabilities, prediction.nomogram, prediction.published) == (None, None, None)
    assert "nomogram" not in [chart.key for chart in patient_charts(prediction)]


def test_the_terminal_the_json_and_the_report_show_the_points_and_the_rank(result, frame):
    prediction = predict_values(result.model, values(frame))
    total, rank = f"{prediction.nomogram.total:.1f} points", f"about {prediction.published.percentile:.0f}% of the 90"
    text, found = " ".join(patient_text(prediction).split()), json.loads(as_json(prediction.to_dict()))
    assert total in text
    assert rank in text
    assert found["nomogram"]["total"] == pytest.approx(sum(found["nomogram"]["points"].values()))
    assert found["published_rad_score"] == vars(prediction.published)
    assert 'alt="Nomogram for CSF dissemination"' in patient_page(prediction)
    assert rank in patient_page(prediction)


def test_a_saved_model_keeps_its_nomogram_and_its_published_scale(result, frame, tmp_path):
    save_model(result.model, tmp_path / "m.brainrad")
    before, after = (predict_values(m, values(frame)) for m in (result.model, read_model(tmp_path / "m.brainrad")))
    assert (after.nomogram, after.published) == (before.nomogram, before.published)


def test_a_stored_model_gives_its_points_and_rank_with_only_numpy(frame):
    code = """
import json
from brainrad.charts.patient import patient_charts
from brainrad.models.file import read_model
from brainrad.studies.patient import predict_values
prediction = predict_values(read_model(sys.argv[1]), json.loads(sys.argv[2]))
print(json.dumps([[ruler.mark_label for ruler in patient_charts(prediction)[0].rulers], vars(prediction.published)]))
"""
    run = run_bundled(
        code, Path(__file__).with_name("format-1.brainrad"), json.dumps(values(frame)), packages=["numpy"]
    )
    assert run.returncode == 0, run.stderr
    marks, published = json.loads(run.stdout)
    assert marks == [
        "",
        "0.261: 65.8 points",
        "8.4: 36.2 points",
        "0.43: 18.2 points",
        "diffuse: 29.9 points",
        "149.9 points",
        "48%",
    ]
    assert published == pytest.approx({"score": 0.0075052, "percentile": 67.9376295, "risk": 0.5612758}, abs=1e-6)


def test_a_nomogram_that_is_not_the_predictors_is_refused(result, tmp_path):
    with pytest.raises(ModelError, match="nomogram and its predictor differ"):
        save_model(replace(result.model, nomogram=result.model.nomogram[:-1]), tmp_path / "m.brainrad")


def test_odd_columns_and_labels_keep_a_readable_nomogram():
    frame = children().rename(columns={"age": "rad-score"})
    frame = frame.assign(minADC=frame["minADC"] * 1e-9, label=(frame["label"] == "disseminated").astype(int))
    prediction = predict_values(train(frame, clinical="rad-score").model, values(frame))
    assert list(prediction.nomogram.values)[:2] == ["retrained rad-score", "rad-score"]
    assert prediction.nomogram.values["minADC"] == pytest.approx(frame["minADC"][0], abs=1e-18)
    assert patient_charts(prediction)[0].rulers[-1].name == "Risk of label 1"


def test_another_classifier_has_no_nomogram_but_keeps_the_published_score():
    model = train(children(50), classifier="lda").model
    assert not model.nomogram
    assert model.extras


@pytest.mark.parametrize("age", [-1, 150])
def test_an_implausible_age_is_refused_even_where_the_model_does_not_use_it(age):
    frame = children(50, clinical=False)
    with pytest.raises(InputError, match=f"years, from 0 to 100, and cannot be {age}"):
        predict_measured(train(frame).model, Measurement(features=values(frame)), {"Age": age})
