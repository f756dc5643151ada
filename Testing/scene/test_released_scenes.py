"""Scenes that release 0.1.0 saved open with their inputs and result."""

import pytest

from Testing.scene.nodes import slicer  # noqa: F401

# isort: split
from brainrad.scene.state import PanelState
from Testing.released.heads import write_head
from Testing.released.stored import STUDIES, assert_same_result, expected, unpacked


@pytest.mark.parametrize("study", STUDIES)
def test_a_released_scene_opens_with_its_inputs_and_result(study, scene, tmp_path):
    head, wanted = expected(study)["head"], expected(study)["scene"]
    write_head(tmp_path, study, head["label"], head["seed"])
    scene.SetURL(str(unpacked(f"{study}/scene.mrml", tmp_path)))
    scene.SetRootDirectory(str(tmp_path))
    assert scene.Import()
    state = PanelState(scene, study)
    inputs = state.inputs()
    assert list(inputs.volumes) == wanted["volumes"]
    assert all(node.GetImageData() for node in inputs.volumes.values())
    assert ("Tumor",) in [segments.ids for segments in inputs.regions.values()]
    assert inputs.clinical == head["clinical"]
    result = state.result()
    assert_same_result(result.prediction, wanted["result"])
    assert_same_result(result.revised().prediction, wanted["result"])
