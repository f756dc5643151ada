"""A nomogram, with one patient's marks where it has them."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from brainrad.charts.chart import Nomogram, Ruler
from brainrad.charts.drawing.sheet import FULL_WIDTH, Sheet
from brainrad.charts.drawing.words import SMALL, height, width, wrap

_NAME_ROOM = 110
_TIER = 9.0


@dataclass(frozen=True)
class _Tick:
    x: float
    label: str
    # 1 is above the line, -1 below it and 2 higher up. A flag's label starts at its tick and is not centered on it.
    tier: int = 1
    flag: bool = False

    @property
    def span(self) -> tuple[float, float]:
        size = width(self.label, SMALL)
        return (self.x, self.x + size + 4) if self.flag else (self.x - size / 2 - 2, self.x + size / 2 + 2)

    def collides(self, others: list["_Tick"]) -> bool:
        start, end = self.span
        rivals = (other.span for other in others if self.label and other.label and other.tier == self.tier)
        return any(start < last and first < end for first, last in rivals)


def _is_number(label: str) -> bool:
    return any(map(str.isdigit, label)) and not any(map(str.isalpha, label.replace("e", "")))


def _thinned(ticks: list[_Tick]) -> list[_Tick]:
    """Even steps keep every second or third label, and so on. The others become minor ticks."""
    for stride in count(1):
        kept = ticks[::stride]
        if not any(tick.collides(kept[:index]) for index, tick in enumerate(kept)):
            break
    return [tick if index % stride == 0 else replace(tick, label="") for index, tick in enumerate(ticks)]


def _on_both_sides(ticks: list[_Tick]) -> list[_Tick]:
    """The ticks whose labels find room above or below: the ends first, then outward from the middle."""
    placed: list[_Tick] = []
    last = len(ticks) - 1
    for index in sorted(range(len(ticks)), key=lambda index: (0 < index < last, abs(index - last / 2))):
        tick = ticks[index]
        placed += [side for side in (tick, replace(tick, tier=-1)) if not side.collides(placed)][:1]
    return placed


def _staircase(ticks: list[_Tick]) -> list[_Tick]:
    """Flags that each clear those to their right, so that no pole crosses a label."""
    placed: list[_Tick] = []
    for tick in reversed(ticks):
        flag = replace(tick, flag=True)
        placed.append(
            replace(flag, tier=1 + max((other.tier for other in placed if other.x < flag.span[1]), default=0))
        )
    return placed


def _ticks(ruler: Ruler, left: float, length: float) -> list[_Tick]:
    """Labels never collide. A crowded number may be left out, and a category never is."""
    ticks = [_Tick(left + at * length, label) for at, label in sorted(zip(ruler.positions, ruler.labels, strict=True))]
    numeric = len(ticks) > 2 and all(_is_number(label) for label in ruler.labels if label)
    if numeric and all(ruler.labels) and np.ptp(np.diff([tick.x for tick in ticks])) < 0.01:
        return _thinned(ticks)
    placed = _on_both_sides(ticks)
    return placed if numeric or len(placed) == len(ticks) else _staircase(ticks)


def _draw_ruler(sheet: Sheet, ruler: Ruler, left: float, length: float) -> None:
    ticks = _ticks(ruler, left, length)
    name, mark = wrap(ruler.name, _NAME_ROOM), wrap(ruler.mark_label, _NAME_ROOM, bold=True)
    y = sheet.height + max(8 + _TIER * max((tick.tier for tick in ticks), default=1), height(name) / 2 + 4)
    sheet.text(0, y, name)
    sheet.text(0, y + (height(name) + height(mark)) / 2, mark, color=sheet.theme.accent, bold=True)
    if ticks:
        x = [tick.x for tick in ticks]
        reach = [tick.tier * (_TIER if tick.flag else 4 if tick.label else 2) + 3 * tick.flag for tick in ticks]
        sheet.line([min(x), max(x)], [y, y], weight=0.8)
        sheet.strokes(x, y, x, y - np.array(reach))
    for tick in ticks:
        align: Literal["left", "center"] = "left" if tick.flag else "center"
        sheet.text(tick.x + 2 * tick.flag, y - _TIER * tick.tier, tick.label, size=SMALL, align=align)
        sheet.width = max(sheet.width, tick.span[1])
    if ruler.mark is not None:
        shape = "<" if ruler.mark < -1e-9 else ">" if ruler.mark > 1 + 1e-9 else "o"
        sheet.dots(
            [left + np.clip(ruler.mark, -0.02, 1.02) * length], [y], color=sheet.theme.accent, size=7, shape=shape
        )
    sheet.height = y + max(_TIER + 6, height(name) / 2 + height(mark) + 4)


def draw_nomogram(sheet: Sheet, nomogram: Nomogram) -> None:
    overhang = max((width(label, SMALL) for ruler in nomogram.rulers for label in ruler.labels), default=0) / 2
    left = _NAME_ROOM + overhang + 6
    length = max(FULL_WIDTH - left - 12, 250)
    sheet.width = left + length + 12
    for ruler in nomogram.rulers:
        _draw_ruler(sheet, ruler, left, length)
