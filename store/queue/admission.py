"""Fairness: which waiting tasks go to the broker.

A task is `blocked` until its parts are done, `ready` until it is admitted, then `sent`,
`running` and `done`. Only as many are sent as there are idle workers, so the order is decided
here, as late as possible: first the owner with the fewest tasks under way, then whoever has
waited longest since their last turn; among one owner's jobs, likewise by turn.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, case, func, select, union_all, update

from store.database.connection import Database, now
from store.database.tables import jobs, owners, tasks, workers
from store.queue.broker import QUEUES, Broker, Message

RESEND_SECONDS = 2.0

_LIVE = select(workers.c.id, workers.c.device).where(workers.c.ready, workers.c.expires_at > now)
_UNDER_WAY = (
    select(tasks.c.state, tasks.c.worker, jobs.c.device, jobs.c.owner)
    .join(jobs)
    .where((tasks.c.state == "sent") | (tasks.c.state == "running"))
)
_other = jobs.alias()
# Each owner's first job for each device: index look-ups, however long the backlog.
_FRONT = union_all(
    *(
        select(
            *jobs.c["seq", "owner", "device", "turn"], owners.c.turn.label("owner_turn")
        ).join_from(
            owners,
            jobs,
            jobs.c.seq
            == select(_other.c.seq)
            .where(_other.c.owner == owners.c.name, _other.c.device == device)
            .where(_other.c.turn.is_not(None))
            .order_by(_other.c.turn)
            .limit(1)
            .correlate(owners)
            .scalar_subquery(),
        )
        for device in QUEUES
    )
)
_task = tasks.alias()
_ready = (_task.c.job == bindparam("job_seq")) & (_task.c.state == "ready")
_SEND = (
    update(tasks)
    .where(tasks.c.id == select(func.min(_task.c.id)).where(_ready).scalar_subquery())
    .values(state="sent", due_at=now + RESEND_SECONDS)
    .returning(tasks.c.id)
)
_LINE_UP = (
    update(jobs)
    .where(jobs.c.seq == bindparam("job_seq"))
    .values(turn=case((select(_task.c.id).where(_ready).exists(), now)))
)
_SERVED = update(owners).where(owners.c.name == bindparam("owner")).values(turn=now)


@contextmanager
def admitting(database: Database, broker: Broker, *, durable: bool) -> Iterator[Connection]:
    """A transaction that ends by admitting what it can, and publishes that once committed."""
    with database.write(durable=durable) as db:
        yield db
        messages = _admit(db)
    broker.publish(messages)


def line_up(db: Connection, job: int) -> None:
    """Put a job at the back of the line, or take it out if none of its tasks is ready."""
    db.execute(_LINE_UP, {"job_seq": job})


def end_turn(db: Connection, job: int, owner: str) -> None:
    line_up(db, job)
    db.execute(_SERVED, {"owner": owner})


def _admit(db: Connection) -> list[Message]:
    under_way = db.execute(_UNDER_WAY).all()
    busy = {task.worker for task in under_way if task.state == "running"}
    idle = Counter(device for worker, device in db.execute(_LIVE) if worker not in busy)
    sent = Counter(task.device for task in under_way if task.state == "sent")
    load = Counter(task.owner for task in under_way)
    # A message for a device whose workers are gone holds no one's place.
    spare = idle.total() - sent["auto"] - sum(min(sent[d], idle[d]) for d in idle)

    messages: list[Message] = []
    while len(messages) < spare:
        front = [
            j for j in db.execute(_FRONT) if j.device == "auto" or sent[j.device] < idle[j.device]
        ]
        if not front:
            break
        job = min(front, key=lambda job: (load[job.owner], job.owner_turn, job.turn, job.seq))
        messages.append(Message(db.execute(_SEND, {"job_seq": job.seq}).scalar_one(), job.device))
        end_turn(db, job.seq, job.owner)
        sent[job.device] += 1
        load[job.owner] += 1
    return messages
