"""The plain extractor: the PyRadiomics features of every segment on any one volume, into a table node."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.charts.chart import Table
from brainrad.core.options import FeatureOptions
from brainrad.core.parameters import FILTERS
from brainrad.features.single import SegmentRow, measure_segments
from brainrad.gui.dialogs import open_file
from brainrad.gui.install import packages_ready
from brainrad.gui.labelmap_offer import LabelmapOffer
from brainrad.gui.tasks import Background
from brainrad.gui.views import look_at
from brainrad.gui.widgets import WARNING, Notice, bullets, button, caption, column, combo, form, grid, node_combo, row
from brainrad.scene.features import copy_segments
from brainrad.scene.headers import header_of
from brainrad.scene.labelmaps import newer_labelmap
from brainrad.scene.outputs import SEGMENTS, Outputs
from brainrad.scene.subjects import match_segmentation, may_belong, visible_nodes
from brainrad.scene.turns import Turns
from brainrad.tables.sheet import columns_of

_FILTERS_PER_ROW = 3


class Extractor:
    def __init__(self, outputs: Outputs, task: Background, error: Notice, changed: Callable[[], object]) -> None:
        self._outputs, self._task, self._error, self._changed = outputs, task, error, changed
        self._params: Path | None = None
        self.volume = node_combo(outputs.scene, "vtkMRMLScalarVolumeNode", _("Any gray-scale volume."))
        self.segmentation = node_combo(outputs.scene, "vtkMRMLSegmentationNode", _("Each segment is measured."))
        # The selectors in which the user has made a choice. The others follow the scene.
        self._chosen: set[Any] = set()
        for box in (self.volume, self.segmentation):
            box.connect("nodeActivated(vtkMRMLNode*)", lambda _node, box=box: self._choose(box))
        self.labelmap = LabelmapOffer(error, self._take)
        self.params = button("", _("A PyRadiomics YAML or JSON file, which has its own settings."), self._pick_params)
        self._settings = self._settings_form()
        self.extract = button(_("Extract"), _("Measure every segment, and show the table."), self._extract)
        self.notice = Notice()
        nodes = form()
        nodes.layout().addRow(_("Volume:"), self.volume)
        nodes.layout().addRow(_("Segmentation:"), self.segmentation)
        self.widget = column(nodes, self.labelmap.button, self._settings, self.params, self.extract, self.notice.widget)

    def refresh(self, suggested: Any) -> None:
        """Follow the scene. `suggested` is the volume to start on, if any is known to be the right one."""
        scene = self._outputs.scene
        self._chosen = {box for box in self._chosen if box.currentNode()}
        if self.volume not in self._chosen:
            node = self.segmentation.currentNode() if self.segmentation in self._chosen else None
            volumes = [suggested, *visible_nodes(scene, "vtkMRMLScalarVolumeNode")]
            fitting = (one for one in volumes if one and (not node or may_belong(node, one)))
            self.volume.setCurrentNode(next(fitting, None))
        volume = self.volume.currentNode()
        if self.segmentation not in self._chosen:
            self.segmentation.setCurrentNode(match_segmentation(scene, [volume] if volume else []))
        self.labelmap.show(newer_labelmap(scene, self.segmentation.currentNode()))
        self._settings.enabled = self._params is None
        if self._params:
            self.params.text = caption(_("Stop using {name}").format(name=self._params.name))
        else:
            self.params.text = _("Use a parameter file instead...")
        self.extract.enabled = bool(volume and self.segmentation.currentNode()) and not self._task.busy

    def _settings_form(self) -> Any:
        self.binning = combo(_("How intensities become the gray levels of the texture features."))
        self.binning.addItems([_("Bin width"), _("Bin count")])
        self.width, self.count, self.spacing = qt.QDoubleSpinBox(), qt.QSpinBox(), qt.QDoubleSpinBox()
        self.width.decimals = 3
        for box, low, high, value in (
            (self.width, 0.001, 1e6, 25),
            (self.count, 2, 1024, 32),
            (self.spacing, 0, 10, 0),
        ):
            box.setRange(low, high)
            box.value = value
        self.count.hide()
        self.binning.connect("activated(int)", self._show_binning)
        self.spacing.suffix, self.spacing.specialValueText, self.spacing.singleStep = " mm", _("As scanned"), 0.5
        self.filters = {name: qt.QCheckBox(image.name) for name, image in FILTERS.items()}
        ticks = grid()
        for index, box in enumerate(self.filters.values()):
            ticks.layout().addWidget(box, *divmod(index, _FILTERS_PER_ROW))
        rows = form()
        rows.layout().addRow(_("Gray levels:"), row(self.binning, self.width, self.count))
        rows.layout().addRow(_("Voxel size:"), self.spacing)
        rows.layout().addRow(_("Image filters:"), ticks)
        return rows

    def _show_binning(self, index: int) -> None:
        self.width.visible, self.count.visible = index == 0, index == 1

    def _options(self) -> FeatureOptions:
        if self._params:
            return FeatureOptions(params=str(self._params))
        bins = {"bin_count": self.count.value} if self.binning.currentIndex else {"bin_width": self.width.value}
        filters = tuple(name for name, box in self.filters.items() if box.checked)
        return FeatureOptions(filters=filters, spacing=self.spacing.value or None, **bins)

    def _choose(self, box: Any) -> None:
        self._chosen.add(box)
        self._error.say("")
        self.notice.say("")
        self._changed()

    def _take(self, segmentation: Any) -> None:
        self.segmentation.setCurrentNode(segmentation)
        self._choose(self.segmentation)

    def _pick_params(self) -> None:
        kinds = _("Parameter files") + " (*.yaml *.yml *.json)"
        self._params = None if self._params else open_file(self.widget, _("Open a parameter file"), kinds)
        self._changed()

    def _extract(self) -> None:
        self._error.say("")
        self.notice.say("")
        if self._params and self._params.suffix.lower() != ".json" and not packages_ready(self.notice):
            return
        self._task.in_turns(self._measure(self.volume.currentNode(), self.segmentation.currentNode()), now=True)
        self._changed()

    def _measure(self, volume: Any, segmentation: Any) -> Turns[None]:
        options, warnings = self._options(), list[str]()
        title = _("Features of {volume} ({settings})").format(volume=volume.GetName(), settings=_summary(options))
        # Only a table of the same nodes and settings is replaced.
        key, synthetic = f"{SEGMENTS}{volume.GetID()} {segmentation.GetID()} {title}", header_of(volume).synthetic
        image, outlines = yield from copy_segments(volume, segmentation)
        yield
        drawn = next((one.id for one in outlines.segments if not one.empty), None)
        yield from look_at(volume, segmentation.GetSegmentCenterRAS(drawn) if drawn else None)
        self._task.run(
            lambda: _table(measure_segments(image, outlines, options, warnings.append), title, synthetic),
            lambda table: self._show(key, table, warnings),
        )

    def _show(self, key: str, table: Table, warnings: list[str]) -> None:
        self._outputs.show(key, table)
        done = _("{count} features of each segment are in the table “{name}”. Save it with File > Save Data.")
        lines = [bullets(warnings), done.format(count=len(table.rows), name=table.title)]
        self.notice.say("\n".join(filter(None, lines)), WARNING if warnings else None)
        self._changed()


def _summary(options: FeatureOptions) -> str:
    if options.params:
        return Path(options.params).name
    bins = f"{options.bin_count} bins" if options.bin_count else f"bin width {options.bin_width:g}"
    return ", ".join([bins, *([f"{options.spacing:g} mm"] if options.spacing else []), *options.filters])


def _table(rows: list[SegmentRow], title: str, synthetic: bool) -> Table:
    """Give each feature a line, since a thousand columns cannot be read. A warning names any segment left out."""
    columns = columns_of([row for row in rows if "problem" not in row])
    segments = columns.pop("segment")
    lines = tuple((name, *(float("nan") if one is None else one for one in values)) for name, values in columns.items())
    return Table(key="segments", title=title, columns=("Feature", *segments), rows=lines, synthetic=synthetic)
