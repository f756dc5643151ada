"""Charts with a named row for each value: bars, heat maps and tables."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.transforms import Bbox

from brainrad.charts.cells import shown_rows, text_columns
from brainrad.charts.chart import Bars, Heatmap, Table
from brainrad.charts.colors import PALETTE
from brainrad.charts.drawing.plots import x_axis
from brainrad.charts.drawing.scale import Scale, scale_for
from brainrad.charts.drawing.sheet import FULL_WIDTH, Sheet
from brainrad.charts.drawing.words import NORMAL, SMALL, height, pieces, width, wrap

_NAME_ROOM = 230
_MAX_NUMBERED_CELLS = 600
_MAX_TABLE_ROWS = 60


def _names(names: tuple[str, ...], room: float, size: float = NORMAL) -> tuple[list[list[str]], float, float]:
    """Each name's lines, and the width and height of the largest."""
    wrapped = [wrap(name, room, size) for name in names]
    widest = max((width(line, size) for lines in wrapped for line in lines), default=0)
    return wrapped, widest, max((height(lines, size) for lines in wrapped), default=0)


def draw_bars(sheet: Sheet, bars: Bars) -> None:
    names, widest, tallest = _names(bars.names, _NAME_ROOM)
    step = max(tallest + 6, 15)
    box = Bbox.from_bounds(widest + 6, 0, 240, step * max(len(names), 1) + 4)
    errors = np.zeros(len(names)) if bars.errors is None else bars.errors
    scale = scale_for([[0], bars.values, bars.values - errors, bars.values + errors], None, box.width)
    zero, ticks, ends, lows, highs = (
        scale.place(values, box.x0, box.x1)
        for values in (0, scale.ticks, np.nan_to_num(bars.values), bars.values - errors, bars.values + errors)
    )
    y = 2 + step * (np.arange(len(names)) + 0.5)
    sheet.strokes(ticks, 0, ticks, box.y1, color=sheet.theme.grid, weight=0.4)
    sheet.boxes(zero, y - 0.34 * step, ends, y + 0.34 * step, list(bars.colors) or PALETTE[0])
    if bars.errors is not None:
        sheet.strokes([*lows, *lows, *highs], [*y, *y - 2, *y - 2], [*highs, *lows, *highs], [*y, *y + 2, *y + 2])
    sheet.strokes([zero, box.x0], [0, box.y1], [zero, box.x1], box.y1)
    for lines, middle, value in zip(names, y, bars.values, strict=True):
        sheet.text(widest, middle, lines, align="right")
        if np.isnan(value):
            sheet.text(float(zero) + 3, middle, "undefined", size=SMALL, color=sheet.theme.muted)
    sheet.width, sheet.height = box.x1 + scale.label_width / 2, x_axis(sheet, box, scale, bars.value_title)


def _color_bar(sheet: Sheet, box: Bbox, scale: Scale, colors: Colormap, title: str) -> None:
    edges = np.linspace(box.y1, box.y0, 65)
    # Each band starts under the one before it, so that no seam shows.
    sheet.boxes(box.x0, edges[:-1], box.x1, box.y0, colors(np.linspace(0, 1, 64)))
    at, lines = scale.place(scale.ticks, box.y1, box.y0), wrap(title, box.height)
    sheet.strokes(box.x1, at, box.x1 + 2.5, at)
    for y, label in zip(at, scale.labels, strict=True):
        sheet.text(box.x1 + 5, y, label, size=SMALL)
    sheet.width = box.x1 + scale.label_width + 9 + height(lines)
    sheet.text(sheet.width - height(lines) / 2, box.y0 + box.height / 2, lines, align="center", upright=True)


def _column_names(sheet: Sheet, names: tuple[str, ...], box: Bbox) -> float:
    """Level where each word fits its column, and otherwise upright. Returns where they end."""
    step = box.width / max(len(names), 1)
    level = all(width(piece.strip(), SMALL) <= step - 3 for name in names for piece in pieces(name))
    wrapped, widest, tallest = _names(names, step - 3 if level else _NAME_ROOM * (0.6 if step > 20 else 2), SMALL)
    for index, lines in enumerate(wrapped):
        x, y = box.x0 + (index + 0.5) * step, box.y1 + 4 + level * height(lines, SMALL) / 2
        sheet.text(x, y, lines, size=SMALL, align="center" if level else "right", upright=not level)
    return box.y1 + 8 + (tallest if level else widest)


