import csv
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainrad.core.errors import InputError, OutputError, TableError
from brainrad.core.feature_names import LOCATION_FEATURES
from brainrad.core.measurement import Measurement
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.read import read_table
from brainrad.tables.save import save_patient
from brainrad.tables.table import FeatureTable
from brainrad.tables.values import parse_value
from brainrad.tables.write import add_patient, write_table

RECIPE = Recipe(
    sequences=("ADC",), tumor_includes="solid tumor", ratios=True, radiomics=PreprocessingSettings(bin_count=32)
)
TABLE = FeatureTable(
    frame=pd.DataFrame({"patient": ["007", "=1+1"], "label": ["MB", "EP"], "ADC_Ratio": [0.1 + 0.2, -1e-300]}),
    roles=ColumnRoles(imaging=("ADC_Ratio",)),
    recipe=RECIPE,
    synthetic=True,
    left_out={"a": "No mask.", "b: é": "Damaged, or cut short.", "c": "No mask."},
)
MEASURED = Measurement(features={"ADC_Ratio": 1.5}, warnings=("Small.",), diagnostics={"tumor_segments": "1,4"})


def essence(table):
    return table.frame.to_dict("list"), table.imaging, table.recipe, table.synthetic, dict(table.left_out)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".xlsx"])
def test_everything_travels_in_the_one_file(tmp_path, suffix):
    write_table(TABLE, tmp_path / f"t{suffix}")
    assert essence(read_table(tmp_path / f"t{suffix}")) == essence(TABLE)


def test_a_stored_format_1_table_opens():
    assert essence(read_table(Path(__file__).with_name("format-1.csv"))) == essence(TABLE)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2), st.sampled_from(["csv", "xlsx"])
)
def test_floats_keep_every_digit(tmp_path_factory, numbers, suffix):
    path = tmp_path_factory.getbasetemp() / f"digits.{suffix}"
    write_table(replace(TABLE, frame=TABLE.frame.assign(ADC_Ratio=numbers)), path, overwrite=True)
    assert read_table(path).frame["ADC_Ratio"].tolist() == numbers


def test_a_spreadsheet_does_not_run_an_id(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        write_table(TABLE, tmp_path / name)
    assert "\n'=1+1," in (tmp_path / "t.csv").read_text(encoding="utf-8-sig")
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]] == ["s"] * 3


def rewrite(path, change, **dialect):
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = change(list(csv.reader(file)))
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def test_the_stamp_survives_respelled_headers(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    rewrite(tmp_path / "t.csv", lambda rows: [[title.replace("_", " ").title() for title in rows[0]], *rows[1:]])
    assert essence(read_table(tmp_path / "t.csv")) == essence(TABLE)


def test_the_stamp_survives_sorting_and_saving_with_semicolons(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    rewrite(tmp_path / "t.csv", lambda rows: [rows[0], *rows[:0:-1]], delimiter=";")
    assert essence(read_table(tmp_path / "t.csv"))[1:] == essence(TABLE)[1:]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("32", "64", "rows of t.csv come from different recipes"),
        ("Recipe", "x", "damaged"),
        (",2,", ",3,", "format 3, from a newer"),
    ],
)
def test_a_pasted_damaged_or_newer_row_is_refused(tmp_path, old, new, cause):
    write_table(TABLE, path := tmp_path / "t.csv")
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    with pytest.raises(TableError, match=cause):
        read_table(path)


@pytest.mark.parametrize(("recipe", "cause"), [(replace(RECIPE, engine="pyradiomics"), "in engine"), (None, "unknown")])
def test_tables_of_different_recipes_do_not_mix(recipe, cause):
    with pytest.raises(TableError, match=cause):
        read_table(TABLE, replace(TABLE, frame=TABLE.frame.assign(patient=["x", "y"]), recipe=recipe))


