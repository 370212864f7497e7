"""`python -m dither`."""

import sys
from pathlib import Path

# `-m` puts the working directory first, where a user's own `models/` or `api.py` would hide ours.
sys.path.insert(0, str(Path(__file__).parents[1]))

from dither.main import main

main(prog_name="dither")
