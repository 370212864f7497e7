"""How much memory a process holds."""

import psutil


def private_bytes(pid: int | None = None) -> int:
    """Resident memory, without mapped libraries and datasets, which the system can drop."""
    try:
        memory = psutil.Process(pid).memory_info()
    except psutil.NoSuchProcess:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
