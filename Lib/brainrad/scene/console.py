"""The console's arguments as Inputs."""

from collections.abc import Mapping
from typing import Any

from brainrad.core.case import PARENCHYMA, TUMOR, Value
from brainrad.core.options import Align
from brainrad.scene.inputs import Inputs, match_regions, regions_of
from brainrad.scene.segments import SegmentChoice, Segments, find_segments
from brainrad.studies.study import Study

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
