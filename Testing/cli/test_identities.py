from brainrad.cli.main import main
from Testing.marker import MARKER, holds_marker, leaks, marked_cohort


def brainrad(*words):
    return main([str(word) for word in words])


def test_a_marker_in_ids_folders_and_dicom_tags_reaches_no_file_that_is_meant_for_sharing(tmp_path):
    cohort = marked_cohort(tmp_path)
    table, run, check, page = (tmp_path / f"{MARKER} {name}" for name in ("table.csv", "run", "check", "page.html"))
    assert brainrad("extract", "posterior-fossa", cohort, "--out", table, "--jobs", 1) == 3
    assert brainrad("train", "posterior-fossa", table, "--out", run, "--repeats", 1, "--jobs", 1) == 0
    assert brainrad("validate", run / "model.brainrad", table, "--out", check) == 0
    patient = cohort / f"{MARKER}02"
    scans = ["--adc", patient / f"ADC {MARKER}", "--tumor", patient / f"{MARKER} seg.seg.nrrd"]
    assert brainrad("predict", run / "model.brainrad", *scans, "--report", page) == 0

    assert leaks(run) == leaks(check) == []
    assert not holds_marker(page)
    assert not any(f"{MARKER} cohort" in file.read_text(encoding="utf-8") for file in run.rglob("*.csv"))
    # The ids are not lost: they are where the report says.
    assert holds_marker(run / "predictions.csv")
    named = list((run / "patients").iterdir())
    report = (run / "report.html").read_text(encoding="utf-8")
    assert named
    assert all(holds_marker(file) and f"patients/{file.name}" in report for file in named)
