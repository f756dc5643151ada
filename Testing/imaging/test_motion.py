from dataclasses import replace

import pytest
import SimpleITK as sitk

from brainrad.core.case import Region
from brainrad.core.errors import InputError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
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
    assert "The tumor mask was taken to be drawn on T1CE, whose grid it shares." in result.notes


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


def test_a_mask_of_unknown_origin_is_refused_only_where_that_matters(still, restless):
    image = sitk.Image(still.tumor.shared.image)
    image.SetOrigin([mm + 0.3 for mm in image.GetOrigin()])
    tumor = Region(replace(still.tumor.shared, image=image))
    assert "no sequence shares" in measure(changed(still, tumor=tumor), RATIOS).notes[0]
    with pytest.raises(InputError, match="Say which one it was drawn on"):
        measure(changed(restless, tumor=tumor), RATIOS)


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
