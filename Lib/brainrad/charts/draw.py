"""Draw any chart as a matplotlib Figure, or as PNG, SVG or PDF, without pyplot or a GUI backend."""

import io
import json
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from brainrad.charts.chart import Bars, Chart, Flow, Heatmap, Nomogram, Panels, Plot, Slices, Table
from brainrad.charts.drawing import flow, grids, nomogram, plots
from brainrad.charts.drawing.canvas import DARK, LIGHT, Canvas
from brainrad.charts.drawing.text import LARGE, NORMAL, SMALL, font_families, text_height, wrap
from brainrad.core.notices import SYNTHETIC
from brainrad.core.plain import to_plain

PRINT_DPI = 300
_MAX_PIXELS, _MAX_SIDE = 40e6, 32_000
_MARGIN_INCHES = 0.12
# matplotlib's settings and fonts are shared by the whole process, and a Dask worker has several threads.
_ONE_AT_A_TIME = threading.RLock()

_DRAW: dict[type, Callable[[Canvas, Any], None]] = {
    Plot: plots.draw_plot,
    Panels: plots.draw_panels,
    Bars: plots.draw_bars,
    Heatmap: grids.draw_heatmap,
    Table: grids.draw_table,
    Slices: grids.draw_slices,
    Nomogram: nomogram.draw_nomogram,
    Flow: flow.draw_flow,
}
_STYLE: Any = {
    # DejaVu Sans comes with matplotlib. A viewer without it falls back on a narrower font, so nothing collides.
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
    "font.size": NORMAL,
    "lines.linewidth": 0.6,
    "text.hinting": "none",
    "text.parse_math": False,
    # Text stays editable, and the same chart gives the same bytes.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "brainrad",
}


@contextmanager
def _own_settings() -> Iterator[None]:
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # `font_families` warns once, and names the remedy.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def draw(chart: Chart, ax: Axes | None = None, *, dark: bool = False, title: bool = True) -> Figure:
    """Draw a chart on the Axes, or on a new Figure. `brainrad.draw` describes the arguments."""
    theme, resizable = DARK if dark else LIGHT, ax is None
    with _own_settings():
        all_text = json.dumps(to_plain(chart, lambda _: None), ensure_ascii=False)
        matplotlib.rcParams.update({"font.family": font_families(all_text), "text.color": theme.ink})
        if ax is None:
            figure = FigureCanvasAgg(Figure(facecolor=theme.paper)).figure
            ax = figure.add_subplot()
            figure.subplots_adjust(0, 0, 1, 1)
        canvas = Canvas(ax, theme, resizable)
        _DRAW[type(chart)](canvas, chart)
        _add_heading(canvas, chart.title if title else "", SYNTHETIC if chart.synthetic else "")
        if resizable:
            _grow_to_fit(canvas)
        return canvas.figure


def _add_heading(canvas: Canvas, title: str, stamp: str) -> None:
    box = canvas.extent()
    left = box.x0 if canvas.resizable else 0.0
    room, pad = max(box.x1 - left, 180), max(box.y1 - canvas.height, 0) + 8
    if stamp:
        stamp = wrap(stamp, room, SMALL)
        canvas.ax.annotate(
            stamp, (0, 1), (left, pad), "axes fraction", "offset points", size=SMALL, color=canvas.theme.accent
        )
        pad += text_height(stamp, SMALL) + 2
    if title:
        style: Any = {**canvas.label_style(LARGE), "weight": "bold", "x": left / canvas.width}
        canvas.ax.set_title(wrap(title, room, LARGE, bold=True), loc="left", y=1, pad=pad + 1, **style)


def _grow_to_fit(canvas: Canvas) -> None:
    """Enlarge the figure around its axes, which keep their size, until it holds every label.

    matplotlib's layout engines do the opposite, so long names squeeze the data, and their results vary between runs.
    """
    figure = canvas.figure
    (width, height), box = figure.get_size_inches(), figure.get_tightbbox().padded(_MARGIN_INCHES)
    left, bottom = -box.x0 / box.width, -box.y0 / box.height
    figure.set_size_inches(box.width, box.height)
    figure.subplots_adjust(left, bottom, left + width / box.width, bottom + height / box.height)


def _saved(figure: Figure, file_format: str, dpi: float = PRINT_DPI, *, outlines: bool = False, **more: Any) -> bytes:
    width, height = figure.get_size_inches()
    dpi = min(dpi, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    # Without a date, the same chart gives the same bytes.
    options: Any = {
        "png": {"pil_kwargs": {"compress_level": 1}},
        "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
        "pdf": {"metadata": {"CreationDate": None}},
    }
    file = io.BytesIO()
    with _own_settings():
        if outlines:
            matplotlib.rcParams["pdf.fonttype"] = 3
        figure.savefig(file, format=file_format, dpi=dpi, **options[file_format], **more)
    return file.getvalue()


def png(chart: Chart, *, dark: bool = False, title: bool = True, dpi: float = PRINT_DPI) -> bytes:
    """Return the chart as a PNG file. A picture that would pass 40 megapixels gets a lower resolution."""
    return _saved(draw(chart, dark=dark, title=title), "png", dpi)


def svg(chart: Chart, *, dark: bool = False, title: bool = True) -> str:
    """Return the chart as an SVG file with editable text."""
    return _saved(draw(chart, dark=dark, title=title), "svg").decode()


def pdf(chart: Chart, *, dark: bool = False, title: bool = True) -> bytes:
    """Return the chart as a PDF file with its fonts embedded."""
    return _saved(draw(chart, dark=dark, title=title), "pdf")


def figure_files(chart: Chart) -> dict[str, bytes]:
    """Return a run's files of a figure from one layout, by suffix. The PDF is for a journal, so it has no title."""
    figure = draw(chart)
    files = {suffix: _saved(figure, suffix) for suffix in ("svg", "png")}
    figure.axes[0].set_title("", loc="left")
    with _own_settings():
        cropped = figure.get_tightbbox().padded(_MARGIN_INCHES)
    # Embedding an editable font takes longer than drawing the figure and its other files together.
    return files | {"pdf": _saved(figure, "pdf", outlines=True, bbox_inches=cropped)}
