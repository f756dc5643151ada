import pytest


@pytest.fixture(scope="session")
def converters():
    """The application registers the segmentations' converters at start-up, through this logic."""
    import slicer

    slicer.vtkSlicerSegmentationsModuleLogic().SetMRMLScene(slicer.vtkMRMLScene())


@pytest.fixture
def scene(converters):
    import slicer

    return slicer.vtkMRMLScene()
