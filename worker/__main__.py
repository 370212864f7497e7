"""A training process, as `worker.pool` starts it."""

import os
import signal

from worker.loading import for_life

# Ctrl-C reaches the whole process group, and is the pool's to act on.
signal.signal(signal.SIGINT, signal.SIG_IGN)
# With every core training, the API must still answer promptly.
os.nice(3)

with for_life():
    from worker.engine import load_engine
    from worker.process import main

main(load_engine)
