from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from brainrad.core.case import Region
from brainrad.core.errors import InputError, ModelError
from brainrad.core.measurement import Measurement
from brainrad.features.row import measure, perturbed
from brainrad.imaging.case import read_case
from brainrad.models.inputs import Input
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.steps import Impute, Log, Select
from brainrad.samples.patients import phantom_patient
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.patient import predict, predict_measured, predict_values, with_ranges
from brainrad.studies.shipped import load_model
from brainrad.training.export import export
from Testing.models.estimators import cohort, estimator, model_of

FEATURES = {"T1CE_a": 0.1, "T1CE_b": 0.2, "T1CE_c": 0.3, "T2_a": 0.4}
CLINICAL = {"age": 6.0, "sex": "F"}


@pytest.fixture(scope="module")
def model():
    """It uses FEATURES and CLINICAL, and has two more inputs that it does not."""
    x, y = cohort(2, width=8)
    x[:, 5], x[:, 6], x[:, 7] = 7 + 2 * x[:, 5], x[:, 6] > 0, x[:, 7] > 0
    clinical = (("age", ()), ("sex", ("F", "M")), ("necrosis", ("no", "yes")))
    inputs = (*map(Input, [*FEATURES, "FLAIR_a"]), *(Input(name, levels, True) for name, levels in clinical))
    predictor = Linear(np.array([np.zeros(8), [1, -1, 0.5, 0.5, 0, -0.1, 0.3, 0]]), np.zeros(2))
    pipeline = Pipeline(inputs=inputs, steps=(Impute(np.zeros(8)),), predictor=predictor)
    return model_of(pipeline, x, y, study="csf-dissemination")


def apply(model, clinical=CLINICAL, **changes):
    return predict_measured(model, Measurement(features=FEATURES | changes), clinical)


@pytest.fixture(scope="module")
def case():
    return phantom_patient("posterior-fossa", "PA")


def test_inputs_that_the_model_does_not_use_are_not_demanded(model):
    prediction = apply(model)
    assert prediction.probabilities["B"] == pytest.approx(1 / (1 + np.exp(0.35)))
    assert prediction.warnings == ()
    extra = apply(model, CLINICAL | {"necrosis": "maybe"}, FLAIR_a=float("inf"))
    assert extra.probabilities == prediction.probabilities
    assert extra.notes == ("This model does not use necrosis.",)


def test_a_missing_sequence_or_clinical_value_is_never_imputed(model):
    with pytest.raises(ModelError, match="needs T2, which is missing"):
        apply(model, T2_a=float("nan"))
    with pytest.raises(ModelError, match=r"needs age and sex \(F or M\)"):
        apply(model, {"age": ""})


def test_one_gap_is_filled_with_a_warning_and_more_are_refused(model):
    assert "no value for T1CE_a" in apply(model, T1CE_a=float("nan")).warnings[0]
    with pytest.raises(ModelError, match="needs a value for T1CE_a and T1CE_b"):
        apply(model, T1CE_a=None, T1CE_b=None)
    with pytest.raises(ModelError, match="T1CE_a must be a number"):
        apply(model, T1CE_a=float("inf"))


def test_clinical_values_are_taken_as_typed_and_checked(model):
    assert apply(model, {"Age": "6", "SEX": " f"}).features == FEATURES | CLINICAL
    with pytest.raises(InputError, match="age is in years, from 0 to 100, and cannot be 144"):
        apply(model, CLINICAL | {"age": 144})
    with pytest.raises(ModelError, match="sex must be one of F, M"):
        apply(model, CLINICAL | {"sex": "girl"})
    months = apply(model, CLINICAL | {"age": 72})
    assert months.probabilities is None
    assert [outlier.name for outlier in months.outliers] == ["age"]


def test_a_clinical_value_cannot_replace_a_measured_one(model):
    assert apply(model, CLINICAL | {"T2_a": 3}).probabilities == apply(model).probabilities


def test_the_threshold_makes_the_call_and_the_verdict_says_so(model):
    assert apply(model).call == "A"
    eager = apply(replace(model, threshold=0.3))
    assert eager.call == eager.explanation.first == "B"
    assert "B" in eager.plausible
    assert "41%. That is at or above the model's threshold of 30%" in eager.verdict


