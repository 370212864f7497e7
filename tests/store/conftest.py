"""Every test of the store runs on both databases."""

import pytest

from store.database.tables import metadata
from store.settings import Settings
from store.store import Store
from tests.support.records import add_dataset


@pytest.fixture(scope="session")
def shared_database(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def open_store(request, tmp_path):
    """Opens stores that share one empty database, as separate processes would."""
    url = request.getfixturevalue("shared_database") if request.param == "postgresql" else None
    opened = []

    def open_store(**settings):
        opened.append(Store(Settings(data_dir=tmp_path / "data", database_url=url, **settings)))
        return opened[-1]

    yield open_store
    with opened[0].database.write() as db:
        for table in reversed(metadata.sorted_tables):
            db.execute(table.delete())
    for store in opened:
        store.close()


@pytest.fixture
def store(open_store):
    store = open_store()
    add_dataset(store)
    return store
