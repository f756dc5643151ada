"""Outlined slices, drawn with Qt so that they need no training package."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import qt

from brainrad.charts.chart import Slices
from brainrad.charts.colors import region_color
from brainrad.core.measurement import Outline
from brainrad.scene.turns import Turns

_TILE, _GAP = 256, 6
# A long sheet gets smaller tiles and more columns, to stay within memory and the height that Qt can draw.
_MAX_PIXELS, _MAX_ROWS = 30_000_000, 90


def pixmap(data: bytes) -> Any:
    picture = qt.QPixmap()
    picture.loadFromData(qt.QByteArray(data))
    return picture


def cropped(outline: Outline, size: int) -> Outline:
    """Enlarge a square around the region to `size` pixels, with enough of its surroundings to judge the outline."""
    from scipy.ndimage import map_coordinates  # It is slow to import, and the panel opens without it.

    points = np.argwhere(outline.mask)
    if not len(points):
        return outline
    low, high = points.min(axis=0), points.max(axis=0)
    side = max(1.5 * (high - low + 1).max(), max(outline.gray.shape) / 4)
    steps = ((np.arange(size) + 0.5) / size - 0.5) * side
    where = np.meshgrid(*(middle + steps for middle in (low + high) / 2), indexing="ij")
    gray, inside = (map_coordinates(one.astype(float), where, order=1) for one in (outline.gray, outline.mask))
    return replace(outline, gray=gray.astype(np.uint8), mask=inside >= 0.5)


def thumbnail(outline: Outline, size: int) -> bytes:
    """Draw the slice on a black square, with a line just outside its region, as a PPM file. Any thread may."""
    from scipy.ndimage import binary_dilation  # It is slow to import, and the panel opens without it.

    scale = size / max(outline.gray.shape)
    rows, columns = ((np.arange(round(n * scale)) + 0.5) / scale for n in outline.gray.shape)
    near = np.ix_(
        np.minimum(rows.astype(int), len(outline.gray) - 1), np.minimum(columns.astype(int), outline.gray.shape[1] - 1)
    )
    pads = [((size - len(axis)) // 2, (size - len(axis) + 1) // 2) for axis in (rows, columns)]
    gray, inside = np.pad(outline.gray[near], pads), np.pad(outline.mask[near], pads)
    grown = binary_dilation(inside, iterations=max(size // 80, 1))
    rgb = np.repeat(gray[..., None], 3, axis=2)
    rgb[grown & ~inside] = tuple(bytes.fromhex(region_color(outline.region)[1:]))
    return f"P6 {size} {size} 255\n".encode() + rgb.tobytes()


def contact_sheet(chart: Slices, *, crop: bool) -> Turns[tuple[Any, float]]:
    """Return the picture, and the zoom at which its text has the size of the panel's."""
    count = len(chart.outlines)
    tile = min(_TILE, math.isqrt(_MAX_PIXELS // count))
    font = qt.QFont()
    font.setPixelSize(max(tile // 12, 10))
    metrics = qt.QFontMetrics(font)
    line, columns = metrics.height(), min(chart.columns * math.ceil(count / chart.columns / _MAX_ROWS), count)
    head = line * max(text.count("\n") + 1 for text in chart.labels)
    wide, tall = tile + _GAP, tile + _GAP + head
    sheet = qt.QPixmap(columns * wide, math.ceil(count / columns) * tall)
    sheet.fill(qt.QColor("black"))
    for index, (outline, text) in enumerate(zip(chart.outlines, chart.labels, strict=True)):
        x, y = index % columns * wide, index // columns * tall
        text = "\n".join(metrics.elidedText(part, qt.Qt.ElideMiddle, tile) for part in text.split("\n"))
        yield
        painter = qt.QPainter(sheet)
        painter.setFont(font)
        painter.setPen(qt.QColor("white"))
        painter.drawText(qt.QRect(x, y, tile, head), qt.Qt.AlignCenter, text)
        painter.drawPixmap(x, y + head, pixmap(thumbnail(cropped(outline, tile) if crop else outline, tile)))
        painter.end()
    return sheet, 12 / font.pixelSize()
