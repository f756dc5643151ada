"""What the Cohort tab checks ahead, and the table that it trains on. None of this needs Slicer."""

import os
from dataclasses import replace

import pytest

from brainrad.cohort.extract import extract_cohort
from brainrad.core.options import ColumnOptions, ExtractOptions
from brainrad.scene.cohort_check import CohortChecker, CohortPlan
from brainrad.scene.cohort_edits import REJECTED, CohortEdits
from brainrad.scene.cohort_predictions import predict_to_file
from brainrad.scene.cohort_table import class_counts, class_problem, save_as_shown
from brainrad.studies.catalog import find_study
from brainrad.studies.shipped import load_model
from brainrad.tables.predict import predict_table
from brainrad.tables.read import read_table
from brainrad.tables.sheet import read_sheet
from Testing.cohort.toys import write_mask, write_patients

STUDY = find_study("gbm-vs-met")


def check(plan):
    checker = CohortChecker()
    while (result := checker.check(plan)).unread:
        pass
    return result


@pytest.fixture
def plan(tmp_path):
    folder = write_patients(tmp_path / "cohort", 3)
    (folder / "labels.csv").write_text("patient,label,age\n000,GBM,50\n001,GBM,61.5\n002,MET,70\n")
    return CohortPlan(study=STUDY, source=folder, table=tmp_path / "features.csv")


def extracted(plan):
    before = check(plan)
    extract_cohort(STUDY, before.cohort, replace(plan.options, out=str(plan.table), jobs=1))
    return replace(plan, measured={row.entry.name: row.digest for row in before.rows})


def test_the_real_gliomas_share_one_cause_until_their_segments_are_chosen(data, tmp_path):
    for name in ("glioma-1", "glioma-2"):
        (tmp_path / name).symlink_to(data / "mri" / name)
    plan = CohortPlan(study=STUDY, source=tmp_path)
    result = check(plan)
    assert result.segments == {"1": 2, "2": 2, "4": 2}
    assert result.segment_problems == {"The mask holds several segments. Tick those that make up the tumor.": 2}
    assert not check(replace(plan, options=ExtractOptions(tumor_segment="1,4"))).segment_problems
    assert check(replace(plan, options=ExtractOptions(tumor_segment="7"))).segment_problems.total() == 2


def test_a_damaged_mask_is_a_problem_and_a_missing_sequence_a_warning(plan):
    (plan.source / "000" / "seg.nii.gz").write_bytes(b"no image")
    (plan.source / "001" / "t1ce.nii.gz").write_bytes((plan.source / "001" / "t2.nii.gz").read_bytes())
    rows = check(plan).rows
    assert [bool(row.problems) for row in rows] == [True, False, False]
    assert [row.warnings for row in rows[1:]] == [(), ("There is no T1CE.",)]


def test_a_refused_sheet_still_offers_its_columns(plan):
    (plan.source / "labels.csv").write_text("Who,Grade\n000,low\n001,high\n002,low\n")
    result = check(plan)
    assert "`id_column`" in result.matching.error
    assert "Who" in result.choices.ids
    chosen = check(replace(plan, options=ExtractOptions(id_column="Who", label_column="Grade")))
    assert class_counts(STUDY, chosen.cohort.entries) == {"high": 1, "low": 2}


@pytest.mark.parametrize("each_lesion", [False, True])
def test_the_table_as_shown_has_the_present_labels_and_the_same_features(plan, tmp_path, each_lesion):
    plan = extracted(replace(plan, options=ExtractOptions(each_lesion=each_lesion)))
    (plan.source / "labels.csv").write_text("patient,label,age\n000,MET,51\n001,GBM,61.5\n002,MET,70\n")
    edits = CohortEdits().with_label("001", "=other").with_verdict("002", accepted=False)
    result = check(replace(plan, edits=edits))
    assert not result.outdated
    entries = [row.entry for row in result.rows if row.is_usable]
    save_as_shown(plan.table, entries, {"002": REJECTED}, tmp_path / "used.csv")
    before, used = read_table(plan.table), read_table(tmp_path / "used.csv")
    assert used.frame[["label", "age"]].to_numpy().tolist() == [["MET", 51], ["=other", 61.5]]
    assert (used.recipe, used.imaging, used.left_out) == (before.recipe, before.imaging, {"002": REJECTED})
    same = [name for name in before.frame if name not in ("label", "age")]
    assert used.frame[same].equals(before.frame[same][:2])


def test_predictions_carry_what_was_noticed_in_measuring_and_list_who_was_left_out(tmp_path):
    table = tmp_path / "ratios.csv"
    table.write_text("patient,ADC_Ratio,diagnostics_warnings\nA,0.9,The patient moved.\nB,2.2,\nC,,\n")
    model = load_model("posterior-fossa")
    shown = predict_to_file(model, table, ColumnOptions(), tmp_path / "out.csv")
    saved = read_sheet(tmp_path / "out.csv").columns
    assert saved["patient"] == [cells[0] for cells in shown.rows] == ["A", "B", "C"]
    assert ["The patient moved." in text for text in saved["warnings"]] == [True, False, False]
    assert [float(cell) for cell in saved["p_MB"][:2]] == [p.probabilities["MB"] for p in predict_table(model, table)]


def test_a_redrawn_mask_and_another_setting_outdate_the_table(plan):
    plan, mask = extracted(plan), plan.source / "001" / "seg.nii.gz"
    assert check(replace(plan, options=ExtractOptions(rings=(3,)))).outdated == ["000", "001", "002"]
    assert check(replace(plan, options=ExtractOptions(jobs=2, label_column="label"))).outdated == []
    write_mask(mask, radius=5)
    os.utime(mask, (1, 1))
    assert check(plan).outdated == ["001"]


@pytest.mark.parametrize(
    ("counts", "positive", "said"),
    [
        ({}, None, "No patient has a label"),
        ({"GBM": 9, "MET": 4}, None, "MET has 4"),
        ({"GBM": 9}, None, "two or more classes"),
        ({"a": 5, "b": 5}, None, "`positive`"),
    ],
)
def test_classes_that_training_would_refuse_are_known_ahead(counts, positive, said):
    assert said in class_problem(STUDY, counts, positive)
    assert class_problem(STUDY, {"a": 5, "b": 5}, "b") == ""