def test_clinical_columns_keep_the_recipe_and_foreign_imaging_drops_it():
    clinic = pd.DataFrame({"patient": ["007", "=1+1"], **{f"lab{n}": [0.5, 1.5] for n in range(25)}})
    joined = read_table(clinic, TABLE)
    assert (joined.recipe, joined.synthetic, len(joined.roles.unused)) == (RECIPE, True, 25)
    mixed = read_table(clinic.assign(CT_original_glcm_Idm=[0.1, 0.2]), TABLE)
    assert mixed.recipe is None
    assert "tables only" in mixed.notes[0]


def test_recorded_roles_are_not_guessed_again_and_added_columns_are(tmp_path):
    rows = range(10)
    columns = {"patient": [f"p{row}" for row in rows], "grade": [row % 2 + 0.5 for row in rows]}
    columns |= {"volume": [row / 3 for row in rows], "visits": list(map(float, rows)), "outcome": ["1", "2"] * 5}
    roles = ColumnRoles(imaging=("grade",), clinical=("volume", "visits", "outcome"))
    write_table(FeatureTable(frame=pd.DataFrame(columns), roles=roles), path := tmp_path / "t.csv")
    rewrite(path, lambda rows: [[*rows[0], "Gender", "notes"], *([*row, "F", "ask"] for row in rows[:0:-1])])
    table = read_table(path)
    assert (table.imaging, table.clinical, table.roles.unused) == (roles.imaging, roles.clinical, ("sex",))
    assert table.frame[::-1][list(columns)].to_dict("list") == columns
    assert table.roles.set_aside == {"notes": "free text"}


def test_a_recorded_column_that_the_user_recodes_takes_its_new_type(tmp_path):
    add_patient(path := tmp_path / "t.csv", "a", "MB", MEASURED, RECIPE, {"size": "large"})
    path.write_text(path.read_text().replace("large", "41.5"))
    assert read_table(path).frame["size"].tolist() == [41.5]


def test_the_roles_of_a_wide_table_fit_a_spreadsheets_cells(tmp_path):
    names = tuple(f"grade of the made-up feature number {number}" for number in range(1000))
    frame = pd.DataFrame(0.5, index=range(5), columns=names).assign(patient=list("abcde"))
    write_table(FeatureTable(frame=frame, roles=ColumnRoles(imaging=names)), tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["diagnostics_brainrad_roles"].str.len().max() < 32_767
    assert read_table(tmp_path / "t.csv").imaging == names


def test_an_exported_patient_is_the_row_that_adding_them_gives(tmp_path):
    save_patient(tmp_path / "one.csv", "007", MEASURED, RECIPE, {"age": 4.5})
    added = add_patient(tmp_path / "t.csv", "007", None, MEASURED, RECIPE, {"Age": "4,5"})
    assert essence(read_table(tmp_path / "one.csv")) == essence(replace(added, frame=added.frame.drop(columns="label")))


def test_a_typed_value_is_a_number_a_category_or_missing():
    assert list(map(parse_value, ["4,5", " 0,812", "1.234", "male", "n/a"])) == [4.5, 0.812, 1.234, "male", None]
    with pytest.raises(InputError, match="may group thousands"):
        parse_value("1,234")


def test_a_table_shows_itself_in_a_line():
    assert repr(TABLE) == (
        "<FeatureTable: 2 patients in 2 rows; 1 imaging features; labels MB (1) and EP (1); 3 left out; synthetic>"
    )


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (None, [["a", "A", "EP", 1.5], ["a", "B", "EP", 2], ["b", "A", "MB", 3], ["b", "perturbed#1", "MB", 5]]),
        ("b", [["a", "A", "EP", 1], ["a", "B", "EP", 1.5], ["b", "A", "MB", 3], ["a", "perturbed#1", "EP", 4]]),
    ],
)
def test_replacing_a_reading_replaces_it_and_drops_what_was_made_from_it(tmp_path, reader, expected):
    readers = ["A", "B", "A", "perturbed#1", "perturbed#1"]
    frame = pd.DataFrame({"patient": list("aabab"), "reader": readers, "label": "MB", "ADC_Ratio": [1.0, 2, 3, 4, 5]})
    write_table(replace(TABLE, frame=frame, synthetic=False), path := tmp_path / "t.csv")
    with pytest.raises(TableError, match="already has patient a"):
        add_patient(path, "a", "EP", MEASURED, RECIPE, reader=reader)
    add_patient(path, "a", "EP", MEASURED, RECIPE, reader=reader, replace=True)
    assert read_table(path).frame[list(frame)].to_numpy().tolist()[:4] == expected


