import pytest

from models.errors import Invalid
from store.database.tables import keys
from store.errors import NotFound
from store.records.keys import DEFAULT_OWNER


def test_a_key_names_its_owner_until_revoked_and_is_never_stored(store):
    first, second = store.keys.create("ada"), store.keys.create("ada")
    with store.database.read() as db:
        assert first[3:] not in str(db.execute(keys.select()).all())
    store.keys.revoke(second)
    assert (store.keys.owner(first), store.keys.owner(second)) == ("ada", None)
    store.keys.revoke(next(key.id for key in store.keys.all() if not key.revoked_at))
    assert store.keys.owner(first) is None
    with pytest.raises(NotFound):
        store.keys.revoke("key_unknown")
    with pytest.raises(Invalid):
        store.keys.create("")


def test_every_process_learns_that_a_key_has_existed(open_store):
    api, command = open_store(), open_store()
    assert not api.keys.ever_existed()
    command.keys.revoke(command.keys.create("ada"))
    assert api.keys.ever_existed()


def test_a_replaced_or_revoked_bootstrap_key_stays_revoked(open_store):
    assert open_store(bootstrap_key="one").keys.owner("one") == DEFAULT_OWNER
    store = open_store(bootstrap_key="two")
    assert (store.keys.owner("one"), store.keys.owner("two")) == (None, DEFAULT_OWNER)
    store.keys.revoke("two")
    assert open_store(bootstrap_key="two").keys.owner("two") is None


def test_each_owner_has_a_lasting_webhook_secret(store):
    secret = store.keys.webhook_secret
    assert secret("ada") == secret("ada") != secret("bo")
