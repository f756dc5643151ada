import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.core.case import Mask, Region
from brainrad.core.errors import ImageError
from brainrad.features.row import measure
from brainrad.imaging import tags
from brainrad.imaging.case import read_case
from brainrad.imaging.identity import without_identity
from brainrad.imaging.place import place
from brainrad.imaging.read import read_scan
from brainrad.imaging.sequence_tags import check_tags
from Testing.imaging.heads import LEVELS, RATIOS, case, changed, head, like, mask, read_mask, restored, voxels

AGENT, NAME, KIND, B = tags.CONTRAST_AGENT, tags.DESCRIPTION, tags.IMAGE_TYPE, tags.B_VALUE


def test_six_right_series_raise_no_doubt():
    assert place(case(list(LEVELS)), list(LEVELS), ["parenchyma"])[1].warnings == []


def test_one_image_in_two_roles_is_refused_even_as_a_rescaled_reoriented_copy():
    t1 = head("T1")
    for copy in (t1, restored(like(voxels(t1) * np.float32(0.37), t1), (1, 2, 0), (True, False, False))):
        with pytest.raises(ImageError, match="T1 and T1CE are the same image"):
            measure(case({"T1": t1, "T1CE": copy}), RATIOS)


@pytest.mark.parametrize(
    ("scans", "cause"),
    [
        ({"T1CE": {AGENT: "NONE"}}, "without contrast"),
        ({"T1CE": {NAME: "AX_T1_pre", AGENT: "Gadovist"}}, "without contrast"),
        ({"T1": {AGENT: "Gadovist "}, "T1CE": {AGENT: ""}}, "after contrast"),
        ({"T1": {NAME: "Ax T1 +C"}}, "after contrast"),
        ({"DWI": {B: "0"}}, "b=0"),
        ({"DWI": {tags.SEQUENCE_NAME: "*ep_b2000t"}}, "b=2000"),
        ({"DWI": {KIND: "DERIVED\\PRIMARY\\DIFFUSION\\ADC", B: "1000"}}, "an ADC map"),
        ({"ADC": {KIND: "DERIVED\\PRIMARY\\DIFFUSION\\TRACEW"}}, "diffusion-weighted"),
        ({"ADC": {KIND: "ORIGINAL\\PRIMARY\\OTHER", B: "1000"}}, "diffusion-weighted"),
        ({"ADC": {KIND: "DERIVED\\PRIMARY\\EADC\\EADC"}}, "exponential"),
        ({"ADC": {NAME: "Exponential Apparent Diffusion Coefficient"}}, "exponential"),
        ({"ADC": {NAME: "deADC"}}, "exponential"),
        ({"DWI": {NAME: "Apparent Diffusion Coefficient"}}, "an ADC map"),
        ({"T2": {NAME: "ep2d_diff_ADC"}}, "an ADC map"),
        ({"T1CE": {NAME: "AX T1 W/O GAD"}}, "without contrast"),
        ({"T2": {tags.MODALITY: "CT"}}, "not MRI"),
    ],
)
def test_tags_that_show_the_wrong_series_refuse_it(scans, cause):
    with pytest.raises(ImageError, match=cause):
        measure(case(list(scans), tags=scans), RATIOS)


@pytest.mark.parametrize(
    ("scans", "doubts"),
    [
        ({"T1": {NAME: "T1 post-op"}, "T1CE": {NAME: "PRE-OP T1", AGENT: "Dotarem"}}, 0),
        ({"T1": {NAME: "T1 pre gad", AGENT: "Dotarem"}, "T1CE": {NAME: "T1_post", tags.MODALITY: "MR"}}, 0),
        ({"ADC": {KIND: "DERIVED\\SECONDARY\\PROCESSED", B: "1000"}, "DWI": {B: "1000.0"}}, 0),
        ({"T1": {tags.MANUFACTURER: "GE", "0043|1039": "4096\\0\\0\\0", KIND: "ORIGINAL\\PRIMARY"}}, 0),
        ({"T1": {NAME: "Ax T1 POST FOSSA"}, "DWI": {NAME: "DWI_ADC"}}, 0),
        ({"T1": {NAME: "t1_se ohne KM"}, "T1CE": {NAME: "t1_se pre-scan norm", AGENT: "Dotarem"}}, 0),
        ({"T1": {NAME: "T1 non-CE"}, "T1CE": {NAME: "BRAIN W/WO CONTRAST", AGENT: "Dotarem"}}, 0),
        ({"ADC": {NAME: "Apparent Diffusion Coefficient (mm2/s)", KIND: "ORIGINAL\\PRIMARY", B: "1000"}}, 0),
        ({"T1": {AGENT: "Dotarem"}, "T1CE": {AGENT: "Dotarem"}}, 1),
        ({"T1CE": {tags.MODALITY: "MR"}}, 1),
        ({"DWI": {B: "800"}}, 1),
    ],
)
def test_tags_as_scanners_write_them_at_most_warn(scans, doubts):
    assert len(check_tags(scans)) == doubts
    assert check_tags({name: without_identity(header) for name, header in scans.items()}) == check_tags(scans)


def test_a_mask_of_another_patient_is_refused():
    theirs = Region(Mask(mask(), "mask", tags={tags.PATIENT_ID: "B"}))
    with pytest.raises(ImageError, match="T2 and the tumor mask are of different patients"):
        measure(case(tumor=theirs, tags={"T2": {tags.PATIENT_ID: "A"}}), RATIOS)


