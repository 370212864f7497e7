"""Everything that is kept, behind one object. It is safe to share between threads."""

from collections.abc import Callable

from store.database.connection import Database
from store.database.migrate import migrate
from store.files.files import Files
from store.queue.broker import Broker
from store.queue.leases import Leases
from store.queue.queue import Queue
from store.queue.recovery import Recovery
from store.records.datasets import Datasets
from store.records.figures import Figures, read_figures
from store.records.jobs import Jobs
from store.records.keys import Keys
from store.records.webhooks import Outbox
from store.records.workers import Workers
from store.settings import Settings


class Store:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = Database(settings.records_url)
        migrate(self.database)
        self.files = Files(settings)
        self.broker = Broker(settings)

        self.datasets = Datasets(self.database, self.files)
        self.jobs = Jobs(self.database, self.files)
        self.keys = Keys(self.database)
        self.outbox = Outbox(self.database)
        self.workers = Workers(self.database)
        self.queue = Queue(settings, self.database, self.files, self.broker)
        self.leases = Leases(settings, self.database, self.broker)
        self.recovery = Recovery(settings, self.database, self.broker)

        if settings.bootstrap_key is not None:
            self.keys.bootstrap(settings.bootstrap_key.get_secret_value())

    def figures(self) -> Figures:
        return read_figures(self.database)

    def checks(self) -> dict[str, Callable[[], None]]:
        """By part, a call that raises unless it works. The error's text may hold secrets."""
        return {
            "database": self.database.check,
            "broker": self.broker.check,
            "files": self.files.check,
        }

    def close(self) -> None:
        self.broker.close()
        self.database.engine.dispose()
