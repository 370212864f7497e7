import subprocess
from contextlib import closing, suppress

import pytest
from kombu.exceptions import OperationalError

from store.queue.broker import Broker
from store.settings import Settings
from tests.support.programs import free_port, require
from tests.support.service import Process, until


def test_a_redis_over_tls_must_show_a_trusted_certificate(tmp_path):
    port = free_port()
    sign = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=redis "
    sign += "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run([require("openssl"), *sign.split()], cwd=tmp_path, check=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no "
    options += "--tls-cert-file cert --tls-key-file key"

    def check(query=""):
        with closing(Broker(Settings(broker_url=f"rediss://127.0.0.1:{port}/0{query}"))) as broker:
            broker.check()

    def trusted():
        with suppress(OperationalError):
            check(f"?ssl_ca_certs={tmp_path / 'cert'}")
            return True

    with Process([require("redis-server"), *options.split()], tmp_path / "log", cwd=tmp_path):
        until(trusted)
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            check()
