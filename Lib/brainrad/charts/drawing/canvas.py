"""The Axes that a chart is drawn on, with its theme and size. Lengths are in points."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox

from brainrad.charts.drawing.text import NORMAL, SMALL, text_width

# A journal page's text width, less the margins.
FULL_WIDTH = 490.0


@dataclass(frozen=True, kw_only=True)
class Theme:
    paper: str
    ink: str
    muted: str
    grid: str
    accent: str


LIGHT = Theme(paper="#ffffff", ink="#1a1a1a", muted="#595959", grid="#e6e6e6", accent="#b84a00")
DARK = Theme(paper="#262626", ink="#ececec", muted="#b3b3b3", grid="#404040", accent="#ff9a4d")


@dataclass(frozen=True)
class Canvas:
    """A chart's Axes. Those on a figure of our own are resizable, and a user's keep their size."""

    ax: Axes
    theme: Theme
    resizable: bool

    @property
    def figure(self) -> Figure:
        return self.ax.figure.figure

    @property
    def width(self) -> float:
        return self.ax.bbox.width * 72 / self.figure.dpi

    @property
    def height(self) -> float:
        return self.ax.bbox.height * 72 / self.figure.dpi

    def resize(self, width: float | None = None, height: float | None = None) -> None:
        """Give the Axes this size, if they are resizable."""
        if self.resizable:
            self.figure.set_size_inches((width or self.width) / 72, (height or self.height) / 72)

    def extent(self) -> Bbox:
        """Measure all that is drawn so far, from the lower left corner of the Axes."""
        box = self.ax.get_tightbbox() or self.ax.bbox
        return Bbox((box.get_points() - self.ax.bbox.p0) * 72 / self.figure.dpi)

    def label_style(self, size: float = NORMAL) -> dict[str, Any]:
        """Return the properties for a title or label, which a user's Axes made under other settings than ours."""
        family = rcParams["font.family"]
        return {"size": size, "color": self.theme.ink, "family": family, "parse_math": False, "usetex": False}

    def style(self, ax: Axes, *, grid: Any = None, spines: tuple[str, ...] = ("left", "bottom")) -> None:
        """Give Axes the theme's look. `grid` is "x", "y" or "both"."""
        ax.set(facecolor=self.theme.paper, axisbelow=True)
        for side, spine in ax.spines.items():
            spine.set(visible=side in spines, color=self.theme.ink, linewidth=0.6)
        ax.tick_params(which="both", colors=self.theme.ink, labelsize=SMALL, width=0.6)
        ax.tick_params(length=2.5, pad=2.5)
        if grid:
            ax.grid(axis=grid, color=self.theme.grid, linewidth=0.4)

    def use_points(self, width: float, height: float) -> None:
        """Hide the Axes, and make their coordinates run right and down over an area of this size."""
        self.resize(max(width, 1), max(height, 1))
        self.ax.set(xlim=(0, max(width, 1)), ylim=(max(height, 1), 0))
        self.ax.set_axis_off()


class _WholeValues(Formatter):
    """Each label gives its tick's whole value. matplotlib would move an offset or a factor to a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:zg}".replace("-", "−")

    def format_ticks(self, values: Any) -> list[str]:
        if len(values) < 2:
            return [self(value) for value in values]
        step = abs(values[1] - values[0])
        first, last = (math.floor(math.log10(value) + 1e-3) for value in (np.abs(values).max(), step))
        style = f"z.{max(-last, 0)}f" if -5 < first < 6 else f"z.{first - last}e"
        return [format(value if abs(value) > step / 1e6 else 0, style).replace("-", "−") for value in values]


def set_number_ticks(axis: Axis, length: float, *, integer: bool = False) -> float:
    """Give an axis as many round ticks as its length has room for, and return the width of the widest label."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high >= 10 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low and length > 150 else (1,)))
        axis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
        axis.set_minor_formatter(NullFormatter())
        return max(text_width(f"{value:g}", SMALL) for value in axis.get_majorticklocs())
    axis.set_major_formatter(formatter := _WholeValues())
    axis.set_minor_formatter(NullFormatter())
    for bins in range(min(max(int(length / 28), 3), 8), 0, -1):
        axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=integer))
        ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
        widest = text_width("\n".join(formatter.format_ticks(ticks)), SMALL)
        if axis.axis_name == "y" or len(ticks) * (widest + 5) <= length:  # type: ignore[attr-defined]
            break
    return widest
