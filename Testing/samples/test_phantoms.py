import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.cli.main import main
from brainrad.core.notices import SYNTHETIC
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.samples.ratios import statistics
from brainrad.samples.tables import posterior_fossa_table
from brainrad.studies.catalog import STUDIES


def test_a_seed_gives_one_phantom():
    images = [phantom_patient("csf-dissemination", seed=seed).scans["T1CE"].image for seed in (1, 1, 2)]
    assert sitk.Hash(images[0]) == sitk.Hash(images[1]) != sitk.Hash(images[2])


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_phantom_files_are_marked_measure_cleanly_and_do_not_move(study, tmp_path):
    phantom = phantom_patient(study)
    files = write_patient(phantom, tmp_path)
    segmentation = files.pop("seg")
    parenchyma = "Parenchyma" if study.recipe.ratios else None
    aligned, plain = (
        measure(
            read_case(files, segmentation, tumor_segment="Tumor", parenchyma_segment=parenchyma, align=align),
            study.recipe,
        )
        for align in ("auto", "never")
    )
    assert aligned.synthetic
    assert aligned.warnings == ()
    assert aligned.features == plain.features


def test_the_table_follows_the_group_statistics():
    frames = [posterior_fossa_table(seed).frame for seed in range(10)]
    known = statistics()
    assert frames[0]["label"].value_counts()[known["classes"]].tolist() == known["n"]
    columns = [f"{sequence}_Ratio" for sequence in known["sequences"]]
    means = np.mean([np.log(f[columns]).groupby(f["label"]).mean().loc[known["classes"]] for f in frames], axis=0)
    np.testing.assert_allclose(means, known["log_ratio_mean"], atol=0.08)


def test_the_demo_classifies_its_phantom_and_says_that_it_is_one(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "患者 é")]) == 0
    printed = capsys.readouterr().out
    assert SYNTHETIC in printed
    assert "ependymoma" in printed
    assert SYNTHETIC in (tmp_path / "患者 é" / "report.html").read_text(encoding="utf-8")


def test_a_sample_cohort_never_replaces_a_folder_unasked(tmp_path, capsys):
    command = ["sample", "csf-dissemination", "--out", str(tmp_path), "--patients", "2"]
    assert main(command) == 0
    assert (tmp_path / "labels.csv").read_text().splitlines()[0] == "patient,label,age,sex,location,necrosis"
    assert main(command) == 2
    assert "already exists" in capsys.readouterr().err


def test_an_image_that_the_disk_cuts_short_is_an_error_and_leaves_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-m", "brainrad", "sample", "csf-dissemination", "--patients", "1", "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "not written whole" in done.stderr and "ERROR" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_phantom_whose_tumor_is_darker_after_contrast_is_measured():
    phantom = phantom_patient("posterior-fossa", "EP", seed=1_000_029)
    features = measure(phantom, STUDIES["posterior-fossa"].recipe).features
    assert features["T1_Ratio"] > 1.2 * features["T1CE_Ratio"]
