"""Call one peer's functions: `serve.py MODULE` answers each line of JSON with another."""

import importlib
import json
import os
import sys

import numpy as np

answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
peer = importlib.import_module(sys.argv[1])
for line in sys.stdin:
    call = json.loads(line)
    data = dict(np.load(call.pop("file")))
    print(json.dumps(getattr(peer, call.pop("function"))(data, **call)), file=answers, flush=True)
