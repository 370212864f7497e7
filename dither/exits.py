"""How a command ends badly: a message that names the cause, and an exit code."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

from dither.commands.options import FLAGS

if TYPE_CHECKING:
    from dither_client import Problem as ClientProblem
    from models.errors import Problem


class Exit(IntEnum):
    FAILED = 1
    MISTAKE = 2
    UNAVAILABLE = 3
    INTERRUPTED = 130


class Mistake(Exception):
    """The command cannot be carried out as it was given."""


class NotStarting(Exception):
    """A temporary service's training processes do not come up."""


def explain(error: Exception) -> tuple[Exit, list[str]] | None:
    """The exit code and lines for an ordinary error. Any other is a bug, and has none."""
    from pydantic import ValidationError

    from dither_client import ApiError, BadDownload, DitherError, JobFailed, Unreachable
    from models.errors import Invalid
    from store.errors import NotFound

    match error:
        case JobFailed():
            return Exit.FAILED, [str(error)]
        case Unreachable():
            return Exit.UNAVAILABLE, [f"{error} Is `dither serve` running there?"]
        case ApiError(status=401):
            return Exit.UNAVAILABLE, [f"{error.detail} Put a key in DITHER_API_KEY."]
        case ApiError(status=status) if status in (403, 429) or not 400 <= status < 500:
            return Exit.UNAVAILABLE, [str(error)]
        case ApiError():
            return Exit.MISTAKE, _lines(error.errors) or [error.detail]
        case BadDownload() | NotStarting():
            return Exit.UNAVAILABLE, [str(error)]
        case Invalid():
            return Exit.MISTAKE, _lines(error.problems)
        case ValidationError(title="Settings"):
            # Without the values, which may be secret.
            faults = [(str(fault["loc"][0]).upper(), fault["msg"]) for fault in error.errors()]
            return Exit.MISTAKE, [f"DITHER_{name} is not valid: {why}." for name, why in faults]
        case Mistake() | DitherError() | NotFound():
            return Exit.MISTAKE, [str(error)]
        case OSError(filename=None):
            return Exit.MISTAKE, [str(error)]
        case OSError():
            return Exit.MISTAKE, [f"{error.filename}: {error.strerror}."]
    return None


def _lines(problems: Sequence[Problem | ClientProblem]) -> list[str]:
    def place(pointer: str) -> str:
        flag = FLAGS.get(pointer) or FLAGS.get(pointer.rpartition("/")[0])
        return f" ({flag}, at {pointer})" if flag else f" (at {pointer})" if pointer else ""

    return [problem.detail + place(problem.pointer) for problem in problems]
