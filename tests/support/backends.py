"""Redis, PostgreSQL and S3 servers of a test's own, on the loopback address."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
import psycopg
import redis
import s3fs

from tests.support.programs import free_port, require
from tests.support.service import Process, until


class Redis(Process):
    """It keeps nothing on disk, so it comes back empty from `restart`."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.restart()

    def restart(self):
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        command = [require("redis-server"), *options]
        super().__init__(command, self.folder / "redis.log", cwd=self.folder)
        until(self._answers)

    def _answers(self):
        with contextlib.suppress(redis.ConnectionError), redis.from_url(self.url) as client:
            return client.ping()


class Postgres(Process):
    FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))

    def __init__(self, user="dither", password=None):
        initdb, postgres = require("initdb", *self.FOLDERS), require("postgres", *self.FOLDERS)
        self._login = f"{user}:{password}" if password else user
        # PostgreSQL refuses to run as root, and no one else may enter root's test folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="dither-postgres-")), free_port()
        self._as_user = {"cwd": self.folder}
        if os.geteuid() == 0:
            self._as_user["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        create = [initdb, "--no-sync", "--auth=trust", f"--username={user}", "--encoding=UTF8"]
        if password:
            (self.folder / "password").write_text(password)
            create += ["--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run(
            [*create, "--locale=C", "data"], check=True, capture_output=True, **self._as_user
        )
        self._command = [postgres, "-D", "data", "-F", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.restart()

    def restart(self):
        super().__init__(self._command, self.folder / "postgres.log", **self._as_user)
        until(self._answers)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def new_database(self, name=None):
        """The URL of an empty database."""
        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def kill(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _url(self, database):
        return f"postgresql://{self._login}@127.0.0.1:{self.port}/{database}"

    def _answers(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True


class S3(Process):
    """SeaweedFS. Clients find it through the variables in `environment`."""

    def __init__(self, folder):
        weed, folder = require("weed"), Path(folder)
        key, secret = secrets.token_hex(8), secrets.token_hex(16)
        identity = {
            "name": "dither",
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.minFreeSpace": "10MiB",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        command = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
        super().__init__(
            command, folder / "weed.log", cwd=folder, env=os.environ | {"TMPDIR": str(folder)}
        )
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self._ports = ports.values()
        try:
            until(self._answers)
            self.files = s3fs.S3FileSystem(
                key=key, secret=secret, endpoint_url=self.endpoint, use_listings_cache=False
            )
            self.files.mkdir("dither")
        except BaseException:
            self.kill()
            raise

    def new_url(self):
        """The URL of an empty folder."""
        return f"s3://dither/{secrets.token_hex(4)}"

    def kill(self):
        super().kill()
        for port in self._ports:
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def _answers(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{self.endpoint}/status").is_success
