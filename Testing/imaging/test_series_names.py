"""Series names as hospitals and studies wrote them. The expected sequences are model-labelled.

None means that the name alone must not give a sequence. The names are from these repositories on GitHub:
jonadabsilva/braims-imaging (sites with Siemens, GE, Philips and Canon scanners), HIIM-PERINEDO/zagreb_dhcp (a neonatal
protocol), Sambbg/brain-mri-reliability-research (descriptions of TCIA's UPENN-GBM) and John J. Lee's mlfourd.
"""

import pytest

from brainrad.imaging import tags
from brainrad.imaging.sequence_tags import identify

BRAIMS = {
    "T1": "t1_mprage_sag_p2_iso|SAG FSPGR BRAVO|3D FSPGR|sT1W_3D_TFE|T1W_3D_FFE|T1 3D pre contraste"
    "|T1 3D sin contraste|Ax T1 SE|SAG T1 FLAIR|T1 MPR COR",
    "T1CE": "3D T1 TFE pos gado|MPRAGE POS CONTRASTE|t1_mprage_sag_p2_iso_POS|T1 3D pós-contraste|T1 SPACE post"
    "|AX T1 FLAIR +C|MPR Ax T1 pos",
    "T2": "t2_tse_tra|CUBE T2|SAG T2 TSE",
    "FLAIR": "t2_tirm_tra_dark-fluid|t2_spc_da-fl_sag_p2_iso|Sag CUBE FLAIR|3D_Brain_VIEW_FLAIR_SHC"
    "|FLAIR 3D pos contraste|AX T2 FLAIR",
    "DWI": "ep2d_diff_mddw_30|Ax DWI|ep2d_diff_TRACEW",
    "ADC": "Ax DWI ADC|Apparent Diffusion Coefficient (mm2/s)",
    None: "mp2rage_INV1|Ax T2 GRE|t2_fl2d_tra_hemo|AX T2* GRE|Ax PD|pd+t2_tse_tra|DIR_SPACE|Mag_Images|Pha_Images"
    "|SWI_Images|mIP_Images(SW)|SAG STIR|Localizer|3-pl T2* FGRE S|ASSET calibration|Screen Save|Dose Report"
    "|TOF_3D_multi-slab|ep2d_perf DSC|PosDisp: [3] t2_tse|SAG T2 COLUNA CERVICAL|t2_tse_sag_cspine"
    "|AX T2 MEDULA CERVICAL|Sag T1 post gado coluna toracica|sag t2 lombar",
}
ZAGREB = {
    "T1": "t1_mprage_sag_iso",
    "T2": "t2_space_sag_iso_edinburgh|t2_qtse_cor|t2_tse_tra_1mm_MCRIB_p2",
    "FLAIR": "t2_space_dark-fluid_sag_iso",
    "DWI": "ep2d_diff_4scan_trace_p2_TRACEW",
    "ADC": "ep2d_diff_4scan_trace_p2_ADC|dMRI_dir106_AP_2x2x2_ADC",
    None: "AAHead_Scout_64ch-head-coil_MPR_sag|SpinEchoFieldMap_AP|rfMRI_REST_PA|dMRI_dir106_PA_2x2x2_SBRef"
    "|dMRI_dir106_AP_2x2x2_FA|dMRI_dir106_AP_2x2x2_ColFA",
}
UPENN = {
    "T1": "T1 SAG MPRAGE : Processed_CaPTk|COR T1 MPR: Processed_CaPTk|AX T1 PRE : Processed_CaPTk"
    "|AX T1 MPRAGE ISOTROPIC: Processed_CaPTk",
    "T1CE": "COR T1 POST FS: Processed_CaPTk|T1 MPRAGE SAG ISO post gad: Processed_CaPTk|Ax T1 Post: Processed_CaPTk"
    "|AXIAL T1 FLOW COMP POST : Processed_CaPTk|POST AX T1  FS FSE: Processed_CaPTk"
    "|t1 axial stealth-post : Processed_CaPTk",
}
MLFOURD = {
    "T1": "AX_SE_T1|Adult_mprage_1mm_iso|DB_tse_T1w|Fast_MPRAGE_0_9mmiso|t1_fl2d_tra|t1_mpr_1mm_p2_pos50|t1_se_sag"
    "|tse_rst_T1w|AXSET1|TRASET1",
    "T1CE": "COR_SE_T1_POST|TRANS_SET1_POST_GD|t1_se_tra_POST|AXSET1Post|CORSET1POST|TRANSSET1POSTGD",
    "T2": "DB_tse_T2w|TRAN_TSE_T2|t2_blade_tra_320|t2_space_iso|t2_tse_tra_320_p2|TRANTSET2",
    "FLAIR": "AXFLAIR|AX_FLAIR|FLAIR_AXIAL|TRANFLAIR|t2_flair_blade_tra",
    "DWI": "DIFF_EPI__iPaT_2",
    None: "DB_tse_T1w_loc|DB_tse_T2w_PDw|tse_PDw|ciss3d|T2_Tra_Blood_SWI|Subtraction|TRAN_GRE_T2|TRANGRET2"
    "|gre_field_mapping|ep2d_perfwithcontrast|ep2d_pcasl_PHC_1200ms|SAG_TOF_FL2D|IRLLEPI_postcontrast|AAScout",
}
NAMES = [
    (name, sequence)
    for source in (BRAIMS, ZAGREB, UPENN, MLFOURD)
    for sequence, names in source.items()
    for name in names.split("|")
]


