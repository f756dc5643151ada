import base64
import io
import json
import zlib
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from brainrad.charts.cells import shown_rows
from brainrad.charts.chart import Chart, Flow
from brainrad.charts.store import CHARTS_FORMAT, load_charts, save_charts
from brainrad.core.errors import InputError
from brainrad.core.packed import pack
from brainrad.core.plain import to_plain
from Testing.charts.gallery import gallery, scatter_matrix


@pytest.fixture
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("run") / "charts.json"


def test_every_kind_of_chart_comes_back_as_it_was(path):
    charts = gallery(patients=2)
    save_charts(charts, path)
    assert to_plain(load_charts(path)) == to_plain(charts)


def test_a_stored_file_of_format_1_opens():
    charts = load_charts(Path(__file__).with_name("format_1.json"))
    assert tuple(map(type, charts)) == tuple(kind for kind in get_args(Chart) if kind is not Flow)
    assert charts[0].series[0].y.tolist() == [0, 1]
    assert charts[-1].rows == ((1, None), ("a", 0.5))


def test_format_1_keeps_its_p_values_column_groups_and_scatter_matrices(path):
    titles = ["step", "Train: MB", "Train: p", "All: p"]
    table = {"kind": "Table", "key": "", "title": "", "columns": titles, "rows": [[2e-5] * 4]}
    matrix = to_plain(scatter_matrix(2), pack)
    del matrix["scatter_matrix"]
    path.write_text(json.dumps({"format": 1, "charts": [table, matrix, {**matrix, "plots": matrix["plots"][:2]}]}))
    table, matrix, row = load_charts(path)
    assert list(table.columns) == titles
    assert [heading.group for heading in table.headings] == ["", "Train", "Train", ""]
    assert shown_rows(table) == [["2.00e-05", "2.00e-05", "<0.001", "<0.001"]]
    assert (matrix.scatter_matrix, row.scatter_matrix) == (True, False)


def header_of_a_huge_array():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)})
    return base64.b64encode(zlib.compress(header.getvalue())).decode()


@pytest.mark.parametrize(
    "damage", [{"x": header_of_a_huge_array()}, {"x": pack(np.ones(3))}, {"x": 1}, {"color": "x"}, {"style": "pie"}]
)
def test_a_damaged_series_is_refused(path, damage):
    matrix = to_plain(scatter_matrix(2), pack)
    matrix["plots"][0]["series"][0].update(damage)
    path.write_text(json.dumps(CHARTS_FORMAT.wrap([matrix])))
    with pytest.raises(InputError, match="is damaged"):
        load_charts(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "brainrad-charts", "version": 99}', "from a newer release"),
        ('{"format": 1, "charts": [{}]}', "is damaged"),
        ("[", "is damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        load_charts(path)
