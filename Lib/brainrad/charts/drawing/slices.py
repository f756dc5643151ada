"""Outlined thumbnails, from one patient's few to a cohort's contact sheet."""

import numpy as np
from matplotlib.transforms import Bbox

from brainrad.charts.chart import Slices
from brainrad.charts.colors import REGION_COLORS
from brainrad.charts.drawing.sheet import FULL_WIDTH, Sheet
from brainrad.charts.drawing.words import SMALL, height, wrap
from brainrad.core.measurement import Outline

_GAP = 4


def _draw_outline(sheet: Sheet, outline: Outline, x: float, y: float, side: float) -> None:
    rows, columns = outline.gray.shape
    pixel = side / max(rows, columns)
    box = Bbox.from_bounds(
        x + (side - columns * pixel) / 2, y + (side - rows * pixel) / 2, columns * pixel, rows * pixel
    )
    sheet.boxes(x, y, x + side, y + side, "#000000")
    sheet.picture(box, outline.gray)
    # The line follows the pixels' edges, so it shows exactly what was measured.
    mask = np.pad(outline.mask, 1)
    level, upright = (
        np.argwhere(edges) for edges in (mask[1:, 1:-1] != mask[:-1, 1:-1], mask[1:-1, 1:] != mask[1:-1, :-1])
    )
    starts, ends = (
        np.vstack([level, upright]) * pixel,
        np.vstack([level + np.array([0, 1]), upright + np.array([1, 0])]) * pixel,
    )
    color = REGION_COLORS.get(outline.region, REGION_COLORS["tumor"])
    sheet.strokes(box.x0 + starts[:, 1], box.y0 + starts[:, 0], box.x0 + ends[:, 1], box.y0 + ends[:, 0], color=color)
    sheet.text(x + 2, y + side / 2, "R", size=SMALL - 1, color="#ffffff")


def draw_slices(sheet: Sheet, slices: Slices) -> None:
    columns = max(min(slices.columns, len(slices.outlines)), 1)
    side = min(max((FULL_WIDTH + _GAP) / columns - _GAP, 50), 160)
    tiles = [(outline, wrap(label, side, SMALL)) for outline, label in zip(slices.outlines, slices.labels, strict=True)]
    for first in range(0, len(tiles), columns):
        row = tiles[first : first + columns]
        top = sheet.height + max(height(lines, SMALL) for _, lines in row) + 1
        for index, (outline, lines) in enumerate(row):
            x = index * (side + _GAP)
            sheet.text(x + side / 2, top - 1 - height(lines, SMALL) / 2, lines, size=SMALL, align="center")
            _draw_outline(sheet, outline, x, top, side)
        sheet.height = top + side + _GAP
    sheet.width = columns * (side + _GAP) - _GAP
