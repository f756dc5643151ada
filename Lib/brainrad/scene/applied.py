"""The steps behind Apply. None touches a node, so they may run on another thread."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from brainrad.charts.chart import Chart
from brainrad.charts.patient import outline_slices, patient_charts
from brainrad.core.case import Case, Value
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.packed import pack
from brainrad.core.plain import stored, to_plain
from brainrad.core.recipe import Recipe
from brainrad.features.row import measure
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.scene.changes import fingerprint
from brainrad.scene.outputs import all_features
from brainrad.studies.patient import check_case, measure_for, predict_measured, recipe_of, with_rows
from brainrad.studies.study import Study
from brainrad.tables.columns import DIAGNOSTICS
from brainrad.tables.save import save_sheet
from brainrad.tables.stamp import Stamp, stamp_columns


@stored("Applied")
@dataclass(frozen=True, eq=False, kw_only=True)
class PatientResult:
    """What Apply gave. It holds its model, so that a saved scene reopens on a computer without that file."""

    measurement: Measurement
    recipe: Recipe
    # Of the case that was measured.
    fingerprint: int
    # The model's name or path. Without a model, only features were measured.
    model: str = ""
    clinical: Mapping[str, Value]
    prediction: Prediction | None = None
    # The features under small changes of the outlines, once they have been measured.
    perturbed: tuple[Mapping[str, float], ...] | None = None

    def revised(self, **changes: object) -> "PatientResult":
        """With other `clinical` values or `perturbed` rows, and the prediction that follows. Nothing is measured."""
        new = replace(self, **changes)  # type: ignore[arg-type]
        if new.prediction is None:
            return new
        prediction = predict_measured(new.prediction.model, new.measurement, new.clinical)
        return replace(new, prediction=prediction if new.perturbed is None else with_rows(prediction, new.perturbed))

    def is_of(self, model: Model | None) -> bool:
        """By content, since a model's file may have been trained anew."""
        own = self.prediction.model if self.prediction else None
        # The shipped model is built for the sequences at hand, and has no file.
        return own is model or bool(own and own.shipped) or _content(own) == _content(model)

    def charts(self) -> tuple[Chart, ...]:
        measured = self.measurement
        table = all_features(measured.features, synthetic=measured.synthetic)
        if self.prediction:
            return (*patient_charts(self.prediction), table)
        slices = outline_slices(measured)  # type: ignore[arg-type]
        return (table, replace(slices, synthetic=measured.synthetic)) if slices else (table,)

    def export(self, path: PathLike, patient: str) -> None:
        """One row, as `brainrad extract` writes it and `brainrad predict --table` reads it."""
        facts = {**self.measurement.diagnostics, "warnings": " ".join(self.measurement.warnings)}
        row = {"patient": patient, **self.clinical, **self.measurement.features}
        row |= {DIAGNOSTICS + name: value for name, value in facts.items()}
        stamp = stamp_columns(Stamp(self.recipe, self.measurement.synthetic), 1)
        save_sheet({name: [value] for name, value in row.items()} | stamp, path, overwrite=True)


@lru_cache(maxsize=4)
def _content(model: Model | None) -> object:
    return to_plain(model, pack)


def apply(study: Study, case: Case, *, model: Model | None, key: str, doubts: tuple[str, ...]) -> PatientResult:
    """Measure `case`, and apply the model that the panel lists under `key`."""
    if model:
        check_case(model, case)
    measurement = measure_for(model, case) if model else measure(case, study.recipe)
    measurement = replace(measurement, warnings=(*measurement.warnings, *doubts))
    return PatientResult(
        measurement=measurement,
        recipe=recipe_of(model) if model else study.recipe,
        fingerprint=fingerprint(case),
        model=key,
        clinical=case.clinical,
        prediction=predict_measured(model, measurement, case.clinical) if model else None,
    )
