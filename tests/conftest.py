"""Fixtures that tests of any package may use."""

import pytest

from tests.support.service import Service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """An embedded `dither serve` with one worker and no keys. It is shared: create no key on it."""
    with Service(tmp_path_factory.mktemp("service"), webhook_allow="127.0.0.1") as running:
        yield running
