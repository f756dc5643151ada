"""The charts of one prediction. They need only NumPy, and so do the plot views that draw them."""

from dataclasses import replace

import numpy as np

from brainrad.charts.chart import Bars, Cell, Chart, Plot, Series, Slices, Table
from brainrad.charts.colors import GRAY, class_colors
from brainrad.charts.nomogram import patient_nomogram
from brainrad.models.explain import Explanation, grouped
from brainrad.models.inputs import RATIO
from brainrad.models.prediction import Prediction
from brainrad.models.reference import Density
from brainrad.models.wording import MIN_LOG_ODDS_SHOWN, expected, readable, three_digits

_MAX_DENSITIES = 6
_MAX_BARS = 10
# A plot view's legend is opaque and sits at the top right.
_HEADROOM = 1.35


def patient_charts(prediction: Prediction) -> tuple[Chart, ...]:
    """List the nomogram and the densities, strongest first, then probabilities, reasons, features and outlines."""
    densities, table = density_plots(prediction), feature_table(prediction)
    # Only the table shows what is out of range, where the model keeps no density of it.
    outside = {f"density-{outlier.name}" for outlier in prediction.outliers}
    leads = bool(outside) and outside.isdisjoint(plot.key for plot in densities)
    charts = (
        table if leads else None,
        patient_nomogram(prediction),
        *densities,
        probability_bars(prediction),
        contribution_bars(prediction),
        None if leads else table,
        outline_slices(prediction),
    )
    return tuple(replace(chart, synthetic=prediction.synthetic) for chart in charts if chart)


def _ranked_inputs(prediction: Prediction) -> list[str]:
    """List the inputs that put the patient out of range, then the model's others by their weight in the call."""
    parts = prediction.explanation.contributions if prediction.explanation else prediction.model.used
    return list(dict.fromkeys([*(o.name for o in prediction.outliers), *(part.name for part in parts)]))


def density_plots(prediction: Prediction) -> tuple[Plot, ...]:
    """Plot the patient among the classes, for the inputs that weigh most or that are out of range."""
    # Among the classes of a model that does not apply, the patient would still seem to have a diagnosis.
    if any(objection.check != "range" for objection in prediction.objections):
        return ()
    reference = prediction.model.reference
    densities = {density.name: density for density in reference.densities} if reference else {}
    names = [outlier.name for outlier in prediction.outliers] if prediction.objections else _ranked_inputs(prediction)
    values = {name: prediction.features.get(name) for name in names if name in densities}
    plots = [_density(prediction, densities[name], float(v)) for name, v in values.items() if v is not None and v == v]
    return tuple(plots[:_MAX_DENSITIES])


def _density(prediction: Prediction, density: Density, value: float) -> Plot:
    model, top = prediction.model, float(density.values.max()) or 1.0
    colors = class_colors(list(model.classes))
    curves = (
        Series(name=label, x=density.grid, y=curve, color=colors[label])
        for label, curve in zip(model.classes, density.values, strict=True)
        if curve.any()
    )
    mark = Series(name="This patient", x=np.array([value, value]), y=np.array([0, 1.1 * top]), style="dashed")
    visible = density.grid[density.values.max(axis=0) >= density.values.max() / 200]
    low, high = min(float(visible[0]), value), max(float(visible[-1]), value)
    return Plot(
        key=f"density-{density.name}",
        title=f"{readable(density.name)}: {three_digits(value)}",
        caption="The patient among the smoothed distributions of each class.",
        x_title=readable(density.name) + (" (tumor / parenchyma)" if density.name.endswith(RATIO) else ""),
        y_title="Density",
        series=(*curves, mark),
        x_range=(low - 0.04 * (high - low), high + 0.04 * (high - low)),
        y_range=(0.0, _HEADROOM * top),
    )


def probability_bars(prediction: Prediction) -> Bars | None:
    """Chart the probabilities, likeliest first."""
    if prediction.probabilities is None:
        return None
    colors = class_colors(list(prediction.model.classes))
    labels = list(prediction.shown)
    spans = "; ".join(f"{label} {span}" for label in labels if (span := prediction.range_of(label)))
    return Bars(
        key="probabilities",
        title="Probabilities",
        caption=spans and f"With small changes of the outlines: {spans}.",
        value_title="Probability",
        names=tuple(prediction.model.classes[label] for label in labels),
        values=np.array(list(prediction.shown.values())),
        colors=tuple(colors[label] for label in labels),
    )


