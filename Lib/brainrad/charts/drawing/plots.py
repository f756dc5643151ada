"""Plots on two axes, alone and in grids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.transforms import Bbox

from brainrad.charts.chart import Panels, Plot, Series
from brainrad.charts.drawing.scale import Scale, scale_for
from brainrad.charts.drawing.sheet import FULL_WIDTH, Sheet
from brainrad.charts.drawing.words import NORMAL, SMALL, height, width, wrap

_TICK = 2.5
_MAX_LEGEND_ENTRIES = 24


def x_axis(sheet: Sheet, box: Bbox, scale: Scale, title: str, size: float = NORMAL) -> float:
    """Ticks, labels and title under `box`. Returns where they end."""
    at, lines = scale.place(scale.ticks, box.x0, box.x1), wrap(title, box.width, size)
    sheet.strokes(at, box.y1, at, box.y1 + _TICK)
    for x, label in zip(at, scale.labels, strict=True):
        sheet.text(x, box.y1 + 9, label, size=SMALL, align="center")
    sheet.text(box.x0 + box.width / 2, box.y1 + 16 + height(lines, size) / 2, lines, size=size, align="center")
    return box.y1 + 16 + height(lines, size)


def _y_gutter(scale: Scale, title: list[str], size: float) -> float:
    return scale.label_width + 10 + height(title, size)


def _y_axis(sheet: Sheet, box: Bbox, scale: Scale, title: list[str], left: float, size: float) -> None:
    at = scale.place(scale.ticks, box.y1, box.y0)
    sheet.strokes(box.x0, at, box.x0 - _TICK, at)
    for y, label in zip(at, scale.labels, strict=True):
        sheet.text(box.x0 - 5, y, label, size=SMALL, align="right")
    sheet.text(left + height(title, size) / 2, box.y0 + box.height / 2, title, size=size, align="center", upright=True)


def _bar_width(series: Iterable[Series]) -> float:
    steps = np.diff(np.unique(np.concatenate([[], *(one.x for one in series if one.style == "bars")])))
    return 0.85 * float(steps.min() if len(steps) else 1)


def _x_scale(plots: Sequence[Plot], length: float) -> Scale:
    """One scale for all these plots."""
    series = [one for plot in plots for one in plot.series]
    ends = [one.x + side * _bar_width(series) for one in series if one.style == "bars" for side in (-0.5, 0.5)]
    return scale_for([*(one.x for one in series), *ends], plots[0].x_range, length)


def _y_scale(plots: Sequence[Plot], length: float) -> Scale:
    series = [one for plot in plots for one in plot.series]
    floors = [0.0 for one in series if one.style == "bars"]
    return scale_for([*(one.y for one in series), floors], plots[0].y_range, length)


def _draw_series(sheet: Sheet, plot: Plot, box: Bbox, xs: Scale, ys: Scale) -> None:
    small = box.width < 150
    across, up = xs.place(xs.ticks, box.x0, box.x1), ys.place(ys.ticks, box.y1, box.y0)
    sheet.strokes(box.x0, up, box.x1, up, color=sheet.theme.grid, weight=0.4)
    sheet.strokes(across, box.y0, across, box.y1, color=sheet.theme.grid, weight=0.4)
    # Bars lie under reference lines, those under curves, and those under points.
    for one in sorted(plot.series, key=lambda one: ("bars", "dashed", "line", "points").index(one.style)):
        x, y = xs.place(one.x, box.x0, box.x1), ys.place(one.y, box.y1, box.y0)
        if one.style == "bars":
            half, known = _bar_width(plot.series) / 2 * box.width / (xs.high - xs.low), np.isfinite(x + y)
            floor = ys.place(0, box.y1, box.y0)
            sheet.boxes(x[known] - half, floor, x[known] + half, y[known], one.color or sheet.theme.ink, clip=box)
        elif one.style == "points":
            inside = (x >= box.x0) & (x <= box.x1) & (y >= box.y0) & (y <= box.y1)
            size = 7 if len(x) == 1 else 3 if small else 5 if len(x) < 40 else 4
            sheet.dots(x[inside], y[inside], color=one.color, size=size)
        else:
            dashed = one.style == "dashed"
            sheet.line(x, y, color=one.color, weight=1.0 if dashed or small else 1.5, dashed=dashed, clip=box)
    sheet.line([box.x0, box.x0, box.x1], [box.y0, box.y1, box.y1])


def _swatch(sheet: Sheet, series: Series, x: float, y: float) -> None:
    if series.style == "bars":
        sheet.boxes(x + 3, y - 3, x + 13, y + 3, series.color or sheet.theme.ink)
    elif series.style == "points":
        sheet.dots([x + 8], [y], color=series.color, size=5)
    else:
        dashed = series.style == "dashed"
        sheet.line([x, x + 16], [y, y], color=series.color, weight=1.0 if dashed else 1.5, dashed=dashed)


def _legend(sheet: Sheet, series: Iterable[Series], left: float) -> None:
    """Under the plots, where it covers no data. Series of one name share an entry."""
    entries: dict[str, dict[str, Series]] = {}
    for one in series:
        if one.name:
            entries.setdefault(one.name, {}).setdefault(one.style, one)
    names = list(entries)
    if len(names) > _MAX_LEGEND_ENTRIES:
        names[_MAX_LEGEND_ENTRIES:] = [f"and {len(names) - _MAX_LEGEND_ENTRIES} more"]
    room = sheet.width - left
    step = min(max(map(width, names), default=0) + 34, room)
    columns = int(room // step)
    sheet.height += 6 * bool(names)
    for first in range(0, len(names), columns):
        row = {name: wrap(name, step - 22) for name in names[first : first + columns]}
        tall = max(map(height, row.values())) + 2
        for index, (name, lines) in enumerate(row.items()):
            x, y = left + index * step, sheet.height + tall / 2
            for one in entries.get(name, {}).values():
                _swatch(sheet, one, x, y)
            sheet.text(x + 21, y, lines)
        sheet.height += tall


def draw_plot(sheet: Sheet, plot: Plot) -> None:
    square = plot.x_range is not None and plot.x_range == plot.y_range
    wide, tall = (230, 230) if square else (330, 210)
    xs, ys, title = _x_scale([plot], wide), _y_scale([plot], tall), wrap(plot.y_title, tall)
    box = Bbox.from_bounds(_y_gutter(ys, title, NORMAL), 0, wide, tall)
    _draw_series(sheet, plot, box, xs, ys)
    _y_axis(sheet, box, ys, title, 0, NORMAL)
    sheet.width, sheet.height = box.x1 + xs.label_width / 2, x_axis(sheet, box, xs, plot.x_title)
    _legend(sheet, plot.series, box.x0)


def draw_panels(sheet: Sheet, panels: Panels) -> None:
    cells = {divmod(index, panels.columns): plot for index, plot in enumerate(panels.plots) if plot is not None}
    names = {column: plot.x_title for (_, column), plot in cells.items()}
    pairs = {(row, column): plot for (row, column), plot in cells.items() if row != column}
    is_matrix = pairs and all(
        plot.x_title == names[column] and plot.y_title == names.get(row, plot.y_title)
        for (row, column), plot in pairs.items()
    )
    sheet.width = FULL_WIDTH
    if cells:
        square = len(panels.plots) > panels.columns * (panels.columns - 1)
        (_draw_matrix if is_matrix and square else _draw_grid)(sheet, cells, panels.columns)
    _legend(sheet, (one for plot in cells.values() for one in plot.series), 30)


def _draw_grid(sheet: Sheet, cells: dict[tuple[int, int], Plot], columns: int) -> None:
    """Each plot with its own axes."""
    step = min(max(FULL_WIDTH / columns, 110), 300)
    sheet.width, tall = step * columns, 0.58 * step
    scales = {cell: _y_scale([plot], tall) for cell, plot in cells.items()}
    titles = {cell: wrap(plot.y_title, tall, SMALL) for cell, plot in cells.items()}
    gutter = max(_y_gutter(scales[cell], titles[cell], SMALL) for cell in cells)
    wide = max(step - gutter - 10, 30)
    for row in sorted({row for row, _ in cells}):
        plots = {cell: plot for cell, plot in cells.items() if cell[0] == row}
        headings = {cell: wrap("" if plot.title == plot.x_title else plot.title, wide) for cell, plot in plots.items()}
        top = sheet.height + max(map(height, headings.values())) + 4
        for cell, plot in plots.items():
            box, xs = Bbox.from_bounds(cell[1] * step + gutter, top, wide, tall), _x_scale([plot], wide)
            sheet.text(box.x0 + wide / 2, top - 3 - height(headings[cell]) / 2, headings[cell], align="center")
            _draw_series(sheet, plot, box, xs, scales[cell])
            _y_axis(sheet, box, scales[cell], titles[cell], cell[1] * step, SMALL)
            sheet.height = max(sheet.height, x_axis(sheet, box, xs, plot.x_title, SMALL) + 6)


def _draw_matrix(sheet: Sheet, cells: dict[tuple[int, int], Plot], columns: int) -> None:
    """A scatter matrix: rows and columns share their scales, which are labeled along the outer edges only."""
    step = min(max((FULL_WIDTH - 45) / columns, 60), 150)
    side = step - 7
    xs = {c: _x_scale([plot for cell, plot in cells.items() if cell[1] == c], side) for _, c in cells}
    rows: dict[int, list[Plot]] = {}
    for (row, column), plot in cells.items():
        if row != column:
            rows.setdefault(row, []).append(plot)
    ys = {row: _y_scale(plots, side) for row, plots in rows.items()}
    titles = {row: wrap(plots[0].y_title, side, SMALL) for row, plots in rows.items()}
    gutter = max(_y_gutter(ys[row], titles[row], SMALL) for row in rows)
    for (row, column), plot in cells.items():
        box = Bbox.from_bounds(gutter + column * step, row * step, side, side)
        # A density on the diagonal has a height of its own, which no axis shows.
        own = replace(_y_scale([plot], side), ticks=np.empty(0), labels=[]) if row == column else ys[row]
        _draw_series(sheet, plot, box, xs[column], own)
        if column == 0 and row in rows:
            _y_axis(sheet, box, ys[row], titles[row], 0, SMALL)
        if (row + 1, column) not in cells:
            sheet.height = max(sheet.height, x_axis(sheet, box, xs[column], plot.x_title, SMALL))
    sheet.width = gutter + columns * step
