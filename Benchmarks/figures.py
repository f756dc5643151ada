"""Writing a figure as SVG and 300 dpi PNG, beside the same figure on matplotlib's own subplots."""

import io
from functools import partial

import matplotlib
from matplotlib.figure import Figure

from Benchmarks.timing import Row, best_of
from brainrad.charts.draw import svg_and_png
from brainrad.charts.performance import roc_chart
from Testing.charts.gallery import predictions, scatter_matrix


def on_subplots(plots, side, inches):
    """With the same size, text format and compression as ours."""
    figure = Figure(figsize=inches, layout="constrained")
    for axes, plot in zip(figure.subplots(side, side, squeeze=False).flat, plots, strict=True):
        for series in plot.series:
            axes.plot(series.x, series.y, "." if series.style == "points" else "-", label=series.name)
        axes.set(xlabel=plot.x_title, ylabel=plot.y_title)
        axes.grid()
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(io.BytesIO(), format="svg")
    figure.savefig(io.BytesIO(), format="png", dpi=300, pil_kwargs={"compress_level": 1})


def rows():
    roc, matrix = roc_chart({f"Model {seed}": predictions(seed) for seed in range(3)}), scatter_matrix()
    for name, chart, peer in (
        ("three ROC curves", roc, partial(on_subplots, [roc], 1, (4, 5))),
        ("a 6 x 6 scatter matrix", matrix, partial(on_subplots, matrix.plots, 6, (6.9, 7.2))),
    ):
        yield Row(f"Draw {name}", best_of(partial(svg_and_png, chart)), "matplotlib subplots", best_of(peer))
