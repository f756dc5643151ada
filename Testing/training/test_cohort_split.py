from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from brainrad.core.errors import BrainradError
from brainrad.samples.tables import posterior_fossa_table
from brainrad.studies.catalog import STUDIES
from brainrad.training.cohort_split import split_cohort
from Testing.training.cohorts import changed, labels, table, with_clinical

GBM, FOSSA, CSF = (STUDIES[name] for name in ("gbm-vs-met", "posterior-fossa", "csf-dissemination"))
SOURCE = table()
Y = labels(SOURCE)


def relabeled(no, yes):
    return changed(SOURCE, label=np.where(Y, yes, no))


@pytest.mark.parametrize(
    ("study", "no", "yes", "positive", "classes"),
    [
        (GBM, "Mets", "glioblastoma", None, ["MET", "GBM"]),
        (GBM, "GBM", "met", "metastasis", ["GBM", "MET"]),
        (GBM, "lymphoma", "gbm", None, ["lymphoma", "GBM"]),
        (CSF, "no", "yes", None, ["no", "yes"]),
        (CSF, "No CSF dissemination", "Disseminated", None, ["localized", "disseminated"]),
        (CSF, "2", "1", "1", ["2", "1"]),
        (FOSSA, "MB", "ATRT", None, ["MB", "ATRT"]),
        (FOSSA, "mb", "Pilocytic_astrocytoma", None, ["MB", "PA"]),
    ],
)
def test_labels_are_read_in_any_spelling_with_the_positive_class_last(study, no, yes, positive, classes):
    data = split_cohort(relabeled(no, yes), study, positive=positive).train
    assert list(data.classes) == classes
    assert np.array_equal(data.y, Y)


def test_other_classes_follow_the_studys_own():
    source = posterior_fossa_table()
    data = split_cohort(changed(source, label=source.frame["label"].replace("EP", "ATRT")), FOSSA).train
    assert list(data.classes) == ["MB", "PA", "BG", "ATRT"]
    assert all(column.name.endswith("_Ratio") for column in data.columns)


def with_rows(rows, source=SOURCE):
    return replace(source, frame=pd.concat([source.frame, rows], ignore_index=True))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (relabeled("A", "B"), "Name it with `positive`"),
        (relabeled("GBM", "GBM"), "every training patient is labeled GBM"),
        (changed(SOURCE, label=np.nan), "no labels"),
        (changed(SOURCE, label=["rare"] * 4 + list(SOURCE.frame["label"][4:])), r"rare \(4\).*at least 5"),
        (with_rows(SOURCE.frame[3:4]), "p3 is a duplicate"),
        (with_rows(SOURCE.frame[3:4].assign(patient="again")), "p3 and again have the same features"),
        (with_rows(SOURCE.frame[3:4].assign(reader="B", label="2")), "patient p3 differ in their label"),
        (with_clinical(SOURCE, cytology=np.where(Y, "cells", "clear")), "cytology restates the label"),
        (with_clinical(SOURCE, stage=Y * (1.0 + np.arange(60) % 3)), "stage restates the label"),
        (with_clinical(SOURCE, age=[140.0] + [5.0] * 59), "age of patient p0 is 140.*years"),
        (with_clinical(SOURCE, age=["child", "infant"] * 30), "age of patient p0 is child"),
        (changed(SOURCE, split=["train"] * 59 + [np.nan]), "split is empty for p59"),
        (changed(SOURCE, split="external"), "use validate"),
        (replace(SOURCE, roles=replace(SOURCE.roles, imaging=())), "no imaging features"),
    ],
)
def test_a_table_that_cannot_be_validated_is_refused_with_its_cause(source, message):
    with pytest.raises(BrainradError, match=message):
        split_cohort(source, CSF)


def test_a_ratio_must_be_positive():
    source = posterior_fossa_table()
    source.frame.loc[2, "ADC_Ratio"] = 0.0
    with pytest.raises(BrainradError, match="ADC_Ratio of patient phantom-003 is 0"):
        split_cohort(source, FOSSA)


def test_columns_that_teach_nothing_or_give_the_label_away_are_left_out_and_named():
    noise = np.random.default_rng(0).random(60)
    columns = {"scanner": 1.5, "mgmt": np.where(Y, noise, np.nan), "surgeon": [f"Dr {i // 2}" for i in range(60)]}
    cohorts = split_cohort(with_clinical(SOURCE, **columns), GBM)
    assert [one.name for one in cohorts.train.inputs] == list(SOURCE.imaging)
    assert [note.split(": ")[1] for note in cohorts.notes] == ["scanner.", "surgeon.", "mgmt."]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (Y + np.linspace(0, 0.5, 60), "alone separates the classes"),
        (np.where(np.arange(60) == 0, 1.0 - Y, Y), "nearly restates"),
        (np.where(Y & (np.arange(60) < 45), np.nan, np.sin(np.arange(60))), "missing far more often in one class"),
    ],
)
def test_a_suspicious_column_is_warned_of(values, message):
    assert split_cohort(SOURCE, GBM).warnings == ()
    (warning,) = split_cohort(with_clinical(SOURCE, marker=values), GBM).warnings
    assert "marker" in warning
    assert message in warning


def test_patients_without_a_usable_label_are_left_out_by_name():
    source = changed(SOURCE, split=["train"] * 50 + ["external"] * 10)
    source.frame.loc[[0, 59], "label"] = [np.nan, "lymphoma"]
    cohorts = split_cohort(source, GBM)
    assert cohorts.left_out == {"p0": "The table gives no label.", "p59": "No training patient has the label lymphoma."}
    assert (len(cohorts.train.y), len(cohorts.held_out["external"].y)) == (49, 9)


def test_a_copy_is_found_among_few_ratios_unless_they_are_so_rounded_that_patients_agree_by_chance():
    source = posterior_fossa_table()
    source = replace(source, roles=replace(source.roles, imaging=("T2_Ratio", "DWI_Ratio", "ADC_Ratio")))
    copied = with_rows(source.frame[3:4].assign(patient="again"), source)
    with pytest.raises(BrainradError, match="again have the same features"):
        split_cohort(copied, FOSSA)
    assert len(split_cohort(replace(copied, frame=copied.frame.round(2)), FOSSA).train.y) == 113


def test_a_site_that_only_one_class_has_is_warned_of():
    cohorts = split_cohort(changed(SOURCE, site=np.where(Y, "North", None)), GBM)
    assert "site is missing far more often in one class" in cohorts.warnings[0]