@pytest.mark.parametrize(
    ("given", "check", "cause"),
    [
        ({"T2": "T1"}, "fluid", "dark on the image given as T2"),
        ({"T1": "T2"}, "fluid", "bright on the image given as T1"),
        ({"FLAIR": "T2"}, "fluid", "bright on the image given as FLAIR"),
        ({"ADC": "DWI"}, "fluid", "dark on the image given as ADC"),
        ({"T2": "FLAIR", "FLAIR": "T2"}, "fluid", "swapped"),
        ({"T1": "T1CE", "T1CE": "T1"}, "enhancement", "swapped"),
    ],
)
def test_a_scan_that_looks_like_another_sequence_is_refused_until_the_user_overrules_that(given, check, cause):
    wrong = case({role: head(sequence) for role, sequence in given.items()})
    with pytest.raises(ImageError, match=f"{cause}.*set `accept` to {check}"):
        measure(changed(wrong, accept="offset"), RATIOS)
    result = measure(changed(wrong, accept=check), RATIOS)
    assert result.diagnostics["accepted"] == check
    assert f"The {check} check was overruled" in result.warnings[0]
    assert cause in result.warnings[0]


@pytest.mark.parametrize(("sequence", "offset"), [("T2", 60), ("T1CE", 1024), ("ADC", 32768)])
def test_an_added_offset_is_refused_for_ratios_only(sequence, offset):
    shifted = case({sequence: like(voxels(head(sequence), float) + offset, head(sequence))})
    with pytest.raises(ImageError, match=f"air around the head is .* on {sequence}"):
        measure(shifted, RATIOS)
    assert "offset check was overruled" in measure(changed(shifted, accept="offset"), RATIOS).warnings[0]
    assert place(shifted, [sequence])[1].warnings == []


@pytest.mark.parametrize(("sequence", "noise", "coils"), [("T2", 40, 1), ("T2", 8, 16), ("DWI", 15, 16)])
def test_the_noise_floor_of_a_magnitude_image_is_no_offset(sequence, noise, coils):
    clean = voxels(head(sequence), float)
    noisy = noise * np.sqrt(np.random.default_rng(0).noncentral_chisquare(2 * coils, (clean / noise) ** 2))
    assert place(case({sequence: like(noisy, head(sequence))}), [sequence], ["parenchyma"])[1].warnings == []


@pytest.mark.parametrize(
    ("name", "segment", "given", "cause"),
    [
        ("glioma-1", "1,4", {"T2": "flair"}, "dark on the image given as T2"),
        ("glioma-6", "1,4", {"T2": "flair", "FLAIR": "t2"}, "darker on T2 than on FLAIR"),
        ("metastasis", "2", {"T1": "t1ce", "T1CE": "t1"}, "swapped"),
        ("glioma-3", "1,4", {"T1": "t1ce", "T1CE": "t1"}, "Vessels are brighter on T1"),
        ("glioma-2", "1,4", {"T1CE": "t1"}, "without contrast"),
    ],
)
def test_real_scans_in_the_wrong_role_are_refused(data, name, segment, given, cause):
    folder = data / "mri" / name
    volumes = {role: folder / f"{file}.nii.gz" for role, file in given.items()}
    with pytest.raises(ImageError, match=cause):
        place(read_case(volumes, folder / "seg.nii.gz", tumor_segment=segment, align="never"), list(given))


def test_real_adc_is_told_from_dwi_and_from_exponential_adc(data):
    folder = data / "mri" / "diffusion"
    adc, dwi = (read_scan(folder / f"{name}.nii.gz").image for name in ("adc", "dwi"))
    exponential = like(np.exp(-voxels(adc)) * (voxels(adc) != 0), adc)
    for role, image in (("ADC", dwi), ("DWI", adc), ("ADC", exponential)):
        with pytest.raises(ImageError, match=f"Fluid is .* given as {role}"):
            measure(case({role: image}, read_mask(folder / "seg.nii.gz").image), RATIOS)


@pytest.mark.parametrize(
    ("name", "segment"),
    [("glioma-1", "1,4"), ("glioma-2", "1,4"), ("metastasis", "2"), ("clinical-geometry", "1,4"), ("diffusion", None)],
)
def test_right_real_series_raise_no_doubt(data, name, segment):
    folder = data / "mri" / name
    volumes = {path.name.split(".")[0]: path for path in folder.iterdir() if path.name != "seg.nii.gz"}
    read = read_case(volumes, folder / "seg.nii.gz", tumor_segment=segment, align="never")
    placed, remarks = place(changed(read, lesion=1), RATIOS.sequences)
    assert len(placed) == len(volumes)
    assert remarks.warnings == []


def test_a_t2_with_white_matter_as_dark_as_a_childs_is_no_flair(data):
    image = sitk.ReadImage(data / "mri/glioma-5/t2.nii.gz")
    values = voxels(image, float)
    contrasty = like(1000 * np.minimum((values / np.median(values[values > 0])) ** 2.5, 2.5), image)
    read = read_case({"T2": contrasty}, data / "mri/glioma-5/seg.nii.gz", tumor_segment="1,4")
    assert place(changed(read, lesion=1), ["T2"])[1].warnings == []
