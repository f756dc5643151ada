"""From the nodes that a user chose to a Case. The nodes themselves are never changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.core.case import PARENCHYMA, TUMOR, Case, Mask, Region, Scan, Value
from brainrad.core.errors import ImageError
from brainrad.core.options import Align, RegionOptions
from brainrad.imaging.itk import check_image_size
from brainrad.imaging.names import match_segments, region_of, sequence_of
from brainrad.scene.grids import to_world
from brainrad.scene.headers import header_of
from brainrad.scene.segments import SegmentChoice, Segments, find_segments, mask_image, segment_names
from brainrad.scene.subjects import check_nodes_belong_together, reference_volume
from brainrad.studies.study import Study


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Nodes by role. A region's role is "tumor" or "parenchyma", or "tumor_ADC" where it serves one sequence."""

    volumes: Mapping[str, Any] = field(default_factory=dict)
    regions: Mapping[str, Segments] = field(default_factory=dict)
    clinical: Mapping[str, Value] = field(default_factory=dict)
    drawn_on: str | None = None
    align: Align = "auto"
    lesion: int | None = None

    @property
    def segmentations(self) -> list[Any]:
        return list(dict.fromkeys(segments.node for segments in self.regions.values()))

    @property
    def synthetic(self) -> bool:
        return any(header_of(node).synthetic for node in self.volumes.values())


def regions_of(study: Study) -> tuple[str, ...]:
    return (TUMOR, PARENCHYMA) if study.recipe.ratios else (TUMOR,)


def match_regions(study: Study, node: Any) -> dict[str, Segments]:
    """The segments whose names say their role. A lone segment is the tumor unless its name says otherwise."""
    names = segment_names(node)
    positions = match_segments(names.values())
    unnamed = [p for p, name in enumerate(names.values()) if region_of(name) is None and name.startswith("Segment")]
    if len(names) - len(positions) == len(unnamed) == 1:
        positions.setdefault(TUMOR, unnamed[0])
    return {role: Segments(node, (list(names)[p],)) for role, p in positions.items() if role in regions_of(study)}


def to_case(study: Study, inputs: Inputs) -> Case:
    """A copy of all that is needed, so that another thread may measure it while the user goes on working."""
    for sequence, node in inputs.volumes.items():
        _check_volume(node, sequence)
    check_nodes_belong_together(inputs.volumes.values(), inputs.segmentations)
    volumes = {**_drawing_volumes(study, inputs), **inputs.volumes}
    masks = {role: _mask(segments, volumes) for role, segments in inputs.regions.items()}
    return Case(
        scans={sequence: _scan(node) for sequence, node in volumes.items()},
        regions={name: region for name in (TUMOR, PARENCHYMA) if (region := _region(masks, name))},
        clinical=inputs.clinical,
        options=RegionOptions(drawn_on=inputs.drawn_on, align=inputs.align, lesion=inputs.lesion),
    )


def reference_volume_warnings(study: Study, inputs: Inputs) -> tuple[str, ...]:
    """Warnings that only the scene can give."""
    shared = [segments.node for role, segments in inputs.regions.items() if "_" not in role]
    known = [None, *inputs.volumes.values(), *_drawing_volumes(study, inputs).values()]
    other = next((node for node in map(reference_volume, shared) if node not in known), None)
    if other is None:
        return ()
    # No name is given, since a volume's may hold its patient's, and warnings go into tables and reports.
    if sequence_of(other.GetName()) in inputs.volumes:
        return ("The segments were drawn on another volume of a chosen sequence. Check that they are this patient's.",)
    if inputs.align == "never" or inputs.drawn_on:
        return ()
    return ("The segments were drawn on a volume that is not among those chosen, so motion from it is unchecked.",)


def _drawing_volumes(study: Study, inputs: Inputs) -> dict[str, Any]:
    """A volume that the tumor was drawn on and that the study does not measure. Alignment needs it."""
    node = TUMOR in inputs.regions and reference_volume(inputs.regions[TUMOR].node)
    if not node or node in inputs.volumes.values() or node.GetClassName() != "vtkMRMLScalarVolumeNode":
        return {}
    sequence = sequence_of(node.GetName())
    wanted = sequence and sequence not in study.recipe.sequences and inputs.align == "auto" and not inputs.drawn_on
    return {sequence: node} if sequence and wanted and node.GetImageData() else {}


def _check_volume(node: Any, sequence: str) -> None:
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
            f"{given} holds several values a voxel (RGB, or several volumes). Give one gray-scale 3D volume: "
            "for diffusion, the b=1000 trace image as DWI and the ADC map as ADC."
        )
    check_image_size(image.GetDimensions(), node.GetName())


def _scan(node: Any) -> Scan:
    matrix, header = vtkMatrix4x4(), header_of(node)
    node.GetIJKToRASMatrix(matrix)
    return Scan(to_world(node.GetImageData(), matrix, node), node.GetName(), header.tags, header.synthetic)


def _mask(segments: Segments, volumes: Mapping[str, Any]) -> Mask:
    reference = reference_volume(segments.node)
    return Mask(
        mask_image(segments),
        segments.node.GetName(),
        segments.names,
        reference=next((sequence for sequence, node in volumes.items() if node is reference), None),
        tags=header_of(reference).tags if reference else {},
    )


def _region(masks: Mapping[str, Mask], region: str) -> Region | None:
    own = {role.partition("_")[2]: mask for role, mask in masks.items() if role.startswith(f"{region}_")}
    return Region(masks.get(region), own) if own or region in masks else None


BySequence = Mapping[str | None, Any]


def inputs_of(
    study: Study,
    /,
    *,
    volumes: Mapping[str, Any],
    segmentation: Any,
    tumor: SegmentChoice | BySequence = None,
    parenchyma: SegmentChoice | BySequence = None,
    clinical: Mapping[str, Value] | None = None,
    drawn_on: str | None = None,
    align: Align = "auto",
    lesion: int | None = None,
) -> Inputs:
    """`segmentation`, `tumor` and `parenchyma` may each be a dict by sequence, where None serves all others."""
    nodes, regions = _by_sequence(segmentation), {}
    for region in regions_of(study):
        choices = _by_sequence({TUMOR: tumor, PARENCHYMA: parenchyma}[region])
        for key in {**nodes, **choices}:
            if (key in nodes or None in nodes) and (key in choices or None in choices):
                node, choice = nodes.get(key, nodes.get(None)), choices.get(key, choices.get(None))
                regions[f"{region}_{key}" if key else region] = _segments(study, node, choice, region)
    return Inputs(
        volumes={sequence.upper(): node for sequence, node in volumes.items()},
        regions=regions,
        clinical=dict(clinical or {}),
        drawn_on=drawn_on and drawn_on.upper(),
        align=align,
        lesion=lesion,
    )


def _by_sequence(value: Any) -> dict[str | None, Any]:
    return {key and key.upper(): item for key, item in value.items()} if isinstance(value, Mapping) else {None: value}


def _segments(study: Study, node: Any, choice: SegmentChoice, region: str) -> Segments:
    named = choice is None and hasattr(node, "GetSegmentation") and match_regions(study, node).get(region)
    return named or find_segments(node, choice, region)
