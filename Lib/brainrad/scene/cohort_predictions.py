"""Apply a model to every patient of a feature table, for the Cohort tab."""

from pathlib import Path

from brainrad.charts.chart import Table
from brainrad.core.notices import SYNTHETIC
from brainrad.core.options import ColumnOptions
from brainrad.models.model import Model
from brainrad.tables.save import WARNINGS, save_rows


def predict_to_file(model: Model, table: Path, columns: ColumnOptions, out: Path) -> Table:
    """Save one row per patient with the probabilities in full, and return those rows as they are to be shown."""
    from brainrad.tables.predict import predict_table  # These need the training packages.
    from brainrad.tables.read import read_table

    features = read_table(table, **columns.given())
    predictions = predict_table(model, features)
    synthetic = any(one.synthetic for one in predictions)
    # What was noticed in measuring a patient bears on their prediction too.
    noticed = features.frame.dropna(subset=WARNINGS) if WARNINGS in features.frame else None
    measured = {} if noticed is None else dict(zip(noticed["patient"], noticed[WARNINGS], strict=True))
    saved: list[tuple[object, ...]] = []
    shown = []
    for one in predictions:
        shares = [one.probabilities[label] if one.probabilities else None for label in model.classes]
        percents = [one.percent_of(label) if one.probabilities else "" for label in model.classes]
        warnings = " ".join(filter(None, [measured.get(one.patient), *one.warnings]))
        saved.append(
            (one.patient, one.call, *shares, one.verdict, f"{SYNTHETIC} {warnings}" if synthetic else warnings)
        )
        shown.append((str(one.patient), one.call or "None", *percents, one.verdict, warnings))
    gaps = ("",) * len(model.classes)
    for patient, reason in features.left_out.items():
        saved.append((patient, None, *gaps, "Not measured.", reason))
        shown.append((patient, "None", *gaps, "Not measured.", reason))
    save_rows([("patient", "call", *(f"p_{label}" for label in model.classes), "verdict", "warnings"), *saved], out)
    return Table(
        key="predictions",
        title="Predictions",
        columns=("Patient", "Call", *model.classes, "Verdict", "Warnings"),
        rows=tuple(shown),
        names_patients=True,
        synthetic=synthetic,
    )
