"""The color-blind-safe palette of Okabe and Ito, less the black and yellow that vanish on one theme."""

from collections.abc import Sequence
from itertools import cycle

PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#8c6bb1")
GRAY = "#8a8a8a"
REGION_COLORS = {"tumor": "#e69f00", "parenchyma": "#56b4e9", "edema": "#009e73", "enhancing": "#cc79a7"}
_PAPER_CLASSES = {"MB": 0, "EP": 1, "PA": 2, "BG": 3, "GBM": 0, "MET": 1}


def region_color(region: str) -> str:
    """Rings and the user's own regions share one color, since each outline has a picture to itself."""
    return REGION_COLORS.get(region, "#8c6bb1")


def class_colors(classes: Sequence[str]) -> dict[str, str]:
    """Give each class a color. The papers' classes keep theirs whichever others are present."""
    fixed = {PALETTE[_PAPER_CLASSES[name]]: name for name in classes if name in _PAPER_CLASSES}
    colors = {name: color for color, name in fixed.items()}
    free = cycle(color for color in PALETTE if color not in fixed)
    return {name: colors.get(name) or next(free) for name in classes}
