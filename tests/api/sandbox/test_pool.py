"""The sandbox bounds a call, and outlives whatever the call does."""

import asyncio
import os
import signal
import time
from functools import partial

import psutil
import pytest

from api.sandbox.child import Crash
from api.sandbox.pool import Sandbox
from models.errors import Invalid, TooLarge


def within(scenario, *, seconds=60, **options):
    async def main():
        bounds = {"processes": 1, "seconds": seconds, "memory_bytes": 100 * 2**20}
        async with Sandbox(**bounds, **options) as sandbox:
            await scenario(sandbox)

    asyncio.run(main())


def test_a_process_is_reused_and_ignores_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "api.py").write_text("raise SystemExit")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/__init__.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)

    async def scenario(sandbox):
        first = await sandbox.run(os.getpid)
        await sandbox.run(partial(print, "not a reply", flush=True))
        assert await sandbox.run(os.getpid) == first != os.getpid()

    within(scenario)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (partial(signal.raise_signal, signal.SIGKILL), Invalid, "died"),
        (partial(int, "x"), Crash, "ValueError"),
        (
            partial(exec, "import time; held = b'x' * 150 * 2**20; time.sleep(60)"),
            TooLarge,
            "DITHER_MAX_PARSE_MEMORY_BYTES",
        ),
    ],
)
def test_the_next_call_runs_after_one_goes_wrong(call, error, message):
    async def scenario(sandbox):
        with pytest.raises(error, match=message):
            await sandbox.run(call)
        assert await sandbox.run(partial(abs, -1)) == 1

    within(scenario)


def test_a_used_process_is_replaced_after_a_quiet_spell():
    async def scenario(sandbox):
        used = await sandbox.run(os.getpid)
        async with asyncio.timeout(30):
            while psutil.pid_exists(used):
                await asyncio.sleep(0.02)
        waiting = {child.pid for child in psutil.Process().children()}
        assert await sandbox.run(os.getpid) in waiting

    within(scenario, rest_seconds=0.05)


def test_a_slow_call_is_stopped():
    async def scenario(sandbox):
        with pytest.raises(TooLarge, match="DITHER_MAX_PARSE_SECONDS"):
            await sandbox.run(partial(time.sleep, 60))

    within(scenario, seconds=0.2)


def test_a_quick_call_does_not_wait_behind_slow_ones():
    async def scenario(sandbox):
        slow = [asyncio.create_task(sandbox.run(partial(time.sleep, 60))) for _ in range(2)]
        await asyncio.sleep(0)
        assert await sandbox.run(partial(abs, -1), input_bytes=1) == 1
        assert not any(task.done() for task in slow)
        for task in slow:
            task.cancel()
        await asyncio.wait(slow)

    within(scenario)
