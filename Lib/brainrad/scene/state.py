"""A panel's settings and result, kept in the scene."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from brainrad.core.case import Role, Value
from brainrad.core.errors import InputError
from brainrad.core.options import Align, RegionOptions
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import from_plain, stored, to_plain
from brainrad.scene.inputs import Inputs
from brainrad.scene.result import PatientResult
from brainrad.scene.segments import Segments, segment_names

FORMAT = 1
_CLASS = "vtkMRMLScriptedModuleNode"


@stored("Choices")
@dataclass(frozen=True, kw_only=True)
class SavedInputs:
    """Inputs without their nodes, which are node references so that the scene keeps track of them."""

    segments: Mapping[str, tuple[str, ...]]
    volumes: tuple[str, ...]
    clinical: Mapping[str, Value]
    drawn_on: str | None
    align: Align
    lesion: int | None


@dataclass(frozen=True)
class PanelState:
    """One node a study. Reading never adds it."""

    scene: Any
    study: str

    def save_inputs(self, inputs: Inputs) -> None:
        node = self._node(add=True)
        nodes = {**inputs.volumes, **{str(role): segments.node for role, segments in inputs.regions.items()}}
        for role, chosen in nodes.items():
            node.SetNodeReferenceID(role, chosen.GetID())
        choices = SavedInputs(
            segments={str(role): segments.ids for role, segments in inputs.regions.items()},
            volumes=tuple(inputs.volumes),
            clinical=inputs.clinical,
            drawn_on=inputs.options.drawn_on,
            align=inputs.options.align,
            lesion=inputs.options.lesion,
        )
        self._write("inputs", choices)

    def inputs(self) -> Inputs | None:
        """Without the nodes and segments that have gone since."""
        choices, node = self._read("inputs", SavedInputs), self._node()
        if choices is None:
            return None
        regions = {
            Role.parse(role): Segments(node.GetNodeReference(role), ids) for role, ids in choices.segments.items()
        }
        return Inputs(
            volumes={name: volume for name in choices.volumes if (volume := node.GetNodeReference(name))},
            regions={r: s for r, s in regions.items() if s.node and set(s.ids) <= set(segment_names(s.node))},
            clinical=choices.clinical,
            options=RegionOptions(drawn_on=choices.drawn_on, align=choices.align, lesion=choices.lesion),
        )

    def save_fields(self, fields: Mapping[str, str]) -> None:
        """The other things that the user typed or chose."""
        self._write("fields", fields)

    def fields(self) -> Mapping[str, str]:
        return self._read("fields", Mapping[str, str]) or {}

    def save_result(self, result: PatientResult | None) -> None:
        self._write("applied", result)

    def result(self) -> PatientResult | None:
        return self._read("applied", PatientResult | None)

    def _node(self, *, add: bool = False) -> Any:
        tag = f"BrainTumorRadiomics.{self.study}"
        node = self.scene.GetSingletonNode(tag, _CLASS)
        if add and not node:
            node = self.scene.CreateNodeByClass(_CLASS)
            node.UnRegister(None)  # Python holds it now
            node.SetSingletonTag(tag)
            node.SetName(tag)
            node = self.scene.AddNode(node)
        return node

    def _write(self, name: str, value: object) -> None:
        stored = {"format": FORMAT, "value": to_plain(value, pack)}
        self._node(add=True).SetParameter(name, json.dumps(stored, separators=(",", ":")))

    def _read(self, name: str, annotation: Any) -> Any:
        if not ((node := self._node()) and (text := node.GetParameter(name))):
            return None
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise InputError("A newer release saved this scene. Update BrainTumorRadiomics to see its results.")
            return from_plain(annotation, stored["value"], unpack)
        except (ValueError, KeyError, TypeError, EOFError, zlib.error) as error:
            raise InputError(f"The settings and results in this scene are damaged: {error}.") from error
