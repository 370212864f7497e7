"""Services for the API's tests. Only `trained` needs a worker."""

from contextlib import ExitStack, closing
from uuid import uuid4

import httpx
import pytest

from store.settings import Settings
from store.store import Store
from tests.api.samples import FLOWERS, SMALL_LIMITS
from tests.support.service import Service


@pytest.fixture(scope="session")
def strict(tmp_path_factory):
    """No keys, no workers, no webhook allowed anywhere, and small limits."""
    with Service(tmp_path_factory.mktemp("strict"), workers=0, **SMALL_LIMITS) as running:
        yield running


@pytest.fixture(scope="session")
def keyed(tmp_path_factory):
    """Keys and no workers. Webhooks may go to 127.0.0.1."""
    settings = {"bootstrap_key": uuid4().hex, "webhook_allow": "127.0.0.1"}
    with Service(tmp_path_factory.mktemp("keyed"), workers=0, **settings) as running:
        yield running


@pytest.fixture(scope="session")
def keyed_store(keyed):
    with closing(Store(Settings(data_dir=keyed.data_dir))) as store:
        yield store


@pytest.fixture
def new_owner(keyed, keyed_store):
    """Makes a client of `keyed` for an owner who has nothing yet."""
    with ExitStack() as stack:

        def make():
            key = keyed_store.keys.create(uuid4().hex)
            headers = {"Authorization": f"Bearer {key}"}
            client = httpx.Client(base_url=keyed.url, headers=headers, timeout=120)
            return stack.enter_context(client)

        yield make


@pytest.fixture
def http(new_owner):
    return new_owner()


@pytest.fixture(scope="session")
def trained(service):
    """A job on `service` that has learned `FLOWERS`."""
    dataset = service.upload("flowers.csv", FLOWERS)
    training = {
        "epochs": 12,
        "early_stopping": None,
        "optimizer": {"type": "adam", "learning_rate": 0.02},
    }
    job = service.run({"data": {"dataset": dataset["id"], "target": "kind"}, "training": training})
    assert job["status"] == "succeeded", job["error"]
    return job
