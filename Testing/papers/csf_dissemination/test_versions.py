"""Version 1 of the recipe measured SDs where version 2 measures variances. The two never meet unconverted."""

from dataclasses import replace

import numpy as np
import pytest

import brainrad
from brainrad.models.wording import published_line
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.published_rad_score import KEY
from brainrad.tables.write import write_table
from Testing.papers.csf_dissemination.children import children, train
from Testing.released.stored import HERE, unpacked


def as_measured_today(table):
    squares = {name: table.frame[name] ** 2 for name in table.imaging if name.endswith("_SD")}
    return replace(table, frame=table.frame.assign(**squares), recipe=CSF_DISSEMINATION.recipe)


@pytest.fixture(scope="module")
def old():
    return replace(
        brainrad.read_table(children(40, clinical=False)), recipe=replace(CSF_DISSEMINATION.recipe, version=1)
    )


def test_a_recipe_without_directional_features_is_the_same_in_both():
    assert replace(GBM_VS_MET.recipe, version=1) == GBM_VS_MET.recipe
    assert replace(CSF_DISSEMINATION.recipe, version=1) != CSF_DISSEMINATION.recipe


def test_a_released_model_gives_the_same_on_a_table_of_today_and_says_that_its_published_score_is_off(tmp_path):
    table = brainrad.read_table(unpacked("csf-dissemination/table.csv", tmp_path))
    model = HERE / "csf-dissemination" / "model.brainrad"
    then, now = (brainrad.predict_table(model, one) for one in (table, as_measured_today(table)))
    for one, other in zip(then, now, strict=True):
        assert other.probabilities == pytest.approx(one.probabilities)
        assert other.published.score == pytest.approx(one.published.score)
    assert "Train the model again" in published_line(then[0])


def test_tables_of_both_versions_are_stacked_as_variances(old, tmp_path):
    new = as_measured_today(old)
    write_table(replace(old, frame=old.frame[:20]), tmp_path / "old.csv")
    write_table(replace(new, frame=new.frame[20:]), tmp_path / "new.csv")
    both = brainrad.read_table(tmp_path / "old.csv", tmp_path / "new.csv")
    assert both.recipe == new.recipe
    assert both.frame[list(new.imaging)].to_numpy() == pytest.approx(new.frame[list(new.imaging)].to_numpy())


def test_the_published_score_of_an_old_table_is_that_of_variances(old):
    new = as_measured_today(old)
    expected = [row[1] for row in brainrad.rank_table(new).rows]
    assert [row[1] for row in brainrad.rank_table(old).rows] == pytest.approx(expected)
    model = train(old).model
    for table in (old, new):
        predictions = brainrad.predict_table(model, table)
        scored = np.array([one.probabilities is not None for one in predictions])
        found = [one.extras[KEY].score for one in np.array(predictions)[scored]]
        assert found == pytest.approx(np.array(expected)[scored])
    assert "again" not in published_line(predictions[0])
