"""Real MRML nodes for tests. Importing this skips a test file where slicer-core is absent."""

import numpy as np
import pytest

slicer = pytest.importorskip("slicer_core", reason="needs the slicer-core package") and pytest.importorskip("slicer")

from vtkmodules.util.numpy_support import numpy_to_vtk  # noqa: E402
from vtkmodules.vtkCommonDataModel import vtkImageData  # noqa: E402
from vtkmodules.vtkCommonMath import vtkMatrix4x4  # noqa: E402

from brainrad.imaging.itk import unicode_names  # noqa: E402
from brainrad.scene.logic import StudyLogic  # noqa: E402
from brainrad.scene.patients import add_entry, read_images  # noqa: E402
from brainrad.scene.turns import at_once  # noqa: E402


def logic_of(scene, study):
    return type("Logic", (StudyLogic,), {"study_name": study})(scene)


def load(scene, path, kind, name=None):
    """Through Slicer's own reader. `kind` is ScalarVolume or Segmentation."""
    node = scene.AddNewNodeByClass(f"vtkMRML{kind}Node", name or path.name.partition(".")[0])
    storage = scene.AddNewNodeByClass(
        "vtkMRMLSegmentationStorageNode" if kind == "Segmentation" else "vtkMRMLVolumeArchetypeStorageNode"
    )
    storage.SetFileName(str(path))
    node.SetAndObserveStorageNodeID(storage.GetID())
    with unicode_names():  # The application has UTF-8 as its code page.
        assert storage.ReadData(node)
    return node


def load_folder(scene, folder):
    """A patient's files as `volumes` and `segmentation`."""
    paths = {path.name.partition(".")[0].upper(): path for path in sorted(folder.iterdir())}
    segmentation = load(scene, paths.pop("SEG"), "Segmentation")
    return {"volumes": {n: load(scene, p, "ScalarVolume") for n, p in paths.items()}, "segmentation": segmentation}


def image_data(array, components=1):
    image = vtkImageData()
    image.SetDimensions(array.shape[2::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(-1, components), deep=True))
    return image


def volume(scene, name, kind="ScalarVolume", components=1):
    node = scene.AddNewNodeByClass(f"vtkMRML{kind}Node", name)
    node.SetAndObserveImageData(image_data(np.ones((4, 4, 4, components), np.int16), components))
    return node


def add_segment(segmentation, name, inside, like):
    """A segment on the grid of the volume `like`."""
    labelmap, grid = slicer.vtkOrientedImageData(), vtkMatrix4x4()
    labelmap.ShallowCopy(image_data(inside.astype(np.uint8)))
    like.GetIJKToRASMatrix(grid)
    labelmap.SetImageToWorldMatrix(grid)
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.AddRepresentation("Binary labelmap", labelmap)
    segmentation.GetSegmentation().AddSegment(segment)
    return segmentation.GetSegmentation().GetSegmentIdBySegment(segment)


def transform(scene, vtk_transform, *nodes):
    node = scene.AddNewNodeByClass("vtkMRMLTransformNode")
    node.SetAndObserveTransformToParent(vtk_transform)
    for child in nodes:
        child.SetAndObserveTransformNodeID(node.GetID())
    return node


def scene_xml(scene):
    """What Slicer saves as the .mrml file."""
    scene.SetSaveToXMLString(True)
    scene.Commit()
    return scene.GetSceneXMLString()


def import_xml(scene, xml):
    scene.SetLoadFromXMLString(True)
    scene.SetSceneXMLString(xml)
    scene.Import()
    return scene


def put_under(scene, subject, *nodes, study="MRI"):
    hierarchy = scene.GetSubjectHierarchyNode()
    top = hierarchy.GetSceneItemID()
    patient = hierarchy.GetItemChildWithName(top, subject) or hierarchy.CreateSubjectItem(top, subject)
    examination = hierarchy.GetItemChildWithName(patient, study) or hierarchy.CreateStudyItem(patient, study)
    for node in nodes:
        hierarchy.CreateItem(examination, node)


def open_entry(scene, study, entry, options):
    """Load a cohort's patient. Returns the inputs, and all that could not be read or chosen."""
    images = read_images(entry, options)
    inputs, unclear = at_once(add_entry(scene, study, entry, options, images))
    return inputs, [*images.problems, *unclear]
