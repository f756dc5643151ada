import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread

from brainrad.charts import draw
from brainrad.charts.chart import Bars, Heatmap, Nomogram, Panels, Plot, Series, Slices, Table
from brainrad.charts.drawing.scale import scale_for
from brainrad.core.measurement import Outline
from Testing.charts.gallery import gallery, nomogram, ruler

pytestmark = pytest.mark.filterwarnings("error")

CHARTS = {chart.key: chart for chart in gallery(patients=10)}
every_chart = pytest.mark.parametrize("chart", CHARTS.values(), ids=list(CHARTS))


def texts(chart):
    return list(ElementTree.fromstring(draw.svg(chart)).iter("{http://www.w3.org/2000/svg}text"))


def pixels(chart, **options):
    return imread(io.BytesIO(draw.png(chart, **options)))[..., :3]


@every_chart
def test_text_stays_on_the_page_and_never_collides(chart):
    with draw._laid_out(replace(chart, synthetic=True), dark=False) as figure:
        renderer = FigureCanvasAgg(figure).get_renderer()
        labels = [text for text in figure.findobj(matplotlib.text.Text) if text.get_text()]
        boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in labels]
    assert any(text.startswith("Synthetic") for text, _ in boxes)
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize("key", ["roc", "outlines"])
def test_the_same_chart_gives_the_same_svg_whatever_the_users_matplotlib_settings(key):
    plain = draw.svg(CHARTS[key])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "lines.marker": "x"}):
        assert draw.svg(CHARTS[key]) == plain
        assert matplotlib.rcParams["text.usetex"]


@pytest.mark.parametrize("name", ["$x_$ costs $5", "<script>&", "=1+1", "患者 7"])
def test_users_text_is_drawn_as_it_is(name):
    chart = Bars(key="", title="\x07", value_title="", names=(name,), values=np.ones(1))
    assert name in [text.text for text in texts(chart)]
    assert pixels(chart, dpi=50).min() < 0.5


def test_only_the_dark_theme_has_dark_paper():
    assert pixels(CHARTS["roc"], dpi=30)[0, 0].mean() == 1
    assert pixels(CHARTS["roc"], dpi=30, dark=True)[0, 0].mean() < 0.2


def test_a_slice_keeps_anterior_up_and_its_outline_lies_on_its_lesion():
    mask = np.zeros((40, 30), dtype=bool)
    mask[4:12, 5:11] = True
    outline = Outline(sequence="T2", region="tumor", gray=np.uint8(mask) * 128, mask=mask, center=(0, 0, 0))
    picture = pixels(Slices(key="", title="", outlines=(outline,), labels=("",)), dpi=150)
    lesion = np.median(np.argwhere((np.abs(picture - 128 / 255) < 0.002).all(axis=2)), axis=0)
    line = np.argwhere(picture[..., 0] - picture[..., 2] > 0.5).mean(axis=0)
    assert lesion == pytest.approx(line, abs=2)
    assert (lesion < np.array(picture.shape[:2]) / 2).all()


def test_a_nomograms_labels_stand_at_their_positions():
    risk = nomogram().rulers[-1]
    chart = Nomogram(key="", title="", rulers=(ruler("Points", ("start", "end"), (0, 1)), risk))
    x = {text.text: float(text.get("x")) for text in texts(chart)}
    shown = {label: at for label, at in zip(risk.labels, risk.positions, strict=True) if label in x}
    assert {"0.001", "0.5", "0.999"} <= set(shown)
    assert {label: (x[label] - x["start"]) / (x["end"] - x["start"]) for label in shown} == pytest.approx(shown)


def test_a_crowded_nomogram_keeps_every_category():
    assert set(nomogram().rulers[2].labels) <= {text.text for text in texts(nomogram())}


@pytest.mark.parametrize("ends", [(0, 1), (1e-9, 3e-9), (1e7, 1e7 + 4), (-5e12, 5e12), (1000.001, 1000.002), (3, 3)])
def test_tick_labels_give_their_ticks_values_at_any_magnitude(ends):
    scale = scale_for([ends], None, 230)
    assert len(scale.ticks) > 1
    shown = [float(label.replace("−", "-")) for label in scale.labels]
    assert shown == pytest.approx(scale.ticks, rel=0, abs=(scale.high - scale.low) / 1e4)


BLANK = {"key": "", "title": "Nothing"}
NAN = np.full(1, np.nan)


@pytest.mark.parametrize(
    "chart",
    [
        Plot(**BLANK, x_title="", y_title="", series=()),
        Plot(**BLANK, x_title="", y_title="", series=(Series(name="a", x=NAN, y=NAN, style="bars"),)),
        Panels(**BLANK, plots=(None,), columns=1),
        Bars(**BLANK, value_title="", names=(), values=np.empty(0)),
        Bars(**BLANK, value_title="", names=("a",), values=NAN, errors=NAN),
        Heatmap(**BLANK, row_title="", column_title="", value_title="", rows=("a",), columns=("b",), values=NAN[None]),
        Nomogram(**BLANK, rulers=(ruler("a", (), ()), ruler("b", (1, 2, 3), (0, 0, 0), mark=1.4))),
        Slices(**BLANK, outlines=(), labels=()),
        Table(**BLANK, columns=("a",), rows=()),
    ],
    ids=lambda chart: type(chart).__name__,
)
def test_a_chart_without_values_is_still_drawn(chart):
    assert "Nothing" in [text.text for text in texts(chart)]


def test_charts_are_built_and_stored_without_matplotlib_and_drawn_without_pyplot():
    code = (
        "import sys, brainrad.charts.store, brainrad.charts.cells, brainrad.stats.density;"
        "assert not {'matplotlib', 'scipy', 'pandas'} & set(sys.modules);"
        "from brainrad.charts import chart, draw;"
        "draw.svg_and_png(chart.Table(key='', title='a', columns=('a',), rows=()));"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_threads_draw_the_same_pictures():
    charts = list(CHARTS.values())[:4]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw.svg, charts)) == list(map(draw.svg, charts))
