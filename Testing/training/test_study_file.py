"""A study of the user's own, and its file."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest

import brainrad
from brainrad.cli.jobs import TrainJob, job_from_json, to_json
from brainrad.cli.main import main
from brainrad.core.errors import InputError, OutputError, TableError
from brainrad.core.options import TrainOptions
from brainrad.samples.patients import phantom_patient
from brainrad.studies.catalog import STUDIES, find_study
from brainrad.studies.search import LASSO, Search
from Testing.training.cohorts import changed, labels, search, table


def test_the_file_holds_every_choice_and_is_small(tmp_path):
    path = tmp_path / "study.json"
    words = "--classes low=grade_2,high --sequences t1ce,swi --region Edema --ring 5 --bin-width 10"
    words += " --spacing 1,1,0 --no-normalize --filters square --clinical sex --force age"
    assert main(["study", "--title", "Größe <b>", *words.split(), "--out", str(path)]) == 0
    study = find_study(path)
    recipe, settings = study.recipe, study.recipe.radiomics
    assert (study.title, study.classes) == ("Größe <b>", {"low": "grade_2", "high": "high"})
    assert (study.predictors, study.force) == (("sex", "age"), ("age",))
    assert (recipe.sequences, recipe.regions, recipe.rings) == (("T1CE", "SWI"), ("edema",), (5,))
    assert (recipe.contrasts, len(recipe.filters)) == (True, 1)
    assert (settings.bin_width, settings.bin_count, settings.spacing, settings.normalize) == (
        10,
        None,
        (1, 1, 0),
        False,
    )
    assert path.stat().st_size < 4000
    for one in (study, *STUDIES.values()):
        job = TrainJob(study=one, tables=(path,), options=TrainOptions())
        assert job_from_json(to_json(job)) == job


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": "only"}, "two or more different"),
        ({"classes": "a,A"}, "two or more different"),
        ({"classes": "a,b,c", "force": "age"}, "two classes"),
        ({"bin_width": 5, "bin_count": 16}, "`bin_width` or a `bin_count`"),
        ({"spacing": (1, 2)}, "one number, or three"),
    ],
)
def test_an_impossible_study_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        brainrad.custom_study(**options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 9', "newer release"),
        ('"title"', '"titel"', "not a study file.*titel"),
        ('"T1CE"', '"t1 ce"', "capital letters"),
        ("{", "", "not a study file"),
    ],
)
def test_a_mistake_in_the_file_is_named(old, new, message, tmp_path):
    brainrad.custom_study(out=(path := tmp_path / "study.json"))
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        find_study(path)


def test_the_search_is_that_of_the_gbm_study_without_wavelets():
    plain = [one for one in STUDIES["gbm-vs-met"].quick.candidates if one.features != "db5"]
    assert list(STUDIES["custom"].quick.candidates) == plain


@pytest.mark.parametrize(
    ("name", "classes", "options", "title"),
    [
        ("gbm-vs-met", ("MET", "GBM"), {}, "Glioblastoma against metastasis"),
        ("gbm-vs-met", ("lymphoma", "GBM"), {}, "Glioblastoma against lymphoma"),
        ("csf-dissemination", ("0", "1"), {}, "Class 1 against class 0"),
        ("custom", ("0", "1"), {"title": "Meningioma grade"}, "Meningioma grade"),
    ],
)
def test_a_papers_title_goes_only_with_its_classes(name, classes, options, title):
    source = table(patients=20, features=4)
    source = changed(source, label=[classes[k] for k in labels(source)])
    assert search(source, replace(STUDIES[name], quick=Search()), **options).model.title == title


def test_a_study_needs_its_clinical_variables():
    with pytest.raises(TableError, match="no clinical column age"):
        search(table(), brainrad.custom_study(clinical="age"))


def test_phantoms_train_a_model_that_predicts_without_the_file_and_a_report_without_our_papers(tmp_path):
    path, run = tmp_path / "mine.json", tmp_path / "run"
    study = brainrad.custom_study(title="Grade", classes="low,high", sequences="SWI", force="age", spacing=2, out=path)
    assert main(["sample", str(path), "--patients", "12", "--out", str(tmp_path / "cohort")]) == 0
    assert main(["extract", str(path), str(tmp_path / "cohort"), "--jobs", "1", "--out", str(tmp_path / "t.csv")]) == 0
    assert "SWI_original_glcm_Contrast" in pd.read_csv(tmp_path / "t.csv")
    quick = replace(study, quick=Search(candidates=(LASSO,)))
    brainrad.train(quick, tmp_path / "t.csv", repeats=1, jobs=1, out=run)
    path.unlink()
    assert find_study(run / "study.json") == study
    assert json.loads((run / "metrics.json").read_text())["study"] == "custom"
    pages = " ".join(page.read_text(encoding="utf-8") for page in run.glob("*.html"))
    assert "brainrad train study.json" in pages
    assert "the the" not in pages
    with pytest.raises(OutputError, match="one of the inputs"):
        brainrad.extract(run / "study.json", tmp_path / "cohort", outlines=run / "study.json", overwrite=True)
    # This is refused before the table is read, and so before the work.
    with pytest.raises(OutputError, match="one of the inputs"):
        brainrad.train(run / "study.json", tmp_path / "absent.csv", out=run, overwrite=True)
    assert not re.search(r"Zheng|Bijari|Tanyel|[Tt]he paper's|lioblastoma|edulloblastoma|CSF ", pages)
    prediction = brainrad.predict(run / "model.brainrad", phantom_patient(study, "high"))
    assert (prediction.model.title, prediction.model.recipe) == ("Grade", study.recipe)
    assert {one.name for one in prediction.model.used} <= prediction.features.keys()
