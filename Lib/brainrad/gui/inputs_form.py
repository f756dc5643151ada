"""The selectors of the Patient tab. They show an InputSelection, and pass the user's choices to it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.core.case import EDEMA, PARENCHYMA, TUMOR, Role
from brainrad.gui.dialogs import tick
from brainrad.gui.labelmap_offer import LabelmapOffer
from brainrad.gui.widgets import Notice, button, combo, form, grid, label, node_combo, row, section, tip
from brainrad.imaging.parenchyma import PLACEMENT
from brainrad.scene.labelmaps import match_labelmap, newer_labelmap
from brainrad.scene.segments import Segments, segment_names
from brainrad.scene.selection import InputSelection
from brainrad.scene.subjects import visible_nodes

# The brush's diameter in mm. One click paints a parenchyma disk of the advised size.
_BRUSH_MM, _PARENCHYMA_BRUSH_MM = 5, 12


class InputsForm:
    def __init__(self, selection: InputSelection, notice: Notice, changed: Callable[[], object]) -> None:
        self._selection, self._notice, self._changed = selection, notice, changed
        self._sequences = selection.study.recipe.sequences
        self._regions = [region for region in selection.regions if region in (TUMOR, PARENCHYMA)]
        self._titles = {TUMOR: _("Tumor:"), PARENCHYMA: _("Parenchyma:")}
        self.volumes: dict[str, Any] = {}
        self.segments: dict[Role, SegmentBox] = {}
        self.draw: dict[str, Any] = {}
        # The heading and the selector of each further region that some model has asked for.
        self._further: dict[str, tuple[Any, Any]] = {}
        self.widget = grid()
        self._volume_rows, self._volume_titles = grid(), dict[str, Any]()
        self.widget.layout().addWidget(self._volume_rows, 0, 0, 1, 4)
        self.widget.layout().setColumnStretch(1, 1)
        self._add_regions()
        self.more = self._more()

    def add_row(self, title: str, widget: Any) -> Any:
        """Add a row across both columns of volumes, and return its heading."""
        layout, heading = self.widget.layout(), qt.QLabel(title)
        heading.setTextFormat(qt.Qt.PlainText)
        line = layout.rowCount()
        layout.addWidget(heading, line, 0)
        layout.addWidget(widget, line, 1, 1, 3)
        return heading

    def show(self, *, includes: str, lesions: int) -> None:
        """Show the selection, what the model means by tumor, and a choice among the `lesions` that were last found."""
        selection, inputs = self._selection, self._selection.inputs
        self._show_volumes()
        self.segmentation.setCurrentNode(selection.segmentation)
        matched = None if selection.segmentation else match_labelmap(selection.scene, inputs.volumes.values())
        self.labelmap.show(matched or newer_labelmap(selection.scene, selection.segmentation))
        self._show_further_regions()
        every = visible_nodes(selection.scene, "vtkMRMLSegmentationNode")
        for role, box in self.segments.items():
            own = [selection.segmentation] if selection.segmentation else []
            box.show(every if role.sequence else own, inputs.regions.get(role))
        for region, draw in self.draw.items():
            draw.text = _("Edit") if Role(region) in inputs.regions else _("Draw")
            draw.enabled = bool(inputs.volumes)
        self.includes.text = _("Outline: {what}.").format(what=includes)
        placed = _("Apply places one in the cerebellum, which you can then edit.")
        self.placement.text = placed if selection.places_parenchyma else PLACEMENT
        self.placement.visible = (
            PARENCHYMA in self._regions and bool(inputs.volumes) and not selection.is_drawn(Role(PARENCHYMA))
        )
        _fill(self.drawn_on, {None: _("Automatic")} | {name: name for name in inputs.volumes}, inputs.options.drawn_on)
        self.align.checked = inputs.options.align == "auto"
        numbers = range(1, max(lesions, inputs.options.lesion or 0) + 1)
        numbered = {number: _("Lesion {number}, by size").format(number=number) for number in numbers}
        _fill(self.lesion, {None: _("The largest"), **numbered, 0: _("All as one")}, inputs.options.lesion)
        self.lesion.visible = self._lesion_title.visible = lesions > 1 or inputs.options.lesion is not None

    def _show_further_regions(self) -> None:
        further = [region for region in self._selection.regions if region not in self._regions]
        for region in further:
            if region not in self._further:
                self._add_further_region(region)
        for region, (heading, selector) in self._further.items():
            heading.visible = selector.visible = region in further
        self._further_rows.visible = bool(further)

    def _add_further_region(self, region: str) -> None:
        nothing = _("Find it in the tumor") if region in self._selection.found else _("None")
        tooltip = _("The segment, or segments, that make up the {region} region.").format(region=region)
        if region == EDEMA:
            tooltip = _("All that is bright on T2 or FLAIR around the tumor core.")
        heading = qt.QLabel(f"{region.title()}:")
        selector = row(self._segment_box(Role(region), nothing, tooltip), self._draw_button(region))
        layout, line = self._further_rows.layout(), len(self._further)
        layout.addWidget(heading, line, 0)
        layout.addWidget(selector, line, 1)
        self._further[region] = heading, selector

    def _draw_button(self, region: str) -> Any:
        tooltip = _("Open the Segment Editor with this segment ready.")
        self.draw[region] = button("", tooltip, partial(self._edit, region))
        return self.draw[region]

    def _show_volumes(self) -> None:
        """A model may measure a sequence that the study does not, and a mask may have been drawn on one."""
        volumes = self._selection.inputs.volumes
        offered = [*self._selection.sequences, *volumes]
        for sequence in offered:
            if sequence not in self.volumes:
                self._add_volume(sequence)
        for sequence, box in self.volumes.items():
            box.setCurrentNode(volumes.get(sequence))
            box.visible = self._volume_titles[sequence].visible = sequence in offered

    def _add_volume(self, sequence: str) -> None:
        layout, (line, side) = self._volume_rows.layout(), divmod(len(self.volumes), 2 if self._sequences[1:] else 1)
        tooltip = _("The {sequence} volume, or None. Volumes of one examination are matched by name.")
        box = self.volumes[sequence] = node_combo(
            self._selection.scene, "vtkMRMLScalarVolumeNode", tooltip.format(sequence=sequence)
        )
        box.connect(
            "nodeActivated(vtkMRMLNode*)", partial(self._choose, partial(self._selection.choose_volume, sequence))
        )
        self._volume_titles[sequence] = qt.QLabel(f"{sequence}:")
        layout.addWidget(self._volume_titles[sequence], line, 2 * side)
        layout.addWidget(box, line, 2 * side + 1)
        layout.setColumnMinimumWidth(0, self.heading_width)
        layout.setColumnStretch(2 * side + 1, 1)

    def _add_regions(self) -> None:
        self.segmentation = node_combo(
            self._selection.scene, "vtkMRMLSegmentationNode", _("The patient's segmentation.")
        )
        self.segmentation.connect(
            "nodeActivated(vtkMRMLNode*)", partial(self._choose, self._selection.choose_segmentation)
        )
        self.heading_width = self.add_row(_("Segmentation:"), self.segmentation).sizeHint.width()
        self.labelmap = LabelmapOffer(self._notice, partial(self._choose, self._selection.choose_segmentation))
        self.widget.layout().addWidget(self.labelmap.button, self.widget.layout().rowCount(), 1, 1, 3)
        self.includes, self.placement = label(), label(PLACEMENT)
        for region in self._regions:
            tooltip = PLACEMENT if region == PARENCHYMA else _("The segment, or segments, that make up the tumor.")
            box = self._segment_box(Role(region), _("None"), tooltip)
            self.add_row(self._titles[region], row(box, self._draw_button(region)))
            layout = self.widget.layout()
            layout.addWidget(self.includes if region == TUMOR else self.placement, layout.rowCount(), 1, 1, 3)
        if PARENCHYMA not in self._regions:
            self.placement.setParent(self.widget)
        self._further_rows = grid()
        self._further_rows.layout().setColumnMinimumWidth(0, self.heading_width)
        self._further_rows.layout().setColumnStretch(1, 1)
        self.widget.layout().addWidget(self._further_rows, self.widget.layout().rowCount(), 0, 1, 4)
        self.lesion = combo(_("The tumor segment holds separate lesions. Choose which to measure."))
        self.lesion.connect("activated(int)", lambda index: self._set(lesion=self.lesion.itemData(index)))
        self._lesion_title = self.add_row(_("Lesion:"), self.lesion)

    def _more(self) -> Any:
        self.drawn_on = combo(_("The sequence that the segments were drawn on. The others are aligned to it."))
        self.drawn_on.connect("activated(int)", lambda index: self._set(drawn_on=self.drawn_on.itemData(index)))
        self.align = qt.QCheckBox(_("Correct for motion"))
        self.align.toolTip = tip(
            _("Where the patient moved between sequences, move the outline to match. No node is changed.")
        )
        self.align.connect("clicked(bool)", lambda on: self._set(align="auto" if on else "never"))
        rows = form()
        rows.layout().addRow(_("Drawn on:"), row(self.drawn_on, self.align))
        if len(self._sequences) == 1:
            return section(_("Motion between sequences"), rows)
        rows.layout().addRow(label(_("If you outlined a sequence separately, choose that segment here.")))
        for region in self._regions:
            for sequence in self._sequences:
                tooltip = _("A segment drawn on {sequence} itself, which is then not aligned.").format(
                    sequence=sequence
                )
                box = self._segment_box(Role(region, sequence), _("Same as above"), tooltip)
                rows.layout().addRow(
                    _("{region} on {sequence}:").format(region=self._titles[region][:-1], sequence=sequence), box
                )
        return section(_("Motion between sequences"), rows)

    def _segment_box(self, role: Role, nothing: str, tooltip: str) -> Any:
        self.segments[role] = SegmentBox(
            nothing, tooltip, partial(self._choose, partial(self._selection.choose_segments, role))
        )
        return self.segments[role].widget

    def _choose(self, choose: Callable[[Any], None], value: Any) -> None:
        choose(value)
        self._changed()

    def _set(self, **settings: Any) -> None:
        self._selection.inputs = self._selection.inputs.with_options(**settings)
        self._changed()

    def _edit(self, region: str) -> None:
        segments = self._selection.segment_to_draw(region)
        volume = self._selection.drawing_volume(region)
        self._changed()
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(segments.node)
        editor.setSourceVolumeNode(volume)
        editor.setCurrentSegmentID(segments.ids[0])
        editor.setActiveEffectByName("Paint")
        brush = {"BrushDiameterIsRelative": 0, "BrushSphere": 0}
        brush["BrushAbsoluteDiameter"] = _PARENCHYMA_BRUSH_MM if region == PARENCHYMA else _BRUSH_MM
        for name, value in brush.items():
            editor.effectByName("Paint").setCommonParameter(name, value)
        slicer.util.setSliceViewerLayers(background=volume, foreground=None, rotateToVolumePlane=True)
        if region == PARENCHYMA:
            slicer.util.showStatusMessage(PLACEMENT, 60_000)


def _fill(box: Any, options: dict[Any, str], current: object) -> None:
    if [box.itemText(index) for index in range(box.count)] != list(options.values()):
        box.clear()
        for value, text in options.items():
            box.addItem(text, value)
    box.currentIndex = list(options).index(current)


class SegmentBox:
    """One segment of some segmentations, or several of one."""

    def __init__(self, nothing: str, tooltip: str, chosen: Callable[[Segments | None], object]) -> None:
        self._nothing, self._chosen = nothing, chosen
        self._options: list[Segments | None] = []
        self._current: Segments | None = None
        self._shown: object = None
        self.widget = combo(tooltip)
        self.widget.connect("activated(int)", self._activated)

    def show(self, nodes: Sequence[Any], current: Segments | None) -> None:
        singles = [Segments(node, (key,)) for node in nodes for key in segment_names(node)]
        options = [*singles, *([current] if current and current not in singles else [])]
        rows = [(_name(one, with_node=len(nodes) > 1), _color(one)) for one in options]
        self._options, self._current = [None, *options], current
        # Refilling would close the list under the user's pointer.
        if rows != self._shown:
            self._shown = rows
            self.widget.clear()
            self.widget.addItem(self._nothing)
            for name, color in rows:
                swatch = qt.QPixmap(12, 12)
                swatch.fill(qt.QColor.fromRgbF(*color))
                self.widget.addItem(qt.QIcon(swatch), name)
            if len(nodes) == 1 and len(singles) > 1:
                self.widget.addItem(_("Several segments..."))
        self.widget.currentIndex = self._options.index(current)

    def _activated(self, index: int) -> None:
        self._chosen(self._options[index] if index < len(self._options) else self._several())

    def _several(self) -> Segments | None:
        node = next(filter(None, self._options)).node
        keys, before = list(segment_names(node)), self._current.ids if self._current else ()
        names = [_name(Segments(node, (key,)), with_node=False) for key in keys]
        ticked = tick(self.widget, _("Measure these segments as one region:"), names, [key in before for key in keys])
        ids = before if ticked is None else tuple(key for key, on in zip(keys, ticked, strict=True) if on)
        return Segments(node, ids) if ids else None


def _name(segments: Segments, *, with_node: bool) -> str:
    """Segments of one name are told apart by their place in the list."""
    names = segment_names(segments.node)
    twins = {key for key, name in names.items() if list(names.values()).count(name) > 1}
    text = " + ".join(
        f"{names[key]} (#{list(names).index(key) + 1})" if key in twins else names[key] for key in segments.ids
    )
    return f"{text} – {segments.node.GetName()}" if with_node else text


def _color(segments: Segments) -> tuple[float, ...]:
    return tuple(segments.node.GetSegmentation().GetSegment(segments.ids[0]).GetColor())
