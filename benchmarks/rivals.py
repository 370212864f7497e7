"""Peers as warm processes in an environment of their own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


class Peer:
    """`backend` is `tensorflow` or `jax`, under Keras, or `torch`. `core` confines it to one."""

    def __init__(self, backend, core=None):
        module = "on_torch" if backend == "torch" else "on_keras"
        pin = [] if core is None else ["taskset", "--cpu-list", str(core)]
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [*pin, HERE / ".peers/bin/python", HERE / "peers/serve.py", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=os.environ | {"KERAS_BACKEND": backend, "CUDA_VISIBLE_DEVICES": "-1"},
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def call(self, function, workload, **options):
        call = {
            "function": function,
            "file": str(workload.file),
            "layers": workload.layers,
            "epochs": workload.epochs,
            "batch_size": workload.batch_size,
        }
        print(json.dumps(call | options), file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        self._log.seek(0)
        raise RuntimeError(self._log.read()[-3000:])
