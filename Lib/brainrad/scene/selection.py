"""The inputs of the Patient tab: what the user chose, and what is matched around it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from brainrad.charts.colors import region_color
from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, TUMOR, Mask, Role
from brainrad.core.errors import BrainradError
from brainrad.core.options import RegionOptions
from brainrad.imaging.segments import NO_SEGMENT
from brainrad.models.model import Model
from brainrad.scene.headers import header_of, keep_header
from brainrad.scene.inputs import Inputs, match_regions
from brainrad.scene.plots import rgb
from brainrad.scene.segments import Segments, add_segment, is_empty, segment_names
from brainrad.scene.subjects import (
    NodeOrigin,
    check_nodes_belong_together,
    match_segmentation,
    match_volumes,
    may_belong,
    origin_of,
    place_beside,
    reference_volume,
)
from brainrad.studies.study import Study

_SEGMENTATION = "segmentation"
EASIEST_TO_DRAW_ON = ("T1CE", "T2", "FLAIR", "T1", "DWI", "ADC")


class InputSelection:
    """Matches are made afresh as the scene changes. A choice stays until its node or segment is gone."""

    def __init__(self, scene: Any, study: Study, *, translate: Callable[[str], str] = str) -> None:
        self.scene, self.study, self._translate = scene, study, translate
        # Rises whenever the volumes may have become another patient's.
        self.patient_number = 0
        # The regions that can be chosen, those that must be, and those that are found in the scans if they are not.
        self.regions: tuple[str, ...] = ()
        self.sequences = study.recipe.sequences
        self._required: tuple[str, ...] = ()
        self.found: set[str] = set()
        self.follow_model(None)
        self.adopt(Inputs())

    def follow_model(self, model: Model | None) -> bool:
        """Offer what the model's recipe measures or, without one, the study's. Tell whether that changed."""
        before = self.sequences, self.regions, self._required
        recipe = (model and model.recipe) or self.study.recipe
        self.sequences = tuple(dict.fromkeys([*self.study.recipe.sequences, *recipe.sequences]))
        self.regions = recipe.drawn_regions
        optional = set(recipe.regions)
        if model and model.reference:
            optional -= set(model.needed_regions) - set(model.reference.optional_regions)
        self.found = {ENHANCING} & set(self.regions) if EDEMA in self.regions else set()
        self._required = tuple(region for region in self.regions if region not in optional | self.found)
        return (self.sequences, self.regions, self._required) != before

    def adopt(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.segmentation = next(iter(inputs.segmentations), None)
        # The sequences and roles that the user has chosen, and the segmentation if they have chosen that.
        self._chosen: set[str | Role] = set()
        self._begin_patient()
        self.confirm()

    def confirm(self) -> None:
        """Take the present matches as chosen, so that loading another patient does not undo them."""
        self._chosen |= {*self.inputs.volumes, *self.inputs.regions}
        if self.segmentation:
            self._chosen.add(_SEGMENTATION)
        # Slicer drops a phantom's mark from the file when it saves the volume.
        for node in self.inputs.volumes.values():
            if (header := header_of(node)).synthetic:
                keep_header(node, header)

    def keep_gaps(self) -> None:
        """Match no volume to a sequence that has none, since a saved scene may have left it out on purpose."""
        if self.inputs.volumes:
            self._chosen |= set(self.sequences)

    def choose_volume(self, sequence: str, node: Any) -> None:
        self._chosen.add(sequence)
        self.inputs = replace(self.inputs, volumes=_with(self.inputs.volumes, sequence, node))

    def choose_segments(self, role: Role, segments: Segments | None) -> None:
        self._chosen |= {role, _SEGMENTATION}
        self.inputs = replace(self.inputs, regions=_with(self.inputs.regions, role, segments))
        self.inputs = self.inputs.with_options(lesion=None)

    def choose_segmentation(self, node: Any) -> None:
        """Volumes that cannot be this segmentation's give way to those that are."""
        if node is not self.segmentation:
            volumes = self.inputs.volumes.values()
            if node and volumes and not any(may_belong(node, volume) for volume in volumes):
                self.adopt(Inputs(options=RegionOptions(align=self.inputs.options.align)))
            self._switch(node)
        self._chosen.add(_SEGMENTATION)

    def refresh(self) -> None:
        """Forget what has left the scene, and match what is not chosen."""
        gone: list[str | Role] = [name for name, node in self.inputs.volumes.items() if not self._present(node)]
        gone += [role for role, segments in self.inputs.regions.items() if not self._holds(segments)]
        if self.segmentation and not self._present(self.segmentation):
            gone.append(_SEGMENTATION)
        self._chosen -= set(gone)
        volumes = {name: node for name, node in self.inputs.volumes.items() if name in self._chosen}
        if _SEGMENTATION not in self._chosen:
            found = match_segmentation(self.scene, volumes.values())
            self._switch(found or (self.segmentation if self._is_certain(self.segmentation) else None))
        anchor = next(iter(volumes.values()), self.segmentation)
        matched = match_volumes(self.scene, self.sequences, anchor)
        taken = list(volumes.values())
        volumes |= {name: node for name, node in matched.items() if name not in self._chosen and node not in taken}
        regions = {role: segments for role, segments in self.inputs.regions.items() if role in self._chosen}
        named = match_regions(self.study, self.segmentation, self.regions) if self.segmentation else {}
        used = {key for segments in regions.values() if segments.node is self.segmentation for key in segments.ids}
        regions |= {role: s for role, s in named.items() if role not in self._chosen and not used & set(s.ids)}
        drawn_on = self.inputs.options.drawn_on if self.inputs.options.drawn_on in volumes else None
        # A region that may be left unchosen is one that this patient does not have.
        lacking = {name: NO_SEGMENT for name in self.regions if name not in {*self._required, *self.found}}
        self.inputs = replace(self.inputs, volumes=volumes, regions=regions)
        self.inputs = self.inputs.with_options(drawn_on=drawn_on, regions=lacking)
        self._follow_patient()

    def missing(self) -> str:
        """Say why the inputs cannot be measured yet, if they cannot."""
        inputs, _ = self.inputs, self._translate
        sequences = [name for name in self.sequences if name in inputs.volumes]
        if not sequences:
            *others, last = self.sequences
            text = _("Choose a volume for {others} or {last}.") if others else _("Choose the {last} volume.")
            return text.format(others=", ".join(others), last=last)
        for region in self._required:
            if region == PARENCHYMA and self.places_parenchyma:
                continue
            if not all({Role(region), Role(region, name)} & inputs.regions.keys() for name in sequences):
                if region == TUMOR:
                    return _("Choose the tumor segment, or draw it.")
                if region == PARENCHYMA:
                    return _("Choose the parenchyma segment, or draw it.")
                return _("Choose the {region} segment, or draw it.").format(region=region)
        for role, segments in inputs.regions.items():
            if role.region in self._required and not self.is_drawn(role):
                return _("Nothing is drawn in {segments} yet.").format(segments=" + ".join(segments.names))
        try:
            check_nodes_belong_together(inputs.volumes.values(), inputs.segmentations)
        except BrainradError as error:
            return str(error)
        return ""

    @property
    def places_parenchyma(self) -> bool:
        """Whether Apply first places the parenchyma. A phantom has no cerebellum to find."""
        chosen = any(role.region == PARENCHYMA for role in self.inputs.regions)
        return PARENCHYMA in self.regions and not (chosen or self.inputs.synthetic)

    def add_parenchyma(self, mask: Mask) -> None:
        """Make a placed parenchyma a segment, which is then measured and edited as a drawn one is."""
        node = self.segmentation or self.inputs.segmentations[0]
        lesion = self.inputs.options.lesion
        segments = add_segment(node, mask.image, mask.name, PARENCHYMA)
        if volume := self.inputs.volumes.get(mask.reference or ""):
            segments.set_drawn_on(volume)
        self.choose_segments(Role(PARENCHYMA), segments)
        self.inputs = self.inputs.with_options(lesion=lesion)

    def is_drawn(self, role: Role) -> bool:
        return role in self.inputs.regions and not is_empty(self.inputs.regions[role])

    def center(self) -> tuple[float, float, float] | None:
        """Return the middle of the tumor or, until that is chosen, of the first segment, in RAS."""
        node = self.segmentation
        shown = self.inputs.regions.get(Role(TUMOR)) or (node and Segments(node, tuple(segment_names(node))[:1]))
        return shown.node.GetSegmentCenterRAS(shown.ids[0]) if shown and not is_empty(shown) else None

    def drawing_volume(self, region: str = TUMOR) -> Any:
        """Return the volume that a region counts as drawn on. One with nothing drawn yet follows the tumor."""
        volumes = self.inputs.volumes
        segments = self.inputs.regions.get(Role(region if self.is_drawn(Role(region)) else TUMOR))
        known = segments.drawn_on if segments else self.segmentation and reference_volume(self.segmentation)
        easiest = [volumes[name] for name in (*EASIEST_TO_DRAW_ON, *volumes) if name in volumes]
        matching = (volume for volume in easiest if segments and segments.lie_on(volume))
        stated = volumes.get(self.inputs.options.drawn_on or "")
        return stated or known or next(matching, None) or next(iter(easiest), None)

    def segment_to_draw(self, region: str) -> Segments:
        """Return the region's segments. An empty one is added if it has none, in a new segmentation if need be."""
        if not self.segmentation:
            volume, name = self.drawing_volume(), self.scene.GenerateUniqueName("Segmentation")
            self.segmentation = self.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
            self.segmentation.CreateDefaultDisplayNodes()
            self.segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
            place_beside(self.segmentation, volume)
        if Role(region) not in self.inputs.regions:
            key = self.segmentation.GetSegmentation().AddEmptySegment("", region.title(), rgb(region_color(region)))
            self.choose_segments(Role(region), Segments(self.segmentation, (key,)))
        if not self.is_drawn(Role(region)):
            self.inputs.regions[Role(region)].set_drawn_on(self.drawing_volume(region))
        self.confirm()
        return self.inputs.regions[Role(region)]

    def _begin_patient(self) -> None:
        self.patient_number += 1
        # The volume that each sequence had last, and where they are from.
        self._known: dict[str, Any] = {}
        self._origins: set[NodeOrigin] = set()
        self._remember()

    def _remember(self) -> None:
        self._known |= self.inputs.volumes
        self._origins |= set(map(origin_of, self.inputs.volumes.values()))

    def _follow_patient(self) -> None:
        """A volume that takes another's place is a new patient's, unless both are in one study."""
        volumes = self.inputs.volumes
        new = {name: node for name, node in volumes.items() if node not in self._known.values()}
        origins = {name: origin_of(node) for name, node in new.items()}
        unrelated = [name for name, origin in origins.items() if origin.has_no_study or origin not in self._origins]
        if self._known and any(name in self._known or new == volumes for name in unrelated):
            self.inputs = replace(self.inputs, clinical={}).with_options(lesion=None, accept=())
            self._begin_patient()
        elif new:
            self._remember()

    def _switch(self, segmentation: Any) -> None:
        """Another segmentation may be another patient's, so what was said of the last one does not carry over."""
        if segmentation is not self.segmentation:
            self._chosen -= {role for role in self._chosen if isinstance(role, Role)}
            kept = self.inputs.clinical if self.segmentation is None else {}
            drawn_on = self.inputs.options.drawn_on if self.segmentation is None else None
            options = RegionOptions(align=self.inputs.options.align, drawn_on=drawn_on)
            self.inputs = Inputs(volumes=self.inputs.volumes, clinical=kept, options=options)
            self.segmentation = segmentation

    def _is_certain(self, segmentation: Any) -> bool:
        return self._present(segmentation) and not origin_of(segmentation).has_no_study

    def _present(self, node: Any) -> bool:
        return bool(node and self.scene.IsNodePresent(node))

    def _holds(self, segments: Segments) -> bool:
        return self._present(segments.node) and set(segments.ids) <= set(segment_names(segments.node))


def _with(mapping: Mapping[Any, Any], key: Any, value: Any) -> dict[Any, Any]:
    return {name: item for name, item in {**mapping, key: value}.items() if item is not None}
