"""The store's figures as Prometheus metrics. Every API process reports the same ones."""

from collections.abc import Iterator, Mapping
from math import inf

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from store.store import Store


def create_registry(store: Store) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(store))
    return registry


class _Figures(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        now = self._store.figures()
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        yield _by("device", now.queued, gauge, "queue_depth", "Queued jobs.")
        yield _by(
            "device", now.oldest_queued_seconds, gauge, "queue_age_seconds", "The longest wait."
        )
        yield _by("status", now.unfinished, gauge, "jobs", "Unfinished jobs.")
        yield _by("device", now.workers, gauge, "workers", "Live training processes.")
        yield _by("status", now.finished, counter, "jobs_finished", "Finished jobs.")
        yield _by("code", now.failures, counter, "job_failures", "Failed jobs.")
        yield gauge("dither_webhooks_pending", "Events not yet delivered.", now.pending_webhooks)
        yield HistogramMetricFamily(
            "dither_job_duration_seconds",
            "Time from a job's start to its finish.",
            [
                ("+Inf" if bound == inf else str(float(bound)), jobs)
                for bound, jobs in now.duration_buckets
            ],
            now.duration_seconds,
        )


def _by(
    label: str,
    values: Mapping[str, float],
    family: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
) -> Metric:
    metric = family(f"dither_{name}", meaning, labels=[label])
    for key, value in values.items():
        metric.add_metric([key], value)
    return metric
