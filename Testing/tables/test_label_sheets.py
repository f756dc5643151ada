import pytest

from brainrad import extract
from brainrad.cohort.find import find_cohort
from brainrad.core.errors import TableError
from brainrad.core.options import ExtractOptions
from brainrad.tables.read import read_table
from Testing.cohort.toys import touch, write_mask, write_scan

STUDY = "gbm-vs-met"


def found(folder, sheet, **options):
    touch(folder, *(f"{patient}/{name}.nii.gz" for patient in ("GBM/a", "MET/b") for name in ("t2", "seg")))
    (folder / "labels.csv").write_text(sheet)
    return find_cohort(STUDY, folder, ExtractOptions(**options)).entries


def test_labels_that_disagree_are_refused_and_an_outcome_is_no_label(tmp_path):
    entries = found(tmp_path, "patient,Outcome,Lesion\na,0,solid\nb,1,cystic\n")
    assert [(entry.values["label"], entry.values["Lesion"]) for entry in entries] == [
        ("GBM", "solid"),
        ("MET", "cystic"),
    ]
    assert found(tmp_path, "patient,mgmt\na,0\nb,1\n", label_column="mgmt")[1].values["label"] == "1"
    with pytest.raises(TableError, match="b is labeled MET in the cohort and GBM in"):
        found(tmp_path, "patient,label\na,glioblastoma\nb,GBM\n")
    with pytest.raises(TableError, match="labeled MET"):
        found(tmp_path, "patient,age\na,1\nb,2\n", values={"label": "GBM"})


def test_a_sheet_may_repeat_a_patient_for_each_lesion(tmp_path):
    entries = found(tmp_path, "patient,lesion\na,\nb,1\nb,2\n")
    assert [(one.patient, one.options.get("lesion")) for one in entries] == [
        ("a", None),
        ("b lesion 1", 1),
        ("b lesion 2", 2),
    ]
    (tmp_path / "paths.csv").write_text("patient,lesion,T2,tumor\nb,1,t2.nii,one.nii\nb,2,t2.nii,two.nii\n")
    entries = find_cohort(STUDY, tmp_path / "paths.csv").entries
    assert [(one.values["patient_group"], one.options.get("lesion")) for one in entries] == [("b", None)] * 2


def test_extraction_writes_a_row_for_each_lesion(tmp_path):
    for seed, (patient, names) in enumerate({"a": ("One", "Two"), "b": ("One",)}.items()):
        write_scan(tmp_path / "cohort" / patient / "t2.nii.gz", seed)
        write_mask(tmp_path / "cohort" / patient / "seg.seg.nrrd", names=names)
    (tmp_path / "cohort" / "labels.csv").write_text(
        'patient,label,tumor_segment,kps,size\na,MET,"One,Two",80,3\nb,GBM,One,90,4 mm\n'
    )
    options = {"align": "never", "jobs": 1, "clinical": "KPS", "out": tmp_path / "t.csv"}
    extract(STUDY, tmp_path / "cohort", each_lesion=True, **options)
    table = read_table(tmp_path / "t.csv")
    assert table.frame["patient"].tolist() == ["a lesion 1", "a lesion 2", "b lesion 1"]
    assert table.frame["diagnostics_tumor_volume_ml"].tolist() == [0.257, 0.123, 0.257]
    assert (table.clinical, list(table.roles.unreadable)) == (("kps",), ["size"])
    assert "3 lesions of 2 patients" in table.summary
