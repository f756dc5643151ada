"""A flow diagram: boxes joined by arrows from the top, with what leaves the flow to their right."""

from brainrad.charts.chart import Flow
from brainrad.charts.drawing.canvas import Canvas
from brainrad.charts.drawing.text import text_height, wrap

_STEP_WIDTH, _ASIDE_WIDTH, _GAP, _PADDING = 290.0, 165.0, 14.0, 4.0


def draw_flow(canvas: Canvas, flow: Flow) -> None:
    """Draw each step as a box, and its aside level with it."""
    ax, theme = canvas.ax, canvas.theme

    def box(text: str, left: float, width: float, middle: float) -> None:
        height = text_height(text) + 2 * _PADDING
        ax.bar(left, height, width, middle - height / 2, align="edge", fill=False, ec=theme.ink, lw=0.6, clip_on=False)
        ax.text(left + width / 2, middle, text, ha="center", va="center", linespacing=1.25)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": theme.ink, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", end, start, arrowprops=style)

    top, last_bottom = 0.0, None
    for step, aside in zip(flow.steps, flow.asides, strict=True):
        step, aside = wrap(step, _STEP_WIDTH - 2 * _PADDING), wrap(aside, _ASIDE_WIDTH - 2 * _PADDING)
        own, row = text_height(step) + 2 * _PADDING, max(text_height(step), text_height(aside)) + 2 * _PADDING
        middle = top + row / 2
        box(step, 0, _STEP_WIDTH, middle)
        if last_bottom is not None:
            arrow((_STEP_WIDTH / 2, last_bottom), (_STEP_WIDTH / 2, middle - own / 2))
        if aside:
            box(aside, _STEP_WIDTH + 2 * _GAP, _ASIDE_WIDTH, middle)
            arrow((_STEP_WIDTH, middle), (_STEP_WIDTH + 2 * _GAP, middle))
        top, last_bottom = top + row + _GAP, middle + own / 2
    canvas.use_points(_STEP_WIDTH + (2 * _GAP + _ASIDE_WIDTH if any(flow.asides) else 0), top - _GAP)
