import subprocess
import sys

import pytest

from brainrad.imaging import names
from Testing.real_data import ROOT

USUAL = {
    "T1": "t1|T1w|t1n|T1_pre|T1 pre contrast|AX T1 FLAIR|T1_non-contrast|t1_mprage_sag|T1 w/o contrast|T1_postop"
    "|sT1W_3D|T1 non contrast enhanced|t1pre|T1-noGd|sub-01_ses-post_T1w|sub-01_ce-none_T1w|T1_-C|Pre-Gamma Knife T1",
    "T1CE": "t1c|t1ce|T1_post|T1Gd|T1GD|T1+C|AX T1 C+|ce-gad_T1w|T1wCE|CET1|T1 post contrast|t1_km|MPRAGE_post|T1post"
    "|t1-ce|T1_C|t1_mprage_sag_Gadovist"
    "|T1_TSE_DOTAREM|T1W_SE+K|t1_se_tra_MDC|SAG SPACE T1 +C|AX T1 +C PRE-SRS"
    "|T1 FLAIR +C|t1postgd|t1ce_to_t2|T1-weighted post-contrast",
    "T2": "t2|T2w|t2_tse_tra|AX T2 PROPELLER|T2 post|T2WI|SPACE T2",
    "FLAIR": "flair|t2f|T2_FLAIR|T2-FLAIR +C|t2_tirm_tra_dark-fluid|flair_to_t1|T2FLAIR|t2_space_flair_sag"
    "|3D SPACE FLAIR|t2_space_da-fl|t2_tirm_tra_da-fl",
    "DWI": "dwi|DWI_b1000|ep2d_diff_TRACEW|DWI 3 dir|b1000",
    "ADC": "adc|ep2d_diff_ADC|DWI_ADC|Apparent Diffusion Coefficient (mm2/s)|dADC|ADC_b1000"
    "|ep2d_diff_b0_1000_ADC|DWI_b0_b1000_ADC",
    None: "eADC|Exponential ADC|T2*|T2star|T2 GRE|SWI|T1map|dwi_b0|dwi_b500|localizer|pat1|t10|T1_post_sub|t1_t2|image"
    "|T1-C|t2_tirm_tra|T2W_FFE|t2_swi3d_tra|t2_fl2d_tra_hemo|sub-01_mod-T1w_defacemask",
}


@pytest.mark.parametrize(("name", "sequence"), [(name, s) for s, usual in USUAL.items() for name in usual.split("|")])
def test_sequences_are_known_by_their_usual_names(name, sequence):
    assert names.sequence_of(name) == names.sequence_of(f"{name}.nii.gz") == sequence


@pytest.mark.parametrize(
    ("segments", "found"),
    [
        (["Normal", "Tumour"], {"parenchyma": 0, "tumor": 1}),
        (["Tumor", "Edema", "normal cerebellum"], {"tumor": 0, "parenchyma": 2}),
        (["Tumor", "Tumor 2", "Parenchyma"], {"parenchyma": 2}),
        (["Enhancing tumor", "Necrosis"], {}),
        (["Segment_1", "Peritumoral"], {}),
    ],
)
def test_segments_match_only_beyond_doubt(segments, found):
    assert names.match_segments(segments) == found


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("seg.nii", ""),
        ("seg_reader2.nii", "2"),
        ("seg_readerA_repeat", "A#2"),
        ("rater-b_3_mask", "B#3"),
        ("roi_R1", "1"),
    ],
)
def test_a_mask_names_its_reader_and_reading(name, reader):
    assert names.reader_in(name) == reader


@pytest.mark.parametrize(
    "name", ["csf_mask", "brain_seg", "cavity_seg", "tissue_labels", "sub-01_dseg", "x_brain_parenchyma_segmentation"]
)
def test_masks_of_other_things_are_no_region(name):
    assert names.mask_region(name) is None
    assert names.mask_region("brain_tumor_seg") == names.mask_region("sub-01_desc-tumor_dseg") == "tumor"


def test_a_repeat_reading_splits_from_its_reader():
    assert [names.split_reader(text) for text in ("A", "A#2", "C#")] == [("A", 1), ("A", 2), ("C#", 1)]


def test_ids_match_loosely_only_where_no_one_else_could_be_meant():
    found = names.match_ids(["007", "sub-P1", "01", "001", "x"], ["7", "p1", "1", "x", "X"])
    assert found == {"007": "7", "sub-P1": "p1", "x": "x"}


def test_matching_needs_no_package_that_slicer_lacks():
    code = (
        "import sys; sys.modules.update(pandas=None, joblib=None, openpyxl=None, matplotlib=None);"
        "import brainrad.cohort.find, brainrad.cohort.paths, brainrad.cohort.measure"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "Lib", check=True)


@pytest.mark.parametrize("name", ["t1_post_fossa.nii.gz", "T1 ohne KM", "t1_sans_gado.nrrd"])
def test_words_that_only_seem_to_speak_of_contrast_leave_a_t1_plain(name):
    assert names.sequence_of(name) == "T1"
