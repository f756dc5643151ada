"""One patient's prediction on one printable page."""

from dataclasses import replace
from datetime import date

from brainrad.charts.chart import Panels
from brainrad.charts.colors import class_colors
from brainrad.charts.nomogram import patient_nomogram
from brainrad.charts.patient import density_plots, feature_table, group_table, outline_slices
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike, new_file
from brainrad.models.prediction import Prediction
from brainrad.models.wording import class_name, model_facts, plausible_line, published_line
from brainrad.report.page import render

_MAX_FEATURES = 6
_MAX_DENSITIES = 3


def write_patient_report(prediction: Prediction, path: PathLike, *, overwrite: bool = False) -> None:
    """Write one HTML file that needs no network. Set `prediction.patient` to have it name the patient."""
    check_report_name(path)
    page = patient_page(prediction)
    with new_file(path, overwrite=overwrite) as staged:
        staged.write_text(page, encoding="utf-8")


def check_report_name(path: PathLike) -> None:
    """Refuse a name that a browser would not open as a page."""
    if not str(path).lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {path} must end in .html. A browser prints it to PDF.")


def patient_page(prediction: Prediction) -> str:
    """Render the report as HTML."""
    model, table = prediction.model, feature_table(prediction)
    colors, facts = class_colors(list(model.classes)), model_facts(model)
    bars = [
        {
            "name": class_name(model, label),
            "percent": prediction.percent_of(label),
            "width": round(100 * p, 1),
            "color": colors[label],
            "span": prediction.range_of(label),
        }
        for label, p in prediction.shown.items()
    ]
    if groups := group_table(prediction):
        table = groups
    if len(table.rows) > _MAX_FEATURES:
        caption = f"The {_MAX_FEATURES} that weigh most, of {len(table.rows)}. {table.caption}"
        table = replace(table, rows=table.rows[:_MAX_FEATURES], caption=caption)
    plots = tuple(replace(plot, title=plot.x_title) for plot in density_plots(prediction)[:_MAX_DENSITIES])
    densities = Panels(key="densities", title="The patient among the classes", plots=plots, columns=_MAX_DENSITIES)
    # The page has room for one of the two.
    figure = patient_nomogram(prediction) or (densities if plots else None)
    return render(
        "patient.html",
        title=facts.pop("Model"),
        synthetic=prediction.synthetic,
        prediction=prediction,
        date=date.today().isoformat(),
        bars=bars,
        plausible=plausible_line(prediction),
        published=published_line(prediction),
        beside=bool(prediction.nomogram) and len(prediction.outlines) == 1,
        pictures=[picture for picture in (outline_slices(prediction), figure) if picture],
        features=table,
        facts=facts,
    )
