import pytest

from Testing.application.application import NO_SLICER, Application, training_packages


@pytest.fixture(autouse=True, scope="session")
def needs_slicer():
    if NO_SLICER:
        pytest.skip(NO_SLICER)


@pytest.fixture(scope="module")
def bundled(needs_slicer, tmp_path_factory):
    """Slicer as it is downloaded, with the modules of this checkout."""
    with Application(tmp_path_factory.mktemp("home")) as application:
        yield application


@pytest.fixture(scope="module")
def equipped(needs_slicer, tmp_path_factory):
    """The same with the training packages."""
    with Application(tmp_path_factory.mktemp("home"), packages=training_packages()) as application:
        yield application
