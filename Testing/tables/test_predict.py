from dataclasses import replace

import pandas as pd
import pytest

from brainrad.core.errors import ModelError
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.predict import predict_table
from brainrad.tables.table import FeatureTable
from Testing.models.estimators import cohort, estimator, fit_model, own_probabilities

X, Y = cohort(2)
FITTED = estimator("logistic")
MODEL = fit_model(FITTED, X, Y, recipe=GBM_VS_MET.recipe)
NAMES = [column.name for column in MODEL.pipeline.inputs]


def table_of(columns, recipe=GBM_VS_MET.recipe, **fields):
    frame = pd.DataFrame(columns)
    patients = [f"{i:03d}" for i in range(len(frame))]
    return FeatureTable(
        frame=frame.assign(patient=patients), roles=ColumnRoles(imaging=tuple(frame)), recipe=recipe, **fields
    )


def features(rows=3):
    return pd.DataFrame(X[:rows], columns=NAMES)


def test_columns_are_found_by_name_in_any_order_and_case():
    predictions = predict_table(MODEL, table_of(features()[NAMES[::-1]].rename(columns=str.lower), synthetic=True))
    expected = own_probabilities(FITTED, MODEL.pipeline.transform(X[:3]))[:, 1]
    assert [p.probabilities["B"] for p in predictions] == pytest.approx(expected)
    assert [(p.patient, p.warnings, p.synthetic) for p in predictions] == [(f"00{i}", (), True) for i in range(3)]


def test_a_bad_row_says_why_and_the_rest_go_on():
    frame = features()
    frame.iloc[0], frame.iloc[1, 0] = None, 1000
    empty, wild, good = predict_table(MODEL, table_of(frame))
    assert empty.probabilities is wild.probabilities is None
    assert empty.verdict == "Not scored. This model needs T2, which is missing."
    assert wild.outliers[0].name == NAMES[0]
    assert good.call


def test_a_missing_column_or_no_usable_row_is_refused():
    with pytest.raises(ModelError, match=f"no column for {NAMES[0]},"):
        predict_table(MODEL, table_of(features()[NAMES[1:]]))
    with pytest.raises(ModelError, match=r"No patient .* at least one of T1_Ratio"):
        predict_table("posterior-fossa", table_of(features()))


def test_a_table_measured_with_other_settings_is_refused():
    with pytest.raises(ModelError, match=r"bin width 64\.0 in place of None"):
        predict_table(MODEL, table_of(features(), GBM_VS_MET.paper_recipe))
    with pytest.raises(ModelError, match="parameter file"):
        predict_table(MODEL, table_of(features(), replace(GBM_VS_MET.recipe, params="setting: {}")))


def test_other_sequences_or_the_other_engine_do_not_matter():
    recipe = replace(GBM_VS_MET.recipe, sequences=("T2",), engine="pyradiomics")
    assert predict_table(MODEL, table_of(features(), recipe))[0].warnings == ()


def test_an_unknown_recipe_or_another_region_is_warned_of():
    assert "not recorded" in predict_table(MODEL, table_of(features(), None))[0].warnings[0]
    assert "not recorded" in predict_table(replace(MODEL, recipe=None), table_of(features()))[0].warnings[0]
    edema = replace(GBM_VS_MET.recipe, tumor_includes="core and edema")
    assert "core and edema in the table" in predict_table(MODEL, table_of(features(), edema))[0].warnings[0]


def test_the_shipped_model_takes_each_rows_own_sequences():
    both, one = predict_table("posterior-fossa", table_of({"ADC_Ratio": [0.9, 0.9], "T2_Ratio": [1.3, None]}))
    assert both.model.validation.summary.startswith("With T2 and ADC:")
    assert one.model.validation.summary.startswith("With ADC:")


def test_only_first_readings_are_listed():
    table = table_of(features(4))
    frame = table.frame.assign(patient=["a", "a", "b", "b"], reader=["one", "two", "two", "one"])
    found = [(p.patient, p.probabilities) for p in predict_table(MODEL, replace(table, frame=frame))]
    each = [p.probabilities for p in predict_table(MODEL, table)]
    assert found == [("a", each[0]), ("b", each[2])]


def test_a_table_of_version_1_without_directional_features_is_taken_as_it_is():
    old, new = (table_of(features(), replace(GBM_VS_MET.recipe, version=version)) for version in (1, 2))
    assert predict_table(MODEL, old)[0].probabilities == predict_table(MODEL, new)[0].probabilities
