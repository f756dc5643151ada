from Testing.scene.nodes import add_segment, load, load_folder, logic_of, transform, volume  # isort: skip

import numpy as np
import pytest
import SimpleITK as sitk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform, vtkTransform
from vtkmodules.vtkFiltersSources import vtkSphereSource

from brainrad.core.errors import BrainradError, ImageError, InputError, MaskError
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.volume import Volume
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.scene.grids import voxels
from brainrad.scene.inputs import console_inputs, reference_volume_warnings, to_case
from brainrad.scene.result import change_token, fingerprint
from brainrad.scene.segments import Segments, find_segments, mask_image
from brainrad.scene.selection import InputSelection
from brainrad.studies.catalog import STUDIES


@pytest.fixture(scope="module")
def phantom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("患者 é")
    write_patient(phantom_patient("posterior-fossa"), folder)
    return folder


@pytest.fixture
def fossa(scene, phantom):
    """The logic, and a phantom's T2 and ADC as loaded from files."""
    volumes = {name: load(scene, phantom / f"{name.lower()}.nii.gz", "ScalarVolume") for name in ("T2", "ADC")}
    segmentation = load(scene, phantom / "seg.seg.nrrd", "Segmentation")
    return logic_of(scene, "posterior-fossa"), {"volumes": volumes, "segmentation": segmentation, "align": "never"}


def points(image):
    """Where a mask's voxels are, in LPS mm."""
    stored = Volume.stored(image)
    return np.argwhere(stored.array) @ stored.affine[:3, :3].T + stored.affine[:3, 3]


def same_points(first, second):
    a, b = (np.unique(np.round(points(image) + 1e-4, 2), axis=0) for image in (first, second))
    return a.shape == b.shape and np.allclose(a, b, atol=0.02)


def shift(x, y, z):
    moved = vtkTransform()
    moved.Translate(x, y, z)
    return moved


def warp(offset):
    """Not linear by its type, though it only shifts."""
    source, target, spline = vtkPoints(), vtkPoints(), vtkThinPlateSplineTransform()
    for corner in 200 * (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5):
        source.InsertNextPoint(corner)
        target.InsertNextPoint(corner + offset)
    spline.SetBasisToR()
    spline.SetSourceLandmarks(source)
    spline.SetTargetLandmarks(target)
    return spline


def test_a_left_handed_scan_gives_the_features_of_its_file(scene, data):
    folder, logic = data / "mri" / "brain1", logic_of(scene, "csf-dissemination")
    volumes = {"T1CE": load(scene, folder / "image.nrrd", "ScalarVolume")}
    found = logic.features(volumes=volumes, segmentation=load(scene, folder / "label.nrrd", "Segmentation"))
    expected = measure(read_case({"T1CE": folder / "image.nrrd"}, folder / "label.nrrd"), logic.study.recipe).features
    assert found == pytest.approx(expected, rel=1e-6)


def test_oblique_scans_on_three_grids_give_the_features_of_their_files(scene, data):
    folder, logic = data / "mri" / "clinical-geometry", logic_of(scene, "gbm-vs-met")
    found = logic.features(**load_folder(scene, folder), tumor="1,4", align="never")
    files = {name: folder / f"{name.lower()}.nii.gz" for name in logic.study.recipe.sequences}
    case = read_case(files, folder / "seg.nii.gz", tumor_segment="1,4", align="never")
    assert found == pytest.approx(measure(case, logic.study.recipe).features, rel=1e-6)


def test_overlapping_segments_are_each_whole(scene, data):
    path = next((data / "segmentations").glob("*.seg.nrrd"))
    node = load(scene, path, "Segmentation")
    segmentation = node.GetSegmentation()
    assert segmentation.GetNumberOfLayers() > 1
    for key in segmentation.GetSegmentIDs():
        expected = read_segmentation(path).mask(segmentation.GetSegment(key).GetName()).image
        assert same_points(mask_image(Segments(node, (key,))), expected)


def test_segments_are_found_by_their_names_unasked(fossa, phantom):
    logic, inputs = fossa
    files = {name: phantom / f"{name.lower()}.nii.gz" for name in inputs["volumes"]}
    case = read_case(
        files, phantom / "seg.seg.nrrd", tumor_segment="Tumor", parenchyma_segment="Parenchyma", align="never"
    )
    assert logic.features(**inputs) == pytest.approx(measure(case, logic.study.recipe).features, rel=1e-9)


