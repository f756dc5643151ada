import pytest


@pytest.fixture
def scene():
    import slicer

    return slicer.vtkMRMLScene()
