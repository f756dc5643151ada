import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainrad.core.errors import LimitError, OutputError, explain_lack_of_memory
from brainrad.core.files import MANIFEST, OutputFolder, check_output, new_file
from brainrad.core.text import as_cell, from_cell


def write(folder, files, **options):
    with OutputFolder(folder, **options).filling() as stage:
        put(stage, files)


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("earlier")
    with pytest.raises(OutputError, match="No space"), new_file(tmp_path / "a", overwrite=True) as path:
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "earlier")]


def test_of_two_runs_into_one_folder_the_later_is_refused(tmp_path):
    with pytest.raises(OutputError, match="already exists"), OutputFolder(tmp_path / "run").filling() as slow:
        (slow / "a").write_text("slow")
        with OutputFolder(tmp_path / "run").filling() as fast:
            (fast / "a").write_text("fast")
    assert (tmp_path / "run" / "a").read_text() == "fast"


def test_overwriting_replaces_the_earlier_run_and_keeps_all_that_is_the_users(tmp_path):
    write(tmp_path, {"a": "old", "model": "old", "figures/b": "old", "figures/edited": "old", "gone/c": "old"})
    mine = {"mine": "mine", "figures/mine": "mine", "figures/edited": "mine"}
    put(tmp_path, mine)
    write(tmp_path, {"a": "new", "figures/d": "new"}, overwrite=True)
    assert contents(tmp_path) == {"a": "new", "figures/d": "new", "model": "old", **mine}
    assert not (tmp_path / "gone").exists()


def test_a_file_of_the_users_under_one_of_our_names_is_never_replaced(tmp_path):
    put(tmp_path, {"tables/a": "mine"})
    with pytest.raises(OutputError, match="replace tables/a"):
        OutputFolder(tmp_path, overwrite=True).check(["tables/a"])
    with pytest.raises(OutputError, match="replace tables/a"):
        write(tmp_path, {"b": "new", "tables/a": "new"}, overwrite=True)
    assert contents(tmp_path) == {"tables/a": "mine"}


def test_no_output_replaces_or_removes_an_input_under_any_name(tmp_path):
    run = tmp_path / "run"
    write(run, {"a": "old", "tables/b": "old"})
    os.link(run / "a", tmp_path / "link")
    with pytest.raises(OutputError, match="one of the inputs"):
        check_output(run / "a", overwrite=True, inputs=[None, tmp_path / "link"])
    with pytest.raises(OutputError, match="one of the inputs"):
        write(run, {"a": "new"}, overwrite=True, inputs=(str(run / "tables" / ".." / "a"),))
    write(run, {"a": "new"}, overwrite=True, inputs=(run / "tables" / "b",))
    assert contents(run) == {"a": "new", "tables/b": "old"}


def test_a_manifest_reaches_nothing_outside_its_folder(tmp_path):
    write(tmp_path / "other", {"a": "kept"})
    checksum = OutputFolder(tmp_path / "other").earlier_files()["a"]
    put(tmp_path / "run", {MANIFEST: json.dumps({"../other/a": checksum, str(tmp_path / "other" / "a"): checksum})})
    write(tmp_path / "run", {"b": "new"}, overwrite=True)
    assert contents(tmp_path) == {"other/a": "kept", "run/b": "new"}


def test_a_folder_with_only_the_finders_file_is_empty(tmp_path):
    put(tmp_path, {".DS_Store": "finder"})
    write(tmp_path, {"a": "new"})
    assert contents(tmp_path) == {".DS_Store": "finder", "a": "new"}


def test_a_destination_that_cannot_be_written_is_found_at_once_and_the_probe_leaves_nothing(tmp_path, monkeypatch):
    check_output(tmp_path / "new" / "table.csv")
    OutputFolder(tmp_path / "new" / "run").check()
    assert not list(tmp_path.iterdir())
    tries = []

    def denied(path, *arguments, **options):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(OutputError, match="denied"):
        check_output(tmp_path / "table.csv")
    with pytest.raises(OutputError, match="denied"):
        OutputFolder(tmp_path / "run").check()
    assert len(tries) == 2


@pytest.mark.parametrize("exists", [False, True])
def test_the_next_run_clears_what_a_killed_run_left_and_not_what_a_living_one_is_writing(tmp_path, exists):
    script = (
        "import sys, pathlib; from brainrad.core.files import OutputFolder\n"
        "with OutputFolder(pathlib.Path(sys.argv[1])).filling() as stage:\n"
        "    (stage / 'rows').write_text('half'); print(flush=True); input()"
    )
    if exists:
        (tmp_path / "run").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "run"], **pipes) as run:
        run.stdout.readline()
        write(tmp_path / "run", {"a": "first"})
        assert list(tmp_path.rglob("rows"))
        run.kill()
    write(tmp_path / "run", {"a": "second"}, overwrite=True)
    assert contents(tmp_path) == {"run/a": "second"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_private_files_and_folders_of_a_run_stay_private(tmp_path):
    files = {"a": "text", "tables/b": "text"}
    write(tmp_path, files)
    modes = {"a": 0o600, "tables": 0o700, "tables/b": 0o640}
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    write(tmp_path, files, overwrite=True)
    assert {name: (tmp_path / name).stat().st_mode & 0o777 for name in modes} == modes


@given(st.text(alphabet="='+-@a1 "))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    assert not as_cell(text).startswith(("=", "+", "-", "@"))
    assert from_cell(as_cell(text)) == text


def test_a_file_that_cannot_be_replaced_leaves_the_whole_earlier_run(tmp_path, monkeypatch):
    write(tmp_path, {"a": "old", "b": "old"})
    rename = Path.replace

    def as_if_b_were_open_in_excel(source, target):
        if source == tmp_path / "b":
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", as_if_b_were_open_in_excel)
    with pytest.raises(OutputError, match="denied"), OutputFolder(tmp_path, overwrite=True).filling() as folder:
        for name in "ab":
            (folder / name).write_text("new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_an_empty_folder_is_filled_from_inside_since_it_may_be_a_disk_of_its_own(tmp_path):
    with OutputFolder(tmp_path).filling() as folder:
        assert folder.is_relative_to(tmp_path)
        (folder / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new"}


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
