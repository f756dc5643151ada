"""Enhanced MR, diffusion sets, SEG and RTSTRUCT, against dcm2niix 1.0.20260724 and dcmqi 1.5.7 and by construction."""

import hashlib
import json

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from brainrad.core.errors import ImageError, MaskError
from brainrad.imaging import tags
from brainrad.imaging.case import read_case
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.read import read_scan
from brainrad.imaging.sequence_tags import check_tags
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Volume
from Testing.imaging.dicom_files import item, write_enhanced, write_rtstruct, write_seg
from Testing.imaging.heads import ball, grid, head, like, voxels, write
from Testing.imaging.test_dicom import write_series

GRID = grid((5.0, 4.0, 16.0), degrees=12)
# From `dcm2niix -p n`, with the geometric mean of the weighted volumes: the mean and SD, then the first voxel, the last
# voxel and the center of mass in LPS mm.
PHANTOM = [0.118, 0.323, 46.465, 5.019, -177.75, 61.865, 30.919, -172.75, 55.716, 11.843, -175.25]
DCM2NIIX = {
    "ge-diffusion": [127.167, 73.587, -126.875, -143.876, -61.5, 127.125, 110.124, -55.5, -0.053, -16.871, -58.5],
    "philips-diffusion": [
        106.896,
        50.353,
        -126.69,
        -149.408,
        -41.031,
        134.017,
        97.701,
        -38.837,
        3.475,
        -25.958,
        -39.933,
    ],
    "seg/image": PHANTOM,
    "seg/multiframe": PHANTOM,
}
ENHANCED = [254.751, 119.789, -174.74, -196.737, -65.509, 172.526, 150.528, -46.609, -1.06, -23.24, -56.066]


def summary(image):
    volume = Volume.stored(image).oriented()
    array = volume.array.astype(float)
    center = np.tensordot(np.indices(array.shape), array, 3) / array.sum()
    points = (volume.point(index) for index in ([0, 0, 0], np.array(array.shape) - 1, center))
    return [array.mean(), array.std(), *np.concatenate(list(points))]


def same(first, second):
    return first.IsSameImageGeometryAs(second, 1e-4, 1e-5) and np.allclose(voxels(first), voxels(second))


@pytest.mark.parametrize("name", DCM2NIIX)
def test_real_series_have_the_voxels_and_positions_of_dcm2niix(data, name):
    assert summary(read_scan(data / "dicom" / name, sequence="DWI").image) == pytest.approx(DCM2NIIX[name], abs=1e-3)


def test_a_real_enhanced_file_equals_dcm2niix_and_gives_no_trace_from_lopsided_directions(data, tmp_path):
    (path,) = (data / "dicom" / "philips-enhanced-diffusion").iterdir()
    with pytest.raises(ImageError, match="do not cover the directions evenly"):
        read_scan(path, sequence="DWI")
    dataset = pydicom.dcmread(path)
    for index, group in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        for direction in group.MRDiffusionSequence[0].get("DiffusionGradientDirectionSequence", []):
            direction.DiffusionGradientOrientation = np.eye(3)[index % 4 - 1].tolist()
    dataset.save_as(tmp_path / "even.dcm")
    scan = read_scan(tmp_path / "even.dcm", sequence="DWI")
    assert summary(scan.image) == pytest.approx(ENHANCED, abs=1e-3)
    assert (tags.b_value(scan.tags), tags.number(scan.tags, tags.ECHO_TIME)) == (1300, 72.114)


def test_the_b0_image_of_a_real_philips_series_is_never_taken_as_t2(data):
    with pytest.raises(ImageError, match="b-values 0, 1000"):
        read_scan(data / "dicom" / "philips-diffusion", sequence="T2")


