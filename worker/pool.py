"""Starting training processes, replacing those that end, and stopping them.

Each is a Celery worker of its own with one slot. It reads its settings from standard input, and
stops when that closes, as it does however this process dies. It logs on standard output. Its
standard error, where TensorFlow chatters, is shown only for debugging or when the process dies.
"""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import psutil
import structlog

from store.ids import new_id
from store.settings import Settings
from worker.devices import assign_gpus

if TYPE_CHECKING:
    from store.store import Store

# -P keeps the working folder, which may have a `models` of its own, off the import path.
COMMAND = (sys.executable, "-P", "-m", "worker")
STOP_SECONDS = 9.0
HEALTHY_SECONDS = 30.0
OUTSIDE_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)

log = structlog.get_logger()


class Child:
    def __init__(self, command: Sequence[str], settings: Settings, quiet: bool, gpu: str | None):
        self.id = new_id("worker")
        self.gpu = gpu
        self.started = time.monotonic()
        self._said: deque[str] = deque(maxlen=30)
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if quiet else sys.stderr.fileno(),
            stderr=subprocess.PIPE,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": gpu or "-1"},
            bufsize=0,
            start_new_session=quiet,
        )
        values = settings.model_dump(mode="json") | {"bootstrap_key": None}
        assert self.process.stdin is not None
        self.leash = self.process.stdin
        with suppress(BrokenPipeError):
            order = {"id": self.id, "gpu": gpu, "settings": values}
            self.leash.write(f"{json.dumps(order)}\n".encode())
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def last_words(self) -> str:
        """The end of a dead process's standard error."""
        self._listener.join(1)
        return "\n".join(self._said)

    def _listen(self) -> None:
        assert self.process.stderr is not None
        with io.TextIOWrapper(self.process.stderr, errors="replace") as lines:
            for line in map(str.rstrip, lines):
                self._said.append(line)
                log.debug("a worker wrote", worker=self.id, line=line)


class Pool:
    """Making one starts its processes at once, so that they warm up while the caller starts."""

    def __init__(
        self,
        settings: Settings,
        processes: int | None,
        *,
        quiet: bool = False,
        command: Sequence[str] = COMMAND,
    ) -> None:
        self._spawn = partial(Child, command, settings, quiet)
        self._children = [self._spawn(gpu) for gpu in assign_gpus(processes)]
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._deadline = 0.0
        self._keepers: list[threading.Thread] = []

    def __len__(self) -> int:
        return len(self._children)

    def supervise(self, store: Store) -> None:
        """From now on, a process that dies gives up its task at once and is replaced."""
        own = {child.process.pid: child.id for child in self._children}
        for worker in store.workers.live():
            replaced = own.get(worker.pid, worker.id) != worker.id
            if worker.host == socket.gethostname() and (replaced or not _alive(worker.pid)):
                store.recovery.worker_gone(worker.id, "died along with its service")
        for slot in range(len(self)):
            keeper = threading.Thread(target=self._keep, args=(store, slot), daemon=True)
            keeper.start()
            self._keepers.append(keeper)

    def ask_to_stop(self, seconds: float = STOP_SECONDS) -> None:
        """Have each process checkpoint, hand its task back and exit."""
        with self._lock:
            if not self._stopping.is_set():
                self._deadline = time.monotonic() + seconds
                self._stopping.set()
            for child in self._children:
                child.leash.close()

    def stop(self, seconds: float = STOP_SECONDS) -> None:
        """Ask, wait up to `seconds` from the first asking, then kill."""
        self.ask_to_stop(seconds)
        try:
            for child in self._children:
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(max(0, self._deadline - time.monotonic()))
        finally:
            for child in self._children:
                child.process.kill()
                child.process.wait()
        for keeper in self._keepers:
            keeper.join(0.5)

    def _keep(self, store: Store, slot: int) -> None:
        rest = 0.0
        while True:
            child = self._children[slot]
            status = child.process.wait()
            child.leash.close()
            cause = cause_of_death(status)
            crashed = status != 0 and -status not in OUTSIDE_SIGNALS
            if crashed and not self._stopping.is_set():
                log.critical("a worker died", worker=child.id, cause=cause, said=child.last_words())
            elif status != 0 and not self._stopping.is_set():
                log.warning("a worker died", worker=child.id, cause=cause)
            try:
                store.recovery.worker_gone(child.id, cause)
            except Exception:
                log.exception("a dead worker's task must wait for its lease", worker=child.id)
            # Only a process that cannot even start is held back.
            failed_early = crashed and time.monotonic() - child.started < HEALTHY_SECONDS
            rest = min(2 * rest + 0.5, 30) if failed_early else 0
            self._stopping.wait(rest)
            with self._lock:
                if self._stopping.is_set():
                    return
                self._children[slot] = self._spawn(child.gpu)


def cause_of_death(status: int) -> str:
    if status == -signal.SIGKILL:
        return (
            "was killed (SIGKILL), most often for want of memory: "
            "try a smaller model or batch size, or fewer rows"
        )
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def _alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
