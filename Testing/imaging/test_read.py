import gzip
import os
import struct
import sys

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.core.errors import ImageError, InputError, LimitError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.read import PHANTOM_MARK, read_header, read_scan
from Testing.imaging.heads import NORMAL, RATIOS, case, head, like, mask, voxels, write

FORMATS = [(".nii", False), (".nii.gz", True), (".nrrd", False), (".nrrd", True), (".mha", False), (".mha", True)]


@pytest.fixture(scope="module")
def t2():
    return head("T2")


@pytest.mark.parametrize(("ending", "compress"), [*FORMATS, (".nhdr", True), (".mhd", False)])
def test_every_format_gives_the_same_row_from_any_path(tmp_path, t2, ending, compress):
    folder = tmp_path / "患者 é"
    folder.mkdir()
    images = {"T1 post": t2, "tumor": mask(), "normal": mask(NORMAL, 7)}
    scan, tumor, normal = (write(image, folder / (name + ending), compress=compress) for name, image in images.items())
    read = read_case({"t2": scan}, tumor, parenchyma=normal)
    assert measure(read, RATIOS).features == measure(case(), RATIOS).features


@pytest.mark.parametrize(("ending", "compress"), FORMATS)
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.998])
def test_a_cut_off_file_is_refused_without_noise(tmp_path, t2, capfd, ending, compress, kept):
    path = write(t2, tmp_path / f"t2{ending}", compress=compress)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ImageError, match="damaged or incomplete"):
        read_scan(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_a_flipped_bit_in_a_compressed_file_is_refused(tmp_path, t2, capfd, ending):
    path = write(t2, tmp_path / f"t2{ending}", compress=True)
    intact = path.read_bytes()
    for place in np.random.default_rng(0).integers(2000, len(intact) - 2000, 8):
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 16]) + intact[place + 1 :])
        with pytest.raises(ImageError, match="damaged"):
            read_scan(path)
    assert capfd.readouterr() == ("", "")


def test_sound_files_that_other_programs_write_are_not_called_damaged(tmp_path, t2):
    plain = write(t2, tmp_path / "t2.nii").read_bytes()
    doubled = plain[:112] + struct.pack("<f", 2) + plain[116:]
    variants = {
        "blocks.nii.gz": (gzip.compress(plain[:9999]) + gzip.compress(plain[9999:]), 1),
        "padded.nii.gz": (gzip.compress(plain + bytes(64)), 1),
        "renamed.nii.gz": (plain, 1),
        "CAPITALS.NII.GZ": (gzip.compress(plain), 1),
        "slope.nii.gz": (gzip.compress(doubled), 2),
    }
    for name, (content, factor) in variants.items():
        (tmp_path / name).write_bytes(content)
        assert np.array_equal(voxels(read_scan(tmp_path / name).image), factor * voxels(t2)), name


@pytest.mark.parametrize(("ending", "compress"), FORMATS)
def test_nan_in_a_file_is_not_read_as_zero(tmp_path, t2, ending, compress):
    values = voxels(t2, np.float32)
    values[3, 4, 5:7] = np.nan, np.inf
    read = voxels(read_scan(write(like(values, t2), tmp_path / f"t2{ending}", compress=compress)).image)
    assert np.argwhere(~np.isfinite(read)).tolist() == [[3, 4, 5], [3, 4, 6]]


def test_a_volume_past_the_limit_is_refused_from_its_header(tmp_path):
    path = tmp_path / "huge.nrrd"
    path.write_text("NRRD0004\ntype: double\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: raw\n\n")
    with pytest.raises(LimitError, match="9000 x 9000 x 9000"):
        read_scan(path)


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_4d_and_color_are_refused_but_one_frame_is_3d(tmp_path, t2, ending):
    for several in (sitk.JoinSeries([t2] * 3), sitk.Compose([mask()] * 3)):
        with pytest.raises(ImageError, match="b=1000"):
            read_scan(write(several, tmp_path / f"several{ending}"))
    one = read_scan(write(sitk.JoinSeries([t2]), tmp_path / f"one{ending}")).image
    assert np.array_equal(voxels(one), voxels(t2))
    assert one.GetOrigin() == t2.GetOrigin()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_unicode_is_read(tmp_path, t2):
    path = write(t2, tmp_path / "t2.nii").rename(tmp_path / os.fsdecode(b"caf\xe9.nii"))
    assert np.array_equal(voxels(read_scan(path).image), voxels(t2))
    assert read_header(path)[:2] == ({}, False)


def test_what_is_no_volume_is_named_as_such(tmp_path, t2):
    (tmp_path / "notes.txt").write_text("T2")
    write(t2[:, :, 3], tmp_path / "slice.nrrd")
    causes = {"absent.nii": "no such file", "notes.txt": "not a NIfTI", "slice.nrrd": "2D", "": "no DICOM"}
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            read_scan(tmp_path / name)


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd"])
def test_a_phantom_is_known_by_its_header(tmp_path, t2, ending):
    marked = sitk.Image(t2)
    marked.SetMetaData("ITK_FileNotes", PHANTOM_MARK)
    for image, synthetic in ((marked, True), (t2, False)):
        path = write(image, tmp_path / f"t2{ending}")
        assert read_header(path)[:2] == ({}, synthetic)
        assert measure(read_case({"T2": path}, mask(), parenchyma=mask(NORMAL, 7)), RATIOS).synthetic is synthetic


@pytest.mark.parametrize("links", [True, False])
def test_a_compressed_nifti_gives_its_own_voxels_beside_an_unpacked_namesake(tmp_path, t2, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(type(tmp_path), "symlink_to", refuse)
    sitk.WriteImage(t2, tmp_path / "a.nii.gz")
    sitk.WriteImage(t2 * 2, tmp_path / "a.nii")
    assert np.array_equal(voxels(read_scan(tmp_path / "a.nii.gz").image), voxels(t2))


def test_a_nifti_that_does_not_say_where_its_voxels_start_is_refused(tmp_path, t2):
    sitk.WriteImage(t2, tmp_path / "a.nii")
    data = (tmp_path / "a.nii").read_bytes()
    (tmp_path / "a.nii").write_bytes(data[:108] + bytes(4) + data[112:])
    with pytest.raises(ImageError, match="damaged"):
        read_scan(tmp_path / "a.nii")


@pytest.mark.parametrize("source", [None, "", np.zeros((3, 3, 3))])
def test_what_is_neither_a_path_nor_an_image_is_refused(source):
    with pytest.raises(InputError, match="a path or a SimpleITK image"):
        read_scan(source)
