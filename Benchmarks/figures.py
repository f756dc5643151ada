"""Writing a report's commonest figure, and its slowest, as SVG and 300 dpi PNG."""

from functools import partial

import numpy as np

from Benchmarks.timing import Row, best_of
from brainrad.charts.chart import Panels, Plot, Series
from brainrad.charts.colors import PALETTE
from brainrad.charts.draw import figure_files


def plot(rng, style, classes, points):
    series = []
    for color in PALETTE[:classes]:
        x, y = np.sort(rng.random((2, points)))
        series.append(Series(name=color, x=x, y=y, style=style, color=color))
    return Plot(key="", title="Title", x_title="Across", y_title="Up", series=tuple(series))


def rows():
    rng = np.random.default_rng(0)
    plots = tuple(plot(rng, "points", 4, 28) for _ in range(36))
    matrix = Panels(key="", title="Title", plots=plots, columns=6, scatter_matrix=True)
    for name, chart in (("three curves", plot(rng, "line", 3, 90)), ("a 6 x 6 scatter matrix", matrix)):
        yield Row(f"Draw {name}", best_of(partial(figure_files, chart), repeats=3))
