from Testing.scene.nodes import add_segment, logic_of, open_entry, put_under, volume  # isort: skip

from dataclasses import replace

import numpy as np
import pytest

from brainrad.cohort.find import find_cohort
from brainrad.cohort.patient import find_patient
from brainrad.core.case import Role
from brainrad.core.errors import InputError
from brainrad.core.options import RegionOptions
from brainrad.samples.cohorts import write_cohort
from brainrad.scene.inputs import console_inputs, reference_volume_warnings
from brainrad.scene.labelmaps import as_segmentation, match_labelmap
from brainrad.scene.logic import StudyLogic
from brainrad.scene.segments import Segments
from brainrad.scene.selection import InputSelection
from brainrad.scene.subjects import reference_volume
from brainrad.studies.catalog import STUDIES

FOSSA = STUDIES["posterior-fossa"]


def patient(scene, names, *, segments=("Tumor", "Normal"), folder=None, subject=None, mask="seg"):
    """Small volumes and a segmentation, which is last."""
    nodes = [volume(scene, name) for name in names]
    nodes.append(scene.AddNewNodeByClass("vtkMRMLSegmentationNode", mask))
    for name in segments:
        add_segment(nodes[-1], name, np.ones((2, 2, 2), bool), nodes[0])
    for node in nodes if folder else ():
        node.AddDefaultStorageNode(f"{folder}/{node.GetName()}.nrrd")
    if subject:
        put_under(scene, subject, *nodes)
    return nodes


def matched(selection):
    selection.refresh()
    return {sequence: node.GetName() for sequence, node in selection.inputs.volumes.items()}


@pytest.fixture
def selection(scene):
    return InputSelection(scene, FOSSA)


def test_volumes_are_matched_to_sequences_and_segments_to_roles(scene, selection):
    patient(scene, ["5: Ax T1 post", "6: Ax T1", "7: dADC", "8: eADC", "9: localizer"], subject="A")
    volume(scene, "T2 label", "LabelMapVolume")
    assert matched(selection) == {"T1CE": "5: Ax T1 post", "T1": "6: Ax T1", "ADC": "7: dADC"}
    regions = {str(role): segments.names for role, segments in selection.inputs.regions.items()}
    assert regions == {"tumor": ("Tumor",), "parenchyma": ("Normal",)}
    assert selection.missing() == ""


def test_of_two_t2s_in_one_study_neither_is_guessed(scene, selection):
    patient(scene, ["Ax T2", "Cor T2", "ADC"], subject="A")
    assert matched(selection) == {"ADC": "ADC"}


@pytest.mark.parametrize("how", ["subject", "folder", "name"])
def test_with_two_patients_nothing_is_matched_until_one_is_chosen_and_then_only_theirs(scene, selection, how):
    def one(who, names):
        prefix = f"{who}_" if how == "name" else ""
        where = {"subject": {"subject": who}, "folder": {"folder": f"/{who}"}, "name": {"folder": "/both"}}[how]
        return patient(scene, [prefix + name for name in names], mask=f"{prefix}seg", **where)

    first, second = one("case1", ["T2", "ADC"]), one("case2", ["T2", "FLAIR"])
    assert matched(selection) == {}
    for *volumes, segmentation in (second, first):
        selection.choose_segmentation(segmentation)
        selection.refresh()
        assert set(selection.inputs.volumes.values()) == set(volumes)


def test_duplicates_among_loose_volumes_undo_every_match(scene, selection):
    patient(scene, ["t2", "adc"])
    assert len(matched(selection)) == 2
    patient(scene, ["t2_1", "flair"])
    assert matched(selection) == {}
    assert selection.segmentation is None


def test_a_lone_mask_from_another_folder_brings_no_volumes(scene, selection):
    scene.RemoveNode(patient(scene, ["T2", "ADC"], folder="/case1")[-1])
    scene.RemoveNode(patient(scene, ["T2"], folder="/case2")[0])
    selection.refresh()
    assert not (selection.segmentation and selection.inputs.volumes)


def test_the_second_patient_does_not_disturb_the_first_once_applied(scene, selection):
    *volumes, _ = patient(scene, ["t2", "adc"])
    selection.refresh()
    selection.confirm()
    patient(scene, ["t2_1", "flair"])
    selection.refresh()
    assert set(selection.inputs.volumes.values()) == set(volumes)


