"""`python -m dither`."""

import sys

# `-m` puts the working folder first, where a user's own `models/` or `api.py` would hide ours.
if not sys.flags.safe_path:
    sys.path.append(sys.path.pop(0))

from dither.main import main

main(prog_name="dither")
