"""Nodes that Slicer read from troubled NIfTI files fare as the files do."""

import numpy as np
import pytest

from brainrad.core.case import Role
from brainrad.core.errors import MaskError
from brainrad.imaging.place import place
from brainrad.studies.catalog import STUDIES
from Testing.imaging.nifti_files import LABELS, MEAN, OBLIQUE, SCAN, shifted, write_nifti
from Testing.scene.nodes import load

from brainrad.scene.inputs import Inputs, to_case  # isort: skip
from brainrad.scene.labelmaps import as_segmentation  # isort: skip
from brainrad.scene.segments import find_segments  # isort: skip


def mean(scene, scan, segmentation, choice=2):
    regions = {Role("tumor"): find_segments(segmentation, choice, "tumor")}
    inputs = Inputs(volumes={"SWI": load(scene, scan, "ScalarVolume")}, regions=regions)
    (placed,), _ = place(to_case(STUDIES["gbm-vs-met"], inputs), ["SWI"])
    return placed.volume.values(placed.rois["tumor"].patch).mean()


@pytest.mark.parametrize("as_volume", [False, True])
@pytest.mark.parametrize(
    ("forms", "cause"),
    [
        ((None, OBLIQUE), None),
        ((OBLIQUE.round(2), OBLIQUE.round(2)), None),
        ((shifted(OBLIQUE, (5, -4, 0)),), "a qform and an sform"),
        ((np.eye(4),), "lost its geometry"),
    ],
)
def test_headers_are_judged_as_those_of_files(scene, tmp_path, forms, cause, as_volume):
    sform = shifted(OBLIQUE, (5, -4, 0)) if cause == "a qform and an sform" else OBLIQUE
    scan = write_nifti(tmp_path / "scan.nii", SCAN, sform, OBLIQUE)
    mask = write_nifti(tmp_path / "mask.nii", LABELS, *forms)
    node = as_segmentation(load(scene, mask, "ScalarVolume")) if as_volume else load(scene, mask, "Segmentation")
    if cause:
        with pytest.raises(MaskError, match=cause):
            mean(scene, scan, node)
    else:
        assert mean(scene, scan, node) == pytest.approx(MEAN)


def test_labels_that_slicer_rounds_down_are_refused_and_are_right_by_way_of_a_volume(scene, tmp_path):
    scan = write_nifti(tmp_path / "scan.nii", SCAN, OBLIQUE)
    mask = write_nifti(tmp_path / "mask.nii", LABELS.astype(float), OBLIQUE, stored_as="u1")
    with pytest.raises(MaskError, match="Slicer rounds them down"):
        mean(scene, scan, load(scene, mask, "Segmentation"), choice=1)
    assert mean(scene, scan, as_segmentation(load(scene, mask, "ScalarVolume"))) == pytest.approx(MEAN)


def test_the_cavity_label_of_brats_is_refused(scene, tmp_path):
    mask = load(scene, write_nifti(tmp_path / "BraTS-GLI-00005-100-seg.nii", LABELS, OBLIQUE), "Segmentation")
    with pytest.raises(MaskError, match="resection cavity"):
        mean(scene, write_nifti(tmp_path / "scan.nii", SCAN, OBLIQUE), mask, choice="1,4")
