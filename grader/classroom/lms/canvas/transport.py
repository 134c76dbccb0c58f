"""Sending one request: the token, timeouts, and waiting when Canvas is busy."""

import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, RequestException, Response
from requests.adapters import HTTPAdapter
from requests.exceptions import SSLError

from grader.util.errors import MachineError

CONNECT_SECONDS, READ_SECONDS = 10, 60
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 60
MOST_FAILURES, MOST_THROTTLINGS = 7, 20
GO_ON = "Run the same command again to continue where this one stopped."


class UnansweredError(MachineError):
    """Canvas may or may not have carried the request out."""

    def __init__(self, message: str, was_a_change: bool) -> None:
        super().__init__(message)
        self.was_a_change = was_a_change


def waits(count: int) -> Iterator[float]:
    return (min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2**n) for n in range(count))


class Transport(HTTPAdapter):
    """It sees every request, also after a redirect, so only it needs to know the token."""

    def __init__(self, site: str, token: str) -> None:
        super().__init__()
        self._site, self._token = _origin(site), token

    def send(self, request: PreparedRequest, *_: Any, **options: Any) -> Response:
        request, origin = request.copy(), _origin(request.url or "")
        request.headers.pop("Authorization", None)
        if origin == self._site:
            request.headers["Authorization"] = f"Bearer {self._token}"
        failures = waits(MOST_FAILURES if request.method == "GET" else 0)
        throttlings, options["timeout"] = waits(MOST_THROTTLINGS), (CONNECT_SECONDS, READ_SECONDS)
        while True:
            try:
                response = super().send(request, **options)
                is_throttled = _is_throttled(response)
            except SSLError:
                raise MachineError(f"The certificate of {origin[1]} cannot be trusted.") from None
            except RequestException as error:  # its text may hold a file's secret address
                problem, wait = f"does not answer ({type(error).__name__})", next(failures, None)
            else:
                if is_throttled:
                    problem, wait = "keeps asking for fewer requests", next(throttlings, None)
                elif response.status_code >= 500:
                    problem, wait = f"fails with {response.status_code}", next(failures, None)
                else:
                    return response
                if wait and (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(LONGEST_WAIT_SECONDS, max(wait, int(asked)))
            if wait is None:
                raise UnansweredError(f"{origin[1]} {problem}. {GO_ON}", request.method != "GET")
            time.sleep(wait)


def _is_throttled(response: Response) -> bool:
    """Return whether Canvas refused for being busy, so that resending is safe.

    This reads the whole body.
    """
    by_text = b"Rate Limit Exceeded" in response.content[:200] and response.status_code == 403
    return by_text or response.status_code == 429


def _origin(address: str) -> tuple[str, str, int]:
    parts = urlsplit(address)
    return (
        parts.scheme,
        parts.hostname or "",
        parts.port or (443 if parts.scheme == "https" else 80),
    )
