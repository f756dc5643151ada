"""A chart's table as a file for a spreadsheet."""

from brainrad.charts.chart import Table
from brainrad.core.files import PathLike
from brainrad.tables.save import save_rows


def write_csv(table: Table, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the table at full precision. A synthetic one says so in every row, which survives sorting and pasting."""
    header, rows = table.columns, table.rows
    if table.synthetic and "synthetic" not in header:
        header, rows = (*header, "synthetic"), tuple((*row, "yes") for row in rows)
    save_rows([header, *rows], path, overwrite=overwrite)
