"""How numbers are rounded for display, in reports, pictures and the panel alike."""

import math
from numbers import Integral

from brainrad.charts.chart import Cell, Table

UNDEFINED = "–"


def number(value: Cell) -> str:
    """Show three decimals below 10 and about four digits above. A small value never reads as 0."""
    if value is None or isinstance(value, str | Integral):
        return UNDEFINED if value is None else str(value)
    size = abs(value)
    if math.isnan(size):
        return UNDEFINED
    if size >= 1e7 or 0 < size < 0.001:
        return f"{value:.2e}"
    decimals = 4 if 0 < size < 0.01 else 3 - sum(size >= limit for limit in (10, 100, 1000))
    return f"{value + 0.0:.{decimals}f}"


def p_value(p: Cell) -> str:
    if p is None or isinstance(p, str) or math.isnan(p):
        return number(p)
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    """Write a p-value for use in a sentence."""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def _percentage(fraction: Cell) -> str:
    if fraction is None or isinstance(fraction, str) or math.isnan(fraction):
        return number(fraction)
    return f"{fraction:z.1%}"


def with_interval(value: float | None, interval: tuple[float, float] | None) -> str:
    """Write a figure to two decimals, with its interval in parentheses."""
    if value is None:
        return UNDEFINED
    text = f"{value:z.2f}"
    if interval:  # A dash beside a minus sign would not read.
        text += f" ({interval[0]:z.2f}{' to ' if interval[0] < 0 else '–'}{interval[1]:z.2f})"
    return text.replace("-", "−")


def shown_rows(table: Table) -> list[list[str]]:
    """Write the table's cells as text, each in the format of its column."""
    formatters = {"number": number, "p-value": p_value, "percent": _percentage}
    formats = [formatters[heading.cell_format] for heading in table.headings]
    return [[show(cell) for show, cell in zip(formats, row, strict=True)] for row in table.rows]


def text_columns(table: Table) -> list[bool]:
    """Tell which columns are set flush left: the first, and those that hold words."""
    return [
        index == 0 or any(isinstance(row[index], str) and row[index][:1].isalpha() for row in table.rows)  # type: ignore[index,union-attr]
        for index in range(len(table.columns))
    ]
