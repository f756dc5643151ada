"""A chart as plot nodes or as a table node."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, cycle
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkTable

from brainrad.charts.cells import number, shown_rows
from brainrad.charts.chart import Bars, Chart, Flow, Heatmap, Nomogram, Plot, Series, Table
from brainrad.charts.colors import PALETTE
from brainrad.core.arrays import Floats
from brainrad.core.text import as_cell
from brainrad.scene.layouts import INK

_MAX_BARS = 8


def is_plottable(chart: Chart) -> bool:
    """Plot views have no text ticks, so each bar is a series and takes a line of the legend."""
    bars = isinstance(chart, Bars) and chart.errors is None and 0 < len(chart.names) <= _MAX_BARS
    return bars or isinstance(chart, Plot)


def as_table(chart: Chart) -> Table | None:
    """Return the numbers behind a chart that needs matplotlib to be drawn."""
    rows: list[tuple[Any, ...]]
    if isinstance(chart, Bars):
        values = [chart.values] if chart.errors is None else [chart.values, chart.errors]
        columns = ("Name", chart.value_title, "±")[: len(values) + 1]
        rows = list(zip(chart.names, *values, strict=True))
    elif isinstance(chart, Heatmap):
        columns = (f"{chart.row_title} \\ {chart.column_title}", *chart.columns)
        cells = [[f"{v:.{chart.decimals}f}" if v == v else None for v in row] for row in chart.values]
        rows = [(name, *row) for name, row in zip(chart.rows, cells, strict=True)]
    elif isinstance(chart, Flow):
        columns, rows = ("Step", "Set aside"), list(zip(chart.steps, chart.asides, strict=True))
    elif isinstance(chart, Nomogram):
        columns = ("Scale", "From", "To", "This patient")
        rows = [(r.name, r.labels[0], r.labels[-1], r.mark_label or None) for r in chart.rulers if r.labels]
    else:
        return chart if isinstance(chart, Table) else None
    return Table(key=chart.key, title=chart.title, columns=columns, rows=tuple(rows), synthetic=chart.synthetic)


def title_of(chart: Chart) -> str:
    return f"{chart.title} (synthetic)" if chart.synthetic else chart.title


def listing_node(scene: Any, table: Table, *, exact: bool) -> Any:
    """Add a table node that is rounded for reading or, if `exact`, has numbers after its first column."""
    columns: dict[str, Sequence[str] | Floats] = {}
    rows = table.rows if exact else shown_rows(table)
    for position, name in enumerate(table.columns):
        cells: list[Any] = [row[position] for row in rows]
        # A table node drops the first of two columns of one name.
        name += " " * table.columns[:position].count(name)
        # A table view shows no title, and nor does a saved file.
        if table.synthetic and position == 0:
            name += " (synthetic)"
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
    """Add and return the chart node, then its table and series."""
    plot = _bars_as_plot(chart) if isinstance(chart, Bars) else chart
    node = scene.AddNewNodeByClass("vtkMRMLPlotChartNode", title_of(chart))
    series = _merged(_bars_in_place(plot.series))
    longest = max((len(one.x) for one, _ in series), default=0)
    columns = {
        # The columns of a table are of one length, and repeating the last point draws nothing new.
        f"{index} {one.name} {axis}": np.pad(values, (0, longest - len(values)), mode="edge")
        for index, (one, _) in enumerate(series, 1)
        for axis, values in (("x", one.x), ("y", one.y))
    }
    table = table_node(scene, f"{title_of(chart)} values", columns)
    nodes = [node, table]
    for index, (one, markers) in enumerate(series):
        nodes.append(_series_node(scene, one, markers, table, 2 * index))
        if any(one.name == earlier.name for earlier, _ in series[:index]):
            nodes[-1].SetName("")  # which leaves it out of the legend
        node.AddAndObservePlotSeriesNodeID(nodes[-1].GetID())
    _label_axes(node, plot)
    return nodes


def _merged(series: Sequence[Series]) -> list[tuple[Series, bool]]:
    """Return each series without its gaps, and whether it has markers. Points on a line of their name join it."""
    merged: list[tuple[Series, bool]] = []
    for one in series:
        known = np.isfinite(one.x) & np.isfinite(one.y)
        one = replace(one, x=one.x[known], y=one.y[known])
        last = merged[-1][0] if merged else None
        if last and one.style == "points" and one.name == last.name and np.array_equal(one.y, last.y):
            merged[-1] = last, True
        elif known.any():
            merged.append((one, one.style in ("points", "rug")))
    return merged


def _series_node(scene: Any, series: Series, markers: bool, table: Any, column: int) -> Any:
    node = scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", _drawn(series.name))
    node.SetPlotType(node.PlotTypeScatterBar if series.style == "bars" else node.PlotTypeScatter)
    styles = {"points": node.LineStyleNone, "rug": node.LineStyleNone, "dashed": node.LineStyleDash}
    node.SetLineStyle(styles.get(series.style, node.LineStyleSolid))
    node.SetLineWidth(1 if series.style == "bars" else 2.5)
    node.SetMarkerStyle(node.MarkerStyleCircle if markers else node.MarkerStyleNone)
    node.SetColor(*(rgb(series.color) if series.color else INK))
    node.SetAndObserveTableNodeID(table.GetID())
    node.SetXColumnName(table.GetColumnName(column))
    node.SetYColumnName(table.GetColumnName(column + 1))
    return node


def _bars_as_plot(bars: Bars) -> Plot:
    series = (
        Series(name=f"{x}. {name}: {number(value)}", x=np.array([x]), y=np.array([value]), style="bars", color=color)
        for x, name, value, color in zip(count(1), bars.names, bars.values, cycle(bars.colors or PALETTE[:1]))
    )
    low, high = min(np.nanmin(bars.values), 0.0), max(np.nanmax(bars.values), 0.0)
    return Plot(
        key=bars.key,
        title=bars.title,
        synthetic=bars.synthetic,
        x_title="Numbered as in the legend",
        y_title=bars.value_title,
        series=tuple(series),
        x_range=(0.5, len(bars.names) + 0.5),
        y_range=(1.05 * low, 1.05 * high),
    )


def _bars_in_place(series: Sequence[Series]) -> list[Series]:
    """VTK sets series of bars side by side, within the step between the first two bars. This undoes that."""
    bars = [one for one in series if one.style == "bars" and len(one.x)]
    steps = np.diff(np.unique(np.concatenate([one.x for one in bars]))) if bars else ()
    step = float(min(steps, default=1.0))
    placed = {}
    for index, one in enumerate(bars):
        x = np.r_[bars[0].x[0] + step * len(bars), bars[0].x[0], one.x] - 0.8 * step * (index - (len(bars) - 1) / 2)
        placed[one] = replace(one, x=x, y=np.r_[0, 0, one.y])
    return [placed.get(one, one) for one in series]


def _label_axes(node: Any, plot: Plot) -> None:
    node.SetTitle(_drawn(title_of(plot)))
    node.SetXAxisTitle(_drawn(plot.x_title))
    node.SetYAxisTitle(_drawn(plot.y_title))
    node.SetTitleFontSize(16)
    node.SetAxisTitleFontSize(14)
    node.SetLegendFontSize(13)
    node.SetXAxisLogScale(plot.x_log)
    node.SetYAxisLogScale(plot.y_log)
    if plot.x_range:
        node.SetXAxisRangeAuto(False)
        node.SetXAxisRange(*plot.x_range)
    if plot.y_range:
        node.SetYAxisRangeAuto(False)
        low, high = plot.y_range
        node.SetYAxisRange(low, high + 0.02 * (high - low))  # so that a curve along the top is whole


def _drawn(text: str) -> str:
    """VTK's font drops Greek and minus signs, and text with $ or | goes to matplotlib as mathematics."""
    text = re.sub(r"[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), text.replace("λ", "lambda"))
    return text.translate(str.maketrans({"−": "-", "⁻": "^-", "≥": ">=", "≤": "<=", "|": "¦", "$": r"\$", "\n": " "}))


def rgb(color: str) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in bytes.fromhex(color[1:]))
