import pytest

from tests.models.plan.planning import Uploads, labels, noise


@pytest.fixture(scope="session")
def upload(tmp_path_factory):
    return Uploads(tmp_path_factory)


@pytest.fixture(scope="session")
def three_classes(upload):
    return upload.arrays(x=noise(120, 6), y=labels(120, [0, 1, 2]))


@pytest.fixture(scope="session")
def two_classes(upload):
    return upload.arrays(x=noise(120, 6), y=labels(120))


@pytest.fixture(scope="session")
def quantities(upload):
    return upload.arrays(x=noise(120, 6), y=noise(120, seed=1))


@pytest.fixture(scope="session")
def pictures(upload):
    return upload.arrays(x=noise(40, 12, 12, 1), y=labels(40, [0, 1, 2]))
