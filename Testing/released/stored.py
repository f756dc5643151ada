"""The files of release 0.1.0, and how to compare today's results with those that it gave."""

import gzip
import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent
STUDIES = ("posterior-fossa", "gbm-vs-met", "csf-dissemination")
# The keys of a prediction's JSON that hold numbers and calls. Sentences may be reworded.
RESULTS = ("probabilities", "call", "plausible", "ranges", "outliers", "explanation", "features", "synthetic")
EXTRAS = ("nomogram", "published_rad_score")


def contents(name):
    return gzip.decompress((HERE / f"{name}.gz").read_bytes())


def unpacked(name, folder):
    path = folder / Path(name).name
    path.write_bytes(contents(name))
    return path


def expected(study):
    return json.loads(contents(f"{study}/expected.json"))


def assert_holds(found, wanted, where=""):
    """Everything in `wanted` is in `found`, which may have further keys."""
    if isinstance(wanted, dict):
        for key, item in wanted.items():
            assert_holds(found[key], item, f"{where}/{key}")
    elif isinstance(wanted, list):
        for index, (one, item) in enumerate(zip(found, wanted, strict=True)):
            assert_holds(one, item, f"{where}/{index}")
    elif isinstance(wanted, float):
        assert found == pytest.approx(wanted, rel=1e-7, abs=1e-10), where
    else:
        assert found == wanted, where


def _in_one_order(result):
    """Equal contributions, such as one shape feature's on two sequences, are ordered by their rounding alone."""
    if not result.get("explanation"):
        return result
    parts = result["explanation"]["contributions"]
    sizes = [abs(part["log_odds"]) for part in parts]
    assert sizes == sorted(sizes, reverse=True)
    return result | {"explanation": result["explanation"] | {"contributions": sorted(parts, key=lambda p: p["name"])}}


def assert_same_result(prediction, wanted):
    found, wanted = _in_one_order(prediction.to_dict()), _in_one_order(wanted)
    assert_holds(found, {key: wanted[key] for key in (*RESULTS, *EXTRAS) if key in wanted})
    assert_holds(found["model"], wanted["model"])