def outcome(study, make_case, source):
    """The features and warnings, or the refusal, with the mask's own name taken out."""

    def plain(text):
        # Slicer calls label 1 of a plain label map Segment_1.
        return text.replace(source, "MASK").replace("Segment_", "")

    try:
        measurement = measure(make_case(), study.recipe)
    except BrainradError as error:
        return type(error), plain(str(error))
    return [plain(text) for text in measurement.warnings], pytest.approx(dict(measurement.features), rel=1e-6)


def assert_node_and_file_agree(scene, study, scans, mask, tumor, parenchyma=None):
    volumes = {sequence: load(scene, path, "ScalarVolume") for sequence, path in scans.items()}
    node = load(scene, mask, "Segmentation", name="the node")
    keywords = {"tumor_segment": tumor, "parenchyma_segment": parenchyma, "align": "never"}
    of_file = outcome(study, lambda: read_case(scans, mask, **keywords), str(mask))
    of_node = outcome(
        study, lambda: to_case(study, console_inputs(study, volumes=volumes, segmentation=node, **keywords)), "the node"
    )
    assert of_node[0] == of_file[0]
    assert getattr(of_node[1], "expected", of_node[1]) == of_file[1]
    return of_file


@pytest.mark.parametrize(
    ("tumor", "parenchyma"),
    [(None, None), (" tumor", 2), ("1,7", None), ("1,2", None), ("Cyst", None), ("Tumor,Cyst", None), (None, "Normal")],
)
def test_a_node_gives_the_values_warnings_and_refusals_of_its_file(scene, phantom, tumor, parenchyma):
    scans, mask = {"ADC": phantom / "adc.nii.gz"}, phantom / "seg.seg.nrrd"
    assert_node_and_file_agree(scene, STUDIES["posterior-fossa"], scans, mask, tumor, parenchyma)


@pytest.mark.parametrize(("tumor", "measured"), [("1,4", True), (None, False), ("1,3", False), ("9", False)])
def test_a_brats_mask_without_necrosis_fares_alike_as_node_and_file(scene, data, tmp_path, tumor, measured):
    folder = data / "mri" / "glioma-1"
    sitk.WriteImage(sitk.ChangeLabel(sitk.ReadImage(folder / "seg.nii.gz"), {1: 2}), tmp_path / "seg.nii")
    scans = {"T1CE": folder / "t1ce.nii.gz"}
    first, _ = assert_node_and_file_agree(scene, STUDIES["gbm-vs-met"], scans, tmp_path / "seg.nii", tumor)
    assert (first is not MaskError) == measured


def test_a_further_region_of_the_segmentation_reaches_the_case(fossa):
    logic, inputs = fossa
    case = to_case(logic.study, console_inputs(logic.study, **inputs, regions={"cyst": "Parenchyma"}))
    assert case.regions["cyst"].shared.segments == ("Parenchyma",)


def test_a_phantom_file_is_known_as_one_after_slicer_has_loaded_it(fossa):
    logic, inputs = fossa
    assert logic.predict(**inputs).synthetic


def test_a_phantom_that_was_applied_stays_one_when_it_is_saved_elsewhere(scene, fossa, tmp_path):
    selection = InputSelection(scene, fossa[0].study)
    selection.refresh()
    selection.confirm()
    for node in selection.inputs.volumes.values():
        node.GetStorageNode().SetFileName(str(tmp_path / f"{node.GetName()}.nrrd"))
        assert node.GetStorageNode().WriteData(node)
    assert selection.inputs.synthetic


def test_two_segments_of_one_name_are_refused_and_their_ids_are_not(fossa):
    logic, inputs = fossa
    before = logic.features(**inputs)
    inputs["segmentation"].GetSegmentation().GetSegment("Parenchyma").SetName("Tumor")
    with pytest.raises(MaskError, match="2 segments of seg match tumor"):
        logic.features(**inputs, tumor="tumor", parenchyma=2)
    assert logic.features(**inputs, tumor=1, parenchyma="Parenchyma") == before


