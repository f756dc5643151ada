import csv
import json
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser

import docx
import numpy as np
import pypdf
import pytest

from brainrad.charts.cells import shown_rows
from brainrad.charts.chart import Heading, Table
from brainrad.charts.performance import roc_chart
from brainrad.charts.store import load_charts
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.core.options import TrainOptions, ValidateOptions
from brainrad.report.checklists import CLEAR, METRICS, TRIPOD_AI
from brainrad.report.command import reproducing_command
from brainrad.report.page import _column_groups
from brainrad.report.result import Result, Section
from brainrad.report.study import write_run
from brainrad.studies.shipped import load_model
from Testing.charts.gallery import predictions

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
MARKER = "MRN-4711"
COMMAND = ("brainrad", "train", "gbm-vs-met", "my table; $(x).csv")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def result():
    patients = Table(key="../Ids", title=SCRIPT, columns=(FORMULA, "risk"), rows=((SCRIPT, -1 / 3), (FORMULA, np.nan)))
    many = Table(key="ids", title="Many", columns=("n",), rows=tuple((n,) for n in range(5000)))
    left_out = Table(key="left-out", title="Left out", columns=("Patient",), rows=((MARKER,),), names_patients=True)
    curve = roc_chart({SCRIPT: predictions()})
    return Result(
        model=load_model("posterior-fossa"),
        trained=True,
        opening=("The result.", SCRIPT),
        sections=(
            Section(title=SCRIPT, charts=(patients, curve, many), main=("../Ids", "roc")),
            Section(title="Again", charts=(curve, left_out)),
        ),
        methods=("Seed 0.",),
        metrics={"patients": np.int64(2), "estimate": {"auc": np.float32("nan"), "auc_ci": np.array([0.5, 1])}},
        predictions=patients,
        evidence={"discretization": "32 bins."},
        synthetic=True,
    )


@pytest.fixture(scope="module")
def run(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    write_run(result, folder, command=COMMAND)
    return folder


def rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_each_chart_has_one_safe_file_name(run):
    assert {path.relative_to(run).as_posix() for path in run.rglob("*.*")} == {
        *("model.brainrad", "metrics.json", "report.html", "predictions.csv", "charts.json"),
        *("supplement.html", "tables.docx", "figures/roc.pdf"),
        *("figures/roc.svg", "figures/roc.png", "tables/ids.csv", "tables/ids-2.csv", "patients/left-out.csv"),
    }


def test_the_report_holds_its_pictures_and_links_only_to_its_own_folder(run):
    page = Page(run / "report.html")
    assert page.tags.count("img") == 1
    assert all(address.startswith(("data:", "#")) or (run / address).is_file() for address in page.addresses)
    assert page.text.index("The result.") < page.text.index("Seed 0.") < page.text.rindex(RESEARCH_ONLY)


def test_the_main_text_and_the_supplement_number_their_own_exhibits(run):
    main, supplement = (Page(run / name).text for name in ("report.html", "supplement.html"))
    assert re.findall(r"(?:Table|Figure) S?\d+\.", main) == ["Table 1.", "Figure 1."]
    assert "Table S1. Many" in supplement
    assert "TRIPOD" in supplement
    assert "TRIPOD" not in main


def test_word_opens_the_tables_with_users_text_as_text(run):
    document = docx.Document(run / "tables.docx")
    (table,) = document.tables
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        [FORMULA, "risk"],
        [SCRIPT, "-0.333"],
        [FORMULA, "–"],
    ]
    assert document.paragraphs[0].text == f"Table 1. {SCRIPT}"
    assert SYNTHETIC in document.paragraphs[1].text


def test_the_pdf_of_a_figure_has_no_title_and_keeps_the_phantoms_mark(run):
    text = " ".join(pypdf.PdfReader(run / "figures/roc.pdf").pages[0].extract_text().split())
    assert "Sensitivity" in text
    assert "Synthetic" in text
    assert "ROC curves" not in text


