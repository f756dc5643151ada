"""What release 0.1.0 wrote opens whole, and gives the numbers that it gave. Never edit or regenerate these files."""

import json

import numpy as np
import pytest

import brainrad
from brainrad.charts.store import load_charts
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import to_plain
from brainrad.features.row import measure
from brainrad.studies.patient import predict_values, with_ranges
from Testing.released.heads import write_head
from Testing.released.stored import HERE, STUDIES, assert_holds, assert_same_result, contents, expected, unpacked


def model_of(study):
    return brainrad.load_model(HERE / study / "model.brainrad")


@pytest.mark.parametrize("study", STUDIES)
def test_a_table_opens_whole_and_its_model_gives_the_same_probabilities(study, tmp_path):
    wanted, model = expected(study)["table"], model_of(study)
    table = brainrad.read_table(unpacked(f"{study}/table.csv", tmp_path))
    assert list(table.frame.shape) == wanted["shape"]
    assert (len(table.imaging), list(table.roles.unused)) == (wanted["imaging"], wanted["clinical"])
    assert table.synthetic
    assert table.recipe == model.recipe
    first_readings = {}
    for patient, probabilities in wanted["probabilities"]:
        first_readings.setdefault(patient, probabilities)
    found = [[one.patient, one.probabilities] for one in brainrad.predict_table(model, table)]
    assert_holds(found, list(map(list, first_readings.items())))


@pytest.mark.parametrize("study", STUDIES)
def test_images_give_the_same_row_and_prediction(study, tmp_path):
    wanted = expected(study)["head"]
    volumes = write_head(tmp_path, study, wanted["label"], wanted["seed"])
    segments = {"tumor_segment": "Tumor", "parenchyma_segment": "Parenchyma" if study == "posterior-fossa" else None}
    case = brainrad.read_case(volumes, tmp_path / "seg.seg.nrrd", clinical=wanted["clinical"], **segments)
    assert_same_result(with_ranges(brainrad.predict(model_of(study), case), case), wanted["result"])


@pytest.mark.parametrize("study", STUDIES)
def test_real_scans_give_the_same_row(study, data):
    wanted = expected(study)["real"]
    folder = data / "mri" / wanted["folder"]
    volumes = {sequence: folder / name for sequence, name in wanted["volumes"].items()}
    case = brainrad.read_case(volumes, folder / wanted["mask"], align="never", **wanted["regions"])
    assert_holds(measure(case, model_of(study).recipe).features, wanted["features"])


def test_a_copy_of_the_shipped_model_gives_the_same_for_every_set_of_sequences():
    model, results = brainrad.load_model(HERE / "shipped.brainrad"), json.loads(contents("shipped.json"))
    assert len(results) == 3 * 63
    for wanted in results:
        # That release had no check for normal brain, which some of the rows with T1 and T2 swapped look like.
        prediction = predict_values(model, wanted["features"], accept=["normal"])
        assert_same_result(prediction, wanted)
        others = [warning for warning in prediction.warnings if "the mask lies on the tumor" not in warning]
        assert len(others) == len(wanted["warnings"]) or prediction.outliers


@pytest.mark.parametrize("study", STUDIES)
def test_a_model_saved_again_is_the_same_model(study, tmp_path):
    model_of(study).save(tmp_path / "again.brainrad")
    assert to_plain(brainrad.load_model(tmp_path / "again.brainrad")) == to_plain(model_of(study))


def numbers_in(plain):
    """Each number of a stored chart, in order of size, whatever the fields are called."""
    if isinstance(plain, dict | list):
        items = plain.values() if isinstance(plain, dict) else plain
        return sorted(number for item in items for number in numbers_in(item))
    if isinstance(plain, str) and plain.startswith("eA"):  # How a packed array starts.
        values = unpack(plain).astype(float)
        return values[np.isfinite(values)].tolist()
    return [plain] if type(plain) in (int, float) else []


@pytest.mark.parametrize("study", STUDIES)
def test_charts_open_with_every_number(study, tmp_path):
    stored = json.loads(contents(f"{study}/charts.json"))["charts"]
    charts = load_charts(unpacked(f"{study}/charts.json", tmp_path))
    assert [(chart.key, chart.title) for chart in charts] == [(chart["key"], chart["title"]) for chart in stored]
    for chart, plain in zip(charts, stored, strict=True):
        assert set(numbers_in(plain)) <= set(numbers_in(to_plain(chart, pack))), chart.key
