"""From the nodes that a user chose to a Case. The nodes themselves are never changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, TUMOR, Case, Mask, Region, Role, Scan, Value
from brainrad.core.errors import ImageError
from brainrad.core.options import RegionOptions
from brainrad.imaging.itk import check_image_size
from brainrad.imaging.segments import Segment, SegmentChoice, holds_region, lacks_region, segment_named_for
from brainrad.scene.dicom import scan_of, sequence_of_node
from brainrad.scene.headers import header_of
from brainrad.scene.segments import (
    Segments,
    available_segments,
    find_segments,
    is_empty,
    label_map_of,
    mask_image,
    segment_names,
)
from brainrad.scene.subjects import check_nodes_belong_together
from brainrad.scene.turns import Turns, at_once
from brainrad.studies.study import Study

# A choice for all sequences, or choices by sequence, among which the key None serves the rest.
SegmentsBySequence = SegmentChoice | Mapping[str | None, SegmentChoice]


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """One patient as nodes: volumes by sequence, and segments by their role."""

    volumes: Mapping[str, Any] = field(default_factory=dict)
    regions: Mapping[Role, Segments] = field(default_factory=dict)
    clinical: Mapping[str, Value] = field(default_factory=dict)
    options: RegionOptions = field(default_factory=RegionOptions)

    def with_options(self, **changes: Any) -> "Inputs":
        return replace(self, options=replace(self.options, **changes))

    @property
    def segmentations(self) -> list[Any]:
        return list(dict.fromkeys(segments.node for segments in self.regions.values()))

    @property
    def synthetic(self) -> bool:
        return any(header_of(node).synthetic for node in self.volumes.values())


def match_regions(study: Study, node: Any, further: Iterable[str] = ()) -> dict[Role, Segments]:
    """Return the segments whose names say their role, also where nothing is drawn in them yet."""
    available = [Segment(name, 0, id=key) for key, name in segment_names(node).items()]
    named = {Role(region): segment_named_for(available, region) for region in (*study.recipe.drawn_regions, *further)}
    return {role: Segments(node, (segment.id,)) for role, segment in named.items() if segment}


def console_inputs(
    study: Study,
    *,
    volumes: Mapping[str, Any],
    segmentation: Any,
    tumor: SegmentsBySequence = None,
    parenchyma: SegmentsBySequence = None,
    clinical: Mapping[str, Value] | None = None,
    **keywords: Any,
) -> Inputs:
    """Resolve the arguments of the console's `features` and `predict`."""
    options = RegionOptions.from_keywords(keywords)
    given = {
        TUMOR: options.tumor_segment if tumor is None else tumor,
        PARENCHYMA: options.parenchyma_segment if parenchyma is None else parenchyma,
    }
    nodes, regions, segments_of = _by_sequence(segmentation), {}, cache(available_segments)
    given |= options.regions or {}
    for region in dict.fromkeys([*study.recipe.drawn_regions, EDEMA, ENHANCING, *(options.regions or ())]):
        choices = _by_sequence(given.get(region))
        for sequence in {**nodes, **choices}:
            if not ({sequence, None} & nodes.keys() and {sequence, None} & choices.keys()):
                continue
            node, choice = nodes.get(sequence, nodes.get(None)), choices.get(sequence, choices.get(None))
            # As with files, a sequence's own segmentation need not hold the parenchyma.
            required = region == TUMOR or choices.get(sequence) not in (None, "")
            available = segments_of(node)
            if region not in (TUMOR, PARENCHYMA) and lacks_region(available, choice):
                continue
            if required or holds_region(available, choice, region):
                regions[Role(region, sequence)] = find_segments(node, choice, region)
    volumes = {sequence.upper(): node for sequence, node in volumes.items()}
    return Inputs(volumes=volumes, regions=regions, clinical=dict(clinical or {}), options=options)


def _by_sequence(value: Any) -> dict[str | None, Any]:
    return {key and key.upper(): item for key, item in value.items()} if isinstance(value, Mapping) else {None: value}


def to_case(study: Study, inputs: Inputs) -> Case:
    """Copy all that is needed, so that another thread may measure it while the user goes on working."""
    return at_once(copy_case(study, inputs))


