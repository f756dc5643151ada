"""charts.json: a run's charts, which open with NumPy alone."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from brainrad.charts.chart import Bars, Chart, Flow, Heatmap, Nomogram, Panels, Plot, Slices, Table
from brainrad.core.arrays import Array
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike, new_file
from brainrad.core.formats import StoredFormat
from brainrad.core.packed import MAX_ARRAY_MB, pack, unpack
from brainrad.core.plain import from_plain, to_plain

# Real files unpack to a few times their size.
_MAX_INFLATION = 100
_MAX_GRID_COLUMNS = 100


def _headings_of_format_1(titles: list[str]) -> list[dict[str, str]]:
    """Format 1 marked p-values by the word p, and a group by neighbors named like "Train: MB" and "Train: p"."""
    headings = []
    for prefix, run in groupby(titles, lambda title: title.partition(": ")[0] if ": " in title else ""):
        neighbors = list(run)
        group = prefix if len(neighbors) > 1 else ""
        for title in neighbors:
            cell_format = "p-value" if re.search(r"^p(-value)?( |,|$)| p(-value)?$", title) else "number"
            name = title.removeprefix(f"{group}: ") if group else title
            headings.append({"kind": "Heading", "name": name, "cell_format": cell_format, "group": group})
    return headings


def _is_scatter_matrix_of_format_1(plots: list[Any], columns: int) -> bool:
    """Format 1 marked a scatter matrix by axis titles that repeat along its rows and columns."""
    if columns < 1 or len(plots) <= columns * (columns - 1):
        return False
    cells = {divmod(index, columns): plot for index, plot in enumerate(plots) if plot is not None}
    names = {column: plot["x_title"] for (_, column), plot in cells.items()}
    pairs = [(row, column, plot) for (row, column), plot in cells.items() if row != column]
    return bool(pairs) and all(
        plot["x_title"] == names[column] and plot["y_title"] == names.get(row, plot["y_title"])
        for row, column, plot in pairs
    )


def _from_format_1(charts: Any) -> Any:
    for chart in charts:
        if chart["kind"] == "Table":
            chart["columns"] = _headings_of_format_1(chart["columns"])
        elif chart["kind"] == "Panels":
            chart["scatter_matrix"] = _is_scatter_matrix_of_format_1(chart["plots"], chart["columns"])
    return charts


CHARTS_FORMAT = StoredFormat(name="charts", error=InputError, migrations=(_from_format_1,))


def _are_colors(*colors: str) -> bool:
    return all(re.fullmatch(r"#[0-9a-fA-F]{6}", color) for color in colors)


def _is_sound(chart: Chart) -> bool:
    """Whether the chart's parts fit each other, so that it can be drawn."""
    match chart:
        case Plot():
            return all(
                _are_colors(one.color or "#000000")
                and len(one.labels) in (0, one.x.size)
                and {part.shape for part in (one.x, one.y, *(one.x_interval or ()), *(one.y_interval or ()))}
                == {(one.x.size,)}
                for one in chart.series
            )
        case Panels():
            return 0 < chart.columns <= _MAX_GRID_COLUMNS and all(_is_sound(plot) for plot in chart.plots if plot)
        case Bars():
            shapes = {part.shape for part in (chart.values, chart.errors) if part is not None}
            return shapes == {(len(chart.names),)} and _are_colors(*chart.colors)
        case Heatmap():
            return chart.values.shape == (len(chart.rows), len(chart.columns)) and 0 <= chart.decimals <= 17
        case Nomogram():
            return all(len(ruler.positions) == len(ruler.labels) for ruler in chart.rulers)
        case Slices():
            return len(chart.labels) == len(chart.outlines) and all(
                one.gray.ndim == 2 and one.gray.size and one.gray.shape == one.mask.shape for one in chart.outlines
            )
        case Flow():
            return len(chart.steps) == len(chart.asides)
        case Table():
            return all(len(row) == len(chart.columns) for row in chart.rows)


def save_charts(charts: Iterable[Chart], path: PathLike, *, overwrite: bool = False) -> None:
    """Write the charts to one JSON file."""
    text = json.dumps(CHARTS_FORMAT.wrap(to_plain(list(charts), pack)), separators=(",", ":"))
    with new_file(path, overwrite=overwrite) as file:
        file.write_text(text, encoding="utf-8")


def load_charts(path: PathLike) -> tuple[Chart, ...]:
    """Read the charts of a charts.json, from this release or an earlier one."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    allowance = (MAX_ARRAY_MB << 20) + _MAX_INFLATION * len(content)

    def unpack_within_allowance(text: str) -> Array:
        nonlocal allowance
        array = unpack(text)
        allowance -= array.nbytes
        if allowance < 0:
            raise ValueError("its arrays are far larger than the file")
        return array

    try:
        contents = CHARTS_FORMAT.unwrap(json.loads(content), path)
        charts: tuple[Chart, ...] = from_plain(tuple[Chart, ...], contents, unpack_within_allowance)
        for chart in charts:
            if not _is_sound(chart):
                raise ValueError(f"the chart {chart.key!r} has a wrong color, or parts that do not fit each other")
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a file of charts: {error}.") from error
    return charts
