"""Run the benchmarks that are named, or all, one at a time."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.page import PAGE, publish


def machine():
    processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    peers = Path(__file__).with_name("peers").joinpath("requirements.txt").read_text()
    pinned = ", ".join(f"{name} {number}" for name, number in re.findall(r"(.+)==(.+)", peers))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else 'a processor'}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, no GPU, Python "
        f"{platform.python_version()}.\nDither ran on TensorFlow {version('tensorflow')} and Keras "
        f"{version('keras')}.\nPeers: {pinned}."
    )


sections = [name for name in re.findall(r"<!-- (\w+) -->", PAGE.read_text()) if name != "machine"]
if unknown := set(sys.argv[1:]) - set(sections):
    sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {' '.join(sections)}.")
publish("machine", machine())
for name in sys.argv[1:] or sections:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
