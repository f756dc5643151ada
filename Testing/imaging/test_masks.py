import numpy as np
import pytest
import SimpleITK as sitk

from brainrad.core.errors import InputError, MaskError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Volume
from Testing.imaging.heads import NORMAL, RATIOS, TUMOR, ball, case, grid, head, like, mask, read_mask, voxels, write

GRID = grid()
CORE, WHOLE, REFERENCE = ball(GRID, TUMOR, 7), ball(GRID, TUMOR, 13), ball(GRID, NORMAL, 7)


def count(found):
    return voxels(found.image).sum()


def segment_names(path):
    return tuple(segment.name for segment in read_segmentation(path).segments)


def labels(core=1, rim=4, other=2):
    return like((CORE * core + (WHOLE & ~CORE) * rim + REFERENCE * other).astype(np.uint8), GRID)


def segmentation(folder, names=("Tumor", "Core, dark", "Normal")):
    """Tumor and Normal in the first layer, and a core that overlaps the tumor in the second."""
    image = sitk.Compose(like((WHOLE + 2 * REFERENCE).astype(np.uint8), GRID), like(CORE, GRID))
    for index, (name, layer, value) in enumerate(zip(names, "0100", "1123", strict=False)):
        for key, text in {"Name": name, "Layer": layer, "LabelValue": value}.items():
            image.SetMetaData(f"Segment{index}_{key}", text)
    return write(image, folder / "drawn.seg.nrrd", compress=True)


@pytest.mark.parametrize("value", [np.uint8(255), np.float32(1), np.float32(0.99999), np.float64(0.5), np.int16(-1)])
def test_the_only_label_is_used_whatever_its_value(value):
    assert count(read_mask(like(WHOLE * value, GRID))) == WHOLE.sum()


def test_nan_in_a_mask_is_background(tmp_path):
    assert count(read_mask(write(like(np.where(WHOLE, 1, np.nan), GRID), tmp_path / "m.nii.gz"))) == WHOLE.sum()


def test_several_labels_are_listed_until_some_are_chosen():
    with pytest.raises(MaskError, match="It holds: 1, 2, 4"):
        read_mask(labels())
    assert count(read_mask(labels(), 1)) == CORE.sum()
    assert count(read_mask(labels(), "1, 4")) == WHOLE.sum()
    with pytest.raises(MaskError, match="no segment 7"):
        read_mask(labels(), 7)


def test_a_union_may_lack_a_label_and_says_so():
    read = read_case({"T2": head("T2")}, labels(core=4), tumor_segment="1,4", parenchyma_segment=2)
    result = measure(read, RATIOS)
    assert result.features == measure(case(), RATIOS).features
    assert "The tumor mask has no label 1; the others were used." in result.warnings
    assert result.diagnostics["tumor_segments"] == "4"


def test_old_brats_labels_are_refused_on_a_new_brats_mask():
    with pytest.raises(MaskError, match=r"no segment 4. It holds: 1, 2, 3"):
        read_mask(labels(rim=3), "1,4")


@pytest.mark.parametrize("scale", [np.int16(1), np.float32(0.001)])
def test_an_image_is_refused_as_a_mask(scale):
    with pytest.raises(MaskError, match="looks like an image"):
        read_mask(like(voxels(head("T2")) * scale, GRID), 1)


def test_empty_and_4d_masks_are_refused():
    for image, cause in ((GRID, "empty"), (sitk.JoinSeries([mask()] * 2), "3D label map")):
        with pytest.raises(MaskError, match=cause):
            read_mask(image)


def test_overlapping_segments_are_resolved_by_name(tmp_path):
    path = segmentation(tmp_path)
    assert segment_names(path) == ("Tumor", "Core, dark", "Normal")
    expected = {"tumor": WHOLE, "Core, dark": CORE, "2": REFERENCE, "Tumor,Normal": WHOLE | REFERENCE}
    assert {name: count(read_mask(path, name)) for name in expected} == {n: a.sum() for n, a in expected.items()}


@pytest.mark.parametrize(
    ("choice", "cause"),
    [("Tumor", "2 segments"), ("1", "2 segments"), ("Normal,Edema", "no segment"), ("New", "empty")],
)
def test_a_doubtful_choice_of_segment_is_refused(tmp_path, choice, cause):
    with pytest.raises(MaskError, match=cause):
        read_mask(segmentation(tmp_path, ("Tumor", "Tumor", "Normal", "New")), choice)


def test_a_segmentation_saved_by_slicer_gives_each_layers_own_voxels(data):
    path = data / "segmentations" / "SegmentationOverlapping.seg.nrrd"
    layers = voxels(sitk.ReadImage(path))
    names = segment_names(path)
    assert len(names) == 8
    assert count(read_mask(path, "ribs")) == (layers[..., 0] == 1).sum()
    assert sum(count(read_mask(path, name)) for name in names) == np.count_nonzero(layers)


def test_segments_named_for_their_regions_are_found_unasked(tmp_path):
    read = read_case({"T2": head("T2")}, segmentation(tmp_path, ("Tumor", "Edema", "Parenchyma")))
    assert measure(read, RATIOS).features == measure(case(), RATIOS).features
    assert repr(read) == "Case(scans=['T2'], masks=['tumor', 'parenchyma', 'edema'], clinical=[])"
    assert read_case({"T2": head("T2")}, segmentation(tmp_path, ("Tumor", "B", "C", "Parenchyma"))).parenchyma is None


def test_a_sequence_may_have_a_mask_of_its_own(tmp_path):
    volumes = {"T2": head("T2"), "ADC": head("ADC")}
    options = {"tumor_segment": "Tumor", "parenchyma_segment": "Normal", "align": "never"}
    both = read_case(volumes, {None: segmentation(tmp_path), "ADC": like(CORE, GRID)}, **options)
    assert measure(both, RATIOS).features == (
        measure(case(["T2"]), RATIOS).features | measure(case(["ADC"], like(CORE, GRID)), RATIOS).features
    )
    with pytest.raises(InputError, match="T2 has no tumor mask"):
        measure(read_case(volumes, {"ADC": like(CORE, GRID)}, **options), RATIOS)


@pytest.mark.parametrize("choice", ["tu\u0308mo\u0308r", 2.0])
def test_a_segment_is_found_however_its_name_or_value_is_typed(choice):
    image = labels()
    for number, (name, value) in enumerate([("Core", "1"), ("T\u00fcm\u00f6r", "2")]):
        image.SetMetaData(f"Segment{number}_Name", name)
        image.SetMetaData(f"Segment{number}_LabelValue", value)
    assert count(read_mask(image, choice)) == REFERENCE.sum()


def test_a_scan_and_a_mask_in_different_units_are_refused():
    huge = head("T2")
    huge.SetSpacing((1e10, 1e10, 1e10))
    with pytest.raises(MaskError, match="units"):
        mask_on_stored_grid(read_mask(mask()), Volume.stored(huge))


def test_a_mask_given_as_a_scan_too_is_refused(tmp_path):
    path = write(labels(), tmp_path / "seg.nii.gz")
    with pytest.raises(InputError, match="both as a mask and as T2"):
        read_case({"T2": path}, path, tumor_segment=1, parenchyma_segment=2)
