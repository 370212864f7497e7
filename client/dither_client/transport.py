"""HTTP with timeouts, retries and typed errors. Every request sent here is safe to repeat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import tenacity
from pydantic import ValidationError

from dither_client.errors import ApiError, DitherError, Unreachable
from dither_client.resources import Problem
from dither_client.results import Reply

CONNECT_SECONDS = 5.0
BACK_OFF = tenacity.wait_exponential(multiplier=0.1, max=2) + tenacity.wait_random(0, 0.1)
# A proxy named in the environment cannot reach this machine's loopback.
DIRECT = dict.fromkeys(["all://127.0.0.1", "all://localhost", "all://[::1]"])


class _ProblemDetails(Reply):
    detail: str
    errors: list[Problem] = []


class Transport:
    def __init__(self, url: str, api_key: str, *, timeout: float, retry_seconds: float) -> None:
        base = _parse(url)
        if not (api_key.isascii() and api_key.isprintable()):
            raise DitherError("The API key has characters that no key has. Copy it again.")
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self.timeout = timeout
        self._retry_seconds = retry_seconds
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            mounts=DIRECT,
        )

    def close(self) -> None:
        self._http.close()

    def retrying[T](self, attempt: Callable[[], T], *, seconds: float | None = None) -> T:
        """Repeat `attempt` through lost connections, 429s and 5xx, for about `seconds`."""
        budget = self._retry_seconds if seconds is None else seconds

        def spent(state: tenacity.RetryCallState) -> bool:
            # However long the first attempt took, it may be followed by a second.
            elapsed = (state.seconds_since_start or 0) if state.attempt_number > 1 else 0
            return elapsed + state.upcoming_sleep > budget

        retry = tenacity.retry_if_exception(_may_pass)
        return tenacity.Retrying(retry=retry, wait=_pause, stop=spent, reraise=True)(attempt)

    @contextmanager
    def stream(
        self, method: str, path: str, *, timeout: float | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        """One attempt, whose body is yet to be read."""
        seconds = self.timeout if timeout is None else timeout
        limits = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        try:
            with self._http.stream(method, path, timeout=limits, **request) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise Unreachable(f"No answer from {self.url}: {cause}.") from error

    def once(self, method: str, path: str, **request: Any) -> bytes:
        with self.stream(method, path, **request) as response:
            return response.read()

    def request(self, method: str, path: str, **request: Any) -> bytes:
        return self.retrying(lambda: self.once(method, path, **request))

    def _refusal(self, response: httpx.Response) -> ApiError:
        # A gateway, or some other service at this address, does not answer with problem details.
        problem = _ProblemDetails(detail=f"{self.url} answered {response.reason_phrase}.")
        with suppress(ValidationError):
            problem = _ProblemDetails.model_validate_json(response.read())
        retry_after = response.headers.get("Retry-After", "")
        return ApiError(
            response.status_code,
            problem.detail,
            problem.errors,
            response.headers.get("X-Request-ID"),
            float(retry_after) if retry_after.isdecimal() else None,
        )


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    raise DitherError("The service's URL must look like http://127.0.0.1:8000 or https://HOST.")


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, ApiError):
        return error.status == httpx.codes.TOO_MANY_REQUESTS or error.status >= 500
    return isinstance(error, Unreachable)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, ApiError) else None
    return max(asked or 0, BACK_OFF(state))
