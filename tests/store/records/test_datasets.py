from concurrent.futures import ThreadPoolExecutor

import pytest

from store.database.tables import garbage
from store.errors import InUse, NotFound
from store.files.garbage import collect
from tests.support.records import INFO, OWNER, add_dataset, backdate, stored_files, submit


def uploads(store):
    """The stored files, less the built-in's."""
    return len(stored_files(store, "datasets")) - 1


def test_equal_content_is_stored_once_and_ids_are_per_owner(store):
    with ThreadPoolExecutor() as pool:
        a, again, b = pool.map(lambda owner: add_dataset(store, "rows", owner), ["a", "a", "b"])
    assert a == again
    assert a.id != b.id
    assert uploads(store) == 1
    assert store.datasets.find("a", "rows") == a
    assert store.datasets.find("a", "other rows") is None
    assert store.datasets.find("c", "rows") is None
    assert store.datasets.page("a").data == [a]
    for call in (store.datasets.get, store.datasets.folder):
        with pytest.raises(NotFound):
            call("b", a.id)
    with pytest.raises(NotFound):
        submit(store, "b", dataset=a.id)


def test_files_go_with_their_last_owner(store):
    a, b = add_dataset(store, "rows", "a"), add_dataset(store, "rows", "b")
    assert not store.datasets.delete("b", a.id)
    assert store.datasets.delete("a", a.id)
    assert (store.datasets.folder("b", b.id) / "data").read_text() == "rows"
    assert store.datasets.delete("b", b.id)
    assert uploads(store) == 0


def test_a_dataset_uploaded_again_survives_the_sweep_of_its_deletion(store):
    store.datasets.delete(OWNER, add_dataset(store, "rows", OWNER).id)
    dataset = add_dataset(store, "rows", OWNER)
    backdate(store, garbage.c.due_at, 10**6)
    collect(store.database, store.files)
    assert (store.datasets.folder(OWNER, dataset.id) / "data").read_text() == "rows"


def test_a_dataset_stays_while_a_job_needs_it(store):
    dataset = add_dataset(store, "rows", OWNER)
    job_id = submit(store, dataset=dataset.id)
    with pytest.raises(InUse, match=job_id):
        store.datasets.delete(OWNER, dataset.id)
    assert store.datasets.get(OWNER, dataset.id) == dataset
    store.queue.cancel(OWNER, job_id)
    assert store.datasets.delete(OWNER, dataset.id)


def test_files_of_an_upload_that_was_never_recorded_are_collected(store, tmp_path):
    (tmp_path / "parsed").mkdir()
    (tmp_path / "parsed/data").write_text("rows")
    with pytest.raises(TypeError):
        store.datasets.add(OWNER, object(), "rows", tmp_path / "parsed", INFO)
    collect(store.database, store.files)
    assert uploads(store) == 1
    backdate(store, garbage.c.due_at, 2 * 24 * 3600)
    collect(store.database, store.files)
    assert uploads(store) == 0
