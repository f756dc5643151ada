"""What Apply gives, and whether it still belongs to its inputs."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.charts.chart import Chart
from brainrad.charts.patient import outline_slices, patient_charts
from brainrad.core.case import Case, Value
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.plain import stored
from brainrad.core.recipe import Recipe
from brainrad.features.row import measure
from brainrad.imaging.volume import Volume, bounding_box, round_header_values
from brainrad.models.file import model_to_bytes
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.prior import with_prior
from brainrad.scene.inputs import Inputs
from brainrad.scene.outputs import all_features
from brainrad.scene.segments import LABELMAP, drawn_voxels
from brainrad.studies.patient import check_case, measure_for, predict_measured, recipe_of
from brainrad.studies.study import Study
from brainrad.tables.save import save_patient


@stored("PatientResult")
@dataclass(frozen=True, eq=False, kw_only=True)
class PatientResult:
    """What Apply gave. It holds its model, so that a saved scene reopens on a computer without that file."""

    measurement: Measurement
    recipe: Recipe
    # The checksum of the case that was measured.
    fingerprint: int
    clinical: Mapping[str, Value]
    # The features under small changes of the outlines, once they have been measured.
    perturbed: tuple[Mapping[str, float], ...] | None = None
    # The model's shipped name or path. Without a model, only features were measured.
    model_key: str = ""
    model: Model | None = None
    # The local mix of classes, as it was typed.
    prior: str = ""
    prediction: Prediction | None = None

    def predicted(self, **changes: Any) -> "PatientResult":
        """Return this result with some fields changed, and with the prediction that follows. Nothing is measured."""
        new = replace(self, **changes)
        model = new.model and with_prior(new.model, new.prior)
        prediction = predict_measured(model, new.measurement, new.clinical, new.perturbed) if model else None
        return replace(new, prediction=prediction)

    def is_of(self, model: Model | None) -> bool:
        """Compare the models by content, since a model's file may have been trained anew."""
        return model is self.model or model_content(model) == model_content(self.model)

    def charts(self) -> tuple[Chart, ...]:
        measured = self.measurement
        table = all_features(measured.features, synthetic=measured.synthetic)
        if self.prediction:
            return (*patient_charts(self.prediction), table)
        slices = outline_slices(measured)  # type: ignore[arg-type]
        return (table, replace(slices, synthetic=measured.synthetic)) if slices else (table,)

    def export(self, path: PathLike, patient: str, case: Case | None = None) -> None:
        """Save one row, as `brainrad extract` writes it and `brainrad predict --table` reads it.

        Give the case where the row `lacks_images`, which are then measured.
        """
        measurement = self.measurement
        if self.model and case:
            measurement = replace(measurement, features=measure_for(self.model, case).features)
        save_patient(path, patient, measurement, self.recipe, self.clinical, overwrite=True)

    @property
    def lacks_images(self) -> bool:
        """Whether filtered images may have been left out, since the model does not use them."""
        return bool(self.model and (self.recipe.filters or self.recipe.parameters))


@lru_cache(maxsize=4)
def model_content(model: Model | None) -> bytes:
    """Return the bytes of a model's file, and none for no model."""
    return model_to_bytes(model) if model else b""


def measure_patient(
    study: Study, case: Case, *, model: Model | None, model_key: str, warnings: tuple[str, ...]
) -> PatientResult:
    """Measure `case` and apply the model, if there is one. This touches no node, so it may run on another thread."""
    if model:
        check_case(model, case)
    measurement = measure_for(model, case, all_images=False) if model else measure(case, study.recipe)
    return PatientResult(
        measurement=replace(measurement, warnings=(*measurement.warnings, *warnings)),
        recipe=recipe_of(model) if model else study.recipe,
        fingerprint=fingerprint(case),
        clinical=case.clinical,
        model_key=model_key,
        model=model,
    ).predicted()


def change_token(inputs: Inputs) -> tuple[object, ...]:
    """Return a value that changes whenever anything that is measured may have. It is quick, and holds for a session."""
    matrix = vtkMatrix4x4()
    parts: list[object] = [inputs.options]
    for sequence, node in sorted(inputs.volumes.items()):
        node.GetIJKToRASMatrix(matrix)
        image = node.GetImageData()
        parts += [sequence, node.GetID(), image and image.GetMTime(), matrix.GetData(), _transforms(node)]
    for role, segments in sorted(inputs.regions.items(), key=lambda item: str(item[0])):
        segmentation = segments.node.GetSegmentation()
        shapes = [
            _shape(segmentation.GetSegment(key), segmentation.GetSourceRepresentationName()) for key in segments.ids
        ]
        parts += [role, segments, shapes, _transforms(segments.node)]
    return tuple(parts)


def _shape(segment: Any, source: str) -> object:
    """Go by content, since saving a segmentation or editing another segment of the layer touches the labelmap."""
    shape = segment.GetRepresentation(source)
    if source != LABELMAP:
        return shape and shape.GetMTime()
    drawn = drawn_voxels(segment)
    return drawn and _checksum(drawn, 0, crop=False)


def _transforms(node: Any) -> int:
    parent = node.GetParentTransformNode()
    return parent and parent.GetTransformToWorldMTime()


def fingerprint(case: Case) -> int:
    """Return a checksum of what is measured, which saving and reopening a scene leave as it is."""
    images = {sequence: scan.image for sequence, scan in case.scans.items()}
    images |= {f"{role.region}_{role.sequence or ''}": mask.image for role, mask in case.masks.items()}
    checksum = zlib.crc32(repr((case.options.drawn_on, case.options.align, case.options.lesion)).encode())
    checksum = zlib.crc32(",".join(case.options.accept).encode(), checksum)
    for name, image in sorted(images.items()):
        checksum = _checksum(Volume.stored(image), zlib.crc32(name.encode(), checksum), crop=name not in case.scans)
    return checksum


def _checksum(volume: Volume, start: int, *, crop: bool) -> int:
    volume = (volume.cropped(bounding_box(volume.array) or volume.box) if crop else volume).oriented()
    return zlib.crc32(
        np.ascontiguousarray(volume.array).data, zlib.crc32(round_header_values(volume.affine, 2).tobytes(), start)
    )
