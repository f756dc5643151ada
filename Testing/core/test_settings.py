import argparse
import re
from pathlib import Path

import numpy as np
import pytest

from brainrad.cli import jobs
from brainrad.cli.options import add_options, options_from
from brainrad.cli.spelling import with_flags
from brainrad.core.errors import InputError
from brainrad.core.options import ExtractOptions, FeatureOptions, RegionOptions, TrainOptions, all_settings
from brainrad.tables.sheet import Sheet
from Testing.real_data import ROOT


def from_flags(options, *words):
    parser = argparse.ArgumentParser()
    add_options(parser, options)
    return options_from(parser.parse_args(words), options)


def test_flags_and_keywords_give_the_same_options():
    flags = ["--id", "MRN", "--no-cache", "--set", "label=GBM", "--set", "site=A", "--lesion", "0", "--drawn-on", "t2"]
    keywords = {"id_column": "MRN", "cache": False, "values": {"label": "GBM", "site": "A"}, "lesion": np.int64(0)}
    assert from_flags(ExtractOptions, *flags) == ExtractOptions(**keywords, drawn_on="T2")
    assert from_flags(FeatureOptions, "--spacing", "1,1,0") == FeatureOptions(spacing=np.array([1, 1, 0]))
    assert from_flags(TrainOptions) == TrainOptions()


def test_values_take_their_declared_type():
    options = ExtractOptions(out=Path("a.csv"), tumor_segment=[1, 4], parenchyma_segment=2, align="Never", jobs=None)
    assert options.given() == {"out": "a.csv", "tumor_segment": "1,4", "parenchyma_segment": "2", "align": "never"}
    assert options.part(RegionOptions) == RegionOptions(tumor_segment="1,4", parenchyma_segment="2", align="never")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"combatt": False}, "no option 'combatt'. Did you mean 'combat'"),
        ({"id": "MRN"}, "Did you mean 'id_column'"),
        ({"xyz": 1}, "The options are .*search, "),
        ({"combat": "no"}, "`combat` must be True or False"),
        ({"repeats": 0}, "`repeats` must be a whole number from 1"),
        ({"repeats": 1.5}, "`repeats` must be a whole number"),
        ({"search": "slow"}, "quick or full"),
        ({"label_column": {"a": 1}}, "must be text"),
    ],
)
def test_a_wrong_keyword_is_refused_by_name(keywords, message):
    with pytest.raises(InputError, match=message):
        TrainOptions.from_keywords(keywords)


def test_the_command_spells_a_setting_as_its_flag_and_leaves_other_text_alone():
    assert with_flags("Set `label_column` for `Doe`.") == "Set --label for `Doe`."


def test_the_library_names_no_flag_outside_the_command():
    flags = "|".join(re.escape(setting.flag) for setting in all_settings().values())
    library = ROOT / "Lib" / "brainrad"
    spelled_for_the_command = [*(library / "cli").iterdir(), library / "core/options.py", library / "report/command.py"]
    naming = [
        file.name
        for file in library.rglob("*.py")
        if file not in spelled_for_the_command and re.search(rf"(?:{flags})(?![\w-])", file.read_text(encoding="utf-8"))
    ]
    assert naming == []


def test_a_job_and_an_event_pass_through_json_unchanged():
    cells = Sheet("node", {"patient": ["007"], "x": ["1,5"]}, [2])
    job = jobs.TrainJob(study="s", tables=(Path("患者.csv"), cells), options=TrainOptions(positive="-ve", seed=3))
    assert jobs.to_json(job).isascii()
    back = jobs.job_from_json(jobs.to_json(job))
    assert (back.tables[0], back.tables[1].columns, back.options) == (job.tables[0], cells.columns, job.options)
    event = jobs.MessageEvent("warning", "two\nlines")
    assert "\n" not in jobs.to_json(event)
    assert jobs.event_from_json(jobs.to_json(event)) == event
