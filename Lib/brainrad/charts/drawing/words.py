"""Measure and wrap text, so that a figure is laid out without first being drawn."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# In points. Figures are drawn at their printed size.
SMALL, NORMAL, LARGE = 7.0, 8.0, 10.0
LEADING = 1.25


@cache
def font(size: float, bold: bool = False) -> FontProperties:
    return FontProperties(family=["sans-serif"], size=size, weight="bold" if bold else "normal")


@cache
def _advance(character: str, bold: bool) -> float:
    # Between bars, since a space has no ink to measure.
    full, empty = (
        text_to_path.get_text_width_height_descent(text, font(1, bold), ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return full - empty


def printable(text: str) -> str:
    """One line without the control characters that XML forbids."""
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", text)


def width(text: str, size: float = NORMAL, *, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in printable(text))


def pieces(text: str) -> list[str]:
    """The parts between which a line may break: after a space, an underscore or a hyphen within a word."""
    return re.split(r"(?<=[ _/])|(?<=\w-)", text)


def wrap(text: str, room: float, size: float = NORMAL, *, bold: bool = False) -> list[str]:
    """Lines no wider than `room`. Nothing is cut off, since long feature names differ at their ends."""

    def fits(line: str) -> bool:
        return width(line.rstrip(), size, bold=bold) <= room + 0.01

    lines = []
    for paragraph in text.splitlines():
        line = ""
        for piece in pieces(paragraph):
            words = [piece] if fits(piece) else re.split(r"(?<=[a-z])(?=[A-Z])", piece)
            for part in (part for word in words for part in ([word] if fits(word) else word)):
                if line and not fits(line + part):
                    lines.append(line.rstrip())
                    line = ""
                line += part
        lines.append(line.rstrip())
    return lines


def height(lines: list[str], size: float = NORMAL) -> float:
    return len(lines) * size * LEADING
