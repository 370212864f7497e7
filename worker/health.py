"""A container's health check: `python -m worker.health` passes if a worker here can train."""

import socket
import sys

from store.settings import Settings
from store.store import Store

if __name__ == "__main__":
    here = [w for w in Store(Settings()).workers.live() if w.host == socket.gethostname()]
    if all(worker.status == "starting" for worker in here):
        sys.exit("No worker on this host is ready.")
