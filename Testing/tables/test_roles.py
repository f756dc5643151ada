import numpy as np
import openpyxl
import pandas as pd
import pytest

from brainrad.core.errors import ModelError, TableError
from brainrad.studies.catalog import STUDIES
from brainrad.tables.choices import column_choices
from brainrad.tables.read import read_table
from brainrad.tables.segments import check_segments, recorded_segments
from brainrad.tables.sheet import read_sheet
from brainrad.tables.write import write_table

FEATURE = "original_glcm_Contrast"
CSF = STUDIES["csf-dissemination"]


def frame(patients="abcd", **columns):
    return pd.DataFrame({"patient": list(patients), FEATURE: np.arange(len(patients)) + 0.5, **columns})


def saved(folder, text, name="t.csv"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def test_only_what_the_study_or_the_user_names_is_a_predictor(tmp_path):
    source = frame(Gender=list("FMFM"), survival_months=[3.5, 9, 2, 8], KPS=[70, 80, 90, 70], **{"Edema volume": 2.5})
    table = read_table(source)
    assert (table.imaging, table.clinical) == ((FEATURE,), ())
    assert table.roles.with_predictors(CSF.predictors).clinical == ("sex",)
    write_table(read_table(source, clinical="kps", exclude="gender", features="edema*"), tmp_path / "t.csv")
    again = read_table(tmp_path / "t.csv").roles
    assert (again.imaging, again.clinical, again.unused) == ((FEATURE, "Edema volume"), ("KPS",), ("survival_months",))
    with pytest.raises(TableError, match="no column 'kp'"):
        read_table(source, clinical="kp")


def test_a_number_is_no_feature_without_a_name_or_a_family():
    names = [f"{stem}_{n}" for stem in ("deep", "survival") for n in range(10)]
    table = read_table(pd.DataFrame(np.random.default_rng(0).random((4, 22)), columns=[*names, "OS_months", "crp"]))
    assert table.imaging == tuple(names[:10])


def test_an_alias_needs_evidence_and_the_user_can_overrule_it():
    source = frame(Outcome=[0, 1, 0, 1], Site=["midline", "lateral"] * 2, cohort=["train", "external"] * 2)
    assert read_table(source).roles.unused == ("Outcome", "tumor_site", "cohort")
    assert read_table(frame(Outcome=["M0", "M+"] * 2, Site=list("ABAB"))).roles.reserved.keys() >= {"label", "site"}
    table = read_table(source, label_column="outcome", site_column="Site", split_column="cohort")
    assert (
        table.summary == "Columns: patient = patient; label = Outcome; site = Site; split = cohort; 1 imaging feature."
    )


@pytest.mark.parametrize(
    ("source", "options", "patients"),
    [
        (frame(["P1_L1", "P1_L2", "P2-lesion1", "P3"]), {}, 3),
        (frame(["P1_L1", "P1_L2", "P2_L1", "P3"]), {"group": "patient"}, 4),
        (frame("aabc", lesion=[1, 2, 1, 1]), {}, 3),
        (frame("aabc"), {"group": "patient"}, 3),
        (frame(owner=list("xxyy")), {"group": "owner"}, 2),
        (frame(**{"diagnostics_Image-original_Hash": list("xyyz")}), {}, 3),
        (frame(Image=["a/t1.nii", "a/t1.nii", "b/t1.nii", "c/t1.nii"], Mask=list("wxyz")), {}, 3),
        (frame([f"P{n // 2}_{n % 2}" for n in range(12)], label=[n // 2 % 2 for n in range(12)]), {}, 6),
        (frame([f"H{n // 2}_{n % 2}" for n in range(12)], label=[n % 2 for n in range(12)]), {}, 12),
        (frame(["GBM_1", "GBM_2", "MET_1", "MET_2"], label=list("GGMM")), {}, 4),
    ],
)
def test_rows_of_one_patient_are_grouped(source, options, patients, tmp_path):
    write_table(read_table(source, **options), tmp_path / "t.csv")
    rows = read_table(tmp_path / "t.csv").frame
    assert (rows.get("patient_group", rows["patient"]).nunique(), len(rows)) == (patients, len(source))


def test_a_label_sheet_of_patients_serves_each_lesion():
    table = read_table(frame("aab", lesion=[1, 2, 1]), pd.DataFrame({"patient": ["B", "a"], "label": ["x", "y"]}))
    assert table.frame["label"].tolist() == ["y", "y", "x"]


def test_stacked_tables_are_sites_and_share_nobody():
    assert read_table(frame("ab"), frame("cd")).frame["site"].tolist() == ["table 1"] * 2 + ["table 2"] * 2
    assert "site" not in read_table(frame("ab"), frame("cd"), exclude="site").frame
    for one, other in (("ab", "AB"), ("007", "7")):
        with pytest.raises(TableError, match="one patient in two tables"):
            read_table(frame([one, "x"]), frame([other, "y"]))


@pytest.mark.parametrize(
    ("key", "features", "settings"),
    [
        ("SubjectID", ["T1GD_ET_Volumetric_Pixels", "FLAIR_ED_Morphologic_Elongation"], []),
        ("INFO_PatientName", ["MORPHOLOGICAL_Volume(IBSI:RNU0)[mm3]"], ["PARAMS_ZSpatialResampling", "TimePosition"]),
        ("sample_name", ["morph_diam", "stat_var", "cm_contrast_d1_3d_v_mrg"], ["image_voxel_size_z"]),
        ("CaseName", [f"T1C_{FEATURE}"], ["slice_thickness"]),
    ],
)
def test_other_programs_features_are_told_from_their_settings(key, features, settings):
    table = read_table(pd.DataFrame({key: [7, 9], **{name: [1.5, 2.5] for name in [*features, *settings]}}))
    assert (table.frame["patient"].tolist(), table.imaging) == (["7", "9"], tuple(features))
    assert table.roles.set_aside == dict.fromkeys(settings, "a setting")


def test_tall_tables_are_turned(tmp_path):
    text = "SubjectID,Modality,ROILabel,FeatureFamily,Feature,Value\na,T1,ET,GLCM,Energy,1\nb,T1,ET,GLCM,Energy,2\n"
    assert read_table(saved(tmp_path, text)).frame.to_dict("list") == {
        "patient": ["a", "b"],
        "T1_ET_GLCM_Energy": [1, 2],
    }
    text = "Image type,Feature Class,Feature Name,Segmentation_segment_Tumor\noriginal,glcm,Contrast,1.5\n"
    for names in (["7/Table.csv", "8/Table.csv"], ["7_T1.csv", "7_T2.csv", "8_T1.csv", "8_T2.csv"]):
        table = read_table(*(saved(tmp_path, text, name) for name in names))
        assert (table.frame["patient"].tolist(), table.frame.shape) == (["7", "8"], (2, 1 + len(names) // 2))


def test_words_for_missing_are_missing_and_a_minus_beside_a_plus_is_not():
    cells = ["[Not Available]", "#DIV/0!", "-", "(20.5+0j)"]
    table = read_table(frame(kps=cells, sign=["-", "+", "++", "#N/A"], mgmt=["not methylated", "Not done", "-", "yes"]))
    assert table.frame[["kps", "sign", "mgmt"]].notna().sum().tolist() == [1, 3, 2]
    assert table.frame["kps"].max() == 20.5


def test_an_unreadable_column_stops_only_those_who_need_it():
    table = read_table(frame(age=["5", "6", ">89", "7"]))
    assert table.roles.set_aside == {"age": "not all readable"}
    with pytest.raises(TableError, match="line 4: age holds numbers"):
        table.roles.with_predictors(CSF.predictors)


def test_a_point_in_a_semicolon_table_may_group_thousands(tmp_path):
    with pytest.raises(TableError, match="may group thousands"):
        read_table(saved(tmp_path, f"patient;{FEATURE}\na;1.234\nb;987\n"))


@pytest.mark.parametrize(
    ("rows", "kept"),
    [("Sum,{},2.4\n", ["Sum"]), ("Min,{},7\n", ["Min"]), ("Sum,,4.5\nSD,,0.71\nMin,,1.75\n", [])],
)
@pytest.mark.parametrize("label", ["MB", "1"])
def test_a_row_of_statistics_is_told_from_a_patient_of_that_name(tmp_path, rows, kept, label):
    text = f"patient,label,ADC_Ratio\nLee,{label},1.75\nKim,{label},2.75\n{rows.format(label)}"
    assert read_table(saved(tmp_path, text)).frame["patient"].tolist() == ["Lee", "Kim", *kept]


def test_a_workbooks_merged_cells_are_read_and_its_uncomputed_formulas_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["patient", "label", FEATURE, "bmi"], ["a", "MB", 1.5, "=1+1"], ["b", None, 2.5, 3]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(path := tmp_path / "t.xlsx")
    assert read_table(path).frame["label"].tolist() == ["MB", "MB"]
    with pytest.raises(TableError, match="line 2: bmi is a formula whose value"):
        read_table(path, clinical="bmi")


def test_a_sheet_offers_its_choices_even_where_it_is_ambiguous(tmp_path):
    text = f"ID,Diagnosis,Outcome,DOB,age,{FEATURE}\na,MB,M0,2001-02-03,4,1.5\nb,MB,M+,2002-03-04,,2.5\n"
    choices = column_choices(read_sheet(saved(tmp_path, text)))
    assert (choices.taken, choices.categories["Outcome"]) == ({"patient": "ID"}, {"M0": 1, "M+": 1})
    assert choices.clinical == ("Diagnosis", "Outcome", "age")


def test_segments_of_other_tissue_are_refused():
    def check(trained, found):
        model, table = (frame(diagnostics_tumor_segments=segments) for segments in (trained, found))
        return check_segments(recorded_segments(model), table)

    assert check("1, 4", "4, 1") == check("Tumor", "GTV") == check(list("wxyz"), "Edema") == ()
    assert "only if they are the same tissue" in check("1, 4", "1")[0]
    for pair in (("1, 4", "2"), ("Tumor", "Edema"), ("Tumor", "Tumor, Edema")):
        with pytest.raises(ModelError, match="Extract the same tissue"):
            check(*pair)