def draw_heatmap(sheet: Sheet, heatmap: Heatmap) -> None:
    rows, columns = heatmap.values.shape
    names, widest, tallest = _names(heatmap.rows, 0.7 * _NAME_ROOM, SMALL)
    row, column = np.nonzero(np.isfinite(heatmap.values))
    values = heatmap.values[row, column]
    numbered = heatmap.values.size <= _MAX_NUMBERED_CELLS
    numbers = [f"{value:z.{heatmap.decimals}f}".replace("-", "−") for value in values] if numbered else []
    wide = max(min(370 / max(columns, 1), 56), 11, *(width(number, SMALL) + 4 for number in numbers))
    tall = max(min(260 / max(rows, 1), 0.8 * wide), tallest + 4)
    row_title = wrap(heatmap.row_title, max(rows * tall, 80))
    box = Bbox.from_bounds(height(row_title) + widest + 10, 0, columns * wide, rows * tall)

    reach = float(np.abs(values).max(initial=0))
    scale = scale_for([values], heatmap.value_range or ((-reach, reach) if heatmap.diverging else None), 150, pad=0)
    # The palest blue is left out, or it would look like a blank cell.
    colors = colormaps["RdBu_r"] if heatmap.diverging else ListedColormap(colormaps["Blues"](np.linspace(0.08, 1, 256)))
    fills = colors(scale.place(values, 0, 1)).reshape(-1, 4)
    x, y = box.x0 + column * wide, row * tall
    sheet.boxes(x + 0.3, y + 0.3, x + wide - 0.3, y + tall - 0.3, fills)
    for number, left, top, fill in zip(numbers, x, y, fills, strict=False):
        ink = "#000000" if fill[:3] @ (0.3, 0.59, 0.11) > 0.48 else "#ffffff"
        sheet.text(left + wide / 2, top + tall / 2, number, size=SMALL + 2 * (tall > 30), align="center", color=ink)

    for index, lines in enumerate(names):
        sheet.text(box.x0 - 4, (index + 0.5) * tall, lines, size=SMALL, align="right")
    sheet.text(height(row_title) / 2, box.height / 2, row_title, align="center", upright=True)
    bottom, column_title = _column_names(sheet, heatmap.columns, box), wrap(heatmap.column_title, max(box.width, 120))
    sheet.text(box.x0 + box.width / 2, bottom + height(column_title) / 2, column_title, align="center")
    bar = Bbox.from_bounds(box.x1 + 10, 0, 8, min(max(box.height, 70), 170))
    _color_bar(sheet, bar, scale, colors, heatmap.value_title)
    sheet.height = max(bottom + height(column_title), bar.y1)


def draw_table(sheet: Sheet, table: Table) -> None:
    rows = [list(table.columns), *shown_rows(table)[:_MAX_TABLE_ROWS]]
    rooms = [
        max(
            [
                *(width(piece, bold=True) for piece in pieces(name)),
                *(min(width(cell), FULL_WIDTH / 2) for cell in cells),
            ]
        )
        for name, *cells in zip(*rows, strict=True)
    ]
    lefts, flush_left = np.cumsum([0, *(room + 12 for room in rooms)]), text_columns(table)
    sheet.width, rules = lefts[-1] - 12, [0.0]
    for index, row in enumerate(rows):
        cells = [wrap(cell, room, bold=index == 0) for cell, room in zip(row, rooms, strict=True)]
        tall = max(map(height, cells), default=0) + 5
        for lines, x, room, left in zip(cells, lefts, rooms, flush_left, strict=False):
            y = rules[-1] + tall / 2
            sheet.text(x if left else x + room, y, lines, align="left" if left else "right", bold=index == 0)
        rules.append(rules[-1] + tall)
    sheet.strokes(0, rules, sheet.width, rules, color=sheet.theme.grid, weight=0.4)
    sheet.strokes(0, [*rules[:2], rules[-1]], sheet.width, [*rules[:2], rules[-1]])
    sheet.height = rules[-1]
    if len(table.rows) > _MAX_TABLE_ROWS:
        sheet.text(0, sheet.height + 9, f"The first {_MAX_TABLE_ROWS} of {len(table.rows)} rows.", size=SMALL)
        sheet.height += 14
