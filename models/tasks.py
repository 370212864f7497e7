"""The contract between a task and the worker that hosts it.

A job starts as one task with empty work. Each task ends in an `Outcome`, or raises `Failure`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from models.errors import Failure
from models.results import Epoch, Progress, Result

Work = dict[str, Any]


class Host(Protocol):
    @property
    def scratch(self) -> Path:
        """An empty folder for this attempt, removed when it ends."""

    @property
    def elapsed_seconds(self) -> float:
        """The time since the job first started."""

    def outputs(self) -> list[Path]:
        """Local copies of the outputs of this job's finished tasks, oldest task first.

        What lies at a path never changes.
        """

    def checkpoint(self) -> Path | None:
        """A local copy of this task's last checkpoint, from any earlier attempt."""

    def report(self, progress: Progress, epochs: Sequence[Epoch] = ()) -> None:
        """Record progress and new epochs. Cheap to call; an epoch may be reported twice."""

    def pause(self, save: Callable[[Path], None] | None = None) -> None:
        """Called several times a second, wherever the task can safely stop.

        Calls `save` with a file to write when a checkpoint is due, and raises to end the
        attempt when the job was cancelled, timed out, or must be handed back.
        """


@dataclass(frozen=True)
class Output:
    """One part of a job is done. `file`, if any, is kept for the job's later tasks."""

    file: Path | None


@dataclass(frozen=True)
class Fanout:
    """Run `parts` in any order on any workers, and `then` once they have all finished."""

    parts: list[Work]
    then: Work


@dataclass(frozen=True)
class Finished:
    """The job is over. With a `failure` it has failed, and keeps its result and artifacts."""

    result: Result
    artifacts: list[Path]
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None


Outcome = Output | Fanout | Finished