def test_a_real_seg_has_the_voxels_of_dcmqi(data):
    case = read_case({"T2": data / "dicom/seg/image"}, data / "dicom/seg/seg")
    drawn = Volume.stored(case.tumor.shared.image).oriented()
    assert hashlib.sha256(drawn.array.tobytes()).hexdigest().startswith("b833da53d2a863cd")
    assert summary(case.tumor.shared.image)[-3:] == pytest.approx([55.658, 12.071, -175.25], abs=1e-3)
    assert (case.tumor.shared.segments, case.tumor.shared.reference) == (("Liver",), "T2")


def test_a_real_rtstruct_is_filled_as_matplotlib_fills_it(data):
    from matplotlib.path import Path

    folder = data / "dicom" / "rtstruct"
    scan = read_scan(folder)
    stored = Volume.stored(scan.image)
    patch, _ = mask_on_stored_grid(read_segmentation(folder / "rt.dcm", {"CT": scan}).mask(), stored)
    expected, centers = (
        np.zeros(stored.array.shape, bool),
        np.indices((512, 512)).reshape(2, -1).T + np.array([2e-4, 1e-4]),
    )
    for contour in pydicom.dcmread(folder / "rt.dcm").ROIContourSequence[0].ContourSequence:
        points = np.reshape(contour.ContourData, (-1, 3)) - stored.affine[:3, 3]
        corners = np.linalg.solve(stored.affine[:3, :3], points.T).T
        expected[round(corners[0, 0])] ^= Path(corners[:, 1:]).contains_points(centers).reshape(512, 512)
    assert expected.sum() > 1000
    assert np.count_nonzero(patch.within(stored.box) != expected) == 0


def test_an_enhanced_file_keeps_each_frames_scale_and_tells_of_contrast(tmp_path):
    image, slopes = head("T1CE", GRID), 1 + np.arange(GRID.GetDepth()) / 4
    write_enhanced(
        image, tmp_path / "1.dcm", slopes=slopes, ContrastBolusAgentSequence=[item(CodeMeaning="Gadobutrol")]
    )
    scan = read_scan(tmp_path)
    assert same(scan.image, like(voxels(image) * slopes[:, None, None], image))
    with pytest.raises(ImageError, match="given as T1 was taken after contrast"):
        check_tags({"T1": scan.tags})
    assert check_tags({"T1CE": scan.tags}) == []
    assert "overruled" in check_tags({"T1": scan.tags}, ["tags"])[0]


@pytest.mark.parametrize("codec", ["JPEG", "JPEG2000"])
def test_compressed_slices_are_read_without_pydicoms_plugins(tmp_path, codec):
    image = head("T2", GRID)[:, :, 3:5] - 100
    for path in write_series(image, tmp_path / "series", RescaleSlope=0.5, RescaleIntercept=0):
        plain = pydicom.dcmread(path)
        writer = sitk.ImageFileWriter()
        writer.SetFileName(tmp_path / "packed.dcm")
        writer.UseCompressionOn()
        writer.SetCompressor(codec)
        writer.Execute(sitk.GetImageFromArray(plain.pixel_array))
        packed = pydicom.dcmread(tmp_path / "packed.dcm")
        assert packed.file_meta.TransferSyntaxUID.is_compressed
        plain.file_meta.TransferSyntaxUID, plain["PixelData"] = packed.file_meta.TransferSyntaxUID, packed["PixelData"]
        plain.save_as(path)
    assert np.array_equal(voxels(read_scan(tmp_path / "series").image), voxels(image) / 2)


def test_positions_that_are_written_to_one_decimal_are_no_gap(tmp_path):
    def rounded(one, z):
        one.ImagePositionPatient = [round(mm, 1) for mm in one.ImagePositionPatient]

    write_series(head("T2", grid((8.0, 8.0, 0.94), (80, 80, 20), degrees=12)), tmp_path, edit=rounded)
    assert read_scan(tmp_path).image.GetSpacing()[2] == pytest.approx(0.94, abs=0.005)


