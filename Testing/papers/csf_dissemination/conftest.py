import pytest

from Testing.papers.csf_dissemination.children import SPLITS, children, train


@pytest.fixture(scope="package")
def frame():
    return children(len(SPLITS), signal=1.0).assign(split=SPLITS)


@pytest.fixture(scope="package")
def result(frame):
    return train(frame, paper=True)
