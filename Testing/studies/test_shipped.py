import json
from dataclasses import replace
from importlib.resources import files
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from brainrad.core.case import SEQUENCES
from brainrad.core.errors import ModelError
from brainrad.core.plain import to_plain
from brainrad.models.file import save_model
from brainrad.models.wording import model_facts, uncertainty_sentences
from brainrad.studies.patient import predict_values
from brainrad.studies.shipped import load_model
from Packaging.posterior_fossa_model import build
from Testing.released.stored import assert_holds

KNOWN = json.loads((files("brainrad.studies") / "posterior_fossa_statistics.json").read_bytes())
MEANS, COVARIANCE = np.array(KNOWN["log_ratio_mean"]), np.array(KNOWN["log_ratio_pooled_covariance"])
SUBSETS = [list(kept) for count in range(1, 7) for kept in combinations(range(6), count)]
SHIPPED = load_model("posterior-fossa")


def ratios(logs, kept):
    return {f"{SEQUENCES[i]}_Ratio": float(np.exp(logs[i])) for i in kept}


def test_every_subset_gives_bayes_rule_and_its_own_validation():
    logs = MEANS.mean(axis=0)
    for kept in SUBSETS:
        prediction = predict_values(SHIPPED, ratios(logs, kept))
        odds = [stats.multivariate_normal(mean[kept], COVARIANCE[np.ix_(kept, kept)]).pdf(logs[kept]) for mean in MEANS]
        odds = np.multiply(odds, KNOWN["n"])
        assert list(prediction.probabilities.values()) == pytest.approx(odds / odds.sum(), abs=1e-12)
        figures = KNOWN["validation"]["leave_one_out"]["by_sequences"]["+".join(SEQUENCES[i] for i in kept)]
        assert prediction.model.validation.figures == figures
        assert any("much weaker" in w for w in prediction.warnings) == (len(kept) < 3 or 3 not in kept)


def test_the_range_is_hotellings_for_a_new_patient():
    for count in range(1, 7):
        reference = predict_values(SHIPPED, ratios(MEANS[0], range(count))).model.reference
        limit = (1 + 4 / 112) * count * 108 / (109 - count) * stats.f.isf(0.004, count, 109 - count)
        assert reference.ranges[0].limit * count == pytest.approx(limit, abs=0.005)
        away = np.linspace(-0.2, 0.3, count)
        expected = away @ np.linalg.solve(COVARIANCE[:count, :count], away)
        z = np.append(away, [np.nan] * (6 - count)) / reference.sds
        assert reference.ranges[0].distances(z[None]) == pytest.approx([expected])


def test_its_provenance_limits_and_region_are_stated():
    facts = model_facts(SHIPPED)
    assert "112 children" in facts["Trained on"]
    assert "solid tumor" in facts["Tumor region"]
    for limit in ("no external test", "4 of 11 ependymomas", "63 of 70", "ATRT"):
        assert limit in facts["Limits"]


def test_its_densities_are_lognormal_fits():
    adc = SHIPPED.reference.densities[5]
    np.testing.assert_allclose(adc.values[2], stats.lognorm(0.322, scale=np.exp(0.7489)).pdf(adc.grid))


def test_a_saved_copy_still_takes_any_subset(tmp_path):
    save_model(SHIPPED, tmp_path / "copy.brainrad")
    values = {"ADC_Ratio": 0.9, "T1_Ratio": float("nan")}
    copy = predict_values(load_model(tmp_path / "copy.brainrad"), values)
    assert copy.probabilities == predict_values(SHIPPED, {"ADC_Ratio": 0.9}).probabilities


def test_a_saved_copy_obeys_its_own_contents(tmp_path):
    predictor = replace(SHIPPED.pipeline.predictor, priors=np.full(4, 0.25))
    replace(SHIPPED, pipeline=replace(SHIPPED.pipeline, predictor=predictor)).save(tmp_path / "even.brainrad")
    odds = np.divide(list(predict_values(SHIPPED, {"ADC_Ratio": 1.2}).probabilities.values()), KNOWN["n"])
    even = predict_values(load_model(tmp_path / "even.brainrad"), {"ADC_Ratio": 1.2})
    assert list(even.probabilities.values()) == pytest.approx(odds / odds.sum())


def test_the_model_of_a_prediction_still_takes_other_sequences():
    applied, values = predict_values(SHIPPED, {"ADC_Ratio": 0.9}).model, ratios(MEANS[1], range(6))
    assert predict_values(applied, values).to_dict() == predict_values(SHIPPED, values).to_dict()


def test_a_ratio_without_a_logarithm_is_not_taken_as_missing():
    with pytest.raises(ModelError, match="must be positive"):
        SHIPPED.row_probabilities(SHIPPED.encode({"ADC_Ratio": 0.9, "T2_Ratio": -1.0}))


def test_the_shipped_file_is_what_the_statistics_give():
    assert_holds(to_plain(SHIPPED, np.ndarray.tolist), to_plain(build(), np.ndarray.tolist))


def test_no_ratio_or_no_shipped_model_is_said():
    with pytest.raises(ModelError, match="at least one of T1_Ratio"):
        predict_values(SHIPPED, {"ADC_Tumor": 600.0})
    with pytest.raises(ModelError, match="No model ships for csf-dissemination"):
        load_model("csf-dissemination")


def test_a_close_runner_up_is_in_the_verdict():
    verdict = predict_values(SHIPPED, {"T2_Ratio": 1.8, "T1CE_Ratio": 1.1, "ADC_Ratio": 2.0}).verdict
    assert verdict == "Most likely pilocytic astrocytoma (PA), at 46%; then brainstem glioma (BG), at 45%."


def test_a_call_that_rests_on_the_prior_says_so():
    lines = uncertainty_sentences(predict_values(SHIPPED, {"ADC_Ratio": 1.15}))
    assert lines == (
        "For EP against MB: ADC ratio.",
        "Together the features lean toward EP. The starting odds tip it to MB.",
    )
