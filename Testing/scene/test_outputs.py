from Testing.scene.nodes import import_xml, logic_of, scene_xml, slicer  # isort: skip

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from brainrad.charts.chart import Bars, Heatmap, Plot, Series, Table
from brainrad.charts.colors import class_colors
from brainrad.core.errors import InputError
from brainrad.core.options import ExtractOptions, TrainOptions
from brainrad.scene.inputs import console_inputs, to_case
from brainrad.scene.outputs import PATIENT, children
from brainrad.scene.plots import rgb
from brainrad.scene.result import measure_patient
from brainrad.scene.state import PanelFields, PanelState
from brainrad.studies.patient import perturbed_rows
from brainrad.studies.shipped import load_model
from brainrad.tables.predict import predict_table
from brainrad.tables.read import read_table

FOSSA = "posterior-fossa"


@pytest.fixture(scope="module")
def phantom():
    """A scene with a phantom, its inputs, and what Apply gave."""
    logic, model = logic_of(slicer.vtkMRMLScene(), FOSSA), load_model(FOSSA)
    inputs = console_inputs(logic.study, **logic.sample(), align="never")
    case = to_case(logic.study, inputs)
    result = measure_patient(logic.study, case, model=model, model_key=FOSSA, warnings=())
    return logic.scene, inputs, result.predicted(perturbed=perturbed_rows(model, case))


@pytest.fixture
def logic(scene):
    return logic_of(scene, FOSSA)


def series_of(chart):
    return [chart.GetNthPlotSeriesNode(index) for index in range(chart.GetNumberOfPlotSeriesNodes())]


def column(table_node, name):
    cells = table_node.GetTable().GetColumnByName(name)
    return [cells.GetValue(row) for row in range(cells.GetNumberOfValues())]


def test_a_density_has_each_class_in_its_color_and_the_patient_at_their_ratio(logic, phantom):
    prediction = phantom[2].prediction
    chart = logic.show(prediction, "density-ADC_Ratio")
    *classes, patient = series_of(chart)
    colors = class_colors(list(prediction.model.classes))
    assert {one.GetName(): one.GetColor() for one in classes} == {name: rgb(color) for name, color in colors.items()}
    assert set(column(patient.GetTableNode(), patient.GetXColumnName())) == {prediction.features["ADC_Ratio"]}
    assert "ADC ratio" in chart.GetXAxisTitle()
    assert chart.GetYAxisTitle() == "Density"
    assert chart.GetTitle().endswith("(synthetic)")


def test_showing_again_replaces_the_nodes_in_their_one_folder_and_spares_one_dragged_out(scene, logic, phantom):
    prediction, hierarchy = phantom[2].prediction, scene.GetSubjectHierarchyNode()
    kept = logic.show(prediction, "features")
    hierarchy.SetItemParent(hierarchy.GetItemByDataNode(kept), hierarchy.GetSceneItemID())
    logic.show(prediction)
    count = scene.GetNumberOfNodes(), hierarchy.GetNumberOfItems()
    logic.show(prediction)
    assert (scene.GetNumberOfNodes(), hierarchy.GetNumberOfItems()) == count
    assert scene.IsNodePresent(kept)
    assert len(children(hierarchy, hierarchy.GetSceneItemID())) == 2


def test_the_table_of_all_features_keeps_every_digit(logic, phantom):
    logic.show(phantom[2].prediction)
    (table,) = logic.outputs.nodes(f"{PATIENT}all-features")
    assert (
        dict(zip(column(table, "Feature (synthetic)"), column(table, "Value"), strict=True))
        == phantom[2].measurement.features
    )


def test_an_unknown_chart_or_a_picture_is_refused_by_name(logic, phantom):
    with pytest.raises(InputError, match=r"no chart 'roc'.*probabilities"):
        logic.show(phantom[2].prediction, "roc")
    with pytest.raises(InputError, match="is a picture"):
        logic.show(phantom[2].prediction, "outlines")


def test_bars_are_a_series_each_and_the_legend_numbers_them(logic):
    values = np.array([2.0, -1.0, 0.5])
    bars = Bars(
        key="b", title="Why", value_title="Log odds", names=("a", "b", "c"), values=values, colors=("#0072b2",) * 3
    )
    chart = logic.show(bars)
    assert [column(one.GetTableNode(), one.GetYColumnName())[-1] for one in series_of(chart)] == values.tolist()
    assert [one.GetName() for one in series_of(chart)] == ["1. a: 2.000", "2. b: -1.000", "3. c: 0.500"]
    assert chart.GetYAxisRange()[0] < -1 < 2 < chart.GetYAxisRange()[1]


