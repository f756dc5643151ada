"""A nomogram, with one patient's marks where it has them."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from brainrad.charts.chart import Nomogram, Ruler
from brainrad.charts.drawing.canvas import FULL_WIDTH, Canvas
from brainrad.charts.drawing.text import SMALL, printable, text_height, text_width, wrap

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
        size = text_width(self.label, SMALL)
        return (self.x, self.x + size + 4) if self.flag else (self.x - size / 2 - 2, self.x + size / 2 + 2)

    def collides(self, others: list["_Tick"]) -> bool:
        start, end = self.span
        rivals = (other.span for other in others if self.label and other.label and other.tier == self.tier)
        return any(start < last and first < end for first, last in rivals)


def _is_number(label: str) -> bool:
    return any(map(str.isdigit, label)) and not any(map(str.isalpha, label.replace("e", "")))


def _thinned(ticks: list[_Tick]) -> list[_Tick]:
    """Keep every second or third label of even steps, and so on. The others become minor ticks."""
    for stride in count(1):
        kept = ticks[::stride]
        if not any(tick.collides(kept[:index]) for index, tick in enumerate(kept)):
            break
    return [tick if index % stride == 0 else replace(tick, label="") for index, tick in enumerate(ticks)]


def _on_both_sides(ticks: list[_Tick]) -> list[_Tick]:
    """Keep the ticks whose labels find room above or below: the ends first, then outward from the middle."""
    placed: list[_Tick] = []
    last = len(ticks) - 1
    for index in sorted(range(len(ticks)), key=lambda index: (0 < index < last, abs(index - last / 2))):
        tick = ticks[index]
        if free := [side for side in (tick, replace(tick, tier=-1)) if not side.collides(placed)]:
            placed.append(free[0])
    return placed


def _staircase(ticks: list[_Tick]) -> list[_Tick]:
    """Make flags that each clear those to their right, so that no pole crosses a label."""
    placed: list[_Tick] = []
    for tick in reversed(ticks):
        flag = replace(tick, flag=True)
        placed.append(
            replace(flag, tier=1 + max((other.tier for other in placed if other.x < flag.span[1]), default=0))
        )
    return placed


def _ticks(ruler: Ruler, left: float, length: float) -> list[_Tick]:
    """Place labels so that none collide. A crowded number may be left out, and a category never is."""
    pairs = sorted(zip(ruler.positions, ruler.labels, strict=True))
    ticks = [_Tick(left + position * length, printable(label)) for position, label in pairs]
    numeric = len(ticks) > 2 and all(_is_number(label) for label in ruler.labels if label)
    if numeric and all(ruler.labels) and np.ptp(np.diff([tick.x for tick in ticks])) < 0.01:
        return _thinned(ticks)
    placed = _on_both_sides(ticks)
    return placed if numeric or len(placed) == len(ticks) else _staircase(ticks)


def _draw_ruler(canvas: Canvas, ruler: Ruler, left: float, length: float, top: float) -> float:
    """Draw the ruler under `top`, and return where it ends."""
    ax, theme, ticks = canvas.ax, canvas.theme, _ticks(ruler, left, length)
    name, mark = wrap(ruler.name, _NAME_ROOM), wrap(ruler.mark_label, _NAME_ROOM, bold=True)
    half = text_height(name) / 2
    y = top + max(8 + _TIER * max((tick.tier for tick in ticks), default=1), half + 4)
    ax.text(0, y, name, va="center")
    ax.text(0, y + half + 1, mark, va="top", color=theme.accent, weight="bold")
    if ticks:
        x = [tick.x for tick in ticks]
        reach = [tick.tier * _TIER + 3 if tick.flag else tick.tier * (4 if tick.label else 2) for tick in ticks]
        ax.plot([min(x), max(x)], [y, y], color=theme.ink, linewidth=0.8)
        ax.vlines(x, y, y - np.array(reach), color=theme.ink)
    for tick in ticks:
        start, side = (tick.x + 2, "left") if tick.flag else (tick.x, "center")
        ax.text(start, y - _TIER * tick.tier + 0.36 * SMALL, tick.label, size=SMALL, ha=side)
    if ruler.mark is not None:
        shape = "<" if ruler.mark < -1e-9 else ">" if ruler.mark > 1 + 1e-9 else "o"
        position = left + np.clip(ruler.mark, -0.02, 1.02) * length
        # A mark beyond the last tick is joined to its ruler.
        if ticks and (end := np.clip(position, min(x), max(x))) != position:
            ax.plot([end, position], [y, y], ":", color=theme.ink, linewidth=0.8)
        ax.plot(position, y, shape, color=theme.accent, markersize=7, mec=theme.paper, mew=0.6, zorder=3)
    return y + max(_TIER + 6, half + text_height(mark) + 4)


def draw_nomogram(canvas: Canvas, nomogram: Nomogram) -> None:
    overhang = max((text_width(label, SMALL) for ruler in nomogram.rulers for label in ruler.labels), default=0) / 2
    left, bottom = _NAME_ROOM + overhang + 6, 0.0
    canvas.resize(max(FULL_WIDTH, left + 262))
    length = max(canvas.width - left - 12, 50)
    for ruler in nomogram.rulers:
        bottom = _draw_ruler(canvas, ruler, left, length, bottom)
    canvas.use_points(left + length + 12, bottom)
