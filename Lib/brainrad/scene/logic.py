"""A module's logic, for the Python console and for scripts.

Slicer loads this at start-up, so each method imports what it needs.
"""

from __future__ import annotations

import logging
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.progress import Progress, no_progress

if TYPE_CHECKING:
    from brainrad.charts.chart import Chart
    from brainrad.core.case import Case
    from brainrad.models.model import Model
    from brainrad.models.prediction import Prediction
    from brainrad.scene.jobs import RunFolder

_log = logging.getLogger("brainrad")


class StudyLogic:
    """`**inputs` are those of `console.console_inputs`, and `**options` those of the command, with _ for -."""

    study_name: str

    def __init__(self, scene: Any = None) -> None:
        from brainrad.scene.outputs import Outputs
        from brainrad.studies.catalog import find_study

        self.scene = slicer.mrmlScene if scene is None else scene
        self.study = find_study(self.study_name)
        self.outputs = Outputs(self.scene, self.study)

    def sample(self, label: str | None = None, seed: int = 1) -> dict[str, Any]:
        """Add a phantom patient to the scene, and return them as inputs for `features` and `predict`."""
        from brainrad.scene.patients import add_phantom

        inputs = add_phantom(self.scene, self.study, label, seed)
        return {"volumes": inputs.volumes, "segmentation": inputs.segmentations[0], "clinical": inputs.clinical}

    def features(self, **inputs: Any) -> dict[str, float]:
        """The features that `brainrad extract` writes for this patient. Warnings go to the log."""
        from brainrad.features.row import measure

        case, warnings = self._case(inputs)
        measurement = measure(case, self.study.recipe)
        for warning in (*measurement.warnings, *warnings):
            _log.warning("%s", warning)
        return dict(measurement.features)

    def predict(self, *, model: Model | PathLike | None = None, ranges: bool = False, **inputs: Any) -> Prediction:
        """Apply a model file, or the shipped model. `ranges` also tries small changes of the outlines."""
        from brainrad.models.model import Model
        from brainrad.studies.patient import predict, with_ranges
        from brainrad.studies.shipped import load_model

        model = model if isinstance(model, Model) else load_model(model or self.study.name)
        self.check_model(model)
        case, warnings = self._case(inputs)
        prediction = predict(model, case)
        prediction = replace(prediction, warnings=(*prediction.warnings, *warnings))
        return with_ranges(prediction, case) if ranges else prediction

    def check_model(self, model: Model) -> None:
        if model.study != self.study.name:
            raise InputError(f"That model is for {model.study}, and this module is for {self.study.name}.")

    def show(self, result: Prediction | Chart, chart: str | None = None) -> Any:
        """Show a chart, or a prediction's chart of that key (by default its first), and return the node.

        A prediction replaces the nodes of the one before.
        """
        from brainrad.charts.patient import patient_charts
        from brainrad.models.prediction import Prediction
        from brainrad.scene.outputs import ALL_FEATURES, PATIENT, all_features
        from brainrad.scene.plots import is_plottable

        if not isinstance(result, Prediction):
            return self.outputs.show(f"run/{result.key}", result)
        charts = {one.key: one for one in patient_charts(result)}
        key = chart or next((key for key in charts if is_plottable(charts[key])), "features")
        if key not in charts:
            raise InputError(f"This prediction has no chart {key!r}. Choose from {', '.join(charts)}.")
        self.outputs.remove(PATIENT)
        self.outputs.add(ALL_FEATURES, all_features(result.features, synthetic=result.synthetic))
        return self.outputs.show(PATIENT + key, charts[key])

    def extract(
        self, cohort: Any, *, out: PathLike, labels: Any = None, progress: Progress = no_progress, **options: object
    ) -> Path:
        """Measure a folder, a spreadsheet of paths or a table node into the table `out`. Who is left out is logged."""
        from brainrad.scene.jobs import as_file

        with tempfile.TemporaryDirectory() as folder:
            options["labels"] = labels and as_file(labels, folder)
            return self._run("extract", self.study.name, [cohort], out, progress, options)

    def train(self, *tables: Any, out: PathLike, progress: Progress = no_progress, **options: object) -> RunFolder:
        """Train and validate on feature tables, which are files or table nodes."""
        from brainrad.scene.jobs import RunFolder

        return RunFolder(self._run("train", self.study.name, list(tables), out, progress, options))

    def validate(
        self,
        table: Any,
        *,
        out: PathLike,
        model: PathLike | None = None,
        progress: Progress = no_progress,
        **options: object,
    ) -> RunFolder:
        """Test a model file, or the shipped model, on patients that it has not seen."""
        from brainrad.scene.jobs import RunFolder

        return RunFolder(self._run("validate", model or self.study.name, [table], out, progress, options))

    def _case(self, arguments: dict[str, Any]) -> tuple[Case, tuple[str, ...]]:
        from brainrad.scene.inputs import console_inputs, reference_volume_warnings, to_case

        inputs = console_inputs(self.study, **arguments)
        return to_case(self.study, inputs), reference_volume_warnings(self.study, inputs)

    def _run(
        self,
        name: str,
        first: PathLike,
        sources: list[Any],
        out: PathLike,
        progress: Progress,
        options: dict[str, object],
    ) -> Path:
        from brainrad.scene.jobs import as_file, command
        from brainrad.scene.worker import Worker, is_warning

        out = Path(out).absolute()
        with tempfile.TemporaryDirectory() as folder:
            worker = Worker(command(name, first, *(as_file(one, folder) for one in sources), out=out, **options))
            worker.wait(progress)
        worker.check()
        for line in worker.messages:
            _log.log(logging.WARNING if is_warning(line) else logging.INFO, "%s", line)
        return out
