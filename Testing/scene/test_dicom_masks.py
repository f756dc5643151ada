import pytest

from brainrad.cohort.find import find_cohort
from brainrad.core.options import RegionOptions
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Volume
from brainrad.studies.catalog import find_study
from Testing.cohort.test_exports import T2
from Testing.imaging.dicom_files import write_rtstruct, write_seg
from Testing.imaging.heads import NORMAL, TUMOR, ball, grid, head
from Testing.imaging.test_dicom import write_series

nodes = pytest.importorskip("Testing.scene.nodes")


@pytest.mark.parametrize("writer", [write_seg, write_rtstruct])
def test_a_dicom_mask_opens_from_a_cohort_with_its_segments_and_its_scan(scene, tmp_path, writer):
    from brainrad.scene.inputs import to_case

    on, study = grid((4.0, 4.0, 8.0), degrees=12), find_study("gbm-vs-met")
    drawn = {"Brainstem": ball(on, NORMAL, 9), "GTV": ball(on, TUMOR, 13)}
    write_series(head("T2", on), tmp_path / "p", **T2)
    writer(drawn, on, tmp_path / "p" / "outline")
    inputs, problems = nodes.open_entry(scene, study, find_cohort(study, tmp_path).entries[0], RegionOptions())
    tumor, stored = to_case(study, inputs).tumor.shared, Volume.stored(on)
    assert (problems, tumor.segments, tumor.reference) == ([], ("GTV",), "T2")
    assert (mask_on_stored_grid(tumor, stored)[0].within(stored.box) == drawn["GTV"]).all()