@pytest.mark.parametrize(
    ("second", "cause"),
    [({"subject": "B"}, "different subjects"), ({"subject": "A", "study": "Follow-up"}, "different studies")],
)
def test_a_mask_on_another_examination_is_refused(scene, second, cause):
    _, segmentation = patient(scene, ["T2"], subject="A")
    other = volume(scene, "T2 too")
    put_under(scene, second["subject"], other, study=second.get("study", "MRI"))
    with pytest.raises(InputError, match=cause):
        logic_of(scene, "posterior-fossa").features(volumes={"T2": other}, segmentation=segmentation)


def test_a_mask_is_refused_on_another_folders_volume_while_its_own_is_loaded(scene, selection):
    (_, segmentation), (other, _) = patient(scene, ["T2"], folder="/case1"), patient(scene, ["T2_1"], folder="/case2")
    selection.choose_segmentation(segmentation)
    selection.choose_volume("T2", other)
    selection.refresh()
    assert "T2_1 may be another patient's" in selection.missing()
    put_under(scene, "A", segmentation, other)
    assert selection.missing() == ""


def test_a_loose_mask_with_volumes_of_its_own_is_not_paired_with_a_subjects(scene, selection):
    theirs, segmentation = patient(scene, ["T2"], subject="A")
    scene.RemoveNode(segmentation)
    selection.choose_volume("T2", theirs)
    own, loose = patient(scene, ["ADC"], folder="/case2")
    selection.refresh()
    assert selection.segmentation is None
    selection.choose_segmentation(loose)
    selection.refresh()
    assert selection.inputs.volumes == {"ADC": own}


def test_a_correction_stays_and_so_does_a_cleared_match(scene, selection):
    t2, _, _ = patient(scene, ["T2", "ADC"])
    selection.choose_volume("FLAIR", t2)
    selection.choose_volume("ADC", None)
    assert matched(selection) == {"FLAIR": "T2"}


def test_what_is_missing_is_said_step_by_step(scene, selection):
    assert selection.missing().startswith("Choose a volume for T1, T2")
    t2 = volume(scene, "T2")
    selection.refresh()
    assert selection.missing() == "Choose the tumor segment, or draw it."
    segments = selection.segment_to_draw("tumor")
    assert segments.node.GetNodeReference("referenceImageGeometryRef") is t2
    selection.segment_to_draw("parenchyma")
    selection.refresh()
    assert selection.missing() == "Nothing is drawn in Tumor yet."


@pytest.mark.parametrize(
    ("segments", "tumor"),
    [(["Segment_1"], "Segment_1"), (["Segment_1", "Segment_2"], None), (["Edema"], None), (["Tumor", "Tumor"], None)],
)
def test_a_segment_is_taken_for_the_tumor_only_where_there_is_no_doubt(scene, selection, segments, tumor):
    patient(scene, ["T2"], segments=segments)
    selection.refresh()
    found = selection.inputs.regions.get(Role("tumor"))
    assert (found and found.names[0]) == tumor


def test_deleted_nodes_and_segments_are_forgotten(scene, selection):
    t2, _, segmentation = patient(scene, ["T2", "ADC"])
    key = segmentation.GetSegmentation().GetNthSegmentID(0)
    selection.choose_segmentation(segmentation)
    selection.choose_segments(Role("tumor"), Segments(segmentation, (key,)))
    scene.RemoveNode(t2)
    segmentation.GetSegmentation().RemoveSegment(key)
    assert matched(selection) == {"ADC": "ADC"}
    assert set(selection.inputs.regions) == {Role("parenchyma")}


def test_one_patients_age_does_not_carry_over_to_the_next(scene, selection):
    first, second = patient(scene, ["T2"], subject="A"), patient(scene, ["T2"], subject="B")
    selection.choose_segmentation(first[-1])
    selection.inputs = replace(selection.inputs, clinical={"age": "4"}).with_options(lesion=2)
    selection.choose_segmentation(second[-1])
    assert (selection.inputs.clinical, selection.inputs.options.lesion) == ({}, None)