def test_a_table_is_not_replaced_unasked(tmp_path):
    (tmp_path / "t.csv").write_text("mine")
    with pytest.raises(OutputError):
        write_table(TABLE, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "mine"


def test_adding_a_patient_keeps_what_the_user_typed_into_the_table(tmp_path):
    add_patient(path := tmp_path / "t.csv", "007", "MB", MEASURED, RECIPE, {"age": 4.5})
    rewrite(path, lambda rows: [[*rows[0], "notes"], [*(c.replace(".5", ",5") for c in rows[1]), "ask"]], delimiter=";")
    add_patient(path, "008", None, MEASURED, RECIPE)
    table = add_patient(path, "007", None, replace(MEASURED, features={"ADC_Ratio": 2.5}), RECIPE, replace=True)
    assert table.frame.loc[0, ["label", "age", "diagnostics_tumor_segments"]].tolist() == ["MB", 4.5, "1,4"]
    assert read_table(path).frame["ADC_Ratio"].tolist() == [2.5, 1.5]
    assert pd.read_csv(path)["notes"][0] == "ask"


@pytest.mark.parametrize(
    ("patient", "measurement", "recipe", "cause"),
    [
        ("A", MEASURED, RECIPE, "already has patient"),
        ("b", MEASURED, replace(RECIPE, ratios=False), "different recipes"),
        ("b", replace(MEASURED, synthetic=True), RECIPE, "Phantoms and real"),
    ],
)
def test_a_patient_who_does_not_fit_leaves_the_table_as_it_was(tmp_path, patient, measurement, recipe, cause):
    add_patient(path := tmp_path / "t.xlsx", "a", "MB", MEASURED, RECIPE)
    before = path.read_bytes()
    with pytest.raises(TableError, match=cause):
        add_patient(path, patient, "MB", measurement, recipe)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["t.xlsx"])


def test_patients_added_at_the_same_time_all_arrive(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: add_patient(tmp_path / "t.csv", name, "MB", MEASURED, RECIPE), "abcdef"))
    assert sorted(read_table(tmp_path / "t.csv").frame["patient"]) == list("abcdef")


def test_a_table_with_the_location_keeps_its_recipe(tmp_path):
    recipe, features = replace(RECIPE, location=True), {"ADC_Ratio": 1.5, **dict.fromkeys(LOCATION_FEATURES, 0.25)}
    save_patient(tmp_path / "t.csv", "a", replace(MEASURED, features=features), recipe)
    table = read_table(tmp_path / "t.csv")
    assert (table.recipe, table.imaging, table.notes) == (recipe, tuple(features), ())


def test_a_patient_is_added_to_a_table_of_lesions(tmp_path):
    lesions = replace(TABLE, frame=TABLE.frame.assign(patient_group="a"), synthetic=False)
    write_table(lesions, tmp_path / "t.csv")
    add_patient(tmp_path / "t.csv", "new", "MB", MEASURED, RECIPE)
    assert list(read_table(tmp_path / "t.csv").frame["patient_group"]) == ["a", "a", "new"]


@pytest.mark.parametrize(("segments", "noted"), [("1, 2, 4", True), ("4, 1", False)])
def test_stacking_says_where_the_tables_are_of_other_segments(segments, noted):
    one = TABLE.frame.assign(diagnostics_tumor_segments="1, 4")
    notes = read_table(one, one.assign(patient=["x", "y"], diagnostics_tumor_segments=segments)).notes
    assert any(f"are 1, 4 in one table and {segments} in another" in note for note in notes) == noted
