"""The datasets that an owner can use: their uploads, and the built-in ones."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi.concurrency import run_in_threadpool

from api.http.uploads import Received
from api.sandbox import work
from api.sandbox.pool import Sandbox
from api.schemas import DatasetPage
from models.data.builtin import BUILTINS
from models.data.info import DatasetInfo
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid, suggest
from models.limits import Limits
from models.spec.data import BUILTIN
from store.errors import NotFound
from store.records.datasets import DatasetRecord
from store.store import Store

BUILTIN_IDS = [BUILTIN + name for name in BUILTINS]


class Catalog:
    def __init__(self, store: Store, sandbox: Sandbox) -> None:
        self.limits = Limits(**store.settings.model_dump(include=set(Limits.model_fields)))
        self._datasets = store.datasets
        self._scratch = store.files.scratch
        self._sandbox = sandbox
        self._writing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def add(self, owner: str, file: Received, options: UploadOptions) -> DatasetRecord:
        content = file.sha256 + options.model_dump_json(exclude_none=True)
        known = await run_in_threadpool(self._datasets.find, owner, content)
        # Under another suffix the same bytes may be mislabelled, which only the reader can tell.
        if known and Path(known.name).suffix == Path(file.name).suffix:
            return known
        folder = file.path.with_name("dataset")
        folder.mkdir()
        parse = partial(ingest, file.path, file.name, options, folder, self.limits)
        info = await self._sandbox.run(parse, input_bytes=file.bytes)
        return await run_in_threadpool(self._datasets.add, owner, file.name, content, folder, info)

    async def get(self, owner: str, dataset_id: str) -> DatasetRecord:
        if dataset_id not in BUILTIN_IDS:
            return await run_in_threadpool(self._datasets.get, owner, dataset_id)
        record = _builtin(dataset_id)
        if record.kind != "table":
            return record
        return _builtin(dataset_id, await self.apply(owner, dataset_id, "", work.describe))

    def page(self, owner: str, limit: int, after: str | None) -> DatasetPage:
        """Uploads, newest first, and then built-ins. A cursor among those is the next one's id."""
        uploads, rest = [], BUILTIN_IDS
        if after in BUILTIN_IDS:
            rest = rest[rest.index(after) :]
        else:
            page = self._datasets.page(owner, limit=limit, after=after)
            if page.next:
                return DatasetPage(data=page.data, next=page.next)
            uploads = page.data
        room = limit - len(uploads)
        return DatasetPage(
            data=[*uploads, *map(_builtin, rest[:room])], next=next(iter(rest[room:]), None)
        )

    async def apply[T](
        self, owner: str, dataset_id: str, pointer: str, call: Callable[[Path], T]
    ) -> T:
        """Run `call` on a dataset's folder in the sandbox. The field at `pointer` names it."""
        try:
            folder = await self._folder(owner, dataset_id)
            size = sum(file.stat().st_size for file in folder.iterdir())
            return await self._sandbox.run(partial(call, folder), input_bytes=size)
        except NotFound, FileNotFoundError:
            raise Invalid.at(
                pointer,
                f"There is no dataset {dataset_id!r}. Give the id that POST /v1/datasets "
                f"returned, or a built-in one. {suggest(dataset_id, BUILTIN_IDS)}",
            ) from None

    async def _folder(self, owner: str, dataset_id: str) -> Path:
        find = partial(run_in_threadpool, self._datasets.folder, owner, dataset_id)
        if dataset_id not in BUILTIN_IDS:
            return await find()
        async with self._writing[dataset_id]:
            try:
                return await find()
            except NotFound:
                await self._write_builtin(dataset_id)
                return await find()

    async def _write_builtin(self, dataset_id: str) -> None:
        with self._scratch() as folder:
            write = partial(work.builtin, dataset_id.removeprefix(BUILTIN), folder)
            info = await self._sandbox.run(write)
            await run_in_threadpool(self._datasets.add_builtin, dataset_id, folder, info)


def _builtin(dataset_id: str, info: DatasetInfo | None = None) -> DatasetRecord:
    name = dataset_id.removeprefix(BUILTIN)
    return DatasetRecord(id=dataset_id, name=name, **dict(info or BUILTINS[name]))
