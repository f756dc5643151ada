from Testing.scene.nodes import import_xml, logic_of, open_entry, scene_xml, slicer, volume  # isort: skip

import json
from dataclasses import replace

import pytest

from brainrad.cohort.find import find_cohort
from brainrad.core.options import RegionOptions
from brainrad.imaging import tags
from brainrad.imaging.identity import check_same_examination
from brainrad.imaging.read import read_scan
from brainrad.report.patient import write_patient_report
from brainrad.scene.headers import header_of, remove_identities_on_loading
from brainrad.scene.inputs import to_case
from brainrad.scene.result import measure_patient
from brainrad.scene.state import PanelState
from brainrad.studies.shipped import load_model
from Testing.marker import BIRTH_DATE, MARKER, holds_marker, leaks, marked_cohort

FOSSA = "posterior-fossa"
SEGMENTS = RegionOptions(tumor_segment="1", parenchyma_segment="2")


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return marked_cohort(tmp_path_factory.mktemp("marked"))


def test_the_marker_reaches_no_file_that_the_console_makes_for_sharing(scene, cohort, tmp_path):
    logic = logic_of(scene, FOSSA)
    table = logic.extract(cohort, out=tmp_path / f"{MARKER}.csv", jobs=1)
    run = logic.train(table, out=tmp_path / f"{MARKER} run", repeats=1, jobs=1)
    check = logic.validate(table, model=run.model, out=tmp_path / f"{MARKER} check")
    inputs, _ = open_entry(scene, logic.study, find_cohort(FOSSA, cohort).entries[2], SEGMENTS)
    assert MARKER in inputs.volumes["ADC"].GetName()
    nodes = {"volumes": inputs.volumes, "segmentation": inputs.segmentations[0]}
    prediction = logic.predict(model=run.model, **nodes, **SEGMENTS.given())
    write_patient_report(prediction, tmp_path / "page.html")
    assert leaks(run.folder) == leaks(check.folder) == []
    assert not holds_marker(tmp_path / "page.html")


def test_a_saved_scene_holds_no_identity_from_dicom_tags(scene, cohort):
    logic, entry = logic_of(scene, FOSSA), find_cohort(FOSSA, cohort).entries[2]
    inputs, _ = open_entry(scene, logic.study, replace(entry, patient="007"), SEGMENTS)
    # The user's own file names are in every Slicer scene.
    inputs.segmentations[0].SetName("seg")
    inputs.segmentations[0].GetStorageNode().SetFileName("seg.seg.nrrd")
    case = to_case(logic.study, inputs)
    result = measure_patient(logic.study, case, model=load_model(FOSSA), model_key=FOSSA, warnings=())
    PanelState(scene, FOSSA).save_result(result)
    original = read_scan(next(path for role, path in entry.files.items() if not role.region)).tags
    xml = scene_xml(scene).lower()
    assert "braintumorradiomics.tags" in xml
    for word in (MARKER, BIRTH_DATE, tags.text(original, tags.STUDY)):
        assert word.lower() not in xml


def test_a_scene_of_format_1_loses_its_identities_when_saved_and_still_tells_patients_apart(scene):
    released = slicer.vtkMRMLScene()
    for number, node in enumerate(volume(released, sequence) for sequence in ("T2", "ADC")):
        old = {tags.PATIENT_NAME: MARKER, tags.BIRTH_DATE: BIRTH_DATE, tags.STUDY: f"1.2.840.99{number}"}
        node.SetAttribute("BrainTumorRadiomics.Tags", json.dumps(old | {tags.B_VALUE: "1000"}))
    remove_identities_on_loading(scene)
    import_xml(scene, scene_xml(released))
    xml, nodes = scene_xml(scene), {name: scene.GetFirstNodeByName(name) for name in ("T2", "ADC")}
    assert MARKER in scene_xml(released)
    assert not [word for word in (MARKER, BIRTH_DATE, "1.2.840.99") if word in xml]
    assert tags.b_value(header_of(nodes["ADC"]).tags) == 1000
    (warning,) = check_same_examination({sequence: header_of(node).tags for sequence, node in nodes.items()})
    assert "different studies" in warning