def test_a_missing_or_empty_segment_is_named(fossa):
    logic, inputs = fossa
    with pytest.raises(MaskError, match=r"seg has no segment Cyst\. It holds: Tumor, Parenchyma"):
        logic.features(**inputs, tumor="Cyst")
    inputs["segmentation"].GetSegmentation().AddEmptySegment("", "Cyst")
    with pytest.raises(MaskError, match="Nothing is drawn in Cyst"):
        logic.features(**inputs, tumor="Cyst")


def test_a_sequence_may_have_its_own_segment(fossa):
    logic, inputs = fossa
    adc = inputs["volumes"]["ADC"]
    inside = np.zeros(voxels(adc.GetImageData()).shape, bool)
    z, y, x = np.array(inside.shape) // 2
    inside[z, y - 4 : y + 4, x + 10 : x + 18] = True
    add_segment(inputs["segmentation"], "On ADC", inside, adc)
    shared, own = logic.features(**inputs), logic.features(**inputs, tumor={None: "Tumor", "adc": "On ADC"})
    assert own["ADC_Tumor"] == pytest.approx(voxels(adc.GetImageData())[inside].mean())
    assert own["T2_Tumor"] == shared["T2_Tumor"]


@pytest.mark.parametrize("motion", [shift, lambda *offset: warp(offset)], ids=["linear", "warp"])
@pytest.mark.parametrize("moved", ["volume", "segmentation"])
def test_a_transform_on_either_node_is_honored(scene, fossa, motion, moved):
    logic, inputs = fossa
    inputs["volumes"].pop("T2")
    before, adc = logic.features(**inputs), inputs["volumes"]["ADC"]
    offset = np.array(adc.GetSpacing()) * (7, -5, 2)
    # The volume's own origin moves, and a transform makes up for it.
    adc.SetOrigin(*(adc.GetOrigin() + offset))
    assert logic.features(**inputs)["ADC_Ratio"] != pytest.approx(before["ADC_Ratio"], rel=0.01)
    node, sign = (adc, -1) if moved == "volume" else (inputs["segmentation"], 1)
    transform(scene, motion(*(sign * offset)), node)
    assert logic.features(**inputs) == pytest.approx(before, rel=1e-6)


def test_a_warp_does_not_crop_an_oblique_segment(scene):
    grid, turn = volume(scene, "T2"), vtkTransform()
    turn.RotateWXYZ(40, 1, 1, 0)
    grid.SetIJKToRASMatrix(turn.GetMatrix())
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    key = add_segment(node, "Tumor", np.ones((6, 20, 40), bool), grid)
    transform(scene, warp(np.array([30.0, 0, 0])), node)
    assert len(points(mask_image(Segments(node, (key,))))) == 6 * 20 * 40


def test_a_shearing_transform_is_resampled_and_not_refused(scene, fossa):
    logic, inputs = fossa
    before, matrix, shear = logic.features(**inputs), vtkMatrix4x4(), vtkTransform()
    matrix.SetElement(0, 1, 0.1)
    shear.SetMatrix(matrix)
    transform(scene, shear, inputs["segmentation"], *inputs["volumes"].values())
    assert logic.features(**inputs) == pytest.approx(before, rel=0.03)


def test_a_segment_that_leaves_the_volume_is_refused_and_not_cropped(scene, fossa):
    logic, inputs = fossa
    bounds = [0.0] * 6
    inputs["volumes"]["T2"].GetRASBounds(bounds)
    center = points(mask_image(find_segments(inputs["segmentation"], "Tumor", "tumor"))).mean(axis=0)
    transform(scene, shift(0, 0, bounds[4] - center[2]), inputs["segmentation"])
    with pytest.raises(MaskError, match=r"\d+% .*outside"):
        logic.features(**inputs)


def test_a_segmentation_of_surfaces_is_measured_and_left_as_it_is(scene):
    node, sphere = scene.AddNewNodeByClass("vtkMRMLSegmentationNode"), vtkSphereSource()
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume(scene, "T2"))
    sphere.SetRadius(10)
    sphere.SetThetaResolution(40)
    sphere.SetPhiResolution(40)
    sphere.Update()
    node.GetSegmentation().SetSourceRepresentationName("Closed surface")
    key = node.AddSegmentFromClosedSurfaceRepresentation(sphere.GetOutput(), "Tumor")
    assert len(points(mask_image(Segments(node, (key,))))) == pytest.approx(4189, rel=0.03)
    assert not node.GetSegmentation().ContainsRepresentation("Binary labelmap")


