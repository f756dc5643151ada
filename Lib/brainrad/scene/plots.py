"""A chart as plot nodes or as a table node."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkTable

from brainrad.charts.cells import number, shown_rows
from brainrad.charts.chart import Bars, Chart, Heatmap, Nomogram, Plot, Series, Table
from brainrad.charts.colors import PALETTE
from brainrad.core.arrays import Floats
from brainrad.core.text import as_cell

# Plot views are light on every theme.
_INK = "#222222"
_MOST_BARS = 8


def is_plottable(chart: Chart) -> bool:
    """Plot views have no text ticks, so each bar is a series and takes a line of the legend."""
    bars = isinstance(chart, Bars) and chart.errors is None and 0 < len(chart.names) <= _MOST_BARS
    return bars or isinstance(chart, Plot)


def as_table(chart: Chart) -> Table | None:
    """The numbers behind a chart that needs matplotlib to be drawn."""
    rows: list[tuple[Any, ...]]
    if isinstance(chart, Bars):
        values = [chart.values] if chart.errors is None else [chart.values, chart.errors]
        columns = ("Name", chart.value_title, "±")[: len(values) + 1]
        rows = list(zip(chart.names, *values, strict=True))
    elif isinstance(chart, Heatmap):
        columns = (f"{chart.row_title} \\ {chart.column_title}", *chart.columns)
        cells = [[f"{v:.{chart.decimals}f}" if v == v else None for v in row] for row in chart.values]
        rows = [(name, *row) for name, row in zip(chart.rows, cells, strict=True)]
    elif isinstance(chart, Nomogram):
        columns = ("Scale", "From", "To", "This patient")
        rows = [(r.name, r.labels[0], r.labels[-1], r.mark_label or None) for r in chart.rulers if r.labels]
    else:
        return chart if isinstance(chart, Table) else None
    return Table(key=chart.key, title=chart.title, columns=columns, rows=tuple(rows), synthetic=chart.synthetic)


def title_of(chart: Chart) -> str:
    return f"{chart.title} (synthetic)" if chart.synthetic else chart.title


def listing_node(scene: Any, table: Table, *, exact: bool) -> Any:
    """Rounded for reading or, if `exact`, with numbers as numbers after the first column."""
    columns: dict[str, Sequence[str] | Floats] = {}
    rows = table.rows if exact else shown_rows(table)
    for position, name in enumerate(table.columns):
        cells: list[Any] = [row[position] for row in rows]
        # A table node drops the first of two columns of one name.
        name += " " * table.columns[:position].count(name)
        columns[name] = np.array(cells) if exact and position else cells
    return table_node(scene, title_of(table), columns)


def table_node(scene: Any, name: str, columns: Mapping[str, Sequence[str] | Floats]) -> Any:
    table = vtkTable()
    for title, cells in columns.items():
        if isinstance(cells, np.ndarray):
            column = numpy_to_vtk(cells.astype(float), deep=True)
        else:
            column = vtkStringArray()
            for cell in cells:
                column.InsertNextValue(_cell(cell))
        column.SetName(_cell(title) or " ")
        table.AddColumn(column)
    node = scene.AddNewNodeByClass("vtkMRMLTableNode", name)
    node.SetAndObserveTable(table)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    return node


def _cell(text: str) -> str:
    """Slicer saves table nodes as they are, and a spreadsheet must not run a patient's id."""
    return text if re.fullmatch(r"[-+][\d.]+(e[-+]\d+)?%?( (to|±) [-\d.]+| \([-–\d. to]+\))?", text) else as_cell(text)


