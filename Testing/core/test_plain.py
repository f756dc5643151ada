import dataclasses
import json
import math
import typing

import numpy as np
import pytest

from brainrad.charts.chart import Bars, Chart, Panels, Plot, Series, Table
from brainrad.core.plain import TAGS, from_plain, to_plain
from brainrad.core.recipe import Recipe
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.studies.catalog import STUDIES


def round_trip(annotation, value):
    return from_plain(annotation, json.loads(json.dumps(to_plain(value), allow_nan=False)))


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_a_recipe_comes_back_equal(study):
    assert round_trip(Recipe, study.recipe) == study.recipe


def test_arrays_come_back_with_their_gaps():
    series = Series(name="a", x=np.array([1.0, np.nan]), y=np.array([np.inf, 2.0]))
    plot = Plot(key="p", title="", x_title="", y_title="", series=(series,))
    back = round_trip(Chart, Panels(key="k", title="", plots=(None, plot), columns=2))
    assert back.plots[0] is None
    np.testing.assert_array_equal(back.plots[1].series[0].x, series.x)
    np.testing.assert_array_equal(back.plots[1].series[0].y, series.y)
    bars = Bars(key="b", title="", value_title="", names=("a",), values=np.ones(1), errors=np.zeros(1))
    assert round_trip(Chart, bars).errors.tolist() == [0]


def test_cells_keep_their_types():
    row = ("007", "nan", 3, 0.5, None, math.inf)
    back = round_trip(Chart, Table(key="t", title="", columns=tuple("abcdef"), rows=(row,))).rows[0]
    assert back == row
    assert [type(cell) for cell in back] == [type(cell) for cell in row]


@pytest.mark.parametrize("change", [{"kind": "Popen"}, {"ratios": "yes"}, {"engine": "x"}, {"other": 1}])
def test_what_the_annotations_do_not_allow_is_refused(change):
    with pytest.raises(ValueError, match=r"expected|wrong fields"):
        from_plain(Recipe, to_plain(STUDIES["gbm-vs-met"].recipe) | change)


def classes_in(annotation):
    """Every dataclass that a value of this type can hold."""
    if annotation is Prediction:  # A scene leaves it out, and computes it again as it opens.
        return set()
    if dataclasses.is_dataclass(annotation):
        return {annotation}.union(*map(classes_in, typing.get_type_hints(annotation).values()))
    return set().union(*map(classes_in, typing.get_args(annotation)))


def assert_tagged(*annotations):
    classes = set().union(*map(classes_in, annotations))
    assert [cls.__name__ for cls in classes if cls not in TAGS] == []
    assert len({TAGS[cls] for cls in classes}) == len(classes) > len(annotations)


def test_every_class_in_a_model_table_or_chart_has_a_tag_of_its_own():
    assert_tagged(Model, Recipe, Chart)


def test_every_class_in_a_scene_has_a_tag_of_its_own():
    pytest.importorskip("Testing.scene.nodes")
    pytest.importorskip("brainrad.scene.state")
    assert_tagged(*(cls for cls in TAGS if cls.__module__.startswith("brainrad.scene")))