def test_of_a_dual_echo_series_t2_takes_the_late_echo(tmp_path):
    for prefix, sequence, te in (("a", "T1", 12), ("b", "T2", 100)):
        write_series(
            head(sequence, GRID), tmp_path, prefix=prefix, ScanningSequence="SE", RepetitionTime=3000, EchoTime=te
        )
    assert same(read_scan(tmp_path, sequence="T2").image, head("T2", GRID))


def test_a_4d_file_gives_the_volume_nearest_to_b1000_or_the_trace_of_its_directions(tmp_path):
    dwi = voxels(head("DWI", GRID), float)
    path = write(sitk.JoinSeries([like(dwi * factor, GRID) for factor in (9, 0.5, 1, 2)]), tmp_path / "dwi.nii.gz")
    with pytest.raises(ImageError, match="4D"):
        read_scan(path, sequence="DWI")
    for values, factor in (("0 2000 500 800", 2), ("0 995 1000 1005", 1)):
        (tmp_path / "dwi.bval").write_text(values)
        assert same(read_scan(path, sequence="DWI").image, like(dwi * factor, GRID))
    (tmp_path / "dwi.bvec").write_text("0 1 1 0\n0 0 0 1\n0 0 0 0")
    for values, cause in (("0 1000 1000 1000", "evenly"), ("0 3000 3000 3000", "none near"), ("0 1000", "bvec")):
        (tmp_path / "dwi.bval").write_text(values)
        with pytest.raises(ImageError, match=cause):
            read_scan(path, sequence="DWI")


def test_a_sidecar_shows_the_wrong_sequence(tmp_path):
    path = write(head("FLAIR", GRID), tmp_path / "scan.nii.gz")
    fields = {"RepetitionTime": 9, "EchoTime": 0.09, "InversionTime": 2.5, "MagneticFieldStrength": 3}
    (tmp_path / "scan.json").write_text(json.dumps(fields | {"ImageType": ["ORIGINAL", "MOSAIC"]}))
    assert tags.field_strength(read_scan(path).tags) == 3
    with pytest.raises(ImageError, match="given as T2 is FLAIR: TR 9000, TE 90, TI 2500 ms"):
        check_tags({"T2": read_scan(path).tags})


def on_grid(segmentation, name):
    stored = Volume.stored(GRID)
    return mask_on_stored_grid(segmentation.mask(name), stored)[0].within(stored.box)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("writer", [write_seg, write_rtstruct])
def test_overlapping_segments_with_holes_and_skipped_slices_come_back_whole(tmp_path, writer, seed):
    rng = np.random.default_rng(seed)
    drawn = {name: ball(GRID, rng.uniform(-9, 9, 3), 30) & (rng.random(voxels(GRID).shape) > 0.2) for name in "AB"}
    drawn["A"][4] = drawn["B"][4] = False
    write_series(head("T2", GRID), tmp_path / "t2")
    writer(drawn, GRID, tmp_path / "mask")
    segmentation = read_segmentation(tmp_path / "mask", {"T2": read_scan(tmp_path / "t2")})
    assert segmentation.reference == "T2"
    assert all(np.array_equal(on_grid(segmentation, name), inside) for name, inside in drawn.items())


def test_a_mask_of_a_series_that_was_not_given_is_refused(tmp_path):
    write_rtstruct({"GTV": ball(GRID, 0, 20)}, GRID, tmp_path / "mask", series="1.9")
    write_series(head("T2", GRID), tmp_path / "ct", FrameOfReferenceUID="1.8")
    write_series(head("T2", grid((8.0, 8.0, 16.0))), tmp_path / "other")
    for folder, cause in (("ct", "another frame of reference"), ("other", "no given scan's slices")):
        with pytest.raises(MaskError, match=cause):
            read_case({"T2": tmp_path / folder}, tmp_path / "mask")


def test_a_cut_off_seg_is_refused(tmp_path):
    write_seg({"Tumor": ball(GRID, 0, 30)}, GRID, path := tmp_path / "mask")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(MaskError, match="damaged"):
        read_segmentation(path)
