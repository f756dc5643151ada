"""A module's logic, for the Python console and for scripts.

Slicer loads this at start-up, so each method imports what it needs.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.core.options import ExtractOptions, FitOptions, RegionOptions, TrainOptions, ValidateOptions
from brainrad.core.progress import Progress, no_progress
from brainrad.core.settings import takes
from brainrad.scene.turns import at_once

if TYPE_CHECKING:
    from brainrad.charts.chart import Chart
    from brainrad.cli.jobs import Job
    from brainrad.core.case import Case, Value
    from brainrad.models.model import Model
    from brainrad.models.prediction import Prediction
    from brainrad.models.prior import Prior
    from brainrad.scene.inputs import SegmentsBySequence
    from brainrad.scene.worker import RunFolder
    from brainrad.studies.study import Study

_log = logging.getLogger("brainrad")


class StudyLogic:
    """One study on the nodes of a scene. Its methods block until they are done, and raise BrainradError."""

    study_name: str

    def __init__(self, scene: Any = None, study: Study | PathLike | None = None) -> None:
        """`study` is a custom study or its file, in place of the module's own."""
        from brainrad.scene.outputs import Outputs
        from brainrad.studies.catalog import find_study

        self.scene = slicer.mrmlScene if scene is None else scene
        self.study = find_study(study or self.study_name)
        self.outputs = Outputs(self.scene, self.study)

    def sample(self, label: str | None = None, seed: int = 1) -> dict[str, Any]:
        """Add a phantom patient to the scene, and return them as inputs for `features` and `predict`."""
        from brainrad.samples.patients import phantom_patient
        from brainrad.scene.patients import add_phantom

        inputs = at_once(add_phantom(self.scene, self.study, phantom_patient(self.study, label, seed)))
        return {"volumes": inputs.volumes, "segmentation": inputs.segmentations[0], "clinical": inputs.clinical}

    @takes(RegionOptions)
    def features(
        self,
        *,
        volumes: Mapping[str, Any],
        segmentation: Any,
        tumor: SegmentsBySequence = None,
        parenchyma: SegmentsBySequence = None,
        clinical: Mapping[str, Value] | None = None,
        **options: Any,
    ) -> dict[str, float]:
        """Measure one patient, and return the features by name, as ``brainrad.extract`` writes them.

        The nodes are given as for `predict`, and are not changed. Warnings go to the log.

        Parameters
        ----------
        **options

        Examples
        --------
        >>> features = logic.features(volumes={"T1CE": volume}, segmentation=node, tumor="1,4")
        """
        from brainrad.features.row import measure
        from brainrad.studies.shipped import with_named_regions

        case, warnings = self._case(
            volumes=volumes, segmentation=segmentation, tumor=tumor, parenchyma=parenchyma, clinical=clinical, **options
        )
        measurement = measure(case, with_named_regions(self.study, self.study.recipe, case.options.regions or ()))
        for warning in (*measurement.warnings, *warnings):
            _log.warning("%s", warning)
        return dict(measurement.features)

    @takes(RegionOptions)
    def predict(
        self,
        *,
        volumes: Mapping[str, Any],
        segmentation: Any,
        tumor: SegmentsBySequence = None,
        parenchyma: SegmentsBySequence = None,
        clinical: Mapping[str, Value] | None = None,
        model: Model | PathLike | None = None,
        ranges: bool | None = None,
        prior: Prior | None = None,
        **options: Any,
    ) -> Prediction:
        """Measure one patient as a model's training patients were measured, and apply the model.

        Parameters
        ----------
        volumes
            A volume node for each sequence, such as ``{"T2": node}``.
        segmentation
            A segmentation node, or a dict of them by sequence, in which None serves all other sequences.
        tumor, parenchyma
            A segment's name, ID or label value, or several; or a dict of those by sequence. By default, the
            segment that is named for the region.
        clinical
            Clinical values by name, such as ``{"age": 4.5}``.
        model
            A model or its file. By default, the model that ships with this module.
        ranges
            Whether to try small changes of the outlines too. By default, only where that is quick.
        prior
            Each class's share of your patients, such as ``{"MB": 0.4}``. A share of 0 rules the class out.
        **options

        Returns
        -------
        Prediction
            The probabilities, the verdict, the warnings and the features.

        Examples
        --------
        >>> prediction = logic.predict(**logic.sample())
        >>> logic.show(prediction)
        """
        from brainrad.studies.patient import predict
        from brainrad.studies.shipped import load_model

        model = load_model(model or self.study.name)
        self.check_model(model)
        case, warnings = self._case(
            volumes=volumes, segmentation=segmentation, tumor=tumor, parenchyma=parenchyma, clinical=clinical, **options
        )
        prediction = predict(model, case, ranges=ranges, prior=prior)
        return replace(prediction, warnings=(*prediction.warnings, *warnings))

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

    @takes(ExtractOptions)
    def extract(
        self, cohort: Any, *, out: PathLike, labels: Any = None, progress: Progress = no_progress, **options: Any
    ) -> Path:
        """Run ``brainrad.extract`` for this study, and return the path `out`. Who is left out goes to the log.

        `cohort` and `labels` may be table nodes too.

        Parameters
        ----------
        **options
        """
        from brainrad.cli.jobs import ExtractJob
        from brainrad.scene.worker import find_cohort_in_scene, table_source

        out = Path(out).absolute()
        checked = ExtractOptions.from_keywords({"out": out, **options})
        found = find_cohort_in_scene(
            self.study, table_source(cohort), table_source(labels) if labels else None, checked
        )
        _run(ExtractJob(study=self.study, cohort=found, options=checked), progress)
        return out

    @takes(TrainOptions)
    def train(self, *tables: Any, out: PathLike, progress: Progress = no_progress, **options: Any) -> RunFolder:
        """Run ``brainrad.train`` for this study, on files or table nodes.

        Returns the folder `out`, with its `model`, `report`, `metrics` and `charts`.

        Parameters
        ----------
        **options
        """
        from brainrad.cli.jobs import TrainJob
        from brainrad.scene.worker import table_source

        checked = TrainOptions.from_keywords({"out": Path(out).absolute(), **options})
        return _run(TrainJob(study=self.study, tables=tuple(map(table_source, tables)), options=checked), progress)

    @takes(ValidateOptions)
    def validate(
        self,
        table: Any,
        *,
        out: PathLike,
        model: PathLike | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> RunFolder:
        """Run ``brainrad.validate`` on a file or a table node, by default with the shipped model.

        Returns the folder `out`, with its `report`, `metrics` and `charts`.

        Parameters
        ----------
        **options
        """
        from brainrad.cli.jobs import ValidateJob
        from brainrad.scene.worker import table_source

        checked = ValidateOptions.from_keywords({"out": Path(out).absolute(), **options})
        job = ValidateJob(model=str(model or self.study.name), table=table_source(table), options=checked)
        return _run(job, progress)

    @takes(FitOptions)
    def recalibrate(
        self,
        table: Any,
        *,
        out: PathLike,
        model: PathLike | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> RunFolder:
        """Run ``brainrad.recalibrate``, with the arguments of `validate`. The folder also has the new `model`.

        Parameters
        ----------
        **options
        """
        from brainrad.cli.jobs import RecalibrateJob
        from brainrad.scene.worker import table_source

        checked = FitOptions.from_keywords({"out": Path(out).absolute(), **options})
        job = RecalibrateJob(model=str(model or self.study.name), table=table_source(table), options=checked)
        return _run(job, progress)

    def _case(self, **arguments: Any) -> tuple[Case, tuple[str, ...]]:
        from brainrad.scene.inputs import console_inputs, reference_volume_warnings, to_case

        inputs = console_inputs(self.study, **arguments)
        return to_case(self.study, inputs), reference_volume_warnings(self.study, inputs)


def _run(job: Job, progress: Progress) -> RunFolder:
    from brainrad.scene.worker import RunFolder, Worker

    worker = Worker(job)
    worker.wait(progress)
    for message in worker.messages:
        _log.log(logging.WARNING if message.level == "warning" else logging.INFO, "%s", message.text)
    worker.check()
    return RunFolder(Path(str(job.options.out)))