def contribution_bars(prediction: Prediction) -> Bars | None:
    """Chart what each feature, or each group of many, adds to the log odds."""
    why = prediction.shown_explanation and grouped(prediction.shown_explanation)
    if why is None or not why.contributions:
        return None
    colors = class_colors(list(prediction.model.classes))
    bars = [(readable(part.name), part.log_odds) for part in why.contributions]
    tints = [colors[why.first if value >= 0 else why.second] for _, value in bars]
    if len(bars) > _MAX_BARS:
        rest = bars[_MAX_BARS - 1 :]
        bars[_MAX_BARS - 1 :] = [(f"{len(rest)} others", sum(value for _, value in rest))]
        tints[_MAX_BARS - 1 :] = [GRAY]
    return Bars(
        key="contributions",
        title=f"For {why.first} against {why.second}",
        caption=_sum_in_words(why),
        value_title=f"Log odds (above 0 speaks for {why.first})",
        names=tuple(name for name, _ in bars),
        values=np.array([value for _, value in bars]),
        colors=tuple(tints),
    )


def _sum_in_words(why: Explanation) -> str:
    start, added = why.start.log_odds, sum(part.log_odds for part in why.contributions)
    return (
        f"A patient midway between {why.first} and {why.second} has log odds of {start:.2f} for {why.first}."
        f" The features add {added:.2f}, which makes this patient's {start + added:.2f}."
    )


def feature_table(prediction: Prediction) -> Table:
    """Tabulate the inputs that matter, with the two means behind each ratio."""
    names, values, why = _ranked_inputs(prediction), prediction.features, prediction.shown_explanation
    columns: dict[str, list[Cell]] = {"Feature": list(map(readable, names)), "Value": list(map(values.get, names))}
    for region in ("Tumor", "Parenchyma"):
        means = [values.get(n.replace(RATIO, f"_{region}")) if n.endswith(RATIO) else None for n in names]
        if any(mean is not None for mean in means):
            columns[f"{region} mean"] = list(means)
    if why:
        columns |= _reason_columns(why)
    if prediction.outliers:
        usual = {outlier.name: expected(outlier) for outlier in prediction.outliers}
        columns["Expected"] = list(map(usual.get, names))
    title = "Intensity ratios" if all(name.endswith(RATIO) for name in names) else "Features"
    rows = tuple(zip(*columns.values(), strict=True))
    return Table(
        key="features", title=title, caption=_sum_in_words(why) if why else "", columns=tuple(columns), rows=rows
    )


def group_table(prediction: Prediction) -> Table | None:
    """Tabulate the groups of features, where there are too many to read one by one."""
    why = prediction.shown_explanation
    if why is None or (groups := grouped(why)) is why:
        return None
    columns = {"Features": [readable(part.name) for part in groups.contributions], **_reason_columns(groups)}
    rows = tuple(zip(*columns.values(), strict=True))
    return Table(key="groups", title="Features by group", caption=_sum_in_words(why), columns=tuple(columns), rows=rows)


def _reason_columns(why: Explanation) -> dict[str, list[Cell]]:
    sides: list[Cell] = [
        None if abs(part.log_odds) < MIN_LOG_ODDS_SHOWN else why.first if part.log_odds > 0 else why.second
        for part in why.contributions
    ]
    return {"Speaks for": sides, "Log odds": [part.log_odds for part in why.contributions]}


def outline_slices(prediction: Prediction) -> Slices | None:
    """Show what was measured, with one row of sequences for each region."""
    outlines = sorted(prediction.outlines, key=lambda outline: outline.region != "tumor")
    if not outlines:
        return None
    return Slices(
        key="outlines",
        title="What was measured",
        caption="Axial, with the patient's right on the left.",
        outlines=tuple(outlines),
        labels=tuple(
            f"{o.sequence} {o.region}" + (f"\nmoved {o.moved_mm:.0f} mm" if o.moved_mm else "") for o in outlines
        ),
        columns=len({outline.sequence for outline in outlines}) if len(outlines) > 6 else len(outlines),
    )
