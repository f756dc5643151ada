"""A study's result nodes, which sit in one folder of the subject hierarchy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from brainrad.charts.chart import Bars, Chart, Plot
from brainrad.core.errors import InputError
from brainrad.scene.layouts import show_node
from brainrad.scene.plots import as_table, is_plottable, plot_nodes, table_node, table_nodes
from brainrad.studies.study import Study

# Attributes of the folder and of its nodes. Saved scenes keep them.
_STUDY, _KEY = "BrainTumorRadiomics.Study", "BrainTumorRadiomics.Chart"
_STALE = "Out of date: "
ALL_FEATURES = "all-features"


def children(hierarchy: Any, item: int, *, recursive: bool = False) -> list[int]:
    found: list[int] = []
    hierarchy.GetItemChildren(item, found, recursive)
    return found


@dataclass(frozen=True)
class Outputs:
    """Only our own nodes in our own folder are ever replaced: a user keeps one by dragging it out."""

    scene: Any
    study: Study

    def show(self, chart: Chart, *, key: str | None = None) -> Any:
        """Draw `chart` in a plot view or else list it in a table view, and return its node."""
        self.remove(key or chart.key)
        if isinstance(chart, Plot | Bars) and is_plottable(chart):
            nodes = plot_nodes(self.scene, chart)
        elif table := as_table(chart):
            nodes = table_nodes(self.scene, table)
        else:
            raise InputError(f"{chart.title} is a picture, which only the panel and the reports can show.")
        self._keep(nodes, key or chart.key)
        show_node(self.scene, nodes[0])
        return nodes[0]

    def add_features(self, features: Mapping[str, Any], *, synthetic: bool) -> Any:
        """Every measured number, at full precision."""
        self.remove(ALL_FEATURES)
        numbers = {name: value for name, value in features.items() if isinstance(value, int | float)}
        columns = {"Feature": list(numbers), "Value": np.array(list(numbers.values()))}
        node = table_node(self.scene, "All features" + " (synthetic)" * synthetic, columns)
        self._keep([node], ALL_FEATURES)
        return node

    def nodes(self, prefix: str = "") -> list[Any]:
        """Those of the charts whose key starts with `prefix`."""
        hierarchy = self.scene.GetSubjectHierarchyNode()
        items = children(hierarchy, folder) if (folder := self._folder()) else []
        nodes = filter(None, map(hierarchy.GetItemDataNode, items))
        return [node for node in nodes if (key := node.GetAttribute(_KEY)) and key.startswith(prefix)]

    def remove(self, key: str | None = None) -> None:
        """Remove one chart's nodes, or all."""
        for node in self.nodes():
            if key in (None, node.GetAttribute(_KEY)):
                storage = node.GetStorageNode() if node.IsA("vtkMRMLStorableNode") else None
                self.scene.RemoveNode(node)
                if storage and storage.GetScene():
                    self.scene.RemoveNode(storage)

    def mark(self, *, stale: bool, but: str) -> None:
        """Say in their names and titles that nodes are out of date, except those whose key starts with `but`."""
        for node in set(self.nodes()) - set(self.nodes(but)):
            if not node.IsA("vtkMRMLPlotSeriesNode"):
                node.SetName(_STALE * stale + node.GetName().removeprefix(_STALE))
            if node.IsA("vtkMRMLPlotChartNode"):
                node.SetTitle(_STALE * stale + (node.GetTitle() or "").removeprefix(_STALE))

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
