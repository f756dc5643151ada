"""Plots on two axes, alone and in grids, and bar charts."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D, Bbox, offset_copy

from brainrad.charts.chart import Bars, Panels, Plot, Series
from brainrad.charts.colors import PALETTE
from brainrad.charts.drawing.canvas import FULL_WIDTH, Canvas, set_number_ticks
from brainrad.charts.drawing.text import NORMAL, SMALL, printable, text_height, text_width, wrap

_MAX_LEGEND_ENTRIES = 24
_ZORDER = {"bars": 1.2, "rug": 1.4, "dashed": 1.6, "line": 2, "points": 2.2}
# What stands for each name in a legend, by style. Series of one name share an entry.
_Entries = dict[str, dict[str, Artist]]
# The plots of a grid with their Axes, by row and column.
_Cells = dict[tuple[int, int], tuple[Plot, Axes]]
# The width and height of one plot of a grid, and the gaps across and down.
_Spacing = tuple[float, float, float, float]


def _draw_series(canvas: Canvas, ax: Axes, series: Series, bar_width: float, *, small: bool) -> Artist:
    """Draw the series with its intervals, and return what stands for it in a legend."""
    x, y, color = series.x, series.y, series.color or canvas.theme.ink
    style: Any = {"color": color, "zorder": _ZORDER[series.style], "label": printable(series.name)}
    whiskers: Any = {"color": canvas.theme.ink if series.style == "bars" else color, "linewidth": 0.8, "zorder": 2.1}
    if series.x_interval:
        ax.hlines(y, *series.x_interval, **whiskers)
    if series.y_interval and series.style in ("line", "dashed"):
        ax.fill_between(x, *series.y_interval, color=color, alpha=0.18, linewidth=0)
    elif series.y_interval:
        ax.vlines(x, *series.y_interval, **whiskers)
    if series.style == "bars":
        known = np.isfinite(x + y)
        ax.bar(x[known], y[known], bar_width, linewidth=0, snap=False, **style)
        return Patch(color=color, linewidth=0)
    if series.style == "rug":
        style.update(linestyle="", marker="|", markersize=6, markeredgewidth=0.6, alpha=0.7)
        return ax.plot(x, np.where(y > 0.5, 0.985, 0.015), transform=ax.get_xaxis_transform(), **style)[0]
    if series.style == "points":
        size = 7 if len(x) == 1 else 3 if small else 5 if len(x) < 40 else 4
        style.update(linestyle="", marker="o", markersize=size, mec=canvas.theme.paper, mew=size / 12)
    elif series.style == "dashed":
        style.update(linewidth=1, dashes=(4, 2.5))
    else:
        style.update(linewidth=1 if small else 1.5)
    return ax.plot(x, y, **style)[0]


def _draw_data(canvas: Canvas, ax: Axes, plot: Plot, entries: _Entries, *, small: bool) -> None:
    canvas.style(ax, grid="both")
    ax.margins(0.04)
    steps = np.diff(np.unique(np.concatenate([[], *(one.x for one in plot.series if one.style == "bars")])))
    bar_width = 0.85 * min(steps[np.isfinite(steps)], default=1)
    for axis, log in (("x", plot.x_log), ("y", plot.y_log)):
        if log:
            ax.set(**{f"{axis}scale": "log"})
    for series in plot.series:
        handle = _draw_series(canvas, ax, series, bar_width, small=small)
        if series.name:
            entries.setdefault(series.name, {}).setdefault(series.style, handle)
    for set_limits, limits, log in ((ax.set_xlim, plot.x_range, plot.x_log), (ax.set_ylim, plot.y_range, plot.y_log)):
        if limits and np.isfinite(limits).all() and limits[0] != limits[1]:
            # Even given limits get a little room, or a curve along the edge would hide under the axis.
            margin = 0 if log else (limits[1] - limits[0]) / 75
            set_limits(limits[0] - margin, limits[1] + margin)


def _label_points(ax: Axes, plot: Plot, width: float, height: float) -> None:
    """Put each label at the first corner of its point where it covers no other label and stays on the Axes."""
    frame = Bbox.from_bounds(0, 0, width, height)
    taken: list[Bbox] = []
    for series in plot.series:
        for label, x, y in zip(map(printable, series.labels), series.x, series.y, strict=False):
            if not label or not np.isfinite(x + y):
                continue
            ax.autoscale_view()
            point = (ax.transScale + ax.transLimits).transform((x, y)) * frame.size
            length = text_width(label, SMALL)
            offsets = [(across, up) for up in (2, -9, 10, -17) for across in (4, -4 - length)]
            boxes = {offset: Bbox.from_bounds(*offset, length, SMALL).translated(*point) for offset in offsets}
            best = min(
                offsets, key=lambda at: (-frame.count_contains(boxes[at].corners()), boxes[at].count_overlaps(taken))
            )
            taken.append(boxes[best])
            ax.annotate(label, (x, y), best, textcoords="offset points", size=SMALL, va="bottom")


def _label_axis(canvas: Canvas, ax: Axes, plot: Plot, name: str, length: float, size: float) -> float:
    """Set the ticks and title of the axis "x" or "y", and return how far they reach out from it."""
    axis, title, limits = (
        (ax.xaxis, plot.x_title, plot.x_range) if name == "x" else (ax.yaxis, plot.y_title, plot.y_range)
    )
    values = np.concatenate([[], *(getattr(series, name) for series in plot.series)])
    widest = set_number_ticks(axis, length, integer=not limits and not (values[np.isfinite(values)] % 1).any())
    axis.set_label_text(title := wrap(title, length, size), **canvas.label_style(size))
    return 10 + (SMALL if name == "x" else widest) + text_height(title, size)


def _add_legend(canvas: Canvas, entries: _Entries) -> None:
    """Put the legend under the plots, where it covers no data."""
    if not entries:
        return
    names = list(entries)[:_MAX_LEGEND_ENTRIES]
    handles: list[Any] = [tuple(entries[name].values()) for name in names]
    if len(entries) > len(names):
        names.append(f"and {len(entries) - len(names)} more")
        handles.append(Patch(visible=False))
    names = [wrap(name, max(canvas.width - 22, 60)) for name in names]
    rows = math.ceil(len(names) / max((canvas.width + 12) // (max(map(text_width, names)) + 34), 1))
    below = offset_copy(canvas.ax.transAxes, canvas.figure, y=canvas.extent().y0 - 6, units="points")
    canvas.ax.legend(
        handles,
        names,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=below,
        ncols=math.ceil(len(names) / rows),
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        columnspacing=1.5,
        handletextpad=0.6,
    )


def draw_plot(canvas: Canvas, plot: Plot) -> None:
    square = plot.x_range is not None and plot.x_range == plot.y_range
    canvas.resize(*((230, 230) if square else (330, 210)))
    entries: _Entries = {}
    _draw_data(canvas, canvas.ax, plot, entries, small=canvas.width < 150)
    _label_axis(canvas, canvas.ax, plot, "x", canvas.width, NORMAL)
    _label_axis(canvas, canvas.ax, plot, "y", canvas.height, NORMAL)
    _label_points(canvas.ax, plot, canvas.width, canvas.height)
    _add_legend(canvas, entries)


def draw_panels(canvas: Canvas, panels: Panels) -> None:
    """Draw each plot on inset Axes, which follow the chart's own wherever a user's layout moves them."""
    canvas.ax.set_axis_off()
    plots = {divmod(index, panels.columns): plot for index, plot in enumerate(panels.plots) if plot is not None}
    if not plots:
        return
    # The places are filled in once the labels, and so the gaps, are known.
    places = {cell: Affine2D() for cell in plots}
    cells: _Cells = {
        cell: (plot, canvas.ax.inset_axes((0, 0, 1, 1), transform=places[cell] + canvas.ax.transAxes))
        for cell, plot in plots.items()
    }
    entries: _Entries = {}
    draw_cells = _draw_scatter_matrix if panels.scatter_matrix else _draw_small_plots
    width, height, across, down = draw_cells(canvas, cells, entries, panels.columns)
    last_row = max(cells)[0]
    size = (panels.columns * (width + across) - across, last_row * (height + down) + height)
    canvas.resize(*size)
    for (row, column), (plot, ax) in cells.items():
        corner = (column * (width + across), (last_row - row) * (height + down))
        places[row, column].scale(width, height).translate(*corner).scale(1 / size[0], 1 / size[1])
        _label_points(ax, plot, width, height)
    _add_legend(canvas, entries)


def _draw_small_plots(canvas: Canvas, cells: _Cells, entries: _Entries, columns: int) -> _Spacing:
    """Draw each plot with scales of its own."""
    canvas.resize(columns * min(max(FULL_WIDTH / columns, 110), 300))
    step = canvas.width / columns
    height, across, down, headroom = 0.58 * step, 0.0, 0.0, 0.0
    for plot, ax in cells.values():
        _draw_data(canvas, ax, plot, entries, small=step < 190)
        across = max(across, 10 + _label_axis(canvas, ax, plot, "y", height, SMALL))
    width = max(step - across, 30)
    for plot, ax in cells.values():
        down = max(down, 10 + _label_axis(canvas, ax, plot, "x", width, SMALL))
        if plot.title != plot.x_title:
            ax.set_title(title := wrap(plot.title, width), y=1, pad=4, **canvas.label_style())
            headroom = max(headroom, text_height(title))
    return width, height, across, down + headroom


def _draw_scatter_matrix(canvas: Canvas, cells: _Cells, entries: _Entries, columns: int) -> _Spacing:
    """Draw plots that share their scales by row and column, and label those along the outer edges only."""
    canvas.resize(columns * min(max((FULL_WIDTH - 45) / columns, 60), 150))
    side = max(canvas.width / columns - 7, 20)
    for (row, column), (plot, ax) in cells.items():
        ax.sharex(next(other for cell, (_, other) in cells.items() if cell[1] == column))
        ax.sharey(next(other for cell, (_, other) in cells.items() if cell[0] == row))
        if row == column:
            # A density on the diagonal has a height of its own, which no axis shows.
            canvas.style(ax, grid="x")
            density = ax.inset_axes((0, 0, 1, 1), sharex=ax)
            density.set_axis_off()
        _draw_data(canvas, density if row == column else ax, plot, entries, small=True)
    pairs = {row: plot for (row, column), (plot, _) in cells.items() if row != column}
    reaches = {}
    for (row, column), (plot, ax) in cells.items():
        if (row + 1, column) in cells:
            ax.tick_params(bottom=False, labelbottom=False)
        else:
            _label_axis(canvas, ax, plot, "x", side, SMALL)
        if column == 0 and row in pairs:
            reaches[ax] = _label_axis(canvas, ax, pairs[row], "y", side, SMALL)
        else:
            ax.tick_params(left=False, labelleft=False)
    for ax, reach in reaches.items():
        ax.yaxis.labelpad += max(reaches.values()) - reach
    return side, side, 7, 7


def draw_bars(canvas: Canvas, bars: Bars) -> None:
    ax, theme, rows = canvas.ax, canvas.theme, np.arange(len(bars.names))
    names = [wrap(name, 230) for name in bars.names]
    canvas.resize(240, max([15, *(text_height(name) + 6 for name in names)]) * max(len(names), 1) + 4)
    canvas.style(ax, grid="x", spines=("bottom",))
    known = np.isfinite(bars.values)
    ax.barh(rows, np.where(known, bars.values, 0), 0.68, color=list(bars.colors) or PALETTE[0])
    if bars.errors is not None and len(rows):
        ax.errorbar(bars.values, rows, xerr=np.abs(bars.errors), fmt="none", color=theme.ink, capsize=2, capthick=0.6)
    for row in rows[~known]:
        ax.annotate("undefined", (0, row), (3, 0), textcoords="offset points", va="center", size=SMALL, c=theme.muted)
    ax.axvline(0, color=theme.ink, clip_on=False)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=6)
    ax.set_yticks(rows, names, **canvas.label_style())
    set_number_ticks(ax.xaxis, canvas.width)
    ax.set_xlabel(wrap(bars.value_title, canvas.width), **canvas.label_style())
