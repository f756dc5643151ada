"""Choose fonts for users' text, and measure and wrap it. Sizes are in points."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

SMALL, NORMAL, LARGE = 7.0, 8.0, 10.0
_LINE_HEIGHT = 1.25
_MAIN_FONT = "DejaVu Sans"
# The plain Chinese, Japanese and Korean fonts of Linux, Windows and macOS win over others that have the characters.
_PLAIN_FONTS = ("Noto Sans", "WenQuanYi", "Microsoft YaHei", "Yu Gothic", "Malgun", "Hiragino Sans", "Arial Unicode")


def font_families(text: str) -> list[str]:
    """Return our font, followed by installed ones that have the characters of `text` that it lacks."""
    main = font_manager.get_font(font_manager.findfont(_MAIN_FONT))
    missing = frozenset(one for one in set(text) if one.isprintable() and not main.get_char_index(ord(one)))
    fallbacks, lacking = _fallback_fonts(missing) if missing else ((), "")
    if lacking:
        warnings.warn(f"No installed font has {lacking[:10]}. Install one, such as Noto Sans CJK.", stacklevel=3)
    return [_MAIN_FONT, *fallbacks, "sans-serif"]


@cache
def _fallback_fonts(missing: frozenset[str]) -> tuple[tuple[str, ...], str]:
    """Return the families that cover these characters, and the characters that none has."""
    fonts = []
    # matplotlib's own list lacks the fonts that were installed after its first use.
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            # The Last Resort font has a box for every character.
            if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
                rank = (font.family_name.startswith(_PLAIN_FONTS), font.style_name == "Regular")
                fonts.append(({one for one in missing if font.get_char_index(ord(one))}, rank, font.family_name, path))
    families = []
    while fonts := [font for font in fonts if font[0] & missing]:
        covered, _, family, path = max(fonts, key=lambda font: (len(font[0] & missing), font[1]))
        # Many such fonts have no bold face, which matplotlib would complain of.
        entry = font_manager.ttfFontProperty(FT2Font(path))
        font_manager.fontManager.ttflist += [replace(entry, weight=weight) for weight in (400, 700)]
        families.append(family)
        missing -= covered
    return tuple(families), "".join(sorted(missing))


@cache
def _advance(character: str, families: tuple[str, ...], bold: bool) -> float:
    font = font_manager.FontProperties(family=list(families), size=1, weight="bold" if bold else "normal")
    # Between bars, since a space has no ink to measure.
    full, empty = (text_to_path.get_text_width_height_descent(f"|{one}|", font, False)[0] for one in (character, ""))
    return full - empty


def printable(text: str) -> str:
    """Make one line of the text, without the control characters that XML forbids."""
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", text)


def text_width(text: str, size: float = NORMAL, *, bold: bool = False) -> float:
    """Measure the widest line."""
    families = tuple(rcParams["font.family"])
    return size * max(sum(_advance(one, families, bold) for one in printable(line)) for line in text.split("\n"))


def text_height(text: str, size: float = NORMAL) -> float:
    return len(text.splitlines()) * size * _LINE_HEIGHT


def pieces(text: str) -> list[str]:
    """Split the text where a line may break: after a space, a slash, an underscore or a hyphen within a word."""
    return re.split(r"(?<=[ _/])|(?<=\w-)", text)


def wrap(text: str, room: float, size: float = NORMAL, *, bold: bool = False) -> str:
    """Break the text into lines no wider than `room`. Nothing is cut off, since feature names differ at their ends."""

    def fits(line: str) -> bool:
        return text_width(line.rstrip(), size, bold=bold) <= room + 0.01

    lines = []
    for paragraph in text.splitlines():
        line = ""
        for piece in pieces(printable(paragraph)):
            words = [piece] if fits(piece) else re.split(r"(?<=[a-z])(?=[A-Z])", piece)
            for part in (part for word in words for part in ([word] if fits(word) else word)):
                if line and not fits(line + part):
                    lines.append(line.rstrip())
                    line = ""
                line += part
        lines.append(line.rstrip())
    return "\n".join(lines)
