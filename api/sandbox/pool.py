"""A pool of warm subprocesses, bounded in number, time and memory."""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from typing import Any, Self, cast

from api.sandbox.child import LENGTH_BYTES, frame
from models.errors import Invalid, TooLarge
from store.memory import private_bytes

QUICK_BYTES = 2**20
QUICK_PROCESSES = 2
IDLE_PROCESSES = 2
RETIRE_ABOVE_BYTES = 300 * 2**20
CHECK_SECONDS = 0.05


class Sandbox:
    """Runs picklable calls. Those with a small input never wait behind those with a large one."""

    def __init__(
        self,
        *,
        processes: int,
        seconds: float,
        memory_bytes: int,
        preload: Sequence[str] = (),
        rest_seconds: float = 60,
    ) -> None:
        self._seconds = seconds
        self._memory_bytes = memory_bytes
        self._preload = preload
        self._slow = asyncio.Semaphore(processes)
        self._quick = asyncio.Semaphore(QUICK_PROCESSES)
        self._idle: list[_Process] = []
        self._rest_seconds = rest_seconds
        self._used = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._idle.append(await _Process.start(self._preload))
        self._renewing = asyncio.create_task(self._renew())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._renewing.cancel()
        await asyncio.wait([self._renewing])
        while self._idle:
            await self._idle.pop().stop()

    async def run[T](self, call: Callable[[], T], *, input_bytes: float = inf) -> T:
        async with self._quick if input_bytes < QUICK_BYTES else self._slow:
            process = await self._take()
            try:
                outcome = await self._bounded(process, call)
            except BaseException:
                await process.stop()
                raise
            await self._put_back(process)
        if isinstance(outcome, MemoryError):
            raise self._out_of_memory()
        if isinstance(outcome, Exception):
            raise outcome
        return cast(T, outcome)

    async def _renew(self) -> None:
        """After a quiet spell, swap the used processes for one fresh and smaller one."""
        while await self._used.wait():
            self._used.clear()
            await asyncio.sleep(self._rest_seconds)
            if not self._used.is_set():
                with suppress(OSError):
                    fresh = await _Process.start(self._preload)
                    used, self._idle = self._idle, [fresh]
                    await asyncio.gather(*(process.stop() for process in used))

    async def _take(self) -> _Process:
        while self._idle:
            if (process := self._idle.pop()).alive:
                return process
        return await _Process.start(self._preload)

    async def _put_back(self, process: _Process) -> None:
        self._used.set()
        # Allocators keep what a large file made them take.
        if len(self._idle) < IDLE_PROCESSES and process.memory_bytes < RETIRE_ABOVE_BYTES:
            self._idle.append(process)
            return
        await process.stop()
        if not self._idle:
            self._idle.append(await _Process.start(self._preload))

    async def _bounded(self, process: _Process, call: Callable[[], Any]) -> Any:
        reply = asyncio.ensure_future(process.call(call))
        try:
            async with asyncio.timeout(self._seconds):
                while not (await asyncio.wait([reply], timeout=CHECK_SECONDS))[0]:
                    if process.memory_bytes > self._memory_bytes:
                        raise self._out_of_memory()
            return reply.result()
        except TimeoutError:
            raise TooLarge.at(
                "",
                f"Reading the data took more than {self._seconds:g} seconds "
                "(DITHER_MAX_PARSE_SECONDS).",
            ) from None
        except asyncio.IncompleteReadError:
            raise Invalid.at(
                "", "The process reading the data died: the file is damaged, or too large."
            ) from None
        finally:
            reply.cancel()

    def _out_of_memory(self) -> Invalid:
        return TooLarge.at(
            "",
            f"Reading the data takes more memory than is free, or than {self._memory_bytes:,} "
            "bytes (DITHER_MAX_PARSE_MEMORY_BYTES).",
        )


class _Process:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    @classmethod
    async def start(cls, preload: Sequence[str]) -> Self:
        # -P keeps the working directory, which may have its own `models/`, off the path.
        command = ["-P", "-c", "from api.sandbox.child import main; main()", *preload]
        pipe = asyncio.subprocess.PIPE
        return cls(
            await asyncio.create_subprocess_exec(
                sys.executable, *command, stdin=pipe, stdout=pipe, start_new_session=True
            )
        )

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    @property
    def memory_bytes(self) -> int:
        return private_bytes(self._process.pid)

    async def call(self, call: Callable[[], Any]) -> Any:
        calls, replies = self._process.stdin, self._process.stdout
        assert calls is not None
        assert replies is not None
        calls.write(frame(call))
        length = int.from_bytes(await replies.readexactly(LENGTH_BYTES))
        return pickle.loads(await replies.readexactly(length))

    async def stop(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        await self._process.wait()
