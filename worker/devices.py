"""Which device each training process gets, decided without importing TensorFlow."""

import os
import re
import subprocess
from itertools import takewhile

from store.settings import usable_cores


def visible_gpus() -> list[str]:
    """A value of `CUDA_VISIBLE_DEVICES` for each GPU that this process may use."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        entries = (entry.strip() for entry in chosen.split(","))
        # CUDA itself stops at the first entry that names no device, such as -1.
        return list(takewhile(re.compile(r"\d+|(GPU|MIG)-.+").fullmatch, entries))
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        return subprocess.check_output(
            query, text=True, timeout=20, stderr=subprocess.DEVNULL
        ).split()
    except OSError, subprocess.SubprocessError:
        return []


def assign_gpus(processes: int | None) -> list[str | None]:
    """Each process's GPU. No GPU is shared: processes beyond the GPUs train on the CPU."""
    gpus = visible_gpus() if processes != 0 else []
    if processes is None:
        processes = len(gpus) or usable_cores()
    return [gpus[index] if index < len(gpus) else None for index in range(processes)]
