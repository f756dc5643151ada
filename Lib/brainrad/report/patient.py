"""One patient's prediction on one printable page."""

from dataclasses import replace
from datetime import date

from brainrad.charts.colors import class_colors
from brainrad.charts.patient import contribution_bars, density_plots, feature_table, outline_slices
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike, new_file
from brainrad.models.prediction import Prediction
from brainrad.models.wording import class_name, model_facts, percent, span, sure_lines
from brainrad.report.page import render

_MOST_FEATURES = 6
# The characters of running text that fit on the page at full size.
_ROOM = 1500


def write_patient_report(prediction: Prediction, path: PathLike, *, overwrite: bool = False) -> None:
    """Write one HTML file that needs no network. Set `prediction.patient` to have it name the patient."""
    check_report_name(path)
    page = patient_page(prediction)
    with new_file(path, overwrite=overwrite) as staged:
        staged.write_text(page, encoding="utf-8")


def check_report_name(path: PathLike) -> None:
    if not str(path).lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {path} must end in .html. A browser prints it to PDF.")


def patient_page(prediction: Prediction) -> str:
    model, table = prediction.model, feature_table(prediction)
    colors, facts, sure = class_colors(list(model.classes)), model_facts(model), sure_lines(prediction)
    bars = [
        {
            "name": class_name(model, label),
            "percent": percent(p),
            "width": round(100 * p, 1),
            "color": colors[label],
            "span": span(*prediction.ranges[label]) if prediction.ranges else "",
        }
        for label, p in sorted((prediction.probabilities or {}).items(), key=lambda item: -item[1])
    ]
    if len(table.rows) > _MOST_FEATURES:
        caption = f"The {_MOST_FEATURES} most telling of {len(table.rows)}."
        table = replace(table, rows=table.rows[:_MOST_FEATURES], caption=caption)
    pictures = [chart for chart in (contribution_bars(prediction), *density_plots(prediction)) if chart]
    # Nothing is ever left out to fit the page: with many warnings, it prints smaller.
    length = sum(len(text) + 60 for text in (*prediction.warnings, *sure)) + len(
        " ".join((*prediction.notes, *facts.values()))
    )
    return render(
        "patient.html",
        title=facts.pop("Model"),
        synthetic=prediction.synthetic,
        prediction=prediction,
        date=date.today().isoformat(),
        bars=bars,
        sure=sure,
        outlines=outline_slices(prediction),
        pictures=pictures[:2],
        features=table,
        facts=facts,
        zoom=round(min(1.0, (_ROOM / max(length, 1)) ** 0.25), 2),
    )
