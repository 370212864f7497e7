"""The sandbox's process: runs the calls that arrive on standard input, one at a time."""

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from models.errors import Invalid

LENGTH_BYTES = 8


class Crash(Exception):
    """A call raised what it should not have. Holds the traceback, for the log."""


def frame(message: object) -> bytes:
    payload = pickle.dumps(message)
    return len(payload).to_bytes(LENGTH_BYTES) + payload


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a library prints must not land among the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    for module in sys.argv[1:]:
        import_module(module)
    while True:
        replies.write(frame(_outcome(pickle.loads(calls.get()))))
        replies.flush()


def _listen(calls: SimpleQueue[bytes]) -> None:
    """Input ends when the API does, however it died; this process and its own go with it."""
    while length := sys.stdin.buffer.read(LENGTH_BYTES):
        calls.put(sys.stdin.buffer.read(int.from_bytes(length)))
    os.killpg(os.getpid(), signal.SIGKILL)


def _outcome(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except (Invalid, OSError, MemoryError) as error:
        return error
    except BaseException:  # A panic in a Rust library is no `Exception`.
        return Crash(traceback.format_exc())
