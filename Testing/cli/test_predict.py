import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.cli.main import main
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.models.file import save_model
from brainrad.models.inputs import Input
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.studies.patient import predict
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from Testing.models.bundled_only import run_bundled
from Testing.models.estimators import cohort, estimator, fit_model


@pytest.fixture(scope="module")
def case():
    case = phantom_patient("posterior-fossa", "MB")
    return replace(case, scans={name: case.scans[name] for name in ("T2", "T1CE", "ADC")})


@pytest.fixture(scope="module")
def files(case, tmp_path_factory):
    return write_patient(case, tmp_path_factory.mktemp("patient") / "患者 é=1")


@pytest.fixture(scope="module")
def images(files):
    volumes = ["--t2", files["T2"], "--t1ce", files["T1CE"], "--adc", files["ADC"], "--align", "never"]
    return [*volumes, "--tumor", files["seg"], "--tumor-segment", "Tumor", "--parenchyma-segment", "Parenchyma"]


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        assert main(["predict", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_prediction_and_its_charts_need_only_numpy_scipy_and_simpleitk(case, images):
    code = """
from brainrad.cli.main import main
import brainrad.charts.patient
main(sys.argv[1:])
assert "scipy.stats" not in sys.modules
"""
    run = run_bundled(code, "predict", "posterior-fossa", *images, "--json")
    assert run.returncode == 0, run.stderr
    found, expected = json.loads(run.stdout), predict("posterior-fossa", case)
    assert found["probabilities"] == pytest.approx(expected.probabilities)
    assert found["features"] == pytest.approx(expected.features)
    assert found["ranges"]["MB"][0] < found["probabilities"]["MB"] < found["ranges"]["MB"][1]
    assert found["synthetic"]
    assert SYNTHETIC in found["warnings"]
    assert found["model"]["validation"]["figures"] == {"accuracy": 0.839, "macro_f1": 0.664}


def test_a_report_without_its_package_says_how_to_get_it(images, tmp_path):
    code = "from brainrad.cli.main import main; sys.exit(main(sys.argv[1:]))"
    run = run_bundled(code, "predict", "posterior-fossa", *images, "--report", tmp_path / "r.html")
    assert run.returncode == 2
    assert "pip install Jinja2" in run.stderr


def test_the_text_says_what_the_model_is_and_how_it_did_on_these_sequences(command, images):
    text = " ".join(command("posterior-fossa", *images).split())
    for part in (SYNTHETIC, "medulloblastoma", "solid tumor", "Tanyel", "With T2, T1CE and ADC", "ATRT", RESEARCH_ONLY):
        assert part in text


def test_a_sequence_takes_its_own_mask(command, case, images, tmp_path):
    smaller = sitk.BinaryErode(case.tumor.shared.image, (4, 4, 0))
    sitk.WriteImage(smaller, tmp_path / "own.nrrd")
    masks = ["--tumor", f"adc={tmp_path / 'own.nrrd'}"]
    own = json.loads(command("posterior-fossa", *images, *masks, "--json"))["features"]
    shared = predict("posterior-fossa", case).features
    assert own["T2_Tumor"] == pytest.approx(shared["T2_Tumor"])
    assert own["ADC_Tumor"] != pytest.approx(shared["ADC_Tumor"])


def test_a_clinical_value_is_demanded_and_taken(command, images, tmp_path):
    x, y = cohort(2, width=2)
    inputs = (Input("ADC_Ratio"), Input("age", clinical=True))
    model = fit_model(estimator("lda"), np.exp(x / 3) * [1, 6], y, inputs, recipe=POSTERIOR_FOSSA.recipe)
    save_model(model, path := tmp_path / "m.brainrad")
    assert "needs age" in command(path, *images, status=2)
    assert "age must be a number" in command(path, *images, "--set", "age=4,5", status=2)
    assert json.loads(command(path, *images, "--set", "Age=4.5", "--json"))["features"]["age"] == 4.5


def test_a_report_is_written_once_and_a_patient_id_stays_text(command, images, tmp_path):
    report = tmp_path / "report.html"
    command("posterior-fossa", *images, "--report", report, "--patient", "<script>")
    page = report.read_text(encoding="utf-8")
    assert "Patient: &lt;script&gt;" in page
    assert "<script" not in page
    assert 'alt="What was measured"' in page
    for part in (SYNTHETIC, RESEARCH_ONLY, "solid tumor", "With T2, T1CE and ADC", "ATRT"):
        assert part in page
    assert "already exists" in command("posterior-fossa", *images, "--report", report, status=2)
    assert report.read_text(encoding="utf-8") == page


def test_a_table_gives_a_list_with_null_where_a_patient_is_out_of_range(command, tmp_path):
    table = tmp_path / "ratios.csv"
    table.write_text("patient,T2_Ratio,ADC_Ratio\n007,1.3,0.9\n=1+1,0.5,0.45\n")
    ordinary, swapped = json.loads(command("posterior-fossa", "--table", table, "--json"))
    assert (ordinary["patient"], ordinary["call"]) == ("007", "MB")
    assert (swapped["patient"], swapped["probabilities"]) == ("=1+1", None)
    assert swapped["outliers"][0]["name"] == "T2_Ratio"
    lines = command("posterior-fossa", "--table", table).splitlines()
    assert lines[1].endswith("MB")
    assert lines[2].endswith("out of range")


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--table", "t.csv"], "cannot go with --table"),
        (["--tumor", "other.nrrd"], "--tumor is given twice"),
        (["--set", "age"], "NAME=VALUE"),
        (["--set", "age=1", "--set", "AGE=2"], "twice"),
        (["--report", "r.pdf"], "must end in .html"),
    ],
)
def test_contradictory_options_are_refused(command, images, extra, cause):
    assert cause in command("posterior-fossa", *images, *extra, status=2)


def test_no_images_asks_for_them(command):
    assert "--tumor MASK, or give --folder or --table" in command("posterior-fossa", status=2)


def test_a_row_without_features_is_named_as_left_out(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("patient,ADC_Ratio\na,0.9\nb,\n")
    assert main(["predict", "posterior-fossa", "--table", str(tmp_path / "t.csv")]) == 0
    assert "Left out b" in capsys.readouterr().err
