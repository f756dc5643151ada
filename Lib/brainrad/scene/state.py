"""A panel's inputs, fields and result, kept in the scene."""

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from brainrad.core.case import Role
from brainrad.core.errors import InputError
from brainrad.core.formats import Migration, StoredFormat
from brainrad.core.options import RegionOptions
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import from_plain, stored, to_plain
from brainrad.core.recipe import recipe_from_format_1
from brainrad.models.file import model_from_bytes, model_from_format_1
from brainrad.models.model import Model
from brainrad.scene.cohort_edits import CohortEdits
from brainrad.scene.inputs import Inputs
from brainrad.scene.result import PatientResult, model_content
from brainrad.scene.segments import Segments, segment_names
from brainrad.studies.custom import StudyDefinition

T = TypeVar("T")
# A correction of the cohort's grid: an entry's name, a role, and a path or "".
Correction = tuple[str, str, str]
_CLASS = "vtkMRMLScriptedModuleNode"


@stored("PanelFields")
@dataclass(frozen=True, kw_only=True)
class PanelFields:
    """What the user typed or chose, besides the patient."""

    source: str = ""
    labels: str = ""
    corrections: tuple[Correction, ...] = ()
    edits: CohortEdits = field(default_factory=CohortEdits)
    # A custom study's title, classes and feature settings.
    study: StudyDefinition | None = None
    table: str = ""
    # By entry, a digest of the files and settings from which the table was extracted.
    measured: Mapping[str, str] = field(default_factory=dict)
    # The options that differ from their defaults, by keyword.
    extract: Mapping[str, Any] = field(default_factory=dict)
    train: Mapping[str, Any] = field(default_factory=dict)
    run: str = ""
    model: str | None = None
    chart: str = ""


@dataclass(frozen=True)
class PanelState:
    """Each study has one node for its state. Reading never adds that node."""

    scene: Any
    study: str

    def save_inputs(self, inputs: Inputs) -> None:
        # The nodes are saved as references, so that the scene keeps track of them.
        nodes = {**inputs.volumes, **{str(role): one.node for role, one in inputs.regions.items()}}
        for role, chosen in nodes.items():
            self._node(add=True).SetNodeReferenceID(role, chosen.GetID())
        segments = {str(role): one.ids for role, one in inputs.regions.items()}
        contents = {"volumes": list(inputs.volumes), "segments": segments, "clinical": inputs.clinical}
        self._write("inputs", to_plain(contents | {"options": inputs.options.given()}))

    def inputs(self) -> Inputs:
        """Return the saved inputs, without the nodes and segments that have gone since."""
        return self._read("inputs", self._inputs_from_plain) or Inputs()

    def save_fields(self, fields: PanelFields) -> None:
        self._write("fields", to_plain(fields))

    def fields(self) -> PanelFields:
        return self._read("fields", lambda contents: from_plain(PanelFields, contents)) or PanelFields()

    def save_result(self, result: PatientResult | None) -> None:
        """Save the measurement and the model's file. The prediction follows from them."""
        plain = result and to_plain(replace(result, model=None, prediction=None), pack)
        self._write("applied", result and {"result": plain, "model": _model_to_text(result.model)})

    def result(self) -> PatientResult | None:
        return self._read("applied", _result_from_plain)

    def _inputs_from_plain(self, contents: Any) -> Inputs:
        node_of = self._node().GetNodeReference
        regions = {Role.parse(role): Segments(node_of(role), tuple(ids)) for role, ids in contents["segments"].items()}
        return Inputs(
            volumes={sequence: node_of(sequence) for sequence in contents["volumes"] if node_of(sequence)},
            regions={r: s for r, s in regions.items() if s.node and set(s.ids) <= set(segment_names(s.node))},
            clinical=dict(contents["clinical"]),
            options=RegionOptions(**contents["options"]),
        )

    def _node(self, *, add: bool = False) -> Any:
        tag = f"BrainTumorRadiomics.{self.study}"
        node = self.scene.GetSingletonNode(tag, _CLASS)
        if add and not node:
            node = self.scene.CreateNodeByClass(_CLASS)
            node.UnRegister(None)  # Python holds it now.
            node.SetSingletonTag(tag)
            node.SetName(tag)
            node = self.scene.AddNode(node)
        return node

    def _write(self, parameter: str, contents: Any) -> None:
        envelope = _FORMATS[parameter].wrap(contents)
        self._node(add=True).SetParameter(parameter, json.dumps(envelope, separators=(",", ":")))

    def _read(self, parameter: str, build: Callable[[Any], T]) -> T | None:
        if not ((node := self._node()) and (text := node.GetParameter(parameter))):
            return None
        try:
            contents = _FORMATS[parameter].unwrap(json.loads(text), "This scene")
            return None if contents is None else build(contents)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"The settings and results in this scene are damaged: {error}.") from error


def _model_to_text(model: Model | None) -> str:
    return base64.b64encode(model_content(model)).decode()


def _result_from_plain(contents: Any) -> PatientResult:
    model = model_from_bytes(base64.b64decode(contents["model"]), "in this scene") if contents["model"] else None
    result: PatientResult = from_plain(PatientResult, contents["result"], unpack)
    return result.predicted(model=model)


def _inputs_from_format_1(old: Any) -> Any:
    return old | {"options": {name: old[name] for name in ("drawn_on", "align", "lesion")}}


def _fields_from_format_1(old: Any) -> Any:
    """Format 1 held every field as text, under its form's name and the command's flag."""
    options: dict[str, Any] = {"extract": {}, "train": {}}
    for key, text in old.items():
        form, _, name = key.replace("columns.", "extract.").partition(".")
        if form in options and text:
            is_ticked = name in ("radiomics", "stability", "paper", "combat")
            value = True if is_ticked else int(text) if name == "seed" and text.isdecimal() else text
            options[form][{"id": "id_column", "label": "label_column"}.get(name, name)] = value
    names = {"cohort.source": "source", "cohort.labels": "labels", "output.table": "table"}
    names |= {"run": "run", "model": "model", "chart": "chart"}
    texts = {name: old[key] for key, name in names.items() if key in old}
    return {"kind": "PanelFields", **texts, **options, "corrections": json.loads(old.get("fixes", "[]"))}


def _result_from_format_1(old: Any) -> Any:
    """Format 1 held the whole prediction, with its model as plain values."""
    if old is None:
        return None
    kept = {name: old[name] for name in ("measurement", "fingerprint", "clinical", "perturbed")}
    result = {"kind": "PatientResult", **kept, "recipe": recipe_from_format_1(old["recipe"]), "model_key": old["model"]}
    model = model_from_format_1(old["prediction"]["model"], unpack) if old["prediction"] else None
    return {"result": result, "model": _model_to_text(model)}


def _scene_format(*migrations: Migration) -> StoredFormat:
    return StoredFormat(name="scene", error=InputError, migrations=migrations)


# By the node's parameter. The result is large and seldom changes, so each part is saved on its own.
_FORMATS = {
    "inputs": _scene_format(_inputs_from_format_1),
    "fields": _scene_format(_fields_from_format_1),
    "applied": _scene_format(_result_from_format_1),
}
