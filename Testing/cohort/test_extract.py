import errno
import gzip
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import SimpleITK as sitk

from brainrad.charts.store import load_charts
from brainrad.cli.main import main
from brainrad.cohort import measure as measuring
from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.cohort.extract import extract_cohort
from brainrad.cohort.find import find_cohort
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.core.errors import OutputError, TableError
from brainrad.core.options import ExtractOptions
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.tables.read import read_table
from Testing.cohort.toys import write_mask, write_patients, write_scan
from Testing.imaging.test_dicom import write_series
from Testing.real_data import ROOT


@pytest.fixture
def cohort(tmp_path):
    return write_patients(tmp_path / "cohort", 2)


@pytest.fixture
def measured(monkeypatch):
    """The patients that were really measured, and not found in the cache."""
    patients, real = [], measuring._measure
    monkeypatch.setattr(
        measuring, "_measure", lambda case, task: patients.append(task.entry.patient) or real(case, task)
    )
    return patients


def run(cohort, study="gbm-vs-met", **options):
    options = ExtractOptions(**{"align": "never", "jobs": 1, "overwrite": True} | options)
    return extract_cohort(study, find_cohort(study, cohort, options), options)


def command(cohort, *options):
    return ["extract", "gbm-vs-met", str(cohort), "--align", "never", *map(str, options)]


def test_a_row_is_the_patients_measurement_with_their_label(cohort, tmp_path):
    (cohort / "labels.csv").write_text("patient;label;Age\n000;GBM;61,5\n001;MET;70\n")
    returned, saved = run(cohort, out=tmp_path / "t.csv"), read_table(tmp_path / "t.csv")
    case = read_case({"T2": cohort / "001/t2.nii.gz"}, cohort / "001/seg.nii.gz", align="never")
    assert saved.frame.loc[1, list(saved.imaging)].to_dict() == measure(case, GBM_VS_MET.recipe).features
    assert saved.frame[["patient", "label", "age"]].to_numpy().tolist() == [["000", "GBM", 61.5], ["001", "MET", 70]]
    assert (saved.recipe, saved.synthetic) == (GBM_VS_MET.recipe, False)
    pd.testing.assert_frame_equal(returned.frame, saved.frame)


def test_bad_cases_are_named_and_the_rest_go_on(tmp_path, capsys):
    cohort = write_patients(tmp_path / "cohort", 4)
    (cohort / "001/t2.nii.gz").write_bytes(b"junk")
    (cohort / "002/seg.nii.gz").unlink()
    assert main(command(cohort, "--out", tmp_path / "t.csv", "--jobs", 1)) == 3
    table, said = read_table(tmp_path / "t.csv"), capsys.readouterr().err
    assert (table.frame["patient"].tolist(), list(table.left_out)) == (["000", "003"], ["001", "002"])
    assert "Left out 002: No tumor mask" in said
    assert "t2.nii.gz is damaged" in table.left_out["001"]


def test_no_table_is_written_where_no_one_can_be_measured(cohort, tmp_path):
    with pytest.raises(TableError, match=r"000: .* has no segment 9"):
        run(cohort, out=tmp_path / "t.csv", tumor_segment=9)
    assert not (tmp_path / "t.csv").exists()


def test_a_dry_run_shows_the_matching_and_measures_nothing(cohort, tmp_path, capsys, measured):
    assert main(command(cohort, "--dry-run", "--out", tmp_path / "t.csv", "--set", "label=GBM")) == 0
    assert f"000: label GBM\n  T2          {Path('000/t2.nii.gz')} (by its name)\n" in capsys.readouterr().out
    assert (measured, os.listdir(tmp_path)) == ([], ["cohort"])


