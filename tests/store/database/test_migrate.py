import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from models.errors import Invalid
from store.database.migrate import migrate
from store.database.tables import keys, metadata
from store.settings import Settings
from store.store import Store
from tests.support.service import environment

START = """
import sys
from store.settings import Settings
from store.store import Store
print(flush=True)
input()
Store(Settings()).broker.check()
print("alembic" in sys.modules)
"""


def start_together(count, env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    starts = [
        subprocess.Popen([sys.executable, "-c", START], env=env, **pipes) for _ in range(count)
    ]
    for start in starts:
        start.stdout.readline()
    for start in starts:
        print(file=start.stdin, flush=True)
    answers = [start.communicate()[0].strip() for start in starts]
    assert [start.returncode for start in starts] == [0] * count
    return answers


def test_migrations_make_exactly_the_tables(store):
    with store.database.read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_concurrent_starts_migrate_once_and_later_ones_skip_alembic(kind, tmp_path, request):
    url = request.getfixturevalue("postgres").new_database() if kind == "postgresql" else ""
    env = environment(data_dir=tmp_path, database_url=url, bootstrap_key="the same key")
    assert "True" in start_together(3, env)
    assert start_together(1, env) == ["False"]


def test_a_newer_database_is_refused(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    with store.database.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Invalid, match="newer Dither"):
        migrate(store.database)


def test_a_failed_transaction_changes_nothing(store):
    key = store.keys.create("ada")

    def fail():
        with store.database.write() as db:
            db.execute(keys.delete())
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail()
    assert store.keys.owner(key) == "ada"
    assert store.keys.owner(store.keys.create("bo")) == "bo"