@pytest.mark.parametrize(("subject", "kept"), [(None, {}), ("A", {"age": "4"})])
def test_an_age_goes_with_its_volume_unless_the_next_is_of_the_same_study(scene, selection, subject, kept):
    first, second, third = (volume(scene, name) for name in "abc")
    if subject:
        put_under(scene, subject, first, second, third)
    selection.inputs = replace(selection.inputs, clinical={"age": "4"})
    for sequence, node in (("T2", first), ("T2", None), ("T2", first), ("ADC", second)):
        selection.choose_volume(sequence, node)
        selection.refresh()
    assert selection.inputs.clinical == {"age": "4"}
    selection.choose_volume("T2", third)
    selection.refresh()
    assert selection.inputs.clinical == kept


def test_segments_drawn_on_another_t2_bring_a_warning_even_without_alignment(scene):
    own, other, segmentation = patient(scene, ["Smith T2", "Jones T2"])
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(own)
    for node, count in ((own, 0), (other, 1)):
        inputs = console_inputs(FOSSA, volumes={"T2": node}, segmentation=segmentation, align="never")
        assert sum("this patient's" in text for text in reference_volume_warnings(FOSSA, inputs)) == count


def test_only_the_patients_own_labelmap_is_offered_and_its_segments_stay_theirs(scene):
    t2s, masks = [volume(scene, "T2") for _ in "ab"], [volume(scene, "seg", "LabelMapVolume") for _ in "ab"]
    for folder, nodes in zip("ab", zip(t2s, masks, strict=True), strict=True):
        for node in nodes:
            node.AddDefaultStorageNode(f"/{folder}/{node.GetName()}.nrrd")
    assert match_labelmap(scene, t2s[:1]) is masks[0]
    segmentation = as_segmentation(masks[0])
    assert match_labelmap(scene, t2s[:1]) is None
    with pytest.raises(InputError, match="another patient's"):
        logic_of(scene, "csf-dissemination").features(volumes={"T1CE": t2s[1]}, segmentation=segmentation)


def test_a_deleted_volume_is_refused_by_name(scene):
    t2, segmentation = patient(scene, ["T2"])
    scene.RemoveNode(t2)
    with pytest.raises(InputError, match="T2 is no longer in the scene"):
        logic_of(scene, "posterior-fossa").features(volumes={"T2": t2}, segmentation=segmentation)


def test_what_is_missing_is_translated(scene):
    selection = InputSelection(scene, FOSSA, translate=lambda text: text.replace("Choose", "Wähle"))
    assert selection.missing().startswith("Wähle a volume for T1, T2")


def test_a_study_without_t1ce_loads_its_phantom(scene):
    inputs = StudyLogic(scene, replace(FOSSA, recipe=replace(FOSSA.recipe, sequences=("T2", "ADC")))).sample()
    assert reference_volume(inputs["segmentation"]) is inputs["volumes"]["T2"]


def test_a_cohorts_patient_replaces_the_last_one_unless_that_was_edited(scene, tmp_path):
    entries = find_cohort(FOSSA, write_cohort(FOSSA, tmp_path / "cohort", patients=2)).entries
    entries[1].files[Role(sequence="T1")].write_bytes(b"damaged")
    first, _ = open_entry(scene, FOSSA, entries[0], RegionOptions())
    assert first.synthetic
    assert {str(role): one.names for role, one in first.regions.items()} == {
        "tumor": ("Tumor",),
        "parenchyma": ("Parenchyma",),
    }
    second, problems = open_entry(scene, FOSSA, entries[1], RegionOptions())
    assert not scene.IsNodePresent(first.volumes["T2"])
    assert "T1" not in second.volumes
    assert "damaged" in problems[0]
    second.segmentations[0].GetSegmentation().RemoveSegment("Parenchyma")
    open_entry(scene, FOSSA, entries[0], RegionOptions())
    assert scene.IsNodePresent(second.segmentations[0])


def test_the_unmeasured_scan_that_a_mask_was_drawn_on_is_loaded_too(scene, data):
    recipe = replace(FOSSA.recipe, sequences=("T2",))
    entry = find_patient(recipe, data / "mri" / "clinical-geometry", RegionOptions())
    inputs, problems = open_entry(scene, FOSSA, entry, RegionOptions(tumor_segment="1,4"))
    # The mask has the slices of both T1 scans, and neither those of T2 nor of FLAIR.
    assert set(inputs.volumes) in ({"T1", "T2"}, {"T1CE", "T2"})
    assert problems == []
