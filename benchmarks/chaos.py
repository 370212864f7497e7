"""Jobs and studies through Redis and PostgreSQL, while workers, APIs and Redis are killed."""

import hashlib
import json
import os
import random
import re
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

from benchmarks.page import publish, table
from tests.support.backends import Postgres, Redis
from tests.support.programs import free_port
from tests.support.service import FINAL, Service, Worker, until

JOBS, STUDIES, SEEDS = 200, 3, 10
KILLS = {"training process": 8, "worker machine": 4, "API process": 10, "Redis": 10}
SETTLE_SECONDS = 600


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((body, dict(self.headers)))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Site(ExitStack):
    """Two API processes and two worker machines, any of which can be killed and replaced."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.ports = folder, [free_port(), free_port()]
        self.http = self.enter_context(httpx.Client(timeout=60))
        self.random = random.Random(0)

    def start(self):
        self.redis = self.enter_context(Redis(self.folder))
        self.settings = {
            "database_url": self.enter_context(Postgres()).new_database(),
            "broker_url": self.redis.url,
            "files_url": self.folder / "files",
            "webhook_allow": "127.0.0.1",
            "lease_seconds": 5,
            "checkpoint_seconds": 0.2,
        }
        self.workers = [self._worker(number) for number in range(2)]
        self.apis = [self._api(number) for number in range(2)]

    def ask(self, method, path, **options):
        """As a careful client would: the same request to any API, until one answers."""

        def answer():
            url = f"http://127.0.0.1:{random.choice(self.ports)}{path}"
            with suppress(httpx.TransportError):
                return self.http.request(method, url, **options).raise_for_status()

        return until(answer)

    def await_start(self, job_id):
        until(lambda: self.ask("GET", f"/v1/jobs/{job_id}").json()["started_at"])

    def kill(self, victim):
        number = self.random.randrange(2)
        if victim == "training process":
            os.kill(self._busiest(), signal.SIGKILL)
        elif victim == "worker machine":
            pool = os.getpgid(self._busiest())
            number = [worker.process.pid for worker in self.workers].index(pool)
            self.workers[number].kill()
            self.workers[number] = self._worker(number)
        elif victim == "API process":
            self.apis[number].kill()
            self.apis[number] = self._api(number)
        else:
            self.redis.kill()
            time.sleep(self.random.random())
            self.redis.restart()

    def _busiest(self):
        """A live process that is training or, when there is nothing to train, an idle one."""

        def found():
            workers = self.ask("GET", "/v1/workers").json()["data"]
            queued = self.ask("GET", "/v1/jobs?status=queued&limit=1").json()["data"]
            wanted = ("training",) if queued else ("training", "idle")
            alive = (w for w in workers if Path(f"/proc/{w['pid']}").exists())
            return [worker["pid"] for worker in alive if worker["status"] in wanted]

        return self.random.choice(until(found))

    def _api(self, number):
        folder, port = self.folder / f"api{number}", self.ports[number]
        return self.enter_context(Service(folder, workers=0, port=port, **self.settings))

    def _worker(self, number):
        return self.enter_context(Worker(self.folder / f"worker{number}", **self.settings))


def specs(webhook):
    """Many specs are alike, so their results must be too, whatever happened to each."""
    common = {
        "data": {"dataset": "builtin:wine"},
        "noise": [{"at": "input", "stddev": 0.1}],
        "training": {"epochs": 60},
        "webhook": {"url": webhook},
    }
    jobs = [common | {"seed": number % SEEDS} for number in range(JOBS)]
    study = common | {"seed": SEEDS, "noise": [], "search": {"sites": ["input"], "repeats": 2}}
    for number in range(STUDIES):
        jobs.insert(number * JOBS // STUDIES, study)
    return jobs


def storm(site, bodies):
    """Submit a share of the jobs around each kill, and return the accepted ids.

    A kill waits for its share to begin, so the kills are spread over all the work.
    """
    victims = list(Counter(KILLS).elements())
    site.random.shuffle(victims)

    def submit(number):
        headers = {"Idempotency-Key": str(number)}
        return site.ask("POST", "/v1/jobs", json=bodies[number], headers=headers).json()["id"]

    accepted = []
    with ThreadPoolExecutor(2) as clients:
        for turn, victim in enumerate(victims, 1):
            share = range(len(accepted), turn * len(bodies) // len(victims))
            accepted += [clients.submit(submit, number) for number in share]
            site.await_start(accepted[share.start].result())
            site.kill(victim)
            print(f"{turn}: killed {victim}", file=sys.stderr)
    return [future.result() for future in accepted]


def settled(site, ids):
    """Each job once it has ended and its webhook has too, or as it is when time is up."""
    deadline, jobs = time.monotonic() + SETTLE_SECONDS, []
    for job_id in ids:
        while True:
            job = site.ask("GET", f"/v1/jobs/{job_id}?wait=5").json()
            done = job["status"] in FINAL and job["webhook"]["status"] != "pending"
            if done or time.monotonic() > deadline:
                break
            time.sleep(0.1)
        jobs.append(job)
    return jobs


def faults(site, jobs, received):
    """A count of each kind of fault."""
    verifier = Webhook(site.ask("GET", "/v1/webhooks/secret").json()["secret"])
    events = defaultdict(set)
    for body, headers in received:
        with suppress(WebhookVerificationError):
            verifier.verify(body, headers)
            events[json.loads(body)["data"]["id"]].add(body)
    finishes = Counter(
        entry["job_id"]
        for worker in site.workers
        for entry in worker.events("task done", outcome="Finished")
    )
    counters = re.findall(
        r"^dither_jobs_finished_total\S+ (\S+)", site.ask("GET", "/metrics").text, re.MULTILINE
    )
    results = defaultdict(set)
    for job in jobs:
        result = job["result"] or {}
        results[job["spec"]["seed"]].add(json.dumps([result.get("metrics"), result.get("study")]))
    artifacts = [artifact for job in jobs for artifact in job["artifacts"]]
    stored = [path for path in (site.folder / "files/jobs").rglob("*") if path.is_file()]
    return {
        "Jobs that did not succeed": sum(job["status"] != "succeeded" for job in jobs),
        "Jobs finished twice": sum(finishes[j["id"]] > 1 or len(events[j["id"]]) > 1 for j in jobs),
        "Endings counted beyond the jobs accepted": int(sum(map(float, counters))) - len(jobs),
        "Results that differ from those of the same spec": sum(
            len(r) - 1 for r in results.values()
        ),
        f"Artifacts, of {len(artifacts):,}, that fail their checksum": sum(
            hashlib.sha256(site.ask("GET", a["url"]).content).hexdigest() != a["sha256"]
            for a in artifacts
        ),
        "Other files left behind": len(stored) - len(artifacts),
        "Jobs whose signed webhook never came": sum(not events[job["id"]] for job in jobs),
    }


def main():
    with (
        TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver,
        Site(Path(folder)) as site,
    ):
        receiver.received = []
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        site.start()
        jobs = settled(site, storm(site, specs(f"http://127.0.0.1:{receiver.server_port}/")))
        time.sleep(2)  # The sweeper removes a finished job's working files once a second.
        found = faults(site, jobs, receiver.received)
        receiver.shutdown()
    kills = ", ".join(f"{victim}: {times}" for victim, times in KILLS.items())
    publish(
        "chaos",
        f"{JOBS} jobs and {STUDIES} studies went through Redis and PostgreSQL, with two API "
        f"processes and two workers, during {sum(KILLS.values())} kills by SIGKILL ({kills}). "
        f"Redis came back empty each time, and {sum(j['attempts'] - 1 for j in jobs)} tasks had "
        "to be started again.\n\n"
        + table(["", "Measured", "Target"], [(name, count, 0) for name, count in found.items()]),
    )
    if any(found.values()):
        errors = [(job["id"], job["attempts"], job["error"]) for job in jobs if job["error"]]
        sys.exit(f"The service did not come through intact. Failed jobs: {errors}")


if __name__ == "__main__":
    main()
