import shutil

import numpy as np
import pytest

from brainrad.core.errors import ImageError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.read import read_header, read_scan
from brainrad.imaging.tags import b_value
from Testing.imaging.heads import NORMAL, RATIOS, case, grid, head, like, mask, voxels

pydicom = pytest.importorskip("pydicom")
GRID = grid((4.0, 4.0, 8.0), degrees=12)


def write_series(image, folder, *, series="1.2.3", prefix="", edit=None, implicit=False, **fields):
    """One file a slice, named out of order. `edit` may change each slice."""
    folder.mkdir(exist_ok=True)
    paths, values = [], voxels(image)
    for z, number in enumerate(np.random.default_rng(0).permutation(len(values))):
        one = pydicom.Dataset()
        one.update(
            {"Modality": "MR", "PatientID": "A-17", "PatientName": "Doe^Jane", "StudyInstanceUID": "1.2"} | fields
        )
        one.SOPClassUID, one.SeriesInstanceUID = pydicom.uid.MRImageStorage, series
        one.set_pixel_data(values[z], "MONOCHROME2", 16)
        one.ImagePositionPatient = [round(mm, 6) for mm in image.TransformIndexToPhysicalPoint((0, 0, z))]
        one.ImageOrientationPatient = np.reshape(image.GetDirection(), (3, 3)).T[:2].ravel().round(8).tolist()
        one.PixelSpacing = list(image.GetSpacing()[1::-1])
        if edit:
            edit(one, z)
        one.file_meta.TransferSyntaxUID = "1.2.840.10008.1.2" if implicit else "1.2.840.10008.1.2.1"
        paths.append(folder / f"{prefix}IM{number}")
        one.save_as(paths[-1], enforce_file_format=True)
    return paths


def row(volumes):
    return measure(read_case(volumes, mask(), parenchyma=mask(NORMAL, 9), align="never"), RATIOS)


def test_an_oblique_series_gives_the_row_of_its_volume_whatever_lies_beside_it(tmp_path, capfd):
    paths = write_series(head("T2", GRID), tmp_path / "患者 é")
    shutil.copy(paths[3], paths[3].with_name("copy"))
    paths[0].with_name("README.txt").write_text("not a slice")
    expected = measure(case({"T2": head("T2", GRID)}, parenchyma=mask(NORMAL, 9)), RATIOS)
    assert row({"T2": tmp_path}).features == expected.features
    assert capfd.readouterr() == ("", "")


def test_each_slice_keeps_its_own_rescale_slope(tmp_path):
    def rescale(one, z):
        one.RescaleIntercept, one.RescaleSlope = 0, 1 + z / 4

    image = head("T2", GRID)
    write_series(image, tmp_path, edit=rescale)
    slopes = 1 + np.arange(image.GetDepth())[:, None, None] / 4
    assert np.array_equal(voxels(read_scan(tmp_path).image), voxels(image) * slopes)


def test_a_missing_slice_is_refused(tmp_path):
    write_series(head("T2", GRID), tmp_path)[5].unlink()
    with pytest.raises(ImageError, match="8 to 16 mm apart"):
        read_scan(tmp_path)


@pytest.mark.parametrize("encoding", ["explicit", "implicit", "compressed"])
@pytest.mark.parametrize("kept", [0.15, 0.5, 0.95])
def test_a_cut_off_slice_is_refused(tmp_path, capfd, kept, encoding):
    image = head("T2", GRID)[:, :, 5:9]
    path = write_series(image, tmp_path, implicit=encoding == "implicit")[-1]
    if encoding == "compressed":
        one = pydicom.dcmread(path)
        one.compress(pydicom.uid.RLELossless)
        one.save_as(path)
    assert np.array_equal(voxels(read_scan(tmp_path).image), voxels(image))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ImageError, match="damaged"):
        read_scan(tmp_path)
    assert capfd.readouterr() == ("", "")


def test_sheared_and_crossing_slices_are_refused(tmp_path):
    def shear(one, z):
        one.ImagePositionPatient[0] += z

    def localizer(one, z):
        if z == 0:
            one.ImageOrientationPatient = [0, 1, 0, 0, 0, -1]

    for edit, cause in ((shear, "sheared"), (localizer, "size or angle")):
        write_series(head("T2", GRID), tmp_path, edit=edit)
        with pytest.raises(ImageError, match=cause):
            read_scan(tmp_path)


