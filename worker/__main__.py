"""A training process, as `worker.pool` starts it."""

import os
import signal

# Ctrl-C reaches the whole process group, and is the pool's to act on.
signal.signal(signal.SIGINT, signal.SIG_IGN)
# With every core training, the API must still answer promptly.
os.nice(3)

from worker.engine import load_engine  # noqa: E402
from worker.process import main  # noqa: E402

main(load_engine)
