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

from brainrad.core.errors import OutputError, TableError
from brainrad.core.measurement import Measurement
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.tables.read import read_table
from brainrad.tables.table import FeatureTable
from brainrad.tables.write import add_patient, write_table

RECIPE = Recipe(
    sequences=("ADC",), tumor_includes="solid tumor", ratios=True, radiomics=PreprocessingSettings(bin_count=32)
)
TABLE = FeatureTable(
    frame=pd.DataFrame({"patient": ["007", "=1+1"], "label": ["MB", "EP"], "ADC_Ratio": [0.1 + 0.2, -1e-300]}),
    imaging=("ADC_Ratio",),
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


def test_the_stamp_survives_sorting_and_saving_with_semicolons(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    rewrite(tmp_path / "t.csv", lambda rows: [rows[0], *rows[:0:-1]], delimiter=";")
    assert essence(read_table(tmp_path / "t.csv"))[1:] == essence(TABLE)[1:]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("32", "64", "rows of t.csv come from different recipes"), ("Recipe", "x", "damaged"), (",1,", ",2,", "format 2")],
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
    assert (joined.recipe, joined.synthetic, len(joined.clinical)) == (RECIPE, True, 25)
    mixed = read_table(clinic.assign(CT_original_glcm_Idm=[0.1, 0.2]), TABLE)
    assert mixed.recipe is None
    assert "tables only" in mixed.notes[0]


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
