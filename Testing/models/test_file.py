import io
import json
import random
import tracemalloc
import typing
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from brainrad.core.errors import BrainradError, InputError, LimitError, ModelError, OutputError
from brainrad.core.plain import to_plain
from brainrad.core.recipe import RECIPE_VERSION
from brainrad.models import file
from brainrad.models.file import model_to_bytes, read_model, save_model
from brainrad.models.migrations import from_format_1
from brainrad.models.predictors import GaussianDiscriminant, Predictor
from brainrad.models.steps import Step, Wavelet
from brainrad.models.wording import HOLDS_ROWS, model_facts, uncertainty_sentences
from brainrad.studies.patient import predict_values
from Testing.models.bundled_only import run_bundled
from Testing.models.estimators import ESTIMATORS, cohort, estimator, fit_model

STORED = Path(__file__).with_name("format1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


def entries(name):
    with zipfile.ZipFile(STORED / f"{name}.brainrad") as archive:
        return {entry: archive.read(entry) for entry in archive.namelist()}


def pack(path, contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def with_array(name, field, change):
    """A stored model's entries, with one array of its predictor changed."""
    contents = entries(name)
    entry = json.loads(contents["model.json"])["model"]["pipeline"]["predictor"][field]
    changed = change(np.load(io.BytesIO(contents[entry])))
    return contents | {entry: changed if isinstance(changed, bytes) else npy(changed)}


def test_stored_models_give_their_estimators_probabilities_with_only_numpy():
    code = """
import json, pathlib, numpy as np
from brainrad.models.file import read_model
folder = pathlib.Path(sys.argv[1])
stored = json.loads((folder / "expected.json").read_text())
pipelines = {name: read_model(folder / f"{name}.brainrad").pipeline for name in stored}
print(json.dumps({name: p.probabilities(np.array(stored[name]["rows"])).tolist() for name, p in pipelines.items()}))
"""
    run = run_bundled(code, STORED, packages=["numpy"])
    assert run.returncode == 0, run.stderr
    for name, found in json.loads(run.stdout).items():
        np.testing.assert_allclose(found, EXPECTED[name]["probabilities"], rtol=0, atol=1e-6, err_msg=name)


def test_there_is_a_stored_model_of_every_classifier_predictor_and_step():
    pipelines = [read_model(STORED / f"{name}.brainrad").pipeline for name in EXPECTED]
    assert set(ESTIMATORS) <= set(EXPECTED)
    assert {type(pipeline.predictor) for pipeline in pipelines} == set(typing.get_args(Predictor)) - {
        GaussianDiscriminant
    }
    assert {type(step) for pipeline in pipelines for step in pipeline.steps} == set(typing.get_args(Step))


def test_a_model_comes_back_equal_and_saves_to_the_same_bytes(tmp_path):
    model = fit_model(estimator("forest"), *cohort(3), title="患者 é")
    first, second = tmp_path / "患者 é.brainrad", tmp_path / "second.brainrad"
    save_model(model, first)
    save_model(read_model(first), second)
    assert to_plain(read_model(second)) == to_plain(model)
    assert first.read_bytes() == second.read_bytes()
    assert {entry.date_time[0] for entry in zipfile.ZipFile(first).infolist()} == {1980}
    with pytest.raises(OutputError, match="already exists"):
        save_model(model, first)


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "xgboost"])
def test_only_a_model_that_says_so_holds_a_patients_value(name, tmp_path):
    x, y = cohort(2, patients=41)
    model = fit_model(estimator(name, pytest.importorskip), x, y)
    stored = []
    to_plain(model, lambda array: stored.append(array.ravel()))
    own = np.concatenate([x, model.pipeline.transform(x)]).ravel()
    leaks = np.isclose(np.concatenate(stored)[:, None], own, rtol=1e-10, atol=0).any()
    assert leaks == model.holds_rows == (name in ("knn", "svm"))
    assert (HOLDS_ROWS in model_facts(model).get("Limits", "")) == leaks


def test_a_model_that_could_not_be_opened_is_not_saved(tmp_path, monkeypatch):
    model = read_model(STORED / "logistic.brainrad")
    with pytest.raises(ModelError, match="cannot be saved: its classes"):
        save_model(replace(model, counts=(1,)), tmp_path / "m")
    monkeypatch.setattr(file, "MAX_UNPACKED_MB", 0)
    with pytest.raises(LimitError):
        save_model(model, tmp_path / "m")
    assert not any(tmp_path.iterdir())


def test_foreign_and_missing_files_are_named_as_such(tmp_path):
    (tmp_path / "table.csv").write_text("patient,label\n")
    sheet = pack(tmp_path / "book.xlsx", {"xl/workbook.xml": "<a/>"})
    for path in (tmp_path / "table.csv", sheet, pack(tmp_path / "other.zip", {"model.json": "[1]"})):
        with pytest.raises(ModelError, match="is not a brainrad model"):
            read_model(path)
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(ModelError, match="Cannot read the model"):
            read_model(path)


def test_a_newer_format_asks_for_an_update(tmp_path):
    index = json.dumps({"format": "brainrad-model", "version": 3, "model": "unknown"})
    with pytest.raises(ModelError, match=r"format 3, from a newer .* Update"):
        read_model(pack(tmp_path / "m", {"model.json": index}))


