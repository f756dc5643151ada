"""The plot view of our layout, in the application's theme. This loads at start-up."""

from functools import cache
from typing import Any

import slicer

from brainrad.gui.widgets import is_dark
from brainrad.scene import layouts

# By darkness: the margin, the area of the curves, the grid and the text. The light ones are Slicer's own.
_COLORS = {
    False: ((1.0,) * 3, (1.0, 253 / 255, 246 / 255), (0.95,) * 3, (0.0,) * 3),
    True: ((0.15,) * 3, (0.11,) * 3, (0.22,) * 3, (0.9,) * 3),
}
_INKS = {False: layouts.INK, True: (0.9375,) * 3}


def dress_plot_view(*_cause: object) -> None:
    """Other layouts share the view, and get it back as Slicer made it."""
    manager = slicer.app.layoutManager()
    for widget in map(manager.plotWidget, range(manager.plotViewCount)) if manager else ():
        node, ours = widget.mrmlPlotViewNode(), manager.layout == layouts.PLOT
        if node and node.GetSingletonTag() == "PlotView1":
            _watch(node)
            # The legend is opaque. In our layout, which is wide, it stands beside the curves.
            widget.plotView().chart().GetLegend().SetInline(not ours)
            _paint(widget.plotView(), node.GetPlotChartNode(), dark=ours and is_dark())


@cache
def _watch(node: Any) -> None:
    node.AddObserver("ModifiedEvent", dress_plot_view)


def _paint(view: Any, chart_node: Any, *, dark: bool) -> None:
    chart, (margin, area, grid, text) = view.chart(), _COLORS[dark]
    view.scene().GetRenderer().SetBackground(*margin)
    legend = chart.GetLegend()
    for brush in (chart.GetBackgroundBrush(), legend.GetBrush()):
        brush.SetColorF(*area)
    for words in (chart.GetTitleProperties(), legend.GetLabelProperties()):
        words.SetColor(*text)
    for axis in map(chart.GetAxis, range(chart.GetNumberOfAxes())):
        axis.GetTitleProperties().SetColor(*text)
        axis.GetLabelProperties().SetColor(*text)
        axis.GetPen().SetColorF(*text)
        axis.GetGridPen().SetColorF(*grid)
    for index in range(chart_node.GetNumberOfPlotSeriesNodes() if chart_node else 0):
        if (series := chart_node.GetNthPlotSeriesNode(index)) and series.GetColor() == _INKS[not dark]:
            series.SetColor(*_INKS[dark])
    view.scene().SetDirty(True)
