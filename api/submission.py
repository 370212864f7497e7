"""Checking a spec in full. Validating and submitting share it, so they fail alike."""

import json
from functools import partial

from fastapi.concurrency import run_in_threadpool

from api.dependencies import Parts
from api.sandbox import work
from models.errors import Invalid, Problem
from models.plan.types import Plan
from models.spec.job import JobSpec
from store.queue.queue import Idempotency
from store.records.job import StoredJob


async def check(parts: Parts, owner: str, spec: JobSpec) -> Plan:
    await run_in_threadpool(parts.store.queue.check_room, owner)
    problems: list[Problem] = []
    if spec.webhook:
        problems += await parts.guard.problems(spec.webhook.url)
    make_plan = partial(work.plan, spec, limits=parts.catalog.limits)
    try:
        plan = await parts.catalog.apply(owner, spec.data.dataset, "/data/dataset", make_plan)
    except Invalid as error:
        raise type(error)(*error.problems, *problems) from None
    if problems:
        raise Invalid(*problems)
    return plan


async def submit(parts: Parts, owner: str, spec: JobSpec, key: str | None) -> StoredJob:
    queue, request = parts.store.queue, None
    if key is not None:
        # Spacing and the order of keys do not make a body another one.
        request = Idempotency(key, json.dumps(spec.model_dump(exclude_unset=True), sort_keys=True))
        if earlier := await run_in_threadpool(queue.repeated, owner, request):
            return earlier
    return await run_in_threadpool(queue.submit, owner, await check(parts, owner, spec), request)