def test_users_text_stays_text(run):
    page = Page(run / "report.html")
    assert "script" not in page.tags
    assert SCRIPT in page.text
    assert "<script>" not in (run / "figures/roc.svg").read_text(encoding="utf-8")
    assert [row[:2] for row in rows(run / "predictions.csv")] == [
        ["'=1+1", "risk"],
        [SCRIPT, str(-1 / 3)],
        ["'=1+1", ""],
    ]
    assert shlex.split(re.search("brainrad train.*", page.text)[0]) == list(COMMAND)


def test_a_table_that_names_patients_is_only_in_the_patients_folder(run):
    assert [path.name for path in run.rglob("*.*") if MARKER.encode() in path.read_bytes()] == ["left-out.csv"]
    assert "patients/left-out.csv" in Page(run / "report.html").addresses


def test_the_command_has_the_settings_and_none_of_the_users_places():
    options = TrainOptions(out=MARKER, scheduler=MARKER, jobs=2, overwrite=True, positive="-ve", combat=True, repeats=2)
    words = reproducing_command(options, study="gbm-vs-met", tables=2)
    assert " ".join(words) == (
        "brainrad train gbm-vs-met TABLE1 TABLE2 --repeats 2 --combat --seed 0 --positive=-ve --out FOLDER"
    )
    words = reproducing_command(ValidateOptions(out=MARKER, id_column="case"))
    assert " ".join(words) == "brainrad validate model.brainrad TABLE --id case --out FOLDER"


def test_every_output_of_a_synthetic_run_says_so(run):
    assert SYNTHETIC in Page(run / "report.html").text
    assert SYNTHETIC in (run / "figures/roc.svg").read_text(encoding="utf-8")
    assert json.loads((run / "metrics.json").read_text())["synthetic"] is True
    assert all(chart.synthetic for chart in load_charts(run / "charts.json"))
    assert {(rows(path)[0][-1], rows(path)[1][-1]) for path in run.rglob("*.csv")} == {("synthetic", "yes")}


def test_no_output_of_a_real_run_does(result, tmp_path):
    write_run(replace(result, synthetic=False), tmp_path, command=COMMAND)
    outputs = [*tmp_path.rglob("*.csv"), *tmp_path.rglob("*.svg"), tmp_path / "report.html"]
    assert [path for path in outputs if "synthetic" in path.read_text(encoding="utf-8").lower()] == []


def test_metrics_are_strict_json(run):
    assert json.loads((run / "metrics.json").read_text())["estimate"] == {"auc": None, "auc_ci": [0.5, 1]}


def test_a_large_table_is_whole_in_its_csv_and_only_linked_in_the_report(run):
    assert len(rows(run / "tables/ids-2.csv")) == 5001
    assert "4999" not in Page(run / "supplement.html").text
    assert "tables/ids-2.csv" in Page(run / "supplement.html").addresses


def test_columns_of_one_cohort_share_a_heading():
    columns = ("Name", Heading("MB", group="Train"), Heading("p", "p-value", "Train"), Heading("Wrong: all", "percent"))
    table = Table(key="", title="", columns=columns, rows=((2e-5, 2e-5, 2e-5, 0.25),))
    assert table.columns == ("Name", "Train: MB", "Train: p", "Wrong: all")
    assert _column_groups(table) == [("", ["Name"]), ("Train", ["MB", "p"]), ("", ["Wrong: all"])]
    assert shown_rows(table) == [["2.00e-05", "2.00e-05", "<0.001", "25.0%"]]


def test_a_checklist_item_has_evidence_or_stays_open():
    found = {number: rest for number, _, *rest in CLEAR.rows({"discretization": "32 bins.", "outcome": "MB."})}
    assert found["23"] == ["32 bins.", ""]
    assert found["18"] == ["MB.", "For the authors: how it was established."]
    assert found["8"] == found["29"] == ["", "For the authors."]


@pytest.mark.parametrize(("checklist", "last"), [(CLEAR, 58), (METRICS, 30), (TRIPOD_AI, 27)])
def test_a_checklist_has_every_item_in_order(checklist, last):
    ends = [[int(number) for number in re.findall(r"\d+", item.number)] for item in checklist.items]
    numbers = [number for end in ends for number in range(end[0], end[-1] + 1)]
    assert numbers == sorted(numbers)
    assert set(numbers) == set(range(1, last + 1))
