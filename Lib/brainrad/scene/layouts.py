"""Slice views above and one wide chart below. This loads at start-up, so it imports nothing slow."""

from typing import Any

PICTURE_TAG = "brainradpicture"
# Saved scenes hold these numbers.
PLOT, TABLE, PICTURE = 74301, 74302, 74303
# The color of a series that has none of its own. A saved scene keeps this value exactly.
INK = (0.125,) * 3

_SLICE = """<item><view class="vtkMRMLSliceNode" singletontag="{0}">
  <property name="orientation" action="default">{1}</property>
  <property name="viewlabel" action="default">{0:.1}</property>
  <property name="viewcolor" action="default">{2}</property>
</view></item>"""
# A third would not fit beside the panel on a small screen.
_SLICES = (("Red", "Axial", "#F34A33"), ("Yellow", "Sagittal", "#EDD54C"))
_VIEW = '<view class="vtkMRML{0}ViewNode" singletontag="{0}View1">'
_VIEW += '<property name="viewlabel" action="default">{0:.1}</property></view>'
_LOWER = {PLOT: _VIEW.format("Plot"), TABLE: _VIEW.format("Table"), PICTURE: f"<{PICTURE_TAG}></{PICTURE_TAG}>"}


def add_layouts(scene: Any) -> Any:
    """Make the layouts known, and return the layout node. Without a main window there is none."""
    node = scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    if not node:
        return None
    slices = "".join(_SLICE.format(*view) for view in _SLICES)
    # An event would redraw every view, which is needed only where one of these layouts is showing.
    modifying = node.StartModify()
    for number, lower in _LOWER.items():
        if not node.IsLayoutDescription(number):
            node.AddLayoutDescription(
                number,
                f'<layout type="vertical" split="true"><item splitSize="380"><layout type="horizontal">{slices}'
                f'</layout></item><item splitSize="620">{lower}</item></layout>',
            )
    if node.GetViewArrangement() in _LOWER:
        node.EndModify(modifying)
    else:
        node.SetDisableModifiedEvent(modifying)
    return node


def use_layout(scene: Any, number: int) -> None:
    if node := add_layouts(scene):
        node.SetViewArrangement(number)


def current_layout(scene: Any) -> int | None:
    node = scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    return node and node.GetViewArrangement()


def lacks_node(scene: Any) -> bool:
    """Tell whether our plot or table layout is showing, with nothing in that view."""
    if current_layout(scene) == PLOT:
        return not (_view(scene, "Plot") and _view(scene, "Plot").GetPlotChartNode())
    return current_layout(scene) == TABLE and not (_view(scene, "Table") and _view(scene, "Table").GetTableNode())


def _view(scene: Any, kind: str) -> Any:
    return scene.GetSingletonNode(f"{kind}View1", f"vtkMRML{kind}ViewNode")


def show_node(scene: Any, node: Any) -> None:
    """Put a chart node in the plot view, or a table node in the table view."""
    plot = node.IsA("vtkMRMLPlotChartNode")
    use_layout(scene, PLOT if plot else TABLE)
    if plot and (view := _view(scene, "Plot")):
        view.SetPlotChartNodeID(node.GetID())
    if not plot and (view := _view(scene, "Table")):
        view.SetTableNodeID(node.GetID())
