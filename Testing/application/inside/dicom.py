"""Series that come through Slicer's own DICOM database. All of this runs inside Slicer."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import slicer

from brainrad.core.errors import BrainradError
from brainrad.imaging.read import read_scan
from brainrad.imaging.sequence_tags import check_tags
from brainrad.imaging.volume import Volume
from brainrad.scene.dicom import scan_of, sequence_of_node
from brainrad.scene.subjects import named_volumes


def has_modules():
    return hasattr(slicer.modules, "dicom") and hasattr(slicer.modules, "sequences")


@contextmanager
def loaded(folder):
    """The volumes by their series numbers, as the browser loads them."""
    from DICOMLib import DICOMUtils

    slicer.mrmlScene.Clear()
    with DICOMUtils.TemporaryDICOMDatabase(f"{folder}-database") as database:
        DICOMUtils.importDicom(folder, database)
        for patient in database.patients():
            DICOMUtils.loadPatientByUID(patient)
        nodes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
        yield {node.GetName().partition(":")[0]: node for node in nodes}


def refusal(action):
    try:
        action()
    except BrainradError as error:
        return str(error)
    return None


def equals_folder(scan, folder, sequence):
    ours, theirs = (Volume.stored(one.image).oriented() for one in (scan, read_scan(folder, sequence=sequence)))
    return bool(np.allclose(ours.array, theirs.array) and np.allclose(ours.affine, theirs.affine, atol=0.02))


def examine(folder, sequence):
    """What becomes of the folder's one volume, with the database open and after it has gone."""
    with loaded(folder) as volumes:
        (node,) = volumes.values()
        found = {"sequence": sequence_of_node(node), "warped": bool(node.GetParentTransformNode())}
        found["refusal"] = refusal(lambda: check_tags({sequence: scan_of(node, sequence).tags}))
        found["equal"] = not found["refusal"] and equals_folder(scan_of(node, sequence), folder, sequence)
    return found | {"refusal without the database": refusal(lambda: scan_of(node, sequence))}


def diffusion_sequence(folder):
    """Each b-value's volume goes into a sequence that shows b=0, as MultiVolumeImporter leaves them."""
    with loaded(folder) as volumes:
        sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", "diffusion")
        for index, number in enumerate(sorted(volumes)):
            sequence.SetDataNodeAtValue(volumes[number], str(index))
            slicer.mrmlScene.RemoveNode(volumes[number])
        browser = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
        browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
        slicer.modules.sequences.logic().UpdateProxyNodesFromSequences(browser)
        proxy = browser.GetProxyNode(sequence)
        return [sequence_of_node(proxy), equals_folder(scan_of(proxy, "DWI"), Path(folder, "2"), "DWI")]


def two_studies(folder, outline):
    """Measure before and after the user puts all under one study."""
    logic = slicer.util.getModuleLogic("GBMvsMET")
    with loaded(folder):
        volumes = dict(named_volumes(slicer.mrmlScene))
        segmentation = slicer.util.loadSegmentation(outline)

        def measure():
            return logic.features(volumes=volumes, segmentation=segmentation, align="never")

        before = refusal(measure)
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        study = hierarchy.GetItemParent(hierarchy.GetItemByDataNode(volumes["T2"]))
        hierarchy.SetItemParent(hierarchy.GetItemByDataNode(volumes["T1CE"]), study)
        return {"sequences": sorted(volumes), "before": before, "features": dict(measure())}
