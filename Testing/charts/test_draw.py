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
from matplotlib.figure import Figure
from matplotlib.image import imread

from brainrad.charts import draw
from brainrad.charts.chart import Bars, Heatmap, Nomogram, Panels, Plot, Series, Slices, Table
from brainrad.charts.drawing import text as drawing_text
from brainrad.core.measurement import Outline
from Testing.charts.gallery import gallery, nomogram, ruler

pytestmark = pytest.mark.filterwarnings("error")

CHARTS = {chart.key: chart for chart in gallery(patients=10)}
every_chart = pytest.mark.parametrize("chart", CHARTS.values(), ids=list(CHARTS))


def texts(chart):
    return list(ElementTree.fromstring(draw.svg(chart)).iter("{http://www.w3.org/2000/svg}text"))


def pixels(chart, **options):
    return imread(io.BytesIO(draw.png(chart, **options)))[..., :3]


def drawn_text(figure, monkeypatch):
    """Each text that is really drawn, with its box. Axes also keep labels for ticks that are out of view."""
    boxes, real = [], matplotlib.text.Text.draw

    def record(text, renderer):
        real(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-1)))

    monkeypatch.setattr(matplotlib.text.Text, "draw", record)
    figure.canvas.draw()
    return boxes


@every_chart
def test_text_stays_on_the_page_and_never_collides(chart, monkeypatch):
    figure = draw.draw(replace(chart, synthetic=True))
    boxes = drawn_text(figure, monkeypatch)
    assert any(text.startswith("Synthetic") for text, _ in boxes)
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def test_a_figure_has_ordinary_axes_that_hold_the_data():
    chart = CHARTS["intervals"]
    (ax,) = draw.draw(chart).axes
    assert (ax.get_xlabel(), ax.get_xscale(), ax.get_title("left")) == ("Penalty", "log", "Intervals")
    assert ax.lines[0].get_ydata() == pytest.approx(chart.series[0].y)
    band, error_bars, _ = ax.collections
    assert set(band.get_paths()[0].vertices[:, 1]) == set(np.concatenate(chart.series[0].y_interval))
    assert pytest.approx(np.array(chart.series[1].y_interval)) == np.array(error_bars.get_segments())[:, :, 1].T
    assert [text.get_text() for text in ax.texts] == list(filter(None, chart.series[1].labels))
    # The rug's 0 and 1 stand for edges, so they do not stretch the axis.
    assert ax.get_ylim()[1] < 1


@pytest.mark.parametrize("key", ["roc", "weights", "confusion", "densities", "nomogram", "outlines"])
def test_a_chart_goes_on_a_users_axes_and_leaves_the_rest_alone(key):
    figure = Figure(figsize=(12, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    assert draw.draw(CHARTS[key], right) is figure
    figure.draw_without_rendering()
    assert figure.get_size_inches().tolist() == [12, 5]
    assert not left.has_data()
    assert not left.bbox.overlaps(right.get_tightbbox())


def test_without_its_title_a_synthetic_chart_still_says_so():
    picture = draw.svg(replace(CHARTS["roc"], synthetic=True), title=False)
    assert "Synthetic" in picture
    assert CHARTS["roc"].title not in picture


def test_the_same_chart_gives_the_same_pdf():
    first = draw.pdf(CHARTS["roc"])
    assert first.startswith(b"%PDF")
    assert first == draw.pdf(CHARTS["roc"])


def named_bar(name):
    return Bars(key="", title="\x07", value_title="", names=(name,), values=np.ones(1))


def test_japanese_words_are_drawn_in_a_font_that_has_them():
    if drawing_text._fallback_fonts(frozenset("転移播種"))[1]:
        pytest.skip("No Japanese font is installed.")
    assert draw.png(named_bar("転移"), dpi=50) != draw.png(named_bar("播種"), dpi=50)


def test_a_character_that_no_font_has_gets_one_warning_and_stays_in_the_svg(monkeypatch):
    monkeypatch.setattr(matplotlib.font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="No installed font has 患者") as caught:
        assert "患者 7" in draw.svg(named_bar("患者 7"))
    assert len(caught) == 1


@pytest.mark.parametrize("key", ["roc", "outlines"])
def test_the_same_chart_gives_the_same_svg_whatever_the_users_matplotlib_settings(key):
    plain = draw.svg(CHARTS[key])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "lines.marker": "x"}):
        assert draw.svg(CHARTS[key]) == plain
        assert matplotlib.rcParams["text.usetex"]


@pytest.mark.parametrize("name", ["$x_$ costs $5", "<script>&", "=1+1"])
def test_users_text_is_drawn_as_it_is(name):
    chart = named_bar(name)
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
    line = np.argwhere(picture[..., 0] - picture[..., 2] > 0.3)
    assert lesion == pytest.approx((line.min(axis=0) + line.max(axis=0)) / 2, abs=1)
    assert (lesion < np.array(picture.shape[:2]) / 2).all()


def test_a_nomograms_labels_stand_at_their_positions():
    risk = nomogram().rulers[-1]
    chart = Nomogram(key="", title="", rulers=(ruler("Points", ("start", "end"), (0, 1)), risk))
    x = {text.text: float(text.get("x")) for text in texts(chart)}
    shown = {label: at for label, at in zip(risk.labels, risk.positions, strict=True) if label in x}
    assert {"0.001", "0.5", "0.999"} <= set(shown)
    assert {label: (x[label] - x["start"]) / (x["end"] - x["start"]) for label in shown} == pytest.approx(shown)


@pytest.mark.parametrize(("mark", "joined"), [(0.1, True), (0.5, False), (0.9, True)])
def test_a_mark_beyond_the_last_tick_is_joined_to_its_ruler(mark, joined):
    chart = Nomogram(key="", title="", rulers=(ruler("Risk", ("1%", "99%"), (0.3, 0.7), mark=mark),))
    assert ("stroke-dasharray" in draw.svg(chart)) is joined


def test_a_crowded_nomogram_keeps_every_category():
    assert set(nomogram().rulers[2].labels) <= {text.text for text in texts(nomogram())}


@pytest.mark.parametrize("ends", [(0, 1), (1e-9, 3e-9), (1e7, 1e7 + 4), (-5e12, 5e12), (1000.001, 1000.002), (3, 3)])
def test_tick_labels_give_their_ticks_values_at_any_magnitude(ends):
    series = Series(name="", x=np.array(ends, dtype=float), y=np.zeros(2))
    (ax,) = draw.draw(Plot(key="", title="", x_title="", y_title="", series=(series,))).axes
    shown = [float(label.get_text().replace("−", "-")) for label in ax.get_xticklabels()]
    assert len(shown) > 1
    assert shown == pytest.approx(ax.get_xticks(), rel=0, abs=np.ptp(ax.get_xlim()) / 1e4)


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
        "import sys, brainrad.charts.store, brainrad.charts.cells;"
        "assert not {'matplotlib', 'scipy', 'pandas'} & set(sys.modules);"
        "from brainrad.charts import chart, draw;"
        "draw.figure_files(chart.Table(key='', title='a', columns=('a',), rows=()));"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_threads_draw_the_same_pictures():
    charts = list(CHARTS.values())[:4]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw.svg, charts)) == list(map(draw.svg, charts))
