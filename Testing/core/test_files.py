import errno
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainrad.core.errors import LimitError, OutputError, explain_lack_of_memory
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


def test_a_file_that_cannot_be_replaced_leaves_the_whole_earlier_run(tmp_path, monkeypatch):
    rename = Path.rename

    def as_if_b_were_open_in_excel(source, target):
        if source == tmp_path / "b":
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", as_if_b_were_open_in_excel)
    for name in "ab":
        (tmp_path / name).write_text("old")
    with pytest.raises(OutputError, match="denied"), new_folder(tmp_path, overwrite=True) as folder:
        for name in "ab":
            (folder / name).write_text("new")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_an_empty_folder_is_filled_from_inside_since_it_may_be_a_disk_of_its_own(tmp_path):
    with new_folder(tmp_path) as folder:
        assert folder.is_relative_to(tmp_path)
        (folder / "a").write_text("new")
    assert [p.name for p in tmp_path.iterdir()] == ["a"]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (tmp_path / "a").touch(0o600)
    mode = (tmp_path / "a").stat().st_mode
    with new_file(tmp_path / "a", overwrite=True) as path:
        path.write_text("new")
    assert (tmp_path / "a").stat().st_mode == mode


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("std::bad_alloc")])
def test_a_lack_of_memory_is_named(error):
    with pytest.raises(LimitError, match="not enough memory"), explain_lack_of_memory():
        raise error
