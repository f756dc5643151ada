"""What differs on Windows: paths beyond ASCII, open files and quoting. Most of it must hold on every system."""

import os
import tempfile
import threading
from contextlib import nullcontext

import numpy as np
import pytest
import SimpleITK as sitk

import brainrad
from brainrad.core.errors import OutputError
from brainrad.core.files import OutputFolder, check_output, new_file
from brainrad.imaging.read import read_scan
from brainrad.report.command import _windows_word
from Testing.cohort.toys import write_patients, write_scan
from Testing.core.test_files import contents, write
from Testing.imaging.heads import head
from Testing.imaging.test_dicom import write_series

FOREIGN = "山田 Müller Ж"
only_windows = pytest.mark.skipif(os.name != "nt", reason="other systems replace a file that is open")


@pytest.fixture
def foreign_user(tmp_path, monkeypatch):
    """On Windows the temporary folder holds the user's name."""
    folder = tmp_path / f"{FOREIGN} Temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"])
def test_every_format_is_read_from_a_path_beyond_ascii(tmp_path, foreign_user, ending):
    write_scan(tmp_path / "plain" / f"t2{ending}", 0)
    expected = sitk.Hash(read_scan(tmp_path / "plain" / f"t2{ending}").image)
    folder = (tmp_path / "plain").rename(tmp_path / FOREIGN)
    path = (folder / f"t2{ending}").rename(folder / f"{FOREIGN}{ending}")
    assert sitk.Hash(read_scan(path).image) == expected


def test_dicom_is_read_from_a_path_beyond_ascii(tmp_path, foreign_user):
    write_series(head("T2"), tmp_path / "plain")
    expected = sitk.Hash(read_scan(tmp_path / "plain").image)
    assert sitk.Hash(read_scan((tmp_path / "plain").rename(tmp_path / FOREIGN)).image) == expected


def test_workers_measure_a_cohort_beyond_ascii_and_leave_no_file_open(tmp_path, foreign_user):
    cohort = write_patients(tmp_path / "plain", 2)
    expected = brainrad.extract("gbm-vs-met", cohort, align="never", jobs=1)
    (cohort / "001").rename(cohort / FOREIGN)
    cohort = cohort.rename(tmp_path / FOREIGN)
    brainrad.extract("gbm-vs-met", cohort, align="never", jobs=2, out=cohort / f"{FOREIGN}.xlsx")
    table = brainrad.read_table(cohort / f"{FOREIGN}.xlsx")
    assert table.frame["patient"].tolist() == ["000", FOREIGN]
    np.testing.assert_allclose(table.frame[list(expected.imaging)], expected.frame[list(expected.imaging)])
    # Windows refuses to move a file that is open.
    for file in [file for file in cohort.rglob("*") if file.is_file()]:
        file.rename(file.with_name(f"moved {file.name}"))


@only_windows
def test_an_output_that_is_open_is_named_before_the_work(tmp_path):
    write(tmp_path, {"report.html": "old", "scores.csv": "old"})
    with open(tmp_path / "scores.csv"):
        with pytest.raises(OutputError, match=r"scores\.csv.*close it"):
            check_output(tmp_path / "scores.csv", overwrite=True)
        with pytest.raises(OutputError, match=r"scores\.csv.*close it"):
            OutputFolder(tmp_path, overwrite=True).check(["report.html", "scores.csv"])
        OutputFolder(tmp_path, overwrite=True).check(["report.html"])


def test_a_file_that_is_opened_during_the_work_leaves_one_whole_run(tmp_path):
    old, new = {"a": "old", "b": "old"}, {"a": "new", "b": "new"}
    write(tmp_path, old)
    refusal = pytest.raises(OutputError, match=r"\\b: .*close it") if os.name == "nt" else nullcontext()
    with open(tmp_path / "b"), refusal:
        write(tmp_path, new, overwrite=True)
    assert contents(tmp_path) == (old if os.name == "nt" else new)


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_saved(tmp_path):
    with new_file(tmp_path / "a") as staged:
        staged.write_text("new")
        threading.Timer(0.2, staged.open().close).start()
    assert contents(tmp_path) == {"a": "new"}


def test_replacing_a_read_only_file_leaves_no_copy_of_it(tmp_path):
    write(tmp_path, {"a": "old"})
    (tmp_path / "a").chmod(0o444)
    write(tmp_path, {"a": "new"}, overwrite=True)
    assert contents(tmp_path) == {"a": "new"}


@pytest.mark.parametrize(
    ("word", "quoted"),
    [(r"C:\data\t2.nii", r"C:\data\t2.nii"), (r"C:\O'Neil B\a", r'''"C:\O'Neil B\a"'''), ("$5 it's", "'$5 it''s'")],
)
def test_a_word_is_quoted_for_both_of_windows_shells_where_it_can_be(word, quoted):
    assert _windows_word(word) == quoted
