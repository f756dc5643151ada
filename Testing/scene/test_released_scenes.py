"""The scenes that release 0.1.0 saved open whole, and so do they once they are saved again."""

from Testing.scene.nodes import import_xml, scene_xml, slicer  # isort: skip

import pytest

import brainrad
from brainrad.scene.inputs import to_case
from brainrad.scene.result import fingerprint
from brainrad.scene.state import PanelState
from brainrad.studies.catalog import find_study
from Testing.released.heads import write_head
from Testing.released.stored import HERE, STUDIES, assert_same_result, expected, unpacked


@pytest.mark.parametrize("study", STUDIES)
def test_a_released_scene_has_its_inputs_and_a_current_result(scene, study, tmp_path):
    head, saved = expected(study)["head"], expected(study)["scene"]
    write_head(tmp_path, study, head["label"], head["seed"])
    scene.SetURL(str(unpacked(f"{study}/scene.mrml", tmp_path)))
    scene.Import()
    state = PanelState(scene, study)
    inputs, result = state.inputs(), state.result()
    assert (list(inputs.volumes), inputs.clinical) == (saved["volumes"], head["clinical"])
    assert fingerprint(to_case(find_study(study), inputs)) == result.fingerprint
    assert result.is_of(brainrad.load_model(study if result.model_key == study else HERE / study / result.model_key))
    assert_same_result(result.prediction, saved["result"])

    state.save_result(result)
    again = import_xml(slicer.vtkMRMLScene(), scene_xml(scene))
    assert_same_result(PanelState(again, study).result().prediction, saved["result"])
