"""The views that show results, in the application's theme.

This loads at start-up, so that a saved scene finds its layout.
"""

from functools import cache
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.gui.widgets import button, is_dark, label, row
from brainrad.scene import layouts
from brainrad.scene.turns import Turns

_STEP = 1.4
# Qt draws no picture taller than 32767 pixels.
_TALLEST = 32000


class PictureView(qt.QWidget):
    """A zoomable picture in the view layout, for charts that a plot view cannot draw."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: Any = None
        self.owner: Any = None
        # Screen pixels to one of the picture's; None fits it to the view.
        self._zoom: float | None = None
        self._actual = 1.0
        self.title = label(_("Choose a chart on a Brain Tumor Radiomics module's Charts tab."), bold=True)
        self.canvas = qt.QLabel()
        self.area = qt.QScrollArea()
        self.area.setAlignment(qt.Qt.AlignCenter)
        self.area.setWidget(self.canvas)
        self.larger = button("+", _("Zoom in"), lambda: self.zoom_by(_STEP))
        self.smaller = button("−", _("Zoom out"), lambda: self.zoom_by(1 / _STEP))
        fit = button(_("Fit"), _("Show the whole picture"), self.fit)
        for one in (self.larger, self.smaller, fit):
            one.setFixedWidth(max(36, one.fontMetrics().boundingRect(one.text).width() + 20))
        layout = qt.QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(row(self.title, self.smaller, self.larger, fit))
        layout.addWidget(self.area, 1)

    def display(self, owner: object, picture: Any, title: str, *, actual: float, keep_zoom: bool = False) -> None:
        """Show a picture. `actual` is the zoom at which its text has a comfortable size."""
        self.owner, self.picture, self._actual, self.title.text = owner, picture, actual, title
        self._zoom = self._zoom if keep_zoom else None
        self._draw()

    def release(self, owner: object) -> None:
        """Take the picture down, unless another module has put up its own."""
        if self.owner is owner:
            self.owner, self.picture, self.title.text = None, None, ""
            self.canvas.clear()

    def follow_theme(self, _palette: object) -> None:
        if self.owner:
            self.owner.redraw_picture()

    def zoom_by(self, factor: float) -> None:
        if self.picture:
            bars = self.area.horizontalScrollBar(), self.area.verticalScrollBar()
            centers = [(bar.value + bar.pageStep / 2) / max(bar.maximum + bar.pageStep, 1) for bar in bars]
            self._zoom = min(max(self._scale() * factor, 0.05), 3 * self._actual)
            self._draw()
            for bar, center in zip(bars, centers, strict=True):
                bar.value = round(center * (bar.maximum + bar.pageStep) - bar.pageStep / 2)

    def fit(self) -> None:
        self._zoom = self._fitting(whole=True) if self.picture else None
        self._draw()

    def resizeEvent(self, event: Any) -> None:
        self._draw()

    def _fitting(self, *, whole: bool) -> float:
        room = self.area.maximumViewportSize()
        wide, tall = (room.width() - 20) / self.picture.width(), (room.height() - 2) / self.picture.height()
        # A tall picture scrolls, rather than shrink until it cannot be read.
        return max(min(wide, tall if whole or tall > 0.7 * self._actual else self._actual, 1.5 * self._actual), 0.01)

    def _scale(self) -> float:
        most = _TALLEST / self.picture.height() / self.devicePixelRatioF()
        return float(min(self._zoom or self._fitting(whole=False), most))

    def _draw(self) -> None:
        if self.picture:
            density = self.devicePixelRatioF()
            width = round(self.picture.width() * self._scale() * density)
            shown = self.picture.scaledToWidth(width, qt.Qt.SmoothTransformation)
            shown.setDevicePixelRatio(density)
            self.canvas.setPixmap(shown)
            self.canvas.adjustSize()


@cache
def picture_view() -> PictureView:
    """Return the one picture view, which the modules share."""
    view = PictureView()
    if manager := slicer.app.layoutManager():
        factory = slicer.qSlicerSingletonViewFactory(manager)
        factory.setTagName(layouts.PICTURE_TAG)
        factory.setWidget(view)
        manager.registerViewFactory(factory)
        layouts.add_layouts(slicer.mrmlScene)
        manager.connect("layoutChanged(int)", apply_plot_theme)
        manager.connect("layoutChanged(int)", _size_columns_quickly)
        slicer.app.connect("paletteChanged(QPalette)", apply_plot_theme)
        slicer.app.connect("paletteChanged(QPalette)", view.follow_theme)
    return view


def _size_columns_quickly(layout: int) -> None:
    """Qt fits each column to a thousand rows, which takes ten times as long as filling the table."""
    manager = slicer.app.layoutManager()
    for widget in map(manager.tableWidget, range(manager.tableViewCount)):
        widget.tableView().horizontalHeader().setResizeContentsPrecision(200 if layout == layouts.TABLE else 1000)


def look_at(volume: Any, ras: tuple[float, float, float] | None = None) -> Turns[None]:
    """Show a volume's own slices in the slice views, through a point if one is given."""
    for logic in slice_logics() if volume else ():
        if not volume.GetScene():
            return
        layers, plane = logic.GetSliceCompositeNode(), logic.GetSliceNode()
        with slicer.util.NodeModify(layers):
            layers.SetBackgroundVolumeID(volume.GetID())
            layers.SetForegroundVolumeID(None)
        # Each event would slice every volume and segment again.
        with slicer.util.NodeModify(plane):
            plane.RotateToVolumePlane(volume)
            logic.FitSliceToVolume(volume, *plane.GetDimensions()[:2])
            if ras:
                plane.JumpSliceByOffsetting(*ras)
        yield


def slice_logics() -> list[Any]:
    manager = slicer.app.layoutManager()
    return [manager.sliceWidget(name).sliceLogic() for name in manager.sliceViewNames()] if manager else []


# By darkness: the margin, the area of the curves, the grid and the text. The light ones are Slicer's own.
_COLORS = {
    False: ((1.0,) * 3, (1.0, 253 / 255, 246 / 255), (0.95,) * 3, (0.0,) * 3),
    True: ((0.15,) * 3, (0.11,) * 3, (0.22,) * 3, (0.9,) * 3),
}
_INKS = {False: layouts.INK, True: (0.9375,) * 3}


def apply_plot_theme(*_cause: object) -> None:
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
    node.AddObserver("ModifiedEvent", apply_plot_theme)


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
