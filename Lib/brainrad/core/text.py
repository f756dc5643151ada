"""Small helpers for sentences, and for keeping users' text as text."""

import re
import textwrap
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def listed(names: Iterable[str], most: int = 6) -> str:
    """Join names as "a, b and c", cut short where there are more than `most`."""
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun, as in "1 patient" and "2 patients"."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def capitalized(text: str) -> str:
    """Begin with a capital letter, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def squeezed(text: str) -> str:
    """Keep only letters and digits, in lower case, to compare names however they were typed."""
    return re.sub(r"[\W_]", "", text.casefold())


def duration(seconds: float) -> str:
    """Write a rough length of time, as in "40 s" or "3 min"."""
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(seconds, 1):.0f} s"


def screenful(lines: Sequence[str], most: int = 7) -> str:
    """Lay out a repr as its first line with the others indented, cut short so that it fits a screen."""
    first, *others = lines if len(lines) <= most else [*lines[: most - 1], f"{len(lines) - most + 1} more lines."]
    shown = [first, *(f"  {line}" for line in others)]
    return "\n".join(textwrap.fill(line, 110, subsequent_indent="    ", max_lines=3) for line in shown)


def as_cell(text: str) -> str:
    """`text` as a CSV cell that a spreadsheet shows and does not run."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    """The text that `as_cell` was given."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