@pytest.mark.parametrize("name", ["cohort/000/t2.nii.gz/t.csv", "t.pdf", "earlier.csv"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(cohort, tmp_path, measured, name):
    (tmp_path / "earlier.csv").write_text("mine")
    with pytest.raises(OutputError):
        run(cohort, out=tmp_path / name, overwrite=False)
    assert not measured


def test_a_missing_sequence_is_empty_and_warned_of(cohort):
    write_scan(cohort / "000/flair.nii.gz", 5)
    frame = run(cohort).frame
    assert frame["FLAIR_original_glcm_Contrast"].isna().tolist() == [False, True]
    assert "There is no FLAIR" in frame["diagnostics_warnings"][1]


def test_a_dicom_series_gives_the_features_of_its_nifti_file(cohort):
    from_files = run(cohort)
    write_series(sitk.ReadImage(cohort / "000/t2.nii.gz"), cohort / "000/AX T2")
    (cohort / "000/t2.nii.gz").unlink()
    pd.testing.assert_frame_equal(run(cohort).frame, from_files.frame)


def test_each_patient_may_have_their_own_segment(cohort):
    write_mask(cohort / "001/seg.nii.gz", value=7)
    (cohort / "labels.csv").write_text("patient,label,tumor_segment\n000,GBM,\n001,MET,7\n")
    assert run(cohort, tumor_segment="1,4").frame["diagnostics_tumor_segments"].tolist() == ["1", "7"]


def test_segments_are_found_by_their_names(tmp_path):
    for patient, names in {"a": ("Tumour", "Normal"), "b": ("Tumor", "Segment_2")}.items():
        write_scan(tmp_path / patient / "t2.nii.gz", 0)
        write_mask(tmp_path / patient / "Segmentation.seg.nrrd", names=names)
    table = run(tmp_path, "posterior-fossa")
    assert table.frame["T2_Ratio"].tolist() == [pytest.approx(700 / 500, rel=0.02)]
    assert "no parenchyma region, and none can be placed" in table.left_out["b"]


def test_readings_and_changed_masks_follow_the_first_reading(cohort):
    write_mask(cohort / "000/seg_readerB.nii.gz", radius=5)
    frame = run(cohort, stability=True).frame.query("patient == '000'").set_index("reader")
    assert list(frame.index[:3]) == ["main", "B", "perturbed#1"]
    assert frame["T2_original_shape_VoxelVolume"][:2].tolist() == [257, 515]


def test_the_paper_recipe_travels_with_its_table(cohort):
    assert run(cohort, paper=True).recipe == GBM_VS_MET.paper_recipe


def test_a_parameter_file_is_kept_in_the_recipe(cohort, tmp_path):
    (params := tmp_path / "params.yaml").write_text("imageType:\n  Square: {}\nfeatureClass:\n  firstorder: [Mean]\n")
    table = run(cohort, params=params, out=tmp_path / "t.csv")
    assert table.imaging == ("T2_square_firstorder_Mean",)
    recipe = read_table(tmp_path / "t.csv").recipe
    assert (recipe.params, recipe.engine, recipe.parameters) == (params.read_text(), "builtin", table.recipe.parameters)
    assert "T2_gradient_glcm_Contrast" in run(cohort, filters="gradient").imaging


def test_the_contact_sheet_is_the_same_from_the_cache(cohort, tmp_path, measured):
    sheets = []
    for name in ("a.json", "b.json"):
        run(cohort, out=tmp_path / "t.csv", outlines=tmp_path / name)
        sheets.append((tmp_path / name).read_bytes())
    assert (sheets[0], len(measured)) == (sheets[1], 2)
    assert [label[:3] for label in load_charts(tmp_path / "b.json")[0].labels] == ["000", "001"]


def test_the_cache_holds_no_pictures_that_nobody_asked_for(cohort, tmp_path):
    run(cohort, out=tmp_path / "t.csv")
    stored = [gzip.decompress(path.read_bytes()) for path in (tmp_path / CACHE_FOLDER).iterdir()]
    assert [b'"outlines": []' in entry for entry in stored] == [True, True]


def test_the_cache_follows_content_recipe_and_options(cohort, tmp_path, measured):
    def measured_by(**options):
        measured.clear()
        run(cohort, out=tmp_path / "t.csv", **options)
        return measured

    assert measured_by() == ["000", "001"]
    assert measured_by() == []
    write_scan(cohort / "001/t2.nii.gz", 99)
    assert measured_by() == ["001"]
    for options in ({"paper": True}, {"lesion": 0}, {"cache": False}):
        assert measured_by(**options) == ["000", "001"]


def volumes(table):
    return table.frame["T2_original_shape_VoxelVolume"].tolist()


def test_a_mask_that_is_replaced_during_a_run_and_put_back_does_not_poison_the_cache(cohort, tmp_path, monkeypatch):
    def read_another(*arguments, **keywords):
        write_mask(cohort / "000/seg.nii.gz", radius=5)
        case = read_case(*arguments, **keywords)
        write_mask(cohort / "000/seg.nii.gz")
        return case

    with monkeypatch.context() as patch:
        patch.setattr("brainrad.cohort.patient.read_case", read_another)
        assert volumes(run(cohort, out=tmp_path / "t.csv")) == [515, 257]
    assert volumes(run(cohort, out=tmp_path / "t.csv")) == [257, 257]


@pytest.mark.parametrize("suffix", [".nhdr", ".mhd"])
def test_the_cache_follows_voxels_in_a_detached_file(cohort, tmp_path, measured, suffix):
    (cohort / "000/seg.nii.gz").unlink()
    for radius, volume in ((4, 257), (5, 515), (4, 257)):
        write_mask(cohort / f"000/seg{suffix}", radius=radius)
        assert volumes(run(cohort, out=tmp_path / "t.csv"))[0] == volume
    assert measured == ["000", "001", "000"]


def test_the_cache_follows_geometry(cohort, tmp_path):
    run(cohort, out=tmp_path / "t.csv")
    for path in (cohort / "000").iterdir():
        image = sitk.ReadImage(path)
        image.SetSpacing((1, 1, 2))
        sitk.WriteImage(image, path)
    pd.testing.assert_frame_equal(run(cohort, out=tmp_path / "t.csv").frame, run(cohort).frame)


@pytest.mark.parametrize(("source", "out"), [("", "labels.csv"), ("paths.csv", "paths.csv")])
def test_a_table_never_replaces_a_sheet_that_it_is_made_from(cohort, measured, source, out):
    text = "patient,label,T2,tumor\n000,GBM,000/t2.nii.gz,000/seg.nii.gz\n"
    (cohort / out).write_text(text)
    with pytest.raises(OutputError, match="one of the inputs"):
        run(cohort / source, out=cohort / out)
    with pytest.raises(OutputError, match="one of the inputs"):
        write_cohort_sheet(find_cohort("gbm-vs-met", cohort / source), cohort / out, overwrite=True)
    assert ((cohort / out).read_text(), measured) == (text, [])


def test_clinical_values_keep_the_roles_that_the_label_sheet_gave_them(cohort, tmp_path):
    (cohort / "labels.csv").write_text("patient,ADC,stage\n000,0.6,1\n001,0.7,2\nx,1,a\ny,1,b\nz,1,c\n")
    returned = run(cohort, out=tmp_path / "t.csv", values={"field": "1,5", "label": "1"})
    assert (returned.notes, returned.cohort_notes[2]) == ((), "In labels.csv but not in the cohort: x, y and z.")
    for table in (returned, read_table(tmp_path / "t.csv")):
        assert table.roles.unused == ("ADC", "stage", "field")
        assert table.frame.loc[0, ["label", *table.roles.unused]].tolist() == ["1", 0.6, 1.0, 1.5]


@pytest.mark.parametrize("damage", [lambda own, other: own[:-9], lambda own, other: b"", lambda own, other: other])
def test_a_damaged_cache_entry_is_measured_again(cohort, tmp_path, measured, damage):
    clean = run(cohort, out=tmp_path / "t.csv").frame
    one, other = (tmp_path / CACHE_FOLDER).iterdir()
    one.write_bytes(damage(one.read_bytes(), other.read_bytes()))
    pd.testing.assert_frame_equal(run(cohort, out=tmp_path / "t.csv").frame, clean)
    assert len(measured) == 3


def test_a_full_disk_leaves_the_earlier_table_and_nothing_else(cohort, tmp_path, monkeypatch):
    def full(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "t.csv").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OutputError, match=r"t\.csv: No space left"):
        run(cohort, out=tmp_path / "t.csv")
    assert ((tmp_path / "t.csv").read_text(), os.listdir(tmp_path / CACHE_FOLDER)) == ("earlier", [])


def start(cohort, out, jobs):
    arguments = [sys.executable, "-m", "brainrad", *command(cohort, "--out", out, "--jobs", jobs)]
    return subprocess.Popen(arguments, cwd=ROOT / "Lib", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_table(tmp_path, measured):
    cohort, out = write_patients(tmp_path / "cohort", 40), tmp_path / "resumed" / "t.csv"
    process = start(cohort, out, jobs=2)
    while process.poll() is None and not any(out.parent.glob(f"{CACHE_FOLDER}/*.gz")):
        time.sleep(0.005)
    process.kill()
    process.wait()
    process.communicate(timeout=60)  # the pipe closes when its last worker has gone
    assert not out.exists()
    run(cohort, out=out)
    assert len(measured) < 40
    run(cohort, out=tmp_path / "clean.csv")
    assert out.read_bytes() == (tmp_path / "clean.csv").read_bytes()


def test_two_runs_at_once_share_a_cache_and_agree(cohort, tmp_path):
    processes = [start(cohort, tmp_path / name, jobs=1) for name in ("a.csv", "b.csv")]
    said = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], said
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