def test_several_series_are_listed_and_not_guessed_between(tmp_path):
    for number, name in enumerate(("T1", "T2"), 1):
        write_series(
            head(name, GRID), tmp_path / name, series=f"1.{number}", SeriesNumber=number, SeriesDescription=name
        )
    with pytest.raises(ImageError, match=r"2 DICOM series \(#1 T1 and #2 T2\)"):
        read_scan(tmp_path)


def test_one_slice_is_not_taken_for_its_series(tmp_path):
    path = write_series(head("T2", GRID), tmp_path)[0]
    with pytest.raises(ImageError, match="series' folder"):
        read_scan(path)


def test_of_mixed_b_values_dwi_takes_b1000_and_other_roles_are_refused(tmp_path):
    dwi = head("DWI", GRID)
    write_series(head("T2", GRID), tmp_path, prefix="a", DiffusionBValue=0.0)
    write_series(dwi, tmp_path, prefix="b", DiffusionBValue=1000.0)
    assert np.array_equal(voxels(read_scan(tmp_path, sequence="DWI").image), voxels(dwi))
    with pytest.raises(ImageError, match="b-values 0, 1000"):
        read_scan(tmp_path, sequence="ADC")
    write_series(like(voxels(dwi) + 1, dwi), tmp_path, prefix="c", DiffusionBValue=1000.0)
    with pytest.raises(ImageError, match="several volumes"):
        read_scan(tmp_path, sequence="DWI")


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize(
    ("maker", "group", "creator", "element", "kind", "value"),
    [
        ("SIEMENS", 0x19, "SIEMENS MR HEADER", 0x0C, "IS", 1000),
        ("GE MEDICAL SYSTEMS", 0x43, "GEMS_PARM_01", 0x39, "IS", [1000001000, 8, 0, 0]),
        ("Philips", 0x2001, "Philips Imaging DD 001", 0x03, "FL", 1000.0),
    ],
)
def test_each_makers_b_value_is_read(tmp_path, maker, group, creator, element, kind, value, implicit):
    def private(one, z):
        one.private_block(group, creator, create=True).add_new(element, kind, value)

    paths = write_series(head("DWI", GRID)[:, :, :2], tmp_path, edit=private, implicit=implicit, Manufacturer=maker)
    assert b_value(read_scan(tmp_path).tags) == b_value(read_header(paths[0])[0]) == 1000


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("PatientID", "B-99", "patients"), ("PatientName", "Roe^Ann", "patients")],
)
def test_series_of_two_examinations_are_refused_without_naming_the_patient(tmp_path, field, value, cause):
    write_series(head("T1", GRID), tmp_path / "a")
    write_series(head("T2", GRID), tmp_path / "b", **{field: value})
    with pytest.raises(ImageError, match=f"T1 and T2 are of different {cause}") as refusal:
        row({"T1": tmp_path / "a", "T2": tmp_path / "b"})
    assert not any(secret in str(refusal.value).upper() for secret in ("A-17", "DOE", value.upper()))


def test_what_is_stored_holds_no_identifier_or_path(tmp_path):
    write_series(head("T1CE", GRID), tmp_path / "Doe")
    result = row({"T1CE": tmp_path / "Doe"})
    stored = repr((result.warnings, result.notes, result.diagnostics))
    assert "no contrast agent" in stored
    assert "Doe" not in stored and "A-17" not in stored


def test_a_negative_spacing_between_slices_does_not_turn_the_stack_over(tmp_path):
    write_series(head("T2", GRID), tmp_path, SpacingBetweenSlices=-8)
    assert read_scan(tmp_path).image.IsSameImageGeometryAs(head("T2", GRID), 1e-5, 1e-5)


def test_a_series_stored_as_a_negative_is_refused(tmp_path):
    write_series(
        head("T2", GRID), tmp_path, edit=lambda one, _: setattr(one, "PhotometricInterpretation", "MONOCHROME1")
    )
    with pytest.raises(ImageError, match="MONOCHROME1"):
        read_scan(tmp_path)