def copy_case(study: Study, inputs: Inputs, copied: Mapping[str, Scan] | None = None) -> Turns[Case]:
    """Copy the segments in the first turn, and in each later turn one volume that is not among those `copied`."""
    for sequence, node in inputs.volumes.items():
        check_volume(node, sequence)
    check_nodes_belong_together(inputs.volumes.values(), inputs.segmentations)
    volumes = {**_drawing_volumes(study, inputs), **inputs.volumes}
    masks = {
        role: _mask(segments, volumes)
        for role, segments in inputs.regions.items()
        if role.region in (TUMOR, PARENCHYMA) or not is_empty(segments)
    }
    # A further region that is named and has nothing drawn is one that the patient does not have.
    regions = dict.fromkeys([*(role.region for role in masks if role.region), *(inputs.options.regions or ())])
    scans = {}
    for sequence, node in volumes.items():
        yield
        scans[sequence] = (copied or {}).get(sequence) or scan_of(node, sequence)
    return Case(
        scans=scans,
        regions={name: _region(masks, name) for name in regions},
        clinical=inputs.clinical,
        options=inputs.options,
    )


def reference_volume_warnings(study: Study, inputs: Inputs) -> tuple[str, ...]:
    """Warn where the segments were drawn on a volume that is not among those chosen."""
    shared = [segments.drawn_on for role, segments in inputs.regions.items() if not role.sequence]
    known = [None, *inputs.volumes.values(), *_drawing_volumes(study, inputs).values()]
    other = next((node for node in shared if node not in known), None)
    if other is None:
        return ()
    # No name is given, since a volume's may hold its patient's, and warnings go into tables and reports.
    if sequence_of_node(other) in inputs.volumes:
        return ("The segments were drawn on another volume of a chosen sequence. Check that they are this patient's.",)
    if inputs.options.align == "never" or inputs.options.drawn_on:
        return ()
    return ("The segments were drawn on a volume that is not among those chosen, so motion from it is unchecked.",)


def _drawing_volumes(study: Study, inputs: Inputs) -> dict[str, Any]:
    """Return the volume that the tumor was drawn on, if the study does not measure it. Alignment needs it."""
    tumor, options = inputs.regions.get(Role(TUMOR)), inputs.options
    node = tumor and tumor.drawn_on
    if not node or node in inputs.volumes.values() or node.GetClassName() != "vtkMRMLScalarVolumeNode":
        return {}
    sequence = sequence_of_node(node)
    wanted = sequence and sequence not in study.recipe.sequences and options.align == "auto" and not options.drawn_on
    return {sequence: node} if sequence and wanted and node.GetImageData() else {}


def check_volume(node: Any, sequence: str) -> None:
    # Vector, diffusion and labelmap nodes all derive from the scalar one.
    if not (hasattr(node, "IsA") and node.IsA("vtkMRMLScalarVolumeNode")):
        raise ImageError(f"{sequence} must be a volume node, but is {type(node).__name__}.")
    given, image = f"{node.GetName()}, given as {sequence},", node.GetImageData()
    if node.IsA("vtkMRMLLabelMapVolumeNode"):
        raise ImageError(f"{given} is a labelmap. Give the scan itself.")
    if not image or not image.GetNumberOfPoints():
        raise ImageError(f"{given} is empty.")
    if (
        node.IsA("vtkMRMLDiffusionImageVolumeNode")
        or not image.GetPointData().GetScalars()
        or image.GetNumberOfScalarComponents() > 1
    ):
        raise ImageError(
            f"{given} holds several values per voxel (RGB, or several volumes). Give one gray-scale 3D volume: "
            "for diffusion, the b=1000 trace image as DWI and the ADC map as ADC."
        )
    check_image_size(image.GetDimensions(), node.GetName())


def _mask(segments: Segments, volumes: Mapping[str, Any]) -> Mask:
    reference, (grid, labels) = segments.drawn_on, label_map_of(segments.node)
    return Mask(
        mask_image(segments),
        segments.node.GetName(),
        segments.names,
        reference=next((sequence for sequence, node in volumes.items() if node is reference), None),
        tags=header_of(reference).tags if reference else {},
        absent=segments.absent,
        grid=grid,
        labels=labels,
    )


def _region(masks: Mapping[Role, Mask], name: str) -> Region:
    own = {role.sequence: mask for role, mask in masks.items() if role.region == name and role.sequence}
    return Region(masks.get(Role(name)), own)
