"""Health, workers and Prometheus."""

from prometheus_client.parser import text_string_to_metric_families

from tests.api.samples import refusal, submit
from tests.support.programs import free_port
from tests.support.service import Service


def samples(http):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(http.get("/metrics").text)
        for sample in family.samples
    }


def test_metrics_follow_the_queue(http):
    before = samples(http)
    job = submit(http, device="gpu")
    queued = samples(http)
    http.post(f"{job}/cancel")
    after = samples(http)
    depth, cancelled = ("dither_queue_depth", "gpu"), ("dither_jobs_finished_total", "cancelled")
    assert (queued[depth], after[depth]) == (before[depth] + 1, before[depth])
    assert queued["dither_queue_age_seconds", "gpu"] > 0
    assert after[cancelled] == before[cancelled] + 1
    assert after["dither_http_request_duration_seconds_count", "cancel_job", "200"] >= 1


def test_workers_and_durations_are_reported(service, trained):
    [worker] = service.http.get("/v1/workers").json()["data"]
    assert worker["device"] == "cpu"
    assert samples(service.http)["dither_job_duration_seconds_bucket", "+Inf"] >= 1


def test_readiness_needs_files_but_not_the_broker(tmp_path):
    files = tmp_path / "files"
    settings = {"broker_url": f"redis://127.0.0.1:{free_port()}", "files_url": files}
    with Service(tmp_path, workers=0, **settings) as service:
        assert service.http.get("/readyz").json() == {
            "status": "degraded",
            "checks": {"database": True, "broker": False, "files": True},
        }
        files.rename(tmp_path / "away")
        files.touch()
        detail = refusal(service.http.get("/readyz"), 503)
        assert detail == "The service cannot reach its files."
        assert service.http.get("/healthz").json() == {"status": "ok"}