def test_public_series_names_give_their_sequence_as_a_description_or_a_file_name():
    assert len(NAMES) >= 100
    assert [(name, identify({tags.DESCRIPTION: name}).sequence) for name, _ in NAMES] == NAMES
    assert [(name, identify({}, f"{name}.nii.gz").sequence) for name, _ in NAMES] == NAMES


def timed(technique, tr, te, ti="", kind="ORIGINAL\\PRIMARY\\M"):
    keys = (tags.SCANNING_SEQUENCE, tags.REPETITION_TIME, tags.ECHO_TIME, tags.INVERSION_TIME, tags.IMAGE_TYPE)
    return dict(zip(keys, map(str, (technique, tr, te, ti, kind)), strict=True))


@pytest.mark.parametrize(
    ("known", "name", "sequence"),
    [
        (timed("SE\\IR", 9000, 90, 2500), "t2_tirm_tra", "FLAIR"),
        (timed("SE\\IR", 5000, 390, 1800), "T2 SPACE", "FLAIR"),
        (timed("SE\\IR", 2000, 9, 860), "FLAIR", "T1"),
        (timed("SE\\IR", 4000, 60, 180), "t2_tirm_tra", None),
        (timed("SE", 4000, 100), "series 5", "T2"),
        (timed("SE", 3000, 12), "T2", None),
        (timed("GR", 800, 20), "AX T2", None),
        (timed("GR\\IR", 2300, 3, 900), "series 5", "T1"),
        (timed("GR", 8, 3), "3-plane localizer", None),
        (timed("GR", 8, 3, kind="DERIVED\\PRIMARY\\DIXON\\IN_PHASE"), "t1_vibe_dixon_in", "T1"),
        (timed("GR", 8, 3), "series 5", None),
        (timed("SE", 500, 10) | {tags.CONTRAST_AGENT: "Dotarem"}, "t1_se_tra", "T1CE"),
        (timed("SE", 500, 10) | {tags.CONTRAST_AGENT: "Dotarem", tags.DESCRIPTION: "T1 pre"}, "5", "T1"),
        ({tags.CONTRAST_AGENT: "Gadovist", tags.DESCRIPTION: "Pre-Gamma Knife T1"}, "5", "T1CE"),
        (timed("SE", 500, 10, kind="DERIVED\\PRIMARY\\SUB"), "T1 post", None),
        (timed("SE", 4000, 100, kind="ORIGINAL\\PRIMARY\\P"), "T2", None),
        (timed("SE", 4000, 90) | {tags.B_VALUE: "1000"}, "series 5", "DWI"),
        (timed("SE", 4000, 90), "sub-01_dwi", "DWI"),
        (timed("EP", 4000, 90, kind="DERIVED\\PRIMARY\\DIFFUSION\\ADC"), "ep2d_diff_b0_1000", "ADC"),
        (timed("EP", 4000, 90, kind="DERIVED\\PRIMARY\\DIFFUSION\\FA"), "ep2d_diff", None),
        (timed("EP", 4000, 90, kind="DERIVED\\PRIMARY\\DIFFUSION\\TRACEW"), "DWI_ADC", "DWI"),
        ({tags.MODALITY: "CT"}, "T1", None),
    ],
)
def test_tags_outrank_the_name(known, name, sequence):
    assert identify(known, name).sequence == sequence


def test_field_strength_and_age_are_read_in_any_unit():
    assert [tags.field_strength({tags.FIELD_STRENGTH: text}) for text in ("1.5", "15000", "", "x")] == [
        1.5,
        1.5,
        None,
        None,
    ]
    assert [tags.patient_age({tags.PATIENT_AGE: text}) for text in ("007Y", "018M", "000Y")] == [7, 1.5, None]
