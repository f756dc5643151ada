from dataclasses import replace

import pytest
import SimpleITK as sitk

from brainrad.core.case import Region
from brainrad.core.errors import AlignmentError, InputError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.drawing_scan import with_drawing_scan
from brainrad.imaging.place import place
from brainrad.samples.patients import phantom_patient
from Testing.imaging.heads import RATIOS, TEXTURES, changed, restored
from Testing.imaging.motion import moved

SHIFT = sitk.TranslationTransform(3, (8.0, -6.0, 0.0))


def only(*sequences):
    return replace(RATIOS, sequences=sequences)


@pytest.fixture(scope="module")
def still():
    patient = phantom_patient("posterior-fossa")
    return replace(patient, scans={name: patient.scans[name] for name in ("T1CE", "DWI", "ADC")})


@pytest.fixture(scope="module")
def restless(still):
    """The patient moved 10 mm before the diffusion scan."""
    later = {name: replace(still.scans[name], image=moved(still.scans[name].image, SHIFT)) for name in ("DWI", "ADC")}
    return replace(still, scans={**still.scans, **later})


def test_where_nothing_moved_the_row_is_that_without_alignment(still):
    result = measure(still, RATIOS)
    assert result.features == measure(changed(still, align="never"), RATIOS).features
    assert result.warnings == ()
    assert "The tumor mask was taken to be drawn on T1CE, whose slices it matches." in result.notes


def test_both_regions_follow_the_patient_and_adc_moves_with_dwi(still, restless):
    result = measure(restless, RATIOS)
    assert result.features == pytest.approx(measure(still, RATIOS).features, rel=0.03)
    assert result.diagnostics["ADC_moved_mm"] == result.diagnostics["DWI_moved_mm"] == pytest.approx(10, abs=0.5)
    assert len({picture.moved_mm for picture in result.outlines if picture.sequence != "T1CE"}) == 1
    assert sum("The patient moved" in warning for warning in result.warnings) == 2


def test_a_sequence_that_is_not_measured_can_still_be_the_reference(restless):
    assert measure(restless, only("ADC")).features.items() <= measure(restless, RATIOS).features.items()


def test_the_stated_sequence_comes_before_the_reference_volume_and_that_before_the_grid(restless):
    on_adc = changed(restless, tumor=Region(replace(restless.tumor.shared, reference="ADC")))
    cases = (changed(on_adc, drawn_on="DWI"), on_adc, restless)
    results = [measure(one, replace(TEXTURES, sequences=("ADC",))) for one in cases]
    assert [result.diagnostics["drawn_on"] for result in results] == ["DWI", "ADC", "T1CE"]
    assert [round(result.diagnostics["ADC_moved_mm"]) for result in results] == [0, 0, 10]


def test_a_mask_of_its_own_is_never_moved(restless):
    own = changed(restless, tumor=Region(own={"ADC": restless.tumor.shared}))
    recipe = replace(TEXTURES, sequences=("ADC",))
    assert measure(own, recipe).features == measure(changed(restless, align="never"), recipe).features


def test_another_patients_scan_is_refused_although_it_has_its_own_mask(data):
    ours, theirs = data / "mri" / "glioma-1", data / "mri" / "glioma-2"
    scans = {"T1CE": ours / "t1ce.nii.gz", "T2": theirs / "t2.nii.gz"}
    masks = {"T1CE": ours / "seg.nii.gz", None: theirs / "seg.nii.gz"}
    case = read_case(scans, masks, tumor_segment="1,4", drawn_on="T2")
    with pytest.raises(AlignmentError, match="another patient's") as refusal:
        place(case, list(scans))
    _, remarks = place(changed(case, accept=[refusal.value.check]), list(scans))
    assert remarks.diagnostics["accepted"] == "anatomy"
    assert any("anatomy check was overruled" in warning for warning in remarks.warnings)


@pytest.mark.parametrize("sequences", [("T1CE",), ("T1CE", "ADC")])
def test_a_mask_on_another_grid_needs_its_scan_or_the_users_word(still, sequences):
    image = sitk.Image(still.tumor.shared.image)
    image.SetOrigin([mm + 1.1 for mm in image.GetOrigin()])
    case = replace(still, scans={name: still.scans[name] for name in sequences})
    case = changed(case, tumor=Region(replace(still.tumor.shared, image=image)))
    with pytest.raises(InputError, match=r"another grid than T1CE.*Give that scan too.*`drawn_on`"):
        measure(case, RATIOS)
    vouched = [measure(changed(case, **word), RATIOS).features for word in ({"drawn_on": "T1CE"}, {"align": "never"})]
    assert vouched[0] == vouched[1]


def test_a_real_mask_follows_the_patient_from_a_scan_that_is_not_measured(data):
    folder = data / "mri" / "clinical-geometry"
    files = {name: folder / f"{name.lower()}.nii.gz" for name in ("T2", "FLAIR", "T1CE")}
    alone = read_case({"T2": files["T2"]}, folder / "seg.nii.gz", tumor_segment="1,4")
    fetched = with_drawing_scan(alone, [("ADC", folder / "absent.nii"), *files.items()])
    assert list(fetched.scans) == ["T2", "T1CE"]
    assert place(fetched, ["T2"])[1].diagnostics["T2_moved_mm"] == pytest.approx(20, abs=2)
    assert list(with_drawing_scan(changed(alone, drawn_on="FLAIR"), files.items()).scans) == ["T2", "FLAIR"]
    assert list(with_drawing_scan(fetched, files.items()).scans) == ["T2", "T1CE"]


def test_the_sequence_drawn_on_must_be_given(still):
    with pytest.raises(InputError, match=r"drawn on T2. Give that volume"):
        measure(changed(still, drawn_on="T2"), RATIOS)


def test_real_motion_is_found_and_the_row_does_not_depend_on_storage(data):
    folder = data / "mri" / "clinical-geometry"
    files = {name: folder / f"{name.lower()}.nii.gz" for name in ("T1", "T1CE", "T2", "FLAIR")}
    result = measure(read_case(files, folder / "seg.nii.gz", tumor_segment="1,4"), TEXTURES)
    assert [result.diagnostics[f"{name}_moved_mm"] for name in files] == pytest.approx([8, 0, 20, 28], abs=2)
    turned = {name: restored(sitk.ReadImage(path), (2, 0, 1), (True, False, True)) for name, path in files.items()}
    mask = restored(sitk.ReadImage(folder / "seg.nii.gz"), (1, 0, 2), (False, True, True))
    assert measure(read_case(turned, mask, tumor_segment="1,4"), TEXTURES).features == result.features
