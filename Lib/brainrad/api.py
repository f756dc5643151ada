"""The public functions. Each imports what it needs when it is called, so that help() works on a bare Slicer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from brainrad.core.options import (
    ColumnOptions,
    ExtractOptions,
    FeatureOptions,
    FitOptions,
    RegionOptions,
    StudyOptions,
    TrainOptions,
    ValidateOptions,
)
from brainrad.core.packages import explain_missing_packages
from brainrad.core.progress import Progress, no_progress
from brainrad.core.settings import takes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from brainrad.charts.chart import Chart, Table
    from brainrad.core.case import Case
    from brainrad.core.files import PathLike
    from brainrad.imaging.read import Source as ImageSource
    from brainrad.models.model import Model
    from brainrad.models.prediction import Prediction
    from brainrad.models.prior import Prior
    from brainrad.report.result import Result
    from brainrad.studies.study import Study
    from brainrad.tables.read import Source as TableSource
    from brainrad.tables.table import FeatureTable


@takes(FeatureOptions)
def extract_features(image: ImageSource, mask: ImageSource, **options: Any) -> dict[str, float]:
    """Compute the PyRadiomics features of one image and mask, by default with PyRadiomics' own settings.

    Parameters
    ----------
    image, mask
        Files, a DICOM folder, SimpleITK images or, in Slicer, a volume node and a segmentation node.
    **options

    Returns
    -------
    The features, under PyRadiomics' names and in its order.

    Examples
    --------
    >>> features = brainrad.extract_features("t1ce.nii.gz", "seg.seg.nrrd", segment="Tumor", spacing=1)
    >>> features["original_glcm_Contrast"]
    """
    from brainrad.features import single

    return single.measure_image(*_from_nodes(image, mask), FeatureOptions.from_keywords(options))


@takes(FeatureOptions)
def extract_all_segments(image: ImageSource, mask: ImageSource, **options: Any) -> list[dict[str, str | float]]:
    """Compute the PyRadiomics features of each segment of a mask, as `extract_features` does for one.

    Parameters
    ----------
    image, mask
        Files, a DICOM folder, SimpleITK images or, in Slicer, a volume node and a segmentation node.
    **options

    Returns
    -------
    One row per segment: its name under "segment", and then its features. A segment that cannot be measured has the
    reason under "problem" in their place.

    Examples
    --------
    >>> rows = brainrad.extract_all_segments("t1ce.nii.gz", "seg.seg.nrrd", spacing=1)
    >>> [row["segment"] for row in rows]
    """
    from brainrad.features import single

    return single.measure_segments(*_from_nodes(image, mask), FeatureOptions.from_keywords(options))


def _from_nodes(image: Any, mask: Any) -> tuple[Any, Any]:
    if not (hasattr(image, "IsA") or hasattr(mask, "IsA")):
        return image, mask
    from brainrad.scene.features import from_nodes

    return from_nodes(image, mask)


def load_model(model: PathLike) -> Model:
    """Open a model.

    Parameters
    ----------
    model
        A .brainrad file, or the name of a study that ships a model, such as "posterior-fossa".

    Returns
    -------
    The Model.

    Examples
    --------
    >>> brainrad.load_model("posterior-fossa").classes
    """
    from brainrad.studies import shipped

    return shipped.load_model(model)


def predict(
    model: Model | PathLike, case: Case, *, ranges: bool | None = None, prior: Prior | None = None
) -> Prediction:
    """Measure one patient as the model's training patients were measured, and apply the model.

    Parameters
    ----------
    model
        A Model, or what `load_model` takes.
    case
        The patient, from `read_case`.
    ranges
        Also find how far each probability moves when the outlines change by about a millimeter. By default this
        is done where it is quick, which is for models on ratios.
    prior
        Each class's share of your patients, such as ``{"MB": 0.4}``. A share of 0 rules the class out.

    Returns
    -------
    A Prediction. Its probabilities are None where the model does not apply to the patient, and its verdict says why.

    Examples
    --------
    >>> case = brainrad.read_case({"T2": "t2.nii.gz", "ADC": "adc.nii.gz"}, "seg.seg.nrrd")
    >>> brainrad.predict("posterior-fossa", case).probabilities
    """
    from brainrad.studies import patient

    return patient.predict(model, case, ranges=ranges, prior=prior)


@explain_missing_packages()
def predict_table(
    model: Model | PathLike, table: TableSource, *, prior: Prior | None = None, accept: Sequence[str] = ()
) -> list[Prediction]:
    """Apply a model to each patient of a feature table.

    Parameters
    ----------
    model
        A Model, or what `load_model` takes.
    table
        A path, a pandas DataFrame or a FeatureTable.
    prior
        Each class's share of your patients, such as ``{"MB": 0.4}``. A share of 0 rules the class out.
    accept
        Checks to overrule for every patient: location, age, normal or acquisition.

    Returns
    -------
    One Prediction per patient, in the table's order. One who cannot be scored has the reason as the verdict.

    Examples
    --------
    >>> [(one.patient, one.call) for one in brainrad.predict_table("posterior-fossa", "features.csv")]
    """
    from brainrad.tables import predict

    return predict.predict_table(
        model, table, prior=prior, accept=RegionOptions.from_keywords({"accept": accept}).accept
    )


@takes(ColumnOptions)
@explain_missing_packages()
def read_table(*tables: TableSource, **options: Any) -> FeatureTable:
    """Read feature tables as one.

    Parameters
    ----------
    *tables
        CSV, TSV or xlsx files, or pandas DataFrames. Each may add patients, or columns for the same patients.
    **options

    Returns
    -------
    A FeatureTable, whose `frame` is a DataFrame.

    Examples
    --------
    >>> brainrad.read_table("features.csv").frame.head()
    """
    from brainrad.tables import read

    return read.read_table(*tables, **ColumnOptions.from_keywords(options).given())


@takes(StudyOptions)
@explain_missing_packages()
def custom_study(**options: Any) -> Study:
    """Describe a study of your own. With `out` it is also saved, as a small file that a colleague can use.

    Parameters
    ----------
    **options

    Returns
    -------
    The Study. `extract` and `train` take it, or its file, in place of a study's name.

    Examples
    --------
    >>> study = brainrad.custom_study(title="Grade", classes="low,high", sequences="T1CE,ADC", out="grade.json")
    """
    from brainrad.studies import custom

    return custom.custom_study(StudyOptions.from_keywords(options))


@takes(ExtractOptions)
@explain_missing_packages()
def extract(
    study: Study | PathLike, cohort: PathLike, *, progress: Progress = no_progress, **options: Any
) -> FeatureTable:
    """Measure a cohort into a feature table.

    Parameters
    ----------
    study
        The study's name, such as "gbm-vs-met", or a custom study or its file.
    cohort
        A folder of patients, or a spreadsheet of their files.
    progress
        Called with a stage's name, the steps done and the steps in all.
    **options

    Returns
    -------
    The FeatureTable. Its `left_out` gives the reason for each patient who could not be measured.

    Examples
    --------
    >>> table = brainrad.extract("posterior-fossa", "cohort", out="table.csv")
    >>> table.frame.shape, table.left_out
    """
    from brainrad.cohort.extract import extract_cohort
    from brainrad.cohort.find import find_cohort
    from brainrad.studies.catalog import find_study

    chosen = ExtractOptions.from_keywords(options)
    return extract_cohort(study, find_cohort(find_study(study), cohort, chosen), chosen, progress=progress)


@takes(TrainOptions)
@explain_missing_packages()
def train(study: Study | PathLike, *tables: TableSource, progress: Progress = no_progress, **options: Any) -> Result:
    """Train a model, and estimate its performance by nested cross-validation.

    Parameters
    ----------
    study
        The study's name, such as "gbm-vs-met", or a custom study or its file.
    *tables
        What `read_table` takes.
    progress
        Called with a stage's name, the steps done and the steps in all.
    **options

    Returns
    -------
    A Result, with the `model`, its `metrics` and its `charts`. With `out`, they and a report are also in that folder.

    Examples
    --------
    >>> result = brainrad.train("posterior-fossa", "features.csv", repeats=1)
    >>> result.metrics["estimate"]["auc"]
    """
    from brainrad.core.parallel import workers
    from brainrad.papers.catalog import paper_for
    from brainrad.report.command import reproducing_command
    from brainrad.report.describe.training_run import describe_training
    from brainrad.report.run_output import RunOutput
    from brainrad.report.study import write_run
    from brainrad.studies.catalog import find_study
    from brainrad.studies.custom import CUSTOM, save_study
    from brainrad.training.run import train_model

    chosen = TrainOptions.from_keywords(options)
    output, study = RunOutput.checked(chosen, (study, *tables)), find_study(study)
    study_file = "study.json" if study.name == CUSTOM.name and study != CUSTOM else None
    if output and study_file:
        output.check([study_file])
    table = read_table(*tables, **chosen.part(ColumnOptions).given())
    paper = paper_for(study.name)
    run = train_model(study, table, chosen, extras=paper.model_extras, progress=progress)
    result = describe_training(run, paper.describe_training(run, progress))
    if output:
        with workers(chosen.jobs, chosen.scheduler), output.filling() as folder:
            if study_file:
                save_study(study, folder / study_file)
            command = reproducing_command(chosen, study=study_file or study.name, tables=len(tables))
            write_run(result, folder, command=command, progress=progress)
    return result


@takes(ValidateOptions)
@explain_missing_packages()
def validate(
    model: Model | PathLike, table: TableSource, *, progress: Progress = no_progress, **options: Any
) -> Result:
    """Test a model on patients whom it has not seen. Nothing is fitted.

    Parameters
    ----------
    model
        A Model, or what `load_model` takes.
    table
        The patients' features and labels: a path, a pandas DataFrame or a FeatureTable.
    progress
        Called with a stage's name, the steps done and the steps in all.
    **options

    Returns
    -------
    A Result, with `metrics` and `charts`. With `out`, they and a report are also in that folder.

    Examples
    --------
    >>> brainrad.validate("posterior-fossa", "features.csv").opening
    """
    from brainrad.papers.catalog import paper_for
    from brainrad.report.command import reproducing_command
    from brainrad.report.describe.validation_run import describe_validation
    from brainrad.report.run_output import RunOutput
    from brainrad.report.study import write_run
    from brainrad.training.validation import validate_given

    chosen = ValidateOptions.from_keywords(options)
    output = RunOutput.checked(chosen, (model, table))
    run = validate_given(model, table, chosen)
    result = describe_validation(run, paper_for(run.model.study).describe_validation(run))
    if output:
        with output.filling() as folder:
            write_run(result, folder, command=reproducing_command(chosen), progress=progress)
    return result


@takes(FitOptions)
@explain_missing_packages()
def recalibrate(
    model: Model | PathLike, table: TableSource, *, progress: Progress = no_progress, **options: Any
) -> Result:
    """Adapt a model's probabilities and threshold to a local cohort, and cross-validate the result.

    Parameters
    ----------
    model
        A Model, or what `load_model` takes. It is left as it is.
    table
        The features and labels of patients whom it has not seen: a path, a pandas DataFrame or a FeatureTable.
    progress
        Called with a stage's name, the steps done and the steps in all.
    **options

    Returns
    -------
    A Result, with the new `model`, `metrics` and `charts`. With `out`, they and a report are also in that folder.

    Examples
    --------
    >>> local = brainrad.recalibrate("posterior-fossa", "all.csv").model
    """
    from brainrad.report.command import reproducing_command
    from brainrad.report.describe.recalibration_run import describe_recalibration
    from brainrad.report.run_output import RunOutput
    from brainrad.report.study import write_run
    from brainrad.training.recalibration import recalibrate_model
    from brainrad.training.validation import validate_given

    chosen = FitOptions.from_keywords(options)
    output = RunOutput.checked(chosen, (model, table))
    result = describe_recalibration(recalibrate_model(validate_given(model, table, chosen), chosen))
    if output:
        with output.filling() as folder:
            write_run(result, folder, command=reproducing_command(chosen), progress=progress)
    return result


@explain_missing_packages()
def evaluate(
    table: TableSource, *, label: str, scores: str | Sequence[str], positive: str | int | None = None
) -> dict[str, Any]:
    """Compute ROC and calibration statistics of scores from any model or reader.

    Parameters
    ----------
    table
        A path or a pandas DataFrame, with one row per patient.
    label
        The column of true classes, of which there are two.
    scores
        The columns of scores. Several are also compared.
    positive
        The class that a higher score speaks for.

    Returns
    -------
    What `brainrad evaluate --json` prints. A figure that is undefined is None.

    Examples
    --------
    >>> brainrad.evaluate("scores.csv", label="outcome", scores=["model", "reader"])["comparisons"]
    """
    from brainrad.training import evaluate

    return evaluate.evaluate(table, label=label, scores=scores, positive=positive)


@explain_missing_packages()
def rank_table(*tables: TableSource, id_column: str | None = None) -> Table:
    """Rank a cohort by the CSF paper's published rad-score, which needs no outcomes.

    Parameters
    ----------
    *tables
        Features from extracting "csf-dissemination", or an export of GE's Analysis Kit.
    id_column
        The column that names the patient.

    Returns
    -------
    A table whose `rows` hold each patient's score and percentile.

    Examples
    --------
    >>> brainrad.rank_table("csf.csv").rows
    """
    from brainrad.papers.csf_dissemination import ranks

    return ranks.rank_table(*tables, id_column=id_column)


@explain_missing_packages()
def draw(chart: Chart, ax: Axes | None = None, *, dark: bool = False, title: bool = True) -> Figure:
    """Draw a chart on ordinary matplotlib Axes, which you can restyle and save.

    Parameters
    ----------
    chart
        One of a Result's `charts`.
    ax
        The Axes to draw on. By default the chart gets a new Figure, at its printed size.
    dark
        Draw light on dark.
    title
        Show the title. A chart made from phantoms says so in either case.

    Returns
    -------
    The matplotlib Figure. A new one is unknown to pyplot, so it need not be closed. The plots of a grid are in
    `figure.axes[0].child_axes`.

    Examples
    --------
    >>> result = brainrad.validate("posterior-fossa", "features.csv")
    >>> figure = brainrad.draw(next(chart for chart in result.charts if chart.key == "roc"), title=False)
    >>> figure.axes[0].grid(False)
    >>> figure.savefig("roc.tiff", dpi=600, bbox_inches="tight")
    """
    from brainrad.charts import draw

    return draw.draw(chart, ax, dark=dark, title=title)
