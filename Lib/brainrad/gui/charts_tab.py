"""The chooser of charts: in a plot view where it can draw them, else as a picture or a table node."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.charts.chart import Chart, Panels, Slices, Table
from brainrad.core.files import new_file
from brainrad.gui.dialogs import save_as
from brainrad.gui.install import packages_ready
from brainrad.gui.tasks import Background
from brainrad.gui.thumbnails import contact_sheet, pixmap
from brainrad.gui.views import picture_view
from brainrad.gui.widgets import Notice, button, column, is_dark, label, tip
from brainrad.scene import layouts
from brainrad.scene.install import missing_packages
from brainrad.scene.outputs import PATIENT, Outputs
from brainrad.scene.plots import as_table, is_plottable, title_of
from brainrad.scene.turns import Turns

# With PATIENT, the groups of the chooser. A chart's key there is its group's and then its own.
COHORT, RUN = "cohort/", "run/"
# The key of a contact sheet that is too long for one printed page.
WHOLE_SHEET = "all-outlines"
# The key of the outlines of the patient who is being reviewed, which are cropped and shown larger.
ONE_PATIENT = "patient-outlines"
_DPI = 240


class ChartsTab:
    def __init__(self, outputs: Outputs, changed: Callable[[], object]) -> None:
        self._outputs, self._changed = outputs, changed
        self.charts: dict[str, Chart] = {}
        self.current = ""
        self._stale = False
        self._items: dict[str, Any] = {}
        self.notice, self.caption = Notice(), label()
        self.drawing = Background(self.notice.fail, draws=True)
        self.saving = Background(self.notice.fail, draws=True)
        self.tree = qt.QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setFixedHeight(280)
        self.tree.indentation = 12
        self.tree.connect("itemClicked(QTreeWidgetItem*,int)", lambda item, _column: self._picked(item))
        self.tree.connect("itemSelectionChanged()", self._moved)
        self._groups = {}
        for group, title in {
            PATIENT: _("This patient"),
            COHORT: _("Cohort outlines"),
            RUN: _("Cohort results"),
        }.items():
            self._groups[group] = qt.QTreeWidgetItem(self.tree, [title])
            self._groups[group].setFlags(qt.Qt.ItemIsEnabled)
        self.save = button(
            _("Save picture..."), _("Save this chart for print, as PNG at 300 dpi or as SVG."), self._save
        )
        self.widget = column(self.tree, self.caption, self.notice.widget, self.save)
        for group in self._groups:
            self.offer(group, ())

    def offer(self, group: str, charts: Sequence[Chart]) -> None:
        """Replace a group's charts. Nothing is drawn until one is chosen."""
        self.tree.blockSignals(True)
        self._items = {key: item for key, item in self._items.items() if not key.startswith(group)}
        self.charts = {key: self.charts[key] for key in self._items}
        self._groups[group].takeChildren()
        for chart in charts:
            item = self._add(self._groups[group], group + chart.key, chart)
            # Plot views can draw the parts of a grid, one at a time.
            for index, plot in enumerate(chart.plots if isinstance(chart, Panels) else ()):
                if plot:
                    title = plot.title or " by ".join(filter(None, (plot.y_title, plot.x_title)))
                    part = replace(plot, title=title, caption=chart.caption, synthetic=chart.synthetic)
                    self._add(item, f"{group}{chart.key}-{index}", part)
        self._groups[group].setHidden(not charts)
        self._groups[group].setExpanded(True)
        if self.current in self._items:
            self.tree.setCurrentItem(self._items[self.current])
        elif self.current.startswith(group):
            self.drawing.drop()
            picture_view().release(self)
        self.tree.blockSignals(False)
        self._describe()

    def show(self, key: str) -> None:
        again, self.current, chart = key == self.current, key, self.charts[key]
        self.tree.blockSignals(True)
        self.tree.setCurrentItem(self._items[key])
        self.tree.blockSignals(False)
        self.drawing.drop()
        self.notice.say("")
        self._describe()
        if isinstance(chart, Slices):
            self.drawing.in_turns(self._show_sheet(chart, keep_zoom=again))
        elif is_plottable(chart) or isinstance(chart, Table) or (missing_packages() and as_table(chart)):
            self._outputs.show(key, chart)
            if not (is_plottable(chart) or isinstance(chart, Table)):
                self.notice.say(
                    _("Shown as a table, since pictures need the training packages. Save picture installs them.")
                )
        elif packages_ready(self.notice):
            dark = is_dark()
            self.drawing.run(
                lambda: _png(chart, dark), lambda data: self._display(pixmap(data), 110 / _DPI, keep_zoom=again)
            )
        self.mark(stale=self._stale)
        self._changed()

    def redraw_picture(self) -> None:
        """Draw the picture again, since a scene keeps only its plots and tables."""
        if self._layout() == layouts.PICTURE and self.current in self.charts and not missing_packages():
            self.show(self.current)

    def give_back_views(self) -> None:
        """Go back to the usual four views where the chart's is empty, as it is once the scene is closed."""
        scene = self._outputs.scene
        is_empty = not picture_view().picture if self._layout() == layouts.PICTURE else layouts.lacks_node(scene)
        if is_empty and not scene.IsBatchProcessing():
            layouts.use_layout(scene, slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)

    def on_screen(self) -> bool:
        """Tell whether the views still show the current chart, and so should follow its changes."""
        return self.current in self.charts and self._layout() in (layouts.PLOT, layouts.TABLE, layouts.PICTURE)

    def mark(self, *, stale: bool) -> None:
        """Say on the patient's charts whether they are out of date."""
        self._stale = stale
        self._outputs.mark(PATIENT, stale=stale)
        self._groups[PATIENT].setText(0, _("This patient (out of date)") if stale else _("This patient"))
        if picture_view().owner is self:
            picture_view().title.text = self._title()

    def close(self) -> None:
        self.drawing.close()
        self.saving.close()
        picture_view().release(self)

    def _layout(self) -> int | None:
        return layouts.current_layout(self._outputs.scene)

    def _add(self, parent: Any, key: str, chart: Chart) -> Any:
        while key in self.charts:
            key += "+"
        item = self._items[key] = qt.QTreeWidgetItem(parent, [chart.title])
        item.setData(0, qt.Qt.UserRole, key)
        item.setToolTip(0, tip(chart.title))
        self.charts[key] = chart
        return item

    def _moved(self) -> None:
        if (item := self.tree.currentItem()) and item.data(0, qt.Qt.UserRole) != self.current:
            self._picked(item)

    def _picked(self, item: Any) -> None:
        if (key := item.data(0, qt.Qt.UserRole)) in self.charts:
            with self.notice.catching():
                self.show(key)

    def _describe(self) -> None:
        chart = self.charts.get(self.current)
        empty = _("Charts appear here after Apply on the Patient tab, and after a job on the Cohort tab.")
        self.caption.text = f"{title_of(chart)}\n{chart.caption}".strip() if chart else "" if self.charts else empty
        self.save.enabled = chart is not None and chart.key != WHOLE_SHEET

    def _title(self) -> str:
        title = title_of(self.charts[self.current]) if self.current in self.charts else ""
        stale = self._stale and self.current.startswith(PATIENT)
        return _("Out of date: {title}").format(title=title) if stale else title

    def _show_sheet(self, chart: Slices, *, keep_zoom: bool) -> Turns[None]:
        is_one = chart.key == ONE_PATIENT
        picture, zoom = yield from contact_sheet(chart, crop=is_one)
        yield
        self._display(picture, 1.5 * zoom if is_one else zoom, keep_zoom=keep_zoom)

    def _display(self, picture: Any, zoom: float, *, keep_zoom: bool) -> None:
        layouts.use_layout(self._outputs.scene, layouts.PICTURE)
        picture_view().display(self, picture, self._title(), actual=zoom, keep_zoom=keep_zoom)

    def _save(self) -> None:
        chart = self.charts[self.current]
        kinds = {".png": _("PNG picture"), ".svg": _("SVG drawing")}
        if packages_ready(self.notice) and (path := save_as(self.widget, _("Save picture"), "chart.png", kinds)):
            self.saving.run(
                lambda: _write(chart, path), lambda _none: self.notice.say(_("Saved {path}.").format(path=path))
            )


def _png(chart: Chart, dark: bool) -> bytes:
    from brainrad.charts.draw import png

    return png(chart, dark=dark, dpi=_DPI)


def _write(chart: Chart, path: Path) -> None:
    from brainrad.charts.draw import png, svg

    with new_file(path, overwrite=True) as staged:
        staged.write_bytes(svg(chart).encode() if path.suffix.lower() == ".svg" else png(chart))
