"""A table as CSV that a spreadsheet opens safely."""

import csv
import math

from brainrad.charts.chart import Cell, Table
from brainrad.core.files import PathLike, new_file
from brainrad.core.text import as_cell


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        return as_cell(value)
    return None if value is None or math.isnan(value) else value


def write_csv(table: Table, path: PathLike, *, overwrite: bool = False) -> None:
    """Numbers keep their full precision. A synthetic table says so in every row, which survives sorting and pasting."""
    stamped = table.synthetic and "synthetic" not in table.columns
    # The byte order mark is what makes Excel read UTF-8.
    with new_file(path, overwrite=overwrite) as staged, staged.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*map(as_cell, table.columns), *["synthetic"] * stamped])
        writer.writerows([*map(_cell, row), *["yes"] * stamped] for row in table.rows)