def test_points_on_a_line_share_its_legend_entry_and_gaps_are_not_drawn_as_zero(logic):
    line = Series(name="$a|b$", x=np.arange(3.0), y=np.array([1, np.nan, 3]))
    plot = Plot(key="p", title="t", x_title="x", y_title="y", series=(line, replace(line, style="points")))
    (series,) = series_of(logic.show(plot))
    assert series.GetMarkerStyle() == series.MarkerStyleCircle
    assert column(series.GetTableNode(), series.GetYColumnName()) == [1, 3]
    assert series.GetName() == r"\$a¦b\$"


def test_a_matrix_becomes_a_table(logic):
    titles = {"row_title": "True", "column_title": "Called", "value_title": "Patients"}
    values = np.array([[5, 1], [np.nan, 7]])
    matrix = Heatmap(key="m", title="m", rows=("MB", "EP"), columns=("MB", "EP"), values=values, decimals=0, **titles)
    assert column(logic.show(matrix), "MB") == ["5", "–"]


def test_a_table_node_holds_no_formula(logic):
    table = Table(key="t", title="t", columns=("Patient", "Score"), rows=(("=1+1", -0.5), ("-1+1", 2)))
    node = logic.show(table)
    assert (column(node, "Patient"), column(node, "Score")) == (["'=1+1", "'-1+1"], ["-0.500", "2"])


def test_exported_features_give_the_same_prediction_as_a_table(phantom, tmp_path):
    result = phantom[2]
    result.export(tmp_path / "row.csv", "007")
    (again,) = predict_table(load_model(FOSSA), read_table(tmp_path / "row.csv"))
    assert (again.patient, again.synthetic) == ("007", True)
    assert again.probabilities == pytest.approx(result.prediction.probabilities, abs=1e-12)


def test_settings_and_result_survive_the_scene_file(phantom):
    scene, inputs, result = phantom
    state, fields = (
        PanelState(scene, FOSSA),
        PanelFields(source='患者 <é> "&" %20\n', train={"seed": 3, "combat": True}),
    )
    state.save_inputs(inputs)
    state.save_fields(fields)
    state.save_result(result)
    again = PanelState(import_xml(slicer.vtkMRMLScene(), scene_xml(scene)), FOSSA)
    assert again.fields() == fields
    assert again.inputs().options == inputs.options
    assert again.result().is_of(load_model(FOSSA))
    assert {name: node.GetName() for name, node in again.inputs().volumes.items()} == {
        s: f"Phantom {s}" for s in inputs.volumes
    }
    assert again.result().prediction.ranges == result.prediction.ranges
    assert np.array_equal(again.result().measurement.outlines[0].gray, result.measurement.outlines[0].gray)


def stored(scene, name, text):
    state = PanelState(scene, FOSSA)
    state.save_fields(PanelFields())
    scene.GetFirstNodeByClass("vtkMRMLScriptedModuleNode").SetParameter(name, text)
    return state


def test_a_scene_of_format_1_opens(scene):
    old = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
    for name, value in old.items():
        state = stored(scene, name, json.dumps(value))
    assert state.inputs().options.align == "never"
    prediction, released = state.result().prediction, old["applied"]["value"]["prediction"]
    assert prediction.probabilities == pytest.approx(released["probabilities"])
    assert prediction.ranges == {label: pytest.approx(span) for label, span in released["ranges"].items()}
    assert state.result().is_of(load_model(FOSSA))


def test_the_text_fields_of_format_1_become_typed_options(scene):
    old = {
        "cohort.source": "cohort",
        "cohort.labels": "node: Labels",
        "columns.id": "MRN",
        "columns.label": "",
        "extract.tumor_segment": "4",
        "extract.align": "never",
        "extract.stability": "yes",
        "extract.paper": "",
        "train.seed": "7",
        "train.label": "Outcome",
        "train.positive": "yes",
        "train.combat": "yes",
        "output.table": "a.csv",
        "proposed": "b.csv",
        "run": "run",
        "model": "",
        "chart": "run/roc",
        "fixes": '[["007", "tumor_ADC", "mask.nrrd"]]',
    }
    fields = stored(scene, "fields", json.dumps({"format": 1, "value": old})).fields()
    assert fields == PanelFields(
        source="cohort",
        labels="node: Labels",
        corrections=(("007", "tumor_ADC", "mask.nrrd"),),
        table="a.csv",
        extract={"id_column": "MRN", "tumor_segment": "4", "align": "never", "stability": True},
        train={"seed": 7, "label_column": "Outcome", "positive": "yes", "combat": True},
        run="run",
        model="",
        chart="run/roc",
    )
    assert ExtractOptions(**fields.extract).stability and TrainOptions(**fields.train).seed == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "brainrad-scene", "version": 3}', "newer release"),
        ('{"format": 1, "value": 3}', "damaged"),
        ("{", "damaged"),
    ],
)
def test_a_newer_or_damaged_scene_is_refused_plainly(scene, text, cause):
    with pytest.raises(InputError, match=cause):
        stored(scene, "applied", text).result()
