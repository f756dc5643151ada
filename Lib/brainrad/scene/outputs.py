"""A study's result nodes, which sit in one folder of the subject hierarchy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from brainrad.charts.chart import Bars, Chart, Plot, Table
from brainrad.core.errors import InputError
from brainrad.scene.layouts import show_node
from brainrad.scene.plots import as_table, is_plottable, listing_node, plot_nodes
from brainrad.studies.study import Study

# Attributes of the folder and of its nodes. Saved scenes keep them.
_STUDY, _KEY = "BrainTumorRadiomics.Study", "BrainTumorRadiomics.Chart"
_STALE = "Out of date: "
# The keys of one patient's charts start with this.
PATIENT = "patient/"
ALL_FEATURES = f"{PATIENT}all-features"
# The keys of the tables of every segment's features start with this.
SEGMENTS = "segments/"


def all_features(features: Mapping[str, Any], *, synthetic: bool) -> Table:
    """List every number of a patient. Its node keeps their full precision."""
    rows = tuple((name, value) for name, value in features.items() if isinstance(value, int | float))
    return Table(key="all-features", title="All features", columns=("Feature", "Value"), rows=rows, synthetic=synthetic)


def children(hierarchy: Any, item: int, *, recursive: bool = False) -> list[int]:
    found: list[int] = []
    hierarchy.GetItemChildren(item, found, recursive)
    return found


def remove_node(scene: Any, node: Any) -> None:
    """Remove a node with its item and its storage and display nodes, which not every scene does by itself."""
    hierarchy, storage = scene.GetSubjectHierarchyNode(), node.IsA("vtkMRMLStorableNode") and node.GetStorageNode()
    display = node.IsA("vtkMRMLDisplayableNode") and node.GetDisplayNode()
    scene.RemoveNode(node)
    if item := hierarchy.GetItemByDataNode(node):
        hierarchy.RemoveItem(item, False, False)
    for part in (storage, display):
        if part and part.GetScene():
            scene.RemoveNode(part)


@dataclass(frozen=True)
class Outputs:
    """Only our own nodes in our own folder are ever replaced: a user keeps one by dragging it out."""

    scene: Any
    study: Study

    def show(self, key: str, chart: Chart) -> Any:
        """Draw `chart` in a plot view or else list it in a table view, and return its node."""
        node = self.add(key, chart)
        show_node(self.scene, node)
        return node

    def add(self, key: str, chart: Chart) -> Any:
        self.remove(key)
        if isinstance(chart, Plot | Bars) and is_plottable(chart):
            nodes = plot_nodes(self.scene, chart)
        elif table := as_table(chart):
            nodes = [listing_node(self.scene, table, exact=key.startswith((ALL_FEATURES, SEGMENTS)))]
        else:
            raise InputError(f"{chart.title} is a picture, which only the panel and the reports can show.")
        self._keep(nodes, key)
        return nodes[0]

    def nodes(self, prefix: str = "") -> list[Any]:
        """Return the nodes of the charts whose key starts with `prefix`."""
        hierarchy = self.scene.GetSubjectHierarchyNode()
        items = children(hierarchy, folder) if (folder := self._folder()) else []
        nodes = filter(None, map(hierarchy.GetItemDataNode, items))
        return [node for node in nodes if (key := node.GetAttribute(_KEY)) and key.startswith(prefix)]

    def owns(self, node: Any) -> bool:
        return bool(node.GetAttribute(_KEY))

    def remove(self, key: str) -> None:
        """Remove one chart's nodes or, where `key` ends in a slash, those of all charts under it."""
        for node in self.nodes(key):
            if key.endswith("/") or key == node.GetAttribute(_KEY):
                remove_node(self.scene, node)

    def mark(self, prefix: str, *, stale: bool) -> None:
        """Say in their names and titles whether nodes are out of date."""
        lead = _STALE if stale else ""
        for node in self.nodes(prefix):
            if not node.IsA("vtkMRMLPlotSeriesNode"):
                node.SetName(lead + node.GetName().removeprefix(_STALE))
            if node.IsA("vtkMRMLPlotChartNode"):
                node.SetTitle(lead + (node.GetTitle() or "").removeprefix(_STALE))

    def restore_series(self) -> None:
        """Give each chart all of its series again. While a scene loads, Slicer's plot controls take the first away."""
        nodes = self.nodes()
        for chart in (node for node in nodes if node.IsA("vtkMRMLPlotChartNode")):
            own = (node for node in nodes if node.GetAttribute(_KEY) == chart.GetAttribute(_KEY))
            series = [node for node in own if node.IsA("vtkMRMLPlotSeriesNode")]
            if chart.GetNumberOfPlotSeriesNodes() < len(series):
                chart.RemoveAllPlotSeriesNodeIDs()
                for node in series:
                    chart.AddAndObservePlotSeriesNodeID(node.GetID())

    def _folder(self) -> int:
        hierarchy = self.scene.GetSubjectHierarchyNode()
        items = children(hierarchy, hierarchy.GetSceneItemID(), recursive=True)
        return next((item for item in items if hierarchy.GetItemAttribute(item, _STUDY) == self.study.name), 0)

    def _keep(self, nodes: list[Any], key: str) -> None:
        hierarchy, folder = self.scene.GetSubjectHierarchyNode(), self._folder()
        if not folder:
            folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), f"{self.study.title}: results")
            hierarchy.SetItemAttribute(folder, _STUDY, self.study.name)
        for node in nodes:
            node.SetAttribute(_KEY, key)
            hierarchy.CreateItem(folder, node)
