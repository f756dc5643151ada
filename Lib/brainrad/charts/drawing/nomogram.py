"""A nomogram, with one patient's marks where it has them."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from brainrad.charts.chart import Nomogram, Ruler
from brainrad.charts.drawing.sheet import FULL_WIDTH, Sheet
from brainrad.charts.drawing.words import SMALL, height, width, wrap

_NAME_ROOM = 110
_TIER = 9.0


def _is_number(label: str) -> bool:
    return any(map(str.isdigit, label)) and not any(map(str.isalpha, label.replace("e", "")))


def _placed_labels(ruler: Ruler, left: float, length: float) -> Iterator[tuple[float, str, int]]:
    """Each label's x and tier: 0 is above the line, 1 below, 2 higher above, and so on.

    A number that finds no room in the first two tiers is left out, with its tick. A category never is.
    """
    ticks = sorted(zip(ruler.positions, ruler.labels, strict=True))
    numeric = len(ticks) > 2 and all(_is_number(label) for label in ruler.labels if label)
    taken: list[tuple[float, float, int]] = []
    # The ends come first, so that the range can always be read.
    for position, label in ticks[:1] + ticks[1:][-1:] + ticks[1:-1]:
        x, half = left + position * length, width(label, SMALL) / 2 + 2
        blocked = {tier for other, reach, tier in taken if label and abs(x - other) < half + reach}
        tier = next(tier for tier in count() if tier not in blocked)
        if tier < 2 or not numeric:
            taken += [(x, half, tier)] if label else []
            yield x, label, tier


def _draw_ruler(sheet: Sheet, ruler: Ruler, left: float, length: float) -> None:
    labels = list(_placed_labels(ruler, left, length))
    tiers = max((tier for _, _, tier in labels), default=0)
    name, mark = wrap(ruler.name, _NAME_ROOM), wrap(ruler.mark_label, _NAME_ROOM, bold=True)
    y = sheet.height + max(8 + _TIER * (tiers // 2 + 1), height(name) / 2)
    sheet.text(0, y, name)
    if labels:
        sheet.line([left + min(ruler.positions) * length, left + max(ruler.positions) * length], [y, y], weight=0.8)
        reach = np.array([(1 if tier % 2 else -1) * (4 if label else 2) for _, label, tier in labels])
        sheet.strokes([x for x, _, _ in labels], y, [x for x, _, _ in labels], y + reach)
    for x, label, tier in labels:
        sheet.text(x, y + (1 if tier % 2 else -1) * (1 + _TIER * (tier // 2 + 1)), label, size=SMALL, align="center")
    if ruler.mark is not None:
        shape = "<" if ruler.mark < -1e-9 else ">" if ruler.mark > 1 + 1e-9 else "o"
        x = left + np.clip(ruler.mark, -0.02, 1.02) * length
        sheet.dots([x], [y], color=sheet.theme.accent, size=7, shape=shape)
    sheet.text(0, y + (height(name) + height(mark)) / 2, mark, color=sheet.theme.accent, bold=True)
    sheet.height = y + 6 + max(_TIER * max((tiers + 1) // 2, 1), height(name) / 2 + height(mark) - 4)


def draw_nomogram(sheet: Sheet, nomogram: Nomogram) -> None:
    overhang = max((width(label, SMALL) for ruler in nomogram.rulers for label in ruler.labels), default=0) / 2
    left = _NAME_ROOM + overhang + 6
    length = max(FULL_WIDTH - left - max(overhang, 10), 250)
    for ruler in nomogram.rulers:
        _draw_ruler(sheet, ruler, left, length)
    sheet.width = left + length + max(overhang, 10)
