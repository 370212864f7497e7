"""A client of the shared service, a trained job, and a proxy that misbehaves on request."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pandas as pd
import pytest

from dither_client import Client


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: httpx.Client

    def forward(self):
        return self.upstream.request(
            self.method, self.path, headers=self.headers, content=self.body
        )


class Handler(BaseHTTPRequestHandler):
    def handle_call(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        call = Call(self.command, self.path, headers, body, self.server.upstream)
        self.server.calls.append(call)
        faults = self.server.faults
        reply = (faults.pop(0) if faults else self.server.rule)(call)
        if reply is not None:
            self.send_response(reply.status_code)
            for name, value in {"content-length": len(reply.content), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_DELETE = handle_call

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(service):
    """Each of `faults` answers one call, and `rule` the rest. To answer None is to hang up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.upstream, server.calls, server.faults = service.http, [], []
        server.rule = Call.forward
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Client(server.url) as server.client:
            yield server
        server.shutdown()


@pytest.fixture(scope="session")
def client(service):
    with Client(service.url) as client:
        yield client


@pytest.fixture(scope="session")
def frame():
    """Sorted by class, so that an index would give the target away."""
    random = np.random.default_rng(0)
    large = np.arange(120) >= 60
    frame = pd.DataFrame(
        {
            "size": large * 2 + random.normal(size=120),
            "tiny": random.normal(size=120) * 1e-13,
            "count": pd.array(random.integers(0, 50, 120), dtype="Int64"),
            "colour": pd.Categorical(random.choice(["red", "grün, hell"], 120)),
            "day": pd.to_datetime(random.integers(19_000, 19_400, 120), unit="D"),
            "kind": np.where(large, "large", "small"),
        },
        index=np.arange(1000, 1120),
    )
    frame.loc[1001, ["size", "count", "colour", "day"]] = None
    return frame


@pytest.fixture(scope="session")
def job(client, frame):
    data = {"dataset": client.upload(frame).id, "target": "kind"}
    return client.wait(client.submit({"data": data, "training": {"epochs": 6}}))


@pytest.fixture
def stuck():
    """A spec that stays queued, since the shared service has no GPU."""
    return {"data": {"dataset": "builtin:digits"}, "device": "gpu"}
