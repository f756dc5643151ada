"""Any chart as PNG or SVG, without pyplot or a GUI backend."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from brainrad.charts.chart import Bars, Chart, Heatmap, Nomogram, Panels, Plot, Slices, Table
from brainrad.charts.drawing import named, nomogram, plots, slices
from brainrad.charts.drawing.sheet import DARK, LIGHT, Sheet
from brainrad.charts.drawing.words import LARGE, SMALL, height, wrap
from brainrad.core.notices import SYNTHETIC

PRINT_DPI = 300
_MAX_PIXELS, _LONGEST_SIDE = 40e6, 32_000
# matplotlib's settings and fonts are shared by the whole process, and a Dask worker has several threads.
_ONE_AT_A_TIME = threading.RLock()

_DRAW: dict[type, Callable[[Sheet, Any], None]] = {
    Plot: plots.draw_plot,
    Panels: plots.draw_panels,
    Bars: named.draw_bars,
    Heatmap: named.draw_heatmap,
    Table: named.draw_table,
    Nomogram: nomogram.draw_nomogram,
    Slices: slices.draw_slices,
}
_STYLE: Any = {
    # DejaVu Sans comes with matplotlib. A viewer without it falls back on a narrower font, so nothing collides.
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "svg.fonttype": "none",
    "svg.hashsalt": "brainrad",
    "text.hinting": "none",
}


@contextmanager
def _laid_out(chart: Chart, *, dark: bool) -> Iterator[Figure]:
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        sheet = Sheet(DARK if dark else LIGHT)
        _DRAW[type(chart)](sheet, chart)
        sheet.width, sheet.headroom = max(sheet.width, 180), 8
        stamp = wrap(SYNTHETIC if chart.synthetic else "", sheet.width, SMALL)
        sheet.text(0, -sheet.headroom - height(stamp, SMALL) / 2, stamp, size=SMALL, color=sheet.theme.accent)
        sheet.headroom += height(stamp, SMALL)
        title = wrap(chart.title, sheet.width, LARGE, bold=True)
        sheet.text(0, -sheet.headroom - height(title, LARGE) / 2, title, size=LARGE, bold=True)
        sheet.headroom += height(title, LARGE)
        yield sheet.finished()


def _png(figure: Figure, dpi: float) -> bytes:
    wide, tall = figure.get_size_inches()
    figure.set_dpi(min(dpi, math.sqrt(_MAX_PIXELS / (wide * tall)), _LONGEST_SIDE / max(wide, tall)))
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 1})
    return file.getvalue()


def _svg(figure: Figure) -> str:
    file = io.StringIO()
    # The resolution is that of embedded slices. Without a date, the same chart gives the same bytes.
    figure.set_dpi(200)
    FigureCanvasSVG(figure).print_svg(file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()


def png(chart: Chart, *, dark: bool = False, dpi: float = PRINT_DPI) -> bytes:
    """A picture that would pass 40 megapixels gets a lower resolution."""
    with _laid_out(chart, dark=dark) as figure:
        return _png(figure, dpi)


def svg(chart: Chart, *, dark: bool = False) -> str:
    with _laid_out(chart, dark=dark) as figure:
        return _svg(figure)


def svg_and_png(chart: Chart) -> tuple[str, bytes]:
    """Both, for print, from one layout."""
    with _laid_out(chart, dark=False) as figure:
        return _svg(figure), _png(figure, PRINT_DPI)