@pytest.mark.parametrize(
    ("name", "field", "change", "cause"),
    [
        ("tree", "children", np.zeros_like, "a tree loops"),
        ("tree", "children", lambda a: a[::-1], "a tree loops"),
        ("tree", "columns", lambda a: a - 1, "out of bounds"),
        ("tree", "values", lambda a: 2 * a, "does not give probabilities"),
        ("logistic", "intercepts", lambda a: a[:1], "shape"),
        ("logistic", "weights", lambda a: a * np.nan, "NaN"),
        ("logistic", "weights", lambda a: a.astype(object), "not of plain numbers"),
        ("logistic", "weights", lambda a: npy(a).replace(b"(2, 3), }" + b" " * 9, b"(2, 3000000000), }"), "length"),
        ("naive-bayes", "variances", np.negative, "not positive"),
    ],
)
def test_an_inconsistent_model_is_refused_with_the_cause(name, field, change, cause, tmp_path):
    with pytest.raises(ModelError, match=f"is damaged .*{cause}"):
        read_model(pack(tmp_path / "m", with_array(name, field, change)))


def with_value(path, value):
    """The entries of a saved model that has every step, with one JSON value changed."""
    with zipfile.ZipFile(io.BytesIO(model_to_bytes(read_model(STORED / "every-step.brainrad")))) as archive:
        contents = {entry: archive.read(entry) for entry in archive.namelist()}
    index = json.loads(contents["model.json"])
    *parents, key = path
    reduce(getitem, parents, index["model"])[key] = value
    return contents | {"model.json": json.dumps(index)}


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("validation", "figures", "auc"), {"float": "inf"}, "is infinite"),
        (("validation", "figures", "auc"), float("-inf"), "is infinite"),
        (("reference", "ranges", 0, "limit"), {"float": "inf"}, "no limit"),
        (("recipe", "radiomics", "spacing", 0), -1, "recipe is impossible"),
        (("recipe", "radiomics", "spacing", 0), {"float": "nan"}, "recipe is impossible"),
        (("recipe", "radiomics", "bin_count"), 0, "recipe is impossible"),
        (("title",), "\ud800", "surrogates"),
    ],
)
def test_an_impossible_value_is_refused_as_the_file_opens(path, value, cause, tmp_path):
    with pytest.raises(ModelError, match=f"is damaged .*{cause}"):
        read_model(pack(tmp_path / "m", with_value(path, value)))


def test_a_recipe_of_format_1_has_version_1_and_a_newer_one_asks_for_an_update(tmp_path):
    assert from_format_1({"study": "s", "recipe": {"kind": "Recipe"}})["recipe"]["version"] == 1
    with pytest.raises(InputError, match=r"newer release.* Update"):
        read_model(pack(tmp_path / "m", with_value(("recipe", "version"), RECIPE_VERSION + 1)))


def test_wavelet_filters_that_would_fill_the_memory_are_refused():
    filters = np.zeros((2, 100_000, 1))
    with pytest.raises(ValueError, match="impossible size"):
        Wavelet("db2", np.zeros((1, 1), int), filters, filters).check(1)


def test_an_oversized_model_is_refused_before_the_memory_is_taken(tmp_path):
    large = tmp_path / "large"
    with large.open("wb") as stream:
        stream.truncate(file.MAX_FILE_MB * 2**20 + 1)
    padded = {"model.json": b" " * (file.MAX_INDEX_MB + 1) * 2**20}
    for path in (large, pack(tmp_path / "padded", padded, zipfile.ZIP_DEFLATED)):
        tracemalloc.start()
        with pytest.raises(LimitError, match=r"takes (65|17) MB, and a model's limit"):
            read_model(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**20


def test_damaged_bytes_give_the_clean_model_or_a_refusal(tmp_path):
    rng, path = random.Random(0), tmp_path / "m"
    clean = (STORED / "tree.brainrad").read_bytes()
    expected, refused = to_plain(read_model(STORED / "tree.brainrad")), 0
    for trial in range(400):
        content = bytearray(clean[: rng.randrange(len(clean))] if trial % 8 == 0 else clean)
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(content)
        try:
            assert to_plain(read_model(path)) == expected
        except (ModelError, LimitError):
            refused += 1
    assert refused > 200


def places(node):
    for key, item in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(item, dict | list):
            yield from places(item)


def edited(rng, contents):
    """One JSON value or one array changed, in a zip that is itself sound."""
    if rng.random() < 0.6:
        index = json.loads(contents["model.json"])
        node, key = rng.choice(list(places(index)))
        if rng.random() < 0.2:
            del node[key]
        else:
            node[key] = rng.choice([None, 0, -1, 10**30, 0.5, "", "arrays/0.npy", [], {}, True, {"float": "nan"}])
        return contents | {"model.json": json.dumps(index)}
    name = rng.choice(list(contents)[1:])
    a = np.load(io.BytesIO(contents[name]))
    changes = (a[:0], a[:1], a[None], a.T.copy(), a.ravel()[0], a * 0, a + 99, a * -1, a > 0, a.astype(float))
    return contents | {name: npy(rng.choice(changes))}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", EXPECTED)
def test_an_edited_model_is_refused_or_still_gives_probabilities(name, tmp_path, trials=60):
    rng, contents = random.Random(name), entries(name)
    inputs = read_model(STORED / f"{name}.brainrad").pipeline.inputs
    values = {c.name: c.levels[0] if c.levels else v for c, v in zip(inputs, EXPECTED[name]["rows"][0], strict=True)}
    for _ in range(trials):
        with suppress(BrainradError):
            prediction = predict_values(read_model(pack(tmp_path / "m", edited(rng, contents))), values)
            assert prediction.outliers or sum(prediction.probabilities.values()) == pytest.approx(1)
            assert all(uncertainty_sentences(prediction))
            assert json.dumps(prediction.to_dict(), allow_nan=False)
