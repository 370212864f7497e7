"""What the client raises."""

import re
from collections.abc import Sequence

from dither_client.resources import Job, Problem

_ROW = re.compile(r"(?<=^/inputs/)\d+")


class DitherError(Exception):
    """The base of every error here."""


class ApiError(DitherError):
    """The service refused a request, or failed. For a 422, `errors` lists every mistake."""

    def __init__(
        self,
        status: int,
        detail: str,
        errors: Sequence[Problem] = (),
        request_id: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(status, detail, errors, request_id, retry_after)
        self.status = status
        self.detail = detail
        self.errors = list(errors)
        self.request_id = request_id
        self.retry_after = retry_after

    def __str__(self) -> str:
        lines = [f"{error.pointer}: {error.detail}".removeprefix(": ") for error in self.errors]
        if len(lines) > 1:
            return "\n  ".join([f"{len(lines)} problems (HTTP {self.status})", *lines])
        request = f", request {self.request_id}" if self.request_id and self.status >= 500 else ""
        return f"{lines[0] if lines else self.detail} (HTTP {self.status}{request})"

    def after_rows(self, count: int) -> ApiError:
        """This error about a batch of inputs, pointing into the whole, where `count` came first."""

        def shifted(problem: Problem) -> Problem:
            pointer = _ROW.sub(lambda row: str(int(row[0]) + count), problem.pointer)
            return problem.model_copy(update={"pointer": pointer})

        errors = [shifted(problem) for problem in self.errors]
        return ApiError(self.status, self.detail, errors, self.request_id, self.retry_after)


class Unreachable(DitherError):
    """No answer came from the service, even after retries."""


class BadDownload(DitherError):
    """An artifact did not match its checksum, or its name is not a plain file name."""


class JobFailed(DitherError):
    """A job that was waited for failed or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        if error := self.job.error:
            return f"{self.job.id} {self.job.status} ({error.code}): {error.detail}"
        return f"{self.job.id} was {self.job.status}."


class WaitTimeout(DitherError, TimeoutError):
    """The time to wait ran out. The job goes on."""
