"""Volumes from the DICOM browser are held to what a DICOM folder is."""

import pytest

from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.studies.catalog import find_study
from Testing.cohort.test_exports import T1, T2
from Testing.imaging.dicom_files import item, write_enhanced
from Testing.imaging.heads import grid, head, mask, write
from Testing.imaging.test_dicom import write_series

GRID = grid((4.0, 4.0, 8.0), degrees=12)


@pytest.fixture(scope="module")
def inside(bundled):
    if not bundled.call("Testing.application.inside.dicom:has_modules"):
        pytest.skip("this Slicer was built without its DICOM or Sequences module")
    return lambda function, **arguments: bundled.call(f"Testing.application.inside.dicom:{function}", **arguments)


def test_rounding_in_the_header_changes_no_voxel(inside, tmp_path):
    def rounded(one, z):
        one.ImagePositionPatient = [round(mm, 2) for mm in one.ImagePositionPatient]

    write_series(head("T2", GRID), tmp_path / "t2", edit=rounded, SeriesDescription="head", **T2)
    found = inside("examine", folder=tmp_path / "t2", sequence="T2")
    assert (found["sequence"], found["warped"], found["equal"]) == ("T2", True, True)


def test_missing_slices_are_refused_also_in_a_scene_without_its_database(inside, tmp_path):
    write_series(head("T2", GRID), tmp_path / "t2", **T2)[7].unlink()
    found = inside("examine", folder=tmp_path / "t2", sequence="T2")
    assert "8 to 16 mm apart" in found["refusal"]
    assert "8 to 16 mm apart" in found["refusal without the database"]


def test_a_negative_and_a_mosaic_are_refused(inside, tmp_path):
    for cause, field, value in (
        ("MONOCHROME1", "PhotometricInterpretation", "MONOCHROME1"),
        ("mosaic", "ImageType", "MOSAIC"),
    ):
        write_series(head("T2", GRID), tmp_path / cause, edit=lambda one, _, tag={field: value}: one.update(tag))
        assert cause in inside("examine", folder=tmp_path / cause, sequence="T2")["refusal"]


def test_the_tags_of_an_enhanced_file_are_read(inside, tmp_path):
    agent = [item(CodeMeaning="Gadobutrol")]
    write_enhanced(
        head("T1CE", GRID), tmp_path / "t1" / "1.dcm", SeriesDescription="T1", ContrastBolusAgentSequence=agent
    )
    assert "after contrast" in inside("examine", folder=tmp_path / "t1", sequence="T1")["refusal"]
    assert inside("examine", folder=tmp_path / "t1", sequence="T1CE")["equal"]


def test_a_sequence_of_b_values_gives_b1000_whichever_frame_is_shown(inside, tmp_path):
    (folder := tmp_path / "dwi").mkdir()
    for number, sequence, b in ((1, "T2", 0.0), (2, "DWI", 1000.0)):
        fields = T2 | {"SeriesNumber": number, "DiffusionBValue": b}
        write_series(head(sequence, GRID), folder / str(number), series=f"1.2.{number}", **fields)
    assert inside("diffusion_sequence", folder=folder) == ["DWI", True]


def test_two_studies_give_the_features_of_their_folders_once_they_are_grouped(inside, tmp_path):
    (folder := tmp_path / "export").mkdir()
    write_series(head("T2", GRID), folder / "a", SeriesNumber=1, **T2)
    later = T1 | {"SeriesNumber": 2, "ContrastBolusAgent": "Dotarem", "StudyInstanceUID": "1.3"}
    write_series(head("T1CE", GRID), folder / "b", series="1.3.1", **later)
    outline = write(mask(on=GRID), tmp_path / "seg.nrrd")
    found = inside("two_studies", folder=folder, outline=outline)
    assert (found["sequences"], "different studies" in found["before"]) == (["T1CE", "T2"], True)
    case = read_case({"T2": folder / "a", "T1CE": folder / "b"}, outline, align="never")
    expected = measure(case, find_study("gbm-vs-met").recipe).features
    assert {name: found["features"][name] for name in expected} == pytest.approx(expected, rel=1e-5, nan_ok=True)