def test_a_tree_never_predicts_from_nan():
    x, y = cohort(2, width=1)
    predictor = export(estimator("tree").fit(x, y))
    pipeline = Pipeline(inputs=(Input("a"),), steps=(Log(np.array([0])),), predictor=predictor)
    with pytest.raises(ModelError, match="must be positive"):
        predict_values(replace(model_of(pipeline, np.exp(x), y), reference=None), {"a": -1.0})


def test_a_known_site_is_corrected_for_and_another_is_warned_of():
    model = load_model(Path(__file__).parents[1] / "models" / "format1" / "every-step.brainrad")
    row = Measurement(features={column.name: 1.0 for column in model.pipeline.inputs[:4]}, synthetic=True)
    south, east, none = (predict_measured(model, row, {"sex": "F", "site": s}) for s in ("south", "east", None))
    assert south.warnings == ()
    assert south.probabilities != east.probabilities == none.probabilities
    assert "uncorrected" in east.warnings[0]


def test_whatever_phantoms_touch_is_marked(model, case):
    assert not apply(model).synthetic
    assert predict("posterior-fossa", case).synthetic
    on_real_data = apply(replace(model, synthetic=True))
    assert on_real_data.synthetic
    assert "trained on phantoms" in on_real_data.warnings[0]


def test_a_model_of_unknown_recipe_applies_to_tables_only(model, case):
    with pytest.raises(ModelError, match="tables only"):
        predict(model, case)


def test_swapped_regions_give_no_diagnosis(case):
    swapped = replace(case, regions={"tumor": case.parenchyma, "parenchyma": Region(case.tumor.shared)})
    prediction = with_ranges(predict("posterior-fossa", swapped), swapped)
    assert (prediction.probabilities, prediction.call, prediction.explanation, prediction.ranges) == (
        None,
        None,
        None,
        {},
    )
    assert prediction.verdict.startswith("Outside this model's range")
    assert "tumor and parenchyma are swapped" in prediction.warnings[0]


def test_ranges_span_the_changed_outlines(case):
    case = replace(case, scans={name: case.scans[name] for name in ("T2", "ADC")})
    prediction = with_ranges(predict("posterior-fossa", case), case)
    rows = [prediction.features, *perturbed(case, prediction.model.recipe)]
    tried = [predict_values(prediction.model, row).probabilities["PA"] for row in rows]
    assert prediction.ranges["PA"] == (min(tried), max(tried))
    assert min(tried) < max(tried)
    assert predict("posterior-fossa", case).ranges == prediction.ranges
    assert predict("posterior-fossa", case, ranges=False).ranges == {}


def test_a_call_that_an_outline_can_turn_is_warned_of(model):
    def warnings(*rows):
        return predict_measured(model, Measurement(features=FEATURES), CLINICAL, rows).warnings

    assert warnings({"T1CE_a": 0.2}) == ()
    assert "turns the call into tumor B" in warnings({"T1CE_a": 0.2}, {"T1CE_a": 1})[0]
    assert "too small" in warnings()[0]


def test_a_phantom_trained_model_calls_the_real_gliomas_out_of_range(data):
    recipe, y = replace(GBM_VS_MET.recipe, sequences=("T1CE",)), np.arange(16) % 2
    rows = [measure(phantom_patient(GBM_VS_MET, ("MET", "GBM")[k], seed), recipe).features for seed, k in enumerate(y)]
    x, column = np.array([list(row.values()) for row in rows]), list(rows[0]).index("T1CE_original_shape_Elongation")
    predictor = export(estimator("logistic").fit(x[:, [column]], y))
    pipeline = Pipeline(inputs=tuple(map(Input, rows[0])), steps=(Select(np.array([column])),), predictor=predictor)
    model = model_of(pipeline, x, y, recipe=recipe, synthetic=True)
    for folder in (data / "mri" / "glioma-1", data / "mri" / "glioma-2"):
        prediction = predict(
            model, read_case({"T1CE": folder / "t1ce.nii.gz"}, folder / "seg.nii.gz", tumor_segment="1,4")
        )
        assert prediction.probabilities is None
        assert prediction.outliers
