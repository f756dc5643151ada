import errno

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainrad.core.errors import OutputError
from brainrad.core.files import new_file, new_folder
from brainrad.core.text import as_cell, from_cell


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("earlier")
    with pytest.raises(OutputError, match="No space"), new_file(tmp_path / "a", overwrite=True) as path:
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "earlier")]


def test_of_two_runs_into_one_folder_the_later_is_refused(tmp_path):
    with pytest.raises(OutputError, match="already exists"), new_folder(tmp_path / "run") as slow:
        (slow / "a").write_text("slow")
        with new_folder(tmp_path / "run") as fast:
            (fast / "a").write_text("fast")
    assert (tmp_path / "run" / "a").read_text() == "fast"


def test_overwriting_a_folder_keeps_the_users_other_files(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "mine").write_text("mine")
    with new_folder(tmp_path, overwrite=True) as folder:
        (folder / "a").write_text("new")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a": "new", "mine": "mine"}


@given(st.text(alphabet="='+-@a1 "))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    assert not as_cell(text).startswith(("=", "+", "-", "@"))
    assert from_cell(as_cell(text)) == text
