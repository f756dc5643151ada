from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from brainrad.papers.stability import describe_stability
from brainrad.report.describe.selection import frequency_charts, lasso_charts
from Testing.training.cohorts import LASSO_ONLY, search, study, table


@pytest.mark.parametrize("which", [LASSO_ONLY, study(name="csf-dissemination")], ids=["plain", "after mRMR"])
def test_at_the_chosen_penalty_the_path_shows_the_fitted_coefficients(which):
    run = search(table(features=60), which)
    (lasso,), (path, _) = run.fitter.lassos, lasso_charts(run)
    *curves, chosen = path.series
    shown = {one.name: one.y[one.x == chosen.x[0]].item() for one in curves if one.name != "Other features"}
    fitted = dict(zip((column.name for column in run.data.columns), lasso.weights, strict=True))
    assert len(shown) >= 2
    assert shown == pytest.approx({feature: fitted[feature] for feature in shown}, abs=0.02)


def test_frequencies_count_the_outer_folds_that_selected_each_feature():
    run = search(table(), repeats=2)
    bars, counts = frequency_charts(run)
    folds = [{run.data.columns[c].name for c in outer.split.selection.selected} for outer in run.nested.outer_folds]
    assert bars.values.tolist() == [10 * sum(name in fold for fold in folds) for name in bars.names]
    assert bars.values.tolist() == sorted(bars.values, reverse=True)
    assert sum(row[1] for row in counts.rows) == sum(map(len, folds))


def reread(*readers, unsteady=6):
    """The first features are drawn anew in each reading."""
    source, rng = table(), np.random.default_rng(1)
    names = source.imaging[:unsteady]
    frames = [source.frame.assign(reader=r, **{name: rng.normal(size=60) for name in names}) for r in readers]
    return describe_stability(search(replace(source, frame=pd.concat(frames, ignore_index=True))))


def test_the_icc_filter_reports_what_it_kept_within_and_between_readers():
    found = reread("A", "A#2", "B")
    summary, each = found.sections[0].charts
    assert [(row[0], row[-1]) for row in summary.rows] == [("Between readers A, B", 18), ("Within reader A", 18)]
    assert [row[-1] for row in each.rows] == ["dropped"] * 6 + ["kept"] * 18
    assert found.metrics["icc"]["kept"] == 18


def test_with_one_reader_it_is_called_mask_stability():
    found = reread("main", "perturbed#1", "perturbed#2")
    assert found.sections[0].title == "Mask stability"
    assert "between readers, which was not measured" in found.evidence["robustness"]
    assert list(found.metrics) == ["mask_stability"]


def test_features_that_stay_without_passing_are_owned_up_to():
    assert "2 of 24 were kept. Only 0 of those passed" in reread("A", "B", unsteady=24).evidence["robustness"]


def test_with_one_reading_mask_stability_is_offered():
    assert "changes of the mask" in describe_stability(search(table())).sections[0].paragraphs[0]
