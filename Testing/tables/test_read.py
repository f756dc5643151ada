import gzip
import io
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainrad.core.errors import BrainradError, LimitError, TableError
from brainrad.tables import sheet
from brainrad.tables.read import read_table

CLEAN = "patient,label,age,sex,ADC_Ratio\n007,MB,4.5,F,0.81\n012,EP,11,M,1250.5\np3,MB,,F,-2\n"
FEATURE = "original_firstorder_Mean"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def workbook(*pages):
    book = openpyxl.Workbook()
    for rows in pages:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_a_clean_table_has_text_ids_and_float_features(saved):
    table = read_table(saved(CLEAN))
    assert (table.imaging, table.roles.unused, table.recipe) == (("ADC_Ratio",), ("age", "sex"), None)
    assert table.frame["patient"].tolist() == ["007", "012", "p3"]
    np.testing.assert_array_equal(table.frame[["age", "ADC_Ratio"]], [[4.5, 0.81], [11, 1250.5], [np.nan, -2]])


TYPED = [["patient", "label", "age", "sex", "ADC_Ratio"], ["007", "MB", 4.5, "F", 0.81], ["012", "EP", 11, "M", 1250.5]]
VARIANTS = {
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "decimal commas.csv": CLEAN.replace(",", ";").replace(".", ","),
    "grouped.csv": CLEAN.replace("1250.5", '"1,250.5"'),
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title.csv": "Our cohort, final\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
    "margins.csv": CLEAN.replace("\n", ",,\n").replace(",", " , "),
    "headers.csv": CLEAN.replace("patient,label,age,sex,ADC_Ratio", "Patient ID,LABEL,Age (years),Gender,adc ratio"),
    "spelling.csv": CLEAN.replace("p3,MB,,F", "p3,mb.,n/a,f"),
    "totals.csv": CLEAN + "Total,,15.5,,1249.31\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook([["Read me"]], [["Title"], [], *TYPED, ["p3", "MB", None, "F", -2]]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_as_people_save_it_reads_as_the_clean_one(saved, name):
    pd.testing.assert_frame_equal(read_table(saved(VARIANTS[name], name)).frame, read_table(saved(CLEAN)).frame)


def test_a_dataframe_reads_as_its_file(saved):
    frame = pd.read_csv(saved(CLEAN), index_col="patient")
    pd.testing.assert_frame_equal(read_table(frame).frame, read_table(saved(CLEAN)).frame)


def test_a_dataframe_keeps_its_types():
    frame = pd.DataFrame(
        {
            "id": [12345678901234567, 12345678901234568, 7],
            "ADC_Ratio": [1.234, -2, 0.1 + 0.2],
            "ki67": ["4,5", "7", None],
            "grade": pd.Categorical([2, 4, None]),
            "kps": pd.array([80, None, 90], dtype="Int64"),
            "cystic": [True, False, True],
        }
    )
    read = read_table(frame).frame.map(lambda cell: "missing" if pd.isna(cell) else cell)
    assert read.to_numpy().tolist() == [
        ["12345678901234567", 1.234, 4.5, "2", 80, "True"],
        ["12345678901234568", -2, 7, "4", "missing", "False"],
        ["7", 0.1 + 0.2, "missing", "missing", 90, "True"],
    ]


def test_the_roles_say_which_column_became_which(saved):
    roles = read_table(saved("MRN,Diagnosis,Hospital,DOB,ADC_Ratio\n1,MB,North,1990-01-02,0.5\n")).roles
    assert roles.reserved == {"patient": "MRN", "label": "Diagnosis", "site": "Hospital"}
    assert (roles.imaging, roles.set_aside) == (("ADC_Ratio",), {"DOB": "a date"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("0.81", "O.81"), "line 2: ADC_Ratio holds numbers, but here it is 'O.81'"),
        ("patient,ki67\na,3\nb,4o\nc,5\n", "line 3: ki67 holds numbers"),
        ("patient,size\na,3 mm\nb,4 mm\n", "line 2: size holds numbers"),
        ("patient;size\na;1,234\nb;2,500\n", "may be a decimal point or may group thousands"),
        (CLEAN.replace("4.5", "4,5"), "line 2: there are 6 cells"),
        (CLEAN[:-6], "line 4: there are 3 cells"),
        ('patient,note\na,"x\nb,y\n', "stray quote"),
        (CLEAN.replace("p3", "007"), "line 4: patient 007 is a duplicate of line 2"),
        (CLEAN.replace("012", ""), "line 3: the patient is missing"),
        (CLEAN.replace("sex", "age"), "two columns named 'age'"),
        ("patient,split\na,tset\n", "one of train, internal, external"),
        ("a,0.5,1.5\nb,0.7,2.5\n", "expected the names of the columns"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "is empty"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(TableError, match=cause):
        read_table(saved(content), clinical=[name for name in ("ki67", "size") if name in str(content)])


def test_two_tables_in_one_workbook_are_not_chosen_between(saved):
    with pytest.raises(TableError, match="several tables"):
        read_table(saved(workbook(TYPED, TYPED), "book.xlsx"))


def test_ids_row_numbers_paths_dates_and_free_text_are_never_features():
    rng, rows = np.random.default_rng(0), range(12)
    frame = pd.DataFrame(
        {
            "Unnamed: 0": rows,
            "Subject": [f"s{row}" for row in rows],
            "order": rng.permutation(12),
            "PatNr": rng.integers(10**7, 10**8, 12),
            "scanned": pd.date_range("2020-01-01", periods=12),
            "surgery": [20200100 + 1 + row // 2 for row in rows],
            "source": ["C:\\scans\\a", "C:\\scans\\b"] * 6,
            "finding": [f"case {row} looks odd" for row in rows],
            "Center": ["a", "b"] * 6,
            "diagnostics_Mask-original_VoxelNum": rng.random(12),
            "Target": [0, 1] * 6,
            "enhancing": ["none", "ring"] * 6,
            "who": [2, 3, 4] * 4,
            "ADC_min": rng.random(12),
            "original_glcm_Id": rng.random(12),
        }
    )
    table = read_table(frame)
    assert (table.imaging, table.roles.unused) == (("original_glcm_Id",), ("enhancing", "who", "ADC_min"))
    assert list(table.frame)[:3] == ["patient", "label", "site"]
    assert "finding (free text)" in table.notes[0]


def test_unnamed_numbers_are_imaging_beside_known_clinical_ones(saved):
    table = read_table(saved("f1,f2,Age,y\n0.1,2.5,40,a\n0.3,1.5,50,b\n"), label_column="Y")
    assert (table.imaging, table.roles.unused, table.frame["label"].tolist()) == (("f1", "f2"), ("age",), ["a", "b"])


def test_a_first_column_of_ids_is_the_patient_under_any_name(saved):
    with pytest.raises(TableError, match="patient 5 is a duplicate"):
        read_table(saved("record_id,f1\n5,0.1\n5,0.2\n"))


def test_tables_without_ids_are_never_joined_by_row_order():
    with pytest.raises(TableError, match="nor any patient"):
        read_table(pd.DataFrame({"f1": [0.5, 1.5]}), pd.DataFrame({"label": ["a", "b"]}))


def test_a_column_that_is_not_there_is_named(saved):
    with pytest.raises(TableError, match=r"no column 'dx'\. It has patient, label, age and sex"):
        read_table(saved(CLEAN), label_column="dx")


@pytest.mark.parametrize(
    ("name", "patients", "features"),
    [("Ahn2021", 114, 106), ("Li2020", 51, 396), ("Wang2024", 67, 280), ("Deng2023", 261, 217)],
)
def test_real_tables_need_no_options(data, name, patients, features):
    path = data / "tables" / f"{name}.csv.gz"
    table, plain = read_table(path), pd.read_csv(path, dtype=str).rename(columns=str.strip)
    assert (len(table.frame), len(table.imaging), table.clinical) == (patients, features, ())
    assert table.frame["label"].tolist() == plain["Target"].tolist()
    np.testing.assert_array_equal(table.frame[list(table.imaging)], plain[list(table.imaging)].map(float))


def test_pyradiomics_rows_become_a_row_a_patient_and_its_label_is_no_diagnosis(saved):
    rows = [
        f'/d/{p}/{s}.nii,/d/{p}/seg.nii,1,"(1, 1)",{n}.5'
        for n, (p, s) in enumerate(zip("aabb", ["t1", "t2"] * 2, strict=True))
    ]
    path = saved("\n".join([f"Image,Mask,Label,diagnostics_Image-original_Spacing,{FEATURE}", *rows]))
    table = read_table(path)
    pd.testing.assert_frame_equal(read_table(pd.read_csv(path)).frame, table.frame)
    assert table.frame.to_dict("list") == {
        "patient": ["a", "b"],
        f"T1_{FEATURE}": [0.5, 2.5],
        f"T2_{FEATURE}": [1.5, 3.5],
    }


def test_slicer_radiomics_tables_are_turned_and_named_after_their_files(saved):
    text = (
        "Image type\tFeature Class\tFeature Name\tSegmentation_segment_Tumor\n"
        "diagnostics\tVersions\tPyRadiomics\tv3.0.1\noriginal\tfirstorder\tMean\t{}\n"
    )
    labels = saved("patient,label\np1,MB\np2,EP\n")
    table = read_table(saved(text.format(1.5), "p1.tsv"), labels, saved(text.format(2.5), "p2.tsv"))
    assert table.frame[["patient", "label", *table.imaging]].to_numpy().tolist() == [
        ["p1", "MB", 1.5],
        ["p2", "EP", 2.5],
    ]


def test_tables_add_patients_and_columns_in_any_order(saved):
    first, more = saved("id,ADC_Ratio\n007,1.5\n", "a.csv"), saved("patient,ADC_Ratio,ki67\n8,2.5,3\n", "b.csv")
    clinic = saved("patient,label,age\n8,EP,6\n7,MB,5\n9,PA,1\n", "c.csv")
    table = read_table(clinic, first, more)
    assert table.frame.to_numpy().tolist() == [["007", "MB", 1.5, 5], ["8", "EP", 2.5, 6]]
    assert "only some of the tables have them: ki67" in table.notes[0]
    assert table.notes[1:] == ("Left out 1 of a joined table's patients, who have no row of features.",)
    assert list(table.left_out) == ["9"]


def test_tables_named_after_sequences_join_under_prefixes(saved):
    table = read_table(saved(f"id,{FEATURE}\na,1.5\n", "t1c.csv"), saved(f"id,{FEATURE}\na,2.5\n", "flair.csv"))
    assert table.frame.to_dict("records") == [{"patient": "a", f"T1CE_{FEATURE}": 1.5, f"FLAIR_{FEATURE}": 2.5}]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (CLEAN, "have patient 007"),
        ("patient,label\n007,EP\n", "disagree on the label of patient 007"),
        ("patient,ki67\nzz,1\n", "neither their columns nor any patient"),
        ("patient,sex,ADC_Ratio\nzz,1,2\n", "sex holds numbers in one"),
    ],
)
def test_tables_that_do_not_fit_together_are_refused(saved, other, cause):
    with pytest.raises(TableError, match=cause):
        read_table(saved(CLEAN), saved(other, "other.csv"))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
@pytest.mark.parametrize("name", ["packed.csv.gz", "book.xlsx"])
def test_a_table_past_a_limit_is_refused(saved, monkeypatch, limit, name):
    monkeypatch.setattr(sheet, limit, 4)
    with pytest.raises(LimitError, match="may have 4"):
        read_table(saved(VARIANTS[name], name))


WORDS = ["patient", "label", "reader", "split", "Image", "Mask", "ADC_Ratio", "age", "diagnostics_brainrad_recipe"]
WORDS += ["Image type,Feature Class,Feature Name", "1", "2,5", "1e999", "²", "NA", '"', ";", "{}", "[]", "a", "", "\n"]


@settings(max_examples=150)
@given(rows=st.lists(st.lists(st.sampled_from(WORDS), min_size=3, max_size=3), min_size=2, max_size=4))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    with suppress(BrainradError):
        table = read_table(path)
        assert table.frame["patient"].notna().all()
        assert all(table.frame[name].dtype == float for name in table.imaging)


@given(name=st.sampled_from(["packed.csv.gz", "book.xlsx"]), where=st.floats(0, 0.999), byte=st.integers(0, 255))
def test_a_damaged_archive_gives_the_clean_table_or_a_message(tmp_path_factory, name, where, byte):
    path, content = tmp_path_factory.getbasetemp() / name, bytearray(VARIANTS[name])
    content[int(where * len(content))] = byte
    path.write_bytes(content)
    with suppress(BrainradError):
        assert read_table(path).frame["ADC_Ratio"].tolist() == [0.81, 1250.5, -2]


def test_a_category_called_total_is_no_row_of_totals(saved):
    table = read_table(saved("resection,patient,ADC_Ratio\nTotal,a,1\nPartial,b,2\nPartial,c,3\n"))
    assert table.frame["patient"].tolist() == ["a", "b", "c"]


def test_too_many_short_rows_are_refused_before_they_are_parsed(saved):
    with pytest.raises(LimitError, match="rows"):
        read_table(saved("a,b\n" * (sheet.MAX_ROWS + 1)))
