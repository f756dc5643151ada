from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import brainrad
from brainrad.cli.main import main
from brainrad.cohort.find import find_cohort
from brainrad.core.case import Role
from brainrad.core.errors import ModelError
from brainrad.core.options import ExtractOptions, TrainOptions
from brainrad.core.recipe import Recipe
from brainrad.studies.catalog import STUDIES
from brainrad.studies.patient import predict_values
from brainrad.studies.search import RIDGE, Search
from brainrad.tables.read import read_table
from brainrad.training.run import train_model
from Testing.features.test_contrasts import image, labels, patient

PLAIN = {"tumor_segment": "1,4", "align": "never", "jobs": 1, "sequences": "T1CE,SWI"}


@pytest.fixture
def cohort(tmp_path):
    """Patient b's edema is label 5, and patient c has no necrosis, so their file for it is empty."""
    for seed, name in enumerate("abc"):
        folder, mask = tmp_path / "cohort" / name, labels()
        folder.mkdir(parents=True)
        for sequence, scan in patient(seed=seed).scans.items():
            sitk.WriteImage(scan.image, folder / f"{sequence.lower()}.nii.gz")
        sitk.WriteImage(image(np.uint8((mask == 1) & (name != "c"))), folder / f"{name}_necrosis.nii.gz")
        sitk.WriteImage(image(np.uint8(mask == 4)), folder / "enhancing_mask.nii.gz")
        sitk.WriteImage(image(np.where((mask == 2) & (name == "b"), np.uint8(5), mask)), folder / "seg.nii.gz")
    (tmp_path / "cohort" / "labels.csv").write_text("patient,label,Edema segment\na,GBM,\nb,MET,5\nc,GBM,\n")
    return tmp_path / "cohort"


def test_regions_come_from_segments_files_and_the_label_sheet_and_a_saved_matching_keeps_them(cohort, tmp_path):
    regions = {"edema": 2, "necrosis": "necrosis.nii.gz", "enhancing": "enh*.nii.gz"}
    table = brainrad.extract("gbm-vs-met", cohort, regions=regions, rings=3, **PLAIN)
    frame = table.frame
    assert not table.left_out and not table.clinical
    assert (table.recipe.regions, table.recipe.rings) == (("edema", "enhancing", "necrosis"), (3,))
    assert frame["diagnostics_edema_segments"].astype(float).tolist() == [2, 5, 2]
    assert frame["SWI_edema_original_shape_VoxelVolume"].nunique() == 1
    assert frame["SWI_necrosis_original_glcm_Contrast"].isna().tolist() == [False, False, True]
    assert "T1CE_necrosis_vs_ring3_MedianContrast" in table.imaging
    flags = ["--tumor-segment=1,4", "--sequences=T1CE,SWI", *(f"--region={k}={v}" for k, v in regions.items())]
    assert main(["extract", "gbm-vs-met", str(cohort), *flags, f"--save-matching={tmp_path / 'paths.csv'}"]) == 0
    again = brainrad.extract("gbm-vs-met", tmp_path / "paths.csv", regions=regions, rings=3, **PLAIN)
    pd.testing.assert_frame_equal(again.frame[list(table.imaging)], frame[list(table.imaging)])


def test_a_regions_file_is_not_that_of_its_opposite(cohort):
    (cohort / "a" / "non_enhancing_mask.nii.gz").write_bytes(b"")
    (cohort / "a" / "enhancing_mask.nii.gz").rename(cohort / "a" / "a_enhancing_mask.nii.gz")
    found = find_cohort("gbm-vs-met", cohort, ExtractOptions(regions={"enhancing": "enhancing_mask.nii.gz"}))
    assert found.entries[0].files[Role("enhancing")].name == "a_enhancing_mask.nii.gz"


def test_a_model_does_without_a_region_only_where_some_of_its_training_patients_did():
    rng, label = np.random.default_rng(0), np.arange(40) % 2
    names = [f"T2_{region}original_firstorder_{x}" for region in ("", "edema_", "necrosis_") for x in ("Mean", "Range")]
    frame = pd.DataFrame(rng.normal(size=(40, 6)) + label[:, None], columns=names)
    frame.loc[:7, names[4:]] = np.nan
    table = read_table(frame.assign(patient=[f"p{i}" for i in range(40)], label=np.where(label, "GBM", "MET")))
    recipe = Recipe(sequences=("T2",), tumor_includes="the core").with_regions(["edema", "necrosis"])
    study = replace(STUDIES["gbm-vs-met"], quick=Search(candidates=(RIDGE,), repeats=1))
    model = train_model(study, replace(table, recipe=recipe), TrainOptions(jobs=1)).model
    assert sum(model.counts) == 40
    assert predict_values(model, dict.fromkeys(names[:4], 1.5)).call == "GBM"
    assert predict_values(model, dict.fromkeys(names[:4], 1e4)).probabilities is None
    with pytest.raises(ModelError, match="needs the edema region"):
        predict_values(model, dict.fromkeys([*names[:2], *names[4:]], 1.0))
