"""A matplotlib figure that is filled from the top, in points.

Artists go straight onto the figure: Axes and a layout engine would cost several times the drawing itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from brainrad.charts.drawing.words import LEADING, NORMAL, font, printable
from brainrad.core.arrays import Array

_MARGIN = 10.0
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


class Sheet:
    """x runs right and y down. Whoever draws keeps `width`, `height` and, above y = 0, `headroom` at what is used."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.width = self.height = self.headroom = 0.0
        self._figure = Figure(facecolor=theme.paper)
        self._to_inches = Affine2D()
        self._transform = self._to_inches + self._figure.dpi_scale_trans

    def _add(self, artist: Artist, clip: Bbox | None = None) -> None:
        # Later artists cover earlier ones, whatever their kind.
        artist.set_zorder(1)
        self._figure.add_artist(artist)
        if clip is not None:
            artist.set_clip_box(TransformedBbox(clip, self._transform))

    def text(
        self,
        x: float,
        y: float,
        lines: str | Sequence[str],
        *,
        size: float = NORMAL,
        align: Literal["left", "center", "right"] = "left",
        color: str | None = None,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """Lines whose middle is at `y`. `upright` ones read upward, and their middle is at `x`."""
        lines = [lines] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            baseline = size * (0.36 + LEADING * (index - (len(lines) - 1) / 2))
            text = Text(
                *((x + baseline, y) if upright else (x, y + baseline)),
                printable(line),
                color=color or self.theme.ink,
                fontproperties=font(size, bold),
                horizontalalignment=align,
                rotation=90 * upright,
                rotation_mode="anchor",
                parse_math=False,
                transform=self._transform,
            )
            self._add(text)

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        color: str | None = None,
        weight: float = 0.6,
        dashed: bool = False,
        clip: Bbox | None = None,
    ) -> None:
        """A curve, broken at each NaN."""
        line = Line2D(x, y, color=color or self.theme.ink, linewidth=weight, transform=self._transform)
        line.set_linestyle((0, (4, 2.5)) if dashed else "-")
        self._add(line, clip)

    def strokes(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        *,
        color: str | None = None,
        weight: float = 0.6,
    ) -> None:
        """Many straight lines as one artist."""
        ends = np.column_stack(np.broadcast_arrays(x0, x1, np.nan, y0, y1, np.nan))
        self.line(ends[:, :3].ravel(), ends[:, 3:].ravel(), color=color, weight=weight)

    def dots(self, x: ArrayLike, y: ArrayLike, *, color: str | None, size: float, shape: str = "o") -> None:
        dots = Line2D(x, y, color=color or self.theme.ink, linestyle="", marker=shape, transform=self._transform)
        dots.set(markersize=size, markeredgecolor=self.theme.paper, markeredgewidth=size / 12)
        self._add(dots)

    def boxes(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colors: Any, *, clip: Bbox | None = None
    ) -> None:
        corners = np.column_stack(np.broadcast_arrays(x0, y0, x1, y0, x1, y1, x0, y1)).reshape(-1, 4, 2)
        self._add(PolyCollection(list(corners), facecolors=colors, linewidths=0, transform=self._transform), clip)

    def picture(self, box: Bbox, gray: Array) -> None:
        image = BboxImage(TransformedBbox(box, self._transform), interpolation="bilinear", origin="upper")
        image.set_data(np.dstack([gray] * 3))
        self._add(image)

    def finished(self) -> Figure:
        width, height = self.width + 2 * _MARGIN, self.headroom + self.height + 2 * _MARGIN
        self._to_inches.translate(_MARGIN, _MARGIN + self.headroom - height).scale(1 / 72, -1 / 72)
        self._figure.set_size_inches(width / 72, height / 72)
        return self._figure
