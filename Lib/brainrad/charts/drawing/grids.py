"""Charts in rows and columns: heat maps, tables and outlined slices."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from brainrad.charts.cells import shown_rows, text_columns
from brainrad.charts.chart import Heatmap, Slices, Table
from brainrad.charts.colors import region_color
from brainrad.charts.drawing.canvas import FULL_WIDTH, Canvas, set_number_ticks
from brainrad.charts.drawing.text import SMALL, pieces, text_height, text_width, wrap
from brainrad.core.measurement import Outline

_MAX_NUMBERED_CELLS = 600
_MAX_TABLE_ROWS = 60
_TILE_GAP = 4
# The palest blue is left out, or it would look like a blank cell.
_BLUES = ListedColormap(colormaps["Blues"](np.linspace(0.08, 1, 256)))


def draw_heatmap(canvas: Canvas, heatmap: Heatmap) -> None:
    ax, values = canvas.ax, np.ma.masked_invalid(heatmap.values)
    rows, columns = (max(size, 1) for size in values.shape)
    names = [wrap(name, 160, SMALL) for name in heatmap.rows]
    cells = np.argwhere(np.isfinite(heatmap.values) & (values.size <= _MAX_NUMBERED_CELLS))
    numbers = {(y, x): f"{values[y, x]:z.{heatmap.decimals}f}".replace("-", "−") for y, x in cells}
    width = max(min(370 / columns, 56), 11, *(text_width(number, SMALL) + 4 for number in numbers.values()))
    height = max([min(260 / rows, 0.8 * width), *(text_height(name, SMALL) + 4 for name in names)])
    canvas.resize(columns * width, rows * height)
    width, height = canvas.width / columns, canvas.height / rows

    reach = float(np.abs(values.compressed()).max(initial=0))
    low, high = heatmap.value_range or ((-reach, reach) if heatmap.diverging else (None, None))
    mesh = ax.pcolormesh(values, cmap="RdBu_r" if heatmap.diverging else _BLUES, vmin=low, vmax=high)
    mesh.set(edgecolor=canvas.theme.paper, linewidth=0.6)
    bar_height = min(max(canvas.height, 70), 170)
    place = np.array([canvas.width + 10, canvas.height - bar_height, 8, bar_height]) / (
        [canvas.width, canvas.height] * 2
    )
    bar = canvas.figure.colorbar(mesh, cax=ax.inset_axes(tuple(place)))
    canvas.style(bar.ax, spines=())
    set_number_ticks(bar.ax.yaxis, 150, integer=heatmap.decimals == 0)
    bar.set_label(wrap(heatmap.value_title, bar_height), **canvas.label_style())
    for (y, x), number in numbers.items():
        is_light = np.dot(mesh.to_rgba(values[y, x])[:3], (0.3, 0.59, 0.11)) > 0.48
        size, ink = SMALL + 2 if height > 30 else SMALL, "#000000" if is_light else "#ffffff"
        ax.text(x + 0.5, y + 0.5, number, ha="center", va="center_baseline", size=size, color=ink, in_layout=False)

    canvas.style(ax, spines=())
    ax.tick_params(length=0, pad=4)
    ax.set(xlim=(0, columns), ylim=(rows, 0))
    ax.set_yticks(np.arange(len(names)) + 0.5, names, **canvas.label_style(SMALL))
    # Column names stand upright unless each of their words fits its column.
    level = all(text_width(piece.strip(), SMALL) <= width - 3 for name in heatmap.columns for piece in pieces(name))
    names = [wrap(name, width - 3 if level else 140 if width > 20 else 460, SMALL) for name in heatmap.columns]
    turn: dict[str, Any] = {} if level else {"rotation": 90, "multialignment": "right"}
    ax.set_xticks(np.arange(len(names)) + 0.5, names, **turn, **canvas.label_style(SMALL))
    ax.set_xlabel(wrap(heatmap.column_title, max(canvas.width, 120)), **canvas.label_style())
    ax.set_ylabel(wrap(heatmap.row_title, max(canvas.height, 80)), **canvas.label_style())


def draw_table(canvas: Canvas, table: Table) -> None:
    ax, rows = canvas.ax, [list(table.columns), *shown_rows(table)[:_MAX_TABLE_ROWS]]
    widths = [
        max(text_width("\n".join(pieces(name)), bold=True), min(text_width("\n".join(cells)), FULL_WIDTH / 2))
        for name, *cells in zip(*rows, strict=True)
    ]
    lefts, flush_left, rules = np.cumsum([0, *(width + 12 for width in widths)]), text_columns(table), [0.0]
    for index, row in enumerate(rows):
        cells = [wrap(cell, width, bold=index == 0) for cell, width in zip(row, widths, strict=True)]
        rules.append(rules[-1] + max(map(text_height, cells), default=0) + 5)
        for cell, left, width, is_text in zip(cells, lefts, widths, flush_left, strict=False):
            x, side = (left, "left") if is_text else (left + width, "right")
            ax.text(x, float(np.mean(rules[-2:])), cell, ha=side, va="center", weight="normal" if index else "bold")
    ax.hlines(rules, 0, lefts[-1] - 12, color=canvas.theme.grid, linewidth=0.4)
    ax.hlines([*rules[:2], rules[-1]], 0, lefts[-1] - 12, color=canvas.theme.ink, clip_on=False)
    if len(table.rows) > _MAX_TABLE_ROWS:
        ax.text(0, rules[-1] + 12, f"The first {_MAX_TABLE_ROWS} of {len(table.rows)} rows.", size=SMALL)
    canvas.use_points(lefts[-1] - 12, rules[-1])


def _draw_outline(ax: Axes, outline: Outline, x: float, y: float, side: float) -> None:
    pixel = side / max(outline.gray.shape)
    height, width = np.multiply(outline.gray.shape, pixel)
    left, top = x + (side - width) / 2, y + (side - height) / 2
    ax.add_artist(Rectangle((x, y), side, side, color="#000000", linewidth=0, zorder=-1))
    extent = (left, left + width, top + height, top)
    ax.imshow(np.dstack([outline.gray] * 3), extent=extent, interpolation="bilinear")
    # The line follows the pixels' edges, so it shows exactly what was measured.
    mask = np.pad(outline.mask, 1).T
    level, upright = np.argwhere(mask[1:-1, 1:] != mask[1:-1, :-1]), np.argwhere(mask[1:, 1:-1] != mask[:-1, 1:-1])
    edges = np.vstack([level[:, None] + [[0, 0], [1, 0]], upright[:, None] + [[0, 0], [0, 1]]]) * pixel + (left, top)
    color = region_color(outline.region)
    # One line that is broken at each NaN makes a far smaller SVG than a line for each edge.
    broken = np.pad(edges, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    ax.plot(*broken.T, color=color, snap=False)
    ax.text(x + 2, y + side / 2, "R", size=SMALL - 1, color="#ffffff", va="center", in_layout=False)


def draw_slices(canvas: Canvas, slices: Slices) -> None:
    columns = max(min(slices.columns, len(slices.outlines)), 1)
    canvas.resize(columns * min(max((FULL_WIDTH + _TILE_GAP) / columns, 54), 164) - _TILE_GAP)
    width, bottom = canvas.width, 0.0
    step = (width + _TILE_GAP) / columns
    side = step - _TILE_GAP
    tiles = [(outline, wrap(label, side, SMALL)) for outline, label in zip(slices.outlines, slices.labels, strict=True)]
    for first in range(0, len(tiles), columns):
        row = tiles[first : first + columns]
        top = bottom + max(text_height(label, SMALL) for _, label in row) + 1
        for index, (outline, label) in enumerate(row):
            canvas.ax.text(index * step + side / 2, top - 1, label, size=SMALL, ha="center", va="bottom")
            _draw_outline(canvas.ax, outline, index * step, top, side)
        bottom = top + step
    canvas.use_points(width, bottom - _TILE_GAP)
