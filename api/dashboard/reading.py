"""What pages read from the store."""

from contextlib import suppress

from api.catalog import BUILTIN_IDS
from api.dashboard.views.job import JobPage
from api.dependencies import Parts
from store.errors import NotFound
from store.records.datasets import DatasetRecord


def builtins(parts: Parts, owner: str) -> dict[str, DatasetRecord]:
    """Without their previews, which would cost a trip to the sandbox."""
    listed = parts.catalog.page(owner, len(BUILTIN_IDS), after=BUILTIN_IDS[0])
    return {dataset.id: dataset for dataset in listed.data}


def job_page(parts: Parts, owner: str, job_id: str) -> JobPage:
    jobs = parts.store.jobs
    job = jobs.get(owner, job_id).parse()
    source, dataset = job.spec.data.dataset, None
    with suppress(NotFound):
        dataset = builtins(parts, owner).get(source) or parts.store.datasets.get(owner, source)
    return JobPage(job, jobs.plan(owner, job_id), jobs.epochs(owner, job_id), dataset)