def test_measuring_changes_no_node(scene, fossa):
    logic, inputs = fossa
    transform(scene, warp(np.zeros(3)), inputs["segmentation"], inputs["volumes"]["T2"])
    chosen, nodes = console_inputs(logic.study, **inputs), [inputs["segmentation"], *inputs["volumes"].values()]

    def looks():
        return change_token(chosen), scene.GetNumberOfNodes(), [node.GetMTime() for node in nodes]

    scene.GetSubjectHierarchyNode()
    before = looks()
    logic.predict(**inputs)
    assert looks() == before


@pytest.mark.parametrize(
    ("kind", "components", "cause"),
    [
        ("LabelMapVolume", 1, "is a labelmap"),
        ("VectorVolume", 3, "several values per voxel"),
        ("DiffusionWeightedVolume", 7, "the b=1000 trace image"),
    ],
)
def test_a_volume_that_is_not_a_gray_scan_is_refused(scene, fossa, kind, components, cause):
    logic, inputs = fossa
    inputs["volumes"]["DWI"] = volume(scene, "odd", kind, components)
    with pytest.raises(ImageError, match=f"odd, given as DWI, .*{cause}"):
        logic.features(**inputs)


def test_a_mistyped_argument_is_refused(fossa):
    logic, inputs = fossa
    with pytest.raises(InputError, match="parenchima"):
        logic.features(**inputs, parenchima="Normal")


def test_dicom_tags_reach_the_checks(scene, fossa, tmp_path):
    logic, inputs = fossa
    picture = sitk.Image(8, 8, sitk.sitkInt16)
    picture.SetMetaData("0008|0060", "MR")
    picture.SetMetaData("0008|103e", "Exponential ADC")
    sitk.WriteImage(picture, tmp_path / "slice.dcm")
    inputs["volumes"]["ADC"].GetStorageNode().SetFileName(str(tmp_path / "slice.dcm"))
    with pytest.raises(ImageError, match="exponential ADC"):
        logic.features(**inputs)


def test_the_mask_counts_as_drawn_on_its_reference_volume(fossa):
    logic, inputs = fossa
    inputs["segmentation"].SetReferenceImageGeometryParameterFromVolumeNode(inputs["volumes"]["ADC"])
    assert to_case(logic.study, console_inputs(logic.study, **inputs)).tumor.shared.reference == "ADC"


def test_a_volume_that_was_only_drawn_on_is_aligned_to_or_else_warned_of(scene, fossa, phantom):
    _, inputs = fossa
    inputs["segmentation"].SetReferenceImageGeometryParameterFromVolumeNode(inputs["volumes"]["T2"])
    volumes = {"T1CE": load(scene, phantom / "t1ce.nii.gz", "ScalarVolume")}
    for name, scans, warned in (("csf-dissemination", {"T1CE", "T2"}, False), ("gbm-vs-met", {"T1CE"}, True)):
        chosen = console_inputs(STUDIES[name], volumes=volumes, segmentation=inputs["segmentation"])
        assert set(to_case(STUDIES[name], chosen).scans) == scans
        assert bool(reference_volume_warnings(STUDIES[name], chosen)) == warned


@pytest.mark.parametrize("change", ["voxel", "origin", "outline", "transform"])
def test_every_change_of_what_is_measured_shows_in_both_checks(scene, fossa, change):
    logic, inputs = fossa
    chosen, adc = console_inputs(logic.study, **inputs), inputs["volumes"]["ADC"]
    before = change_token(chosen), fingerprint(to_case(logic.study, chosen))
    adc.SetName("renamed")
    assert (change_token(chosen), fingerprint(to_case(logic.study, chosen))) == before
    if change == "origin":
        adc.SetOrigin(*(np.array(adc.GetOrigin()) + 0.1))
    elif change == "transform":
        transform(scene, shift(1, 0, 0), inputs["segmentation"])
    else:
        segment = inputs["segmentation"].GetSegmentation().GetSegment("Tumor")
        image = adc.GetImageData() if change == "voxel" else segment.GetRepresentation("Binary labelmap")
        voxels(image)[0, 0, 0] += 1
        image.Modified()
    assert change_token(chosen) != before[0]
    assert fingerprint(to_case(logic.study, chosen)) != before[1]
