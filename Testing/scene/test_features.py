"""`extract_features` on Slicer's nodes."""

import numpy as np
import pytest
import SimpleITK as sitk

import brainrad
from brainrad.core.errors import ImageError, MaskError
from Testing.features.regions import agreeing_with, as_image
from Testing.scene.nodes import add_segment, load


def test_nodes_give_the_features_of_their_files(scene, tmp_path):
    voxels = np.random.default_rng(0).integers(0, 400, (12, 20, 22)).astype(np.int16)
    core, whole = np.zeros((2, *voxels.shape), bool)
    core[4:8, 6:12, 5:14], whole[2:10, 3:17, 4:18] = True, True
    image = as_image(voxels, (0.75, 1, 2.5))
    sitk.WriteImage(image, tmp_path / "t2.nrrd")
    volume = load(scene, tmp_path / "t2.nrrd", "ScalarVolume")
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Outlines")
    for name, inside in (("Core", core), ("Whole", whole), ("Cyst", core & ~core)):
        add_segment(node, name, inside, volume)

    options = {"filters": "wavelet", "spacing": 1}
    expected = [brainrad.extract_features(image, as_image(each, (0.75, 1, 2.5)), **options) for each in (core, whole)]
    assert brainrad.extract_features(volume, node, segment="whole", **options) == agreeing_with(expected[1])
    with pytest.warns(UserWarning, match="Segment Cyst: Nothing is drawn"):
        rows = brainrad.extract_all_segments(volume, node, **options)
    assert [row.pop("segment") for row in rows] == ["Core", "Whole", "Cyst"]
    assert rows[:2] == [agreeing_with(each) for each in expected]
    with pytest.raises(MaskError, match="Say which segment of Outlines"):
        brainrad.extract_features(volume, node)
    with pytest.raises(ImageError, match="must be a volume node"):
        brainrad.extract_features(node, volume)