def plot_nodes(scene: Any, chart: Plot | Bars) -> list[Any]:
    """The chart node, then its table and series."""
    bars = isinstance(chart, Bars)
    plot = _bars_as_plot(chart) if isinstance(chart, Bars) else chart
    node = scene.AddNewNodeByClass("vtkMRMLPlotChartNode", title_of(chart))
    series = _merged(plot.series)
    longest = max((len(one.x) for one, _ in series), default=0)
    columns = {
        # A plot view skips NaN, but a saved table reads it back as 0.
        f"{index} {one.name} {axis}": np.pad(values, (0, longest - len(values)), mode="edge")
        for index, (one, _) in enumerate(series, 1)
        for axis, values in (("x", one.x), ("y", one.y))
    }
    table = table_node(scene, f"{title_of(chart)} values", columns)
    nodes = [node, table]
    for index, (one, markers) in enumerate(series):
        nodes.append(_series_node(scene, one, markers, table, 2 * index))
        node.AddAndObservePlotSeriesNodeID(nodes[-1].GetID())
    _label_axes(node, plot)
    node.SetXAxisTitle("From left to right as in the legend" if bars else _drawn(plot.x_title))
    return nodes


def _merged(series: Sequence[Series]) -> list[tuple[Series, bool]]:
    """Each series without its gaps, and whether it has markers. Points on a line of their name join that line."""
    merged: list[tuple[Series, bool]] = []
    for one in series:
        known = np.isfinite(one.x) & np.isfinite(one.y)
        one = Series(name=one.name, x=one.x[known], y=one.y[known], style=one.style, color=one.color)
        last = merged[-1][0] if merged else None
        if last and one.style == "points" and one.name == last.name and np.array_equal(one.y, last.y):
            merged[-1] = last, True
        elif known.any():
            merged.append((one, one.style == "points"))
    return merged


def _series_node(scene: Any, series: Series, markers: bool, table: Any, column: int) -> Any:
    node = scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", _drawn(series.name))
    node.SetPlotType(node.PlotTypeScatterBar if series.style == "bars" else node.PlotTypeScatter)
    node.SetLineStyle(
        {"points": node.LineStyleNone, "dashed": node.LineStyleDash}.get(series.style, node.LineStyleSolid)
    )
    node.SetLineWidth(1 if series.style == "bars" else 2.5)
    node.SetMarkerStyle(node.MarkerStyleCircle if markers else node.MarkerStyleNone)
    node.SetColor(*rgb(series.color or _INK))
    node.SetAndObserveTableNodeID(table.GetID())
    node.SetXColumnName(table.GetColumnName(column))
    node.SetYColumnName(table.GetColumnName(column + 1))
    return node


def _bars_as_plot(bars: Bars) -> Plot:
    colors = bars.colors or PALETTE
    series = []
    for index, (name, value) in enumerate(zip(bars.names, bars.values, strict=True)):
        # Bars of one class keep its color, in paler shades so that the legend tells them apart.
        pale = 0.7 * colors[:index].count(colors[index]) / colors.count(colors[index])
        color = "#" + bytes(round(255 * (part + (1 - part) * pale)) for part in rgb(colors[index])).hex()
        series.append(
            Series(name=f"{name}: {number(value)}", x=np.zeros(1), y=np.array([value]), style="bars", color=color)
        )
    low, high = min(np.nanmin(bars.values), 0.0), max(np.nanmax(bars.values), 0.0)
    return Plot(
        key=bars.key,
        title=bars.title,
        synthetic=bars.synthetic,
        x_title="",
        y_title=bars.value_title,
        series=tuple(series),
        x_range=(-0.5, 0.5),
        y_range=(1.08 * low, 1.08 * high),
    )


def _label_axes(node: Any, plot: Plot) -> None:
    node.SetTitle(_drawn(title_of(plot)))
    node.SetYAxisTitle(_drawn(plot.y_title))
    node.SetTitleFontSize(16)
    node.SetAxisTitleFontSize(14)
    node.SetLegendFontSize(13)
    if plot.x_range:
        node.SetXAxisRangeAuto(False)
        node.SetXAxisRange(*plot.x_range)
    if plot.y_range:
        node.SetYAxisRangeAuto(False)
        node.SetYAxisRange(*plot.y_range)


def _drawn(text: str) -> str:
    """For VTK's font, which drops minus signs, and hands text with $ or | to matplotlib as mathematics."""
    return text.translate({ord(a): b for a, b in {"−": "-", "⁻": "^-", "|": "¦", "$": r"\$", "\n": " "}.items()})


def rgb(color: str) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in bytes.fromhex(color[1:]))
