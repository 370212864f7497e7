"""Fixtures that tests of any package may use."""

import pytest

from tests.support.backends import S3, Postgres, Redis
from tests.support.service import Service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """An embedded `dither serve` with one worker and no keys. It is shared: create no key on it."""
    with Service(tmp_path_factory.mktemp("service"), webhook_allow="127.0.0.1") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    return s3_server
