"""NIfTI files as other programs leave them. nibabel writes them, and says where their voxels lie."""

import bz2
import struct
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import brainrad
from brainrad.core.errors import ImageError, MaskError
from brainrad.imaging.case import read_case
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.nifti import NiftiHeader
from brainrad.imaging.place import place
from brainrad.imaging.read import read_scan
from Testing.imaging.nifti_files import LABELS, MEAN, OBLIQUE, SCAN, nibabel, shifted, write_nifti


def mean(scan, mask, **options):
    """The tumor's mean as a study measures it."""
    (placed,), _ = place(read_case({"SWI": scan}, mask, **{"tumor_segment": 2, **options}), ["SWI"])
    return placed.volume.values(placed.rois["tumor"].patch).mean()


def single_mean(scan, mask):
    return brainrad.extract_features(scan, mask, segment=2)["original_firstorder_Mean"]


BOTH_WAYS = pytest.mark.parametrize("measure", [mean, single_mean])


@pytest.mark.parametrize("seed", range(5))
def test_both_transforms_are_read_as_nibabel_reads_them(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sform, qform = np.eye(4), np.eye(4)
    for form in (sform, qform):
        form[:3] = np.c_[Rotation.random(random_state=rng).as_matrix() * (1, 2, (-1) ** seed * 3), rng.normal(size=3)]
    header = NiftiHeader.of(write_nifti(tmp_path / "a.nii.gz", LABELS, sform, qform, order="<>"[seed % 2]))
    assert header.sform == pytest.approx(sform[:3], abs=1e-4)
    assert header.qform == pytest.approx(qform[:3], abs=1e-4)
    assert header.voxel_bytes == LABELS.nbytes


@BOTH_WAYS
@pytest.mark.parametrize("shift", [(5, -4, 0), (0.9, 3.3, 7.1)])
def test_transforms_that_disagree_are_refused_only_where_the_choice_matters(tmp_path, measure, shift):
    qform = np.diag([1.0, 1, 3, 1]) + np.pad([[9.0]] * 3, [(0, 1), (3, 0)])
    sform = shifted(qform, shift)
    both = write_nifti(tmp_path / "scan.nii", SCAN, sform, qform)
    for forms in ((sform, qform), (None, qform)):  # As FSL and as ITK save a mask of that scan.
        assert measure(both, write_nifti(tmp_path / "mask.nii", LABELS, *forms)) == pytest.approx(MEAN)
    for mask in (LABELS, LABELS[:-3]):
        with pytest.raises(MaskError, match="a qform and an sform, that disagree"):
            measure(both, write_nifti(tmp_path / "mask.nii", mask, sform))
    with pytest.raises(MaskError, match=r"header of the .*mask holds two transforms"):
        measure(
            write_nifti(tmp_path / "scan.nii", SCAN, sform), write_nifti(tmp_path / "mask.nii", LABELS, sform, qform)
        )


@BOTH_WAYS
@pytest.mark.parametrize("decimals", [2, 3, 4])
@pytest.mark.parametrize("rounded", ["scan", "mask"])
def test_a_header_that_was_rounded_gives_the_same_voxels(tmp_path, measure, decimals, rounded):
    forms = {"scan": OBLIQUE, "mask": OBLIQUE, rounded: OBLIQUE.round(decimals)}
    scan = write_nifti(tmp_path / "scan.nii.gz", SCAN, forms["scan"])
    assert measure(scan, write_nifti(tmp_path / "mask.nii", LABELS, forms["mask"])) == pytest.approx(MEAN)


def test_true_shear_is_refused_as_such(tmp_path):
    with pytest.raises(ImageError, match="sheared axes"):
        read_scan(write_nifti(tmp_path / "scan.nii", SCAN, OBLIQUE + 0.1 * np.eye(4, k=1)))


@BOTH_WAYS
def test_a_mask_or_scan_that_has_lost_its_geometry_is_refused_as_such(tmp_path, measure):
    scan = write_nifti(tmp_path / "scan.nii", SCAN, shifted(np.diag([1.0, 1, 3, 1]), (-4, -2, -3)))
    nibabel.save(nibabel.Nifti1Image(LABELS, None), tmp_path / "none.nii")
    arrays = [sitk.GetImageFromArray(array) for array in (LABELS, LABELS.T)]
    for mask in (write_nifti(tmp_path / "eye.nii", LABELS, np.eye(4)), tmp_path / "none.nii", *arrays):
        with pytest.raises(MaskError, match="mask has lost its geometry"):
            measure(scan, mask)
    with pytest.raises(MaskError, match=r"(SWI|The image) has lost its geometry"):
        measure(sitk.GetImageFromArray(SCAN.T), write_nifti(tmp_path / "mask.nii", LABELS, OBLIQUE))
    assert measure(sitk.GetImageFromArray(SCAN.T), arrays[1]) == pytest.approx(MEAN)


@pytest.mark.parametrize(("stored_as", "factor"), [("u1", 1), ("i2", 1), ("f4", 0.99999), ("f8", 1.002)])
def test_labels_that_scaling_left_off_whole_numbers_are_whole(tmp_path, stored_as, factor):
    path = write_nifti(tmp_path / "mask.nii", LABELS * float(factor), OBLIQUE, stored_as=stored_as)
    assert [segment.name for segment in read_segmentation(path).segments] == ["1", "2", "4"]
    assert mean(write_nifti(tmp_path / "scan.nii", SCAN, OBLIQUE), path) == pytest.approx(MEAN)


def test_sound_files_that_itk_cannot_read_are_refused_by_their_kind(tmp_path):
    nibabel.save(nibabel.Nifti2Image(SCAN, OBLIQUE), tmp_path / "two.nii.gz")
    header = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 200 200 200\nencoding: bzip2\n\n"
    (tmp_path / "packed.nrrd").write_bytes(header + bz2.compress(bytes(200**3)))
    for name, cause in (("two.nii.gz", "is NIfTI-2"), ("packed.nrrd", "with bzip2")):
        with pytest.raises(ImageError, match=cause):
            read_scan(tmp_path / name)


def test_a_small_file_that_claims_a_huge_size_is_refused_before_its_memory_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(sitk.ImageFileReader, "Execute", None)
    start = write_nifti(tmp_path / "a.nii", SCAN, OBLIQUE).read_bytes()
    (tmp_path / "a.nii").write_bytes(start[:42] + struct.pack("<3h", 660, 660, 660) + start[48:])
    (tmp_path / "a.nrrd").write_text(
        "NRRD0004\ntype: double\ndimension: 3\nsizes: 660 660 660\nendian: little\nencoding: gz\n\n"
    )
    for name in ("a.nii", "a.nrrd"):
        with pytest.raises(ImageError, match="damaged or incomplete"):
            read_scan(tmp_path / name)


def test_a_forbidden_file_is_called_so_where_only_opening_it_tells(tmp_path, monkeypatch):
    def forbid(*_):
        raise PermissionError

    path = write_nifti(tmp_path / "a.nii", SCAN, OBLIQUE)
    monkeypatch.setattr(Path, "open", forbid)
    with pytest.raises(ImageError, match="permission denied"):
        read_scan(path)


@pytest.mark.parametrize(
    ("name", "has_3", "choice", "outcome"),
    [
        ("seg", False, "1,4", "passes"),
        ("seg", True, "1,3", "passes"),
        ("seg", True, "1,4", "refused"),
        ("seg", True, "1,3,4", "warned"),
        ("BraTS-GLI-00005-100-seg", False, "1,4", "refused"),
        ("BraTS-PED-00005-000-seg", True, "1,2,3,4", "warned"),
    ],
)
def test_the_cavity_label_of_brats_is_not_taken_for_tumor_unremarked(tmp_path, name, has_3, choice, outcome):
    labels = LABELS.copy()
    labels[10, 14:26, 8:14] = 3 if has_3 else 1
    files = (
        {"SWI": write_nifti(tmp_path / "a.nii", SCAN, OBLIQUE)},
        write_nifti(tmp_path / f"{name}.nii", labels, OBLIQUE),
    )
    if outcome == "refused":
        with pytest.raises(MaskError, match=r"resection cavity.*`accept` to labels"):
            place(read_case(*files, tumor_segment=choice), ["SWI"])
    _, remarks = place(read_case(*files, tumor_segment=choice, accept="labels", lesion=0), ["SWI"])
    assert any("resection cavity" in warning for warning in remarks.warnings) == (outcome != "passes")
