import asyncio
import os
import random
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import httpx

from witan._types import WitanError

P = ParamSpec("P")
T = TypeVar("T")

_THREADS = 100  # as many as httpx has connections
_RETRIES = 4  # of a request that was over the rate limit
_LONGEST_PAUSE = 10  # seconds


class Transport:
    """Requests to one peer with one token, which by default is in the environment's `variable`.

    Async callers use its threads. Unlike an async connection, a thread is tied to no event loop, and still hears
    an accept whose caller was cancelled. The loop's own few threads would be used up by calls that wait at the gate.
    """

    def __init__(self, url: str | None, token: str | None, variable: str, issued_by: str, timeout: float) -> None:
        url = url or os.environ.get("WITAN_URL", "")
        token = (token or os.environ.get(variable, "")).strip()
        if not (host := _host(url)):
            raise WitanError("bad_url", "there is no valid peer URL", "set WITAN_URL to the api in `peer status`")
        # httpx would quote a malformed token in its own error.
        if not (token and token.isascii() and token.isprintable()):
            raise WitanError("bad_token", "there is no valid token", f"set {variable} from: {issued_by}")
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=host not in ("localhost", "127.0.0.1", "::1") or url.startswith("https"),
        )
        self._threads = ThreadPoolExecutor(_THREADS, "witan")

    def request(self, method: str, path: str, body: Mapping[str, Any] | str | None = None) -> Any:
        """Return the peer's reply. A body that is a string is JSON already."""
        response = self._send(method, path, body)
        for _ in range(_RETRIES):
            if (pause := _pause(response)) is None:
                break
            time.sleep(pause)
            response = self._send(method, path, body)
        return _result(response)

    def speaks_as(self, other: "Transport") -> bool:
        """Report whether both reach the same peer with the same token."""
        return (self._http.base_url, self._http.headers) == (other._http.base_url, other._http.headers)

    def _send(self, method: str, path: str, body: Mapping[str, Any] | str | None) -> httpx.Response:
        try:
            if isinstance(body, str):
                return self._http.request(method, path, content=body, headers={"Content-Type": "application/json"})
            return self._http.request(method, path, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            detail = f"cannot reach {self._http.base_url}: {error}"
            raise WitanError("unreachable", detail, "start a peer with: peer up") from error
        except httpx.RequestError as error:
            raise WitanError("unanswered", f"the peer did not answer: {error!r}", "it may have acted") from error

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._threads.submit(work, *args, **kwargs)

    def in_thread(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        return asyncio.wrap_future(self.submit(work, *args, **kwargs))

    def close(self) -> None:
        """Finish what was submitted, and close the connections."""
        self._threads.shutdown()
        self._http.close()


def _result(response: httpx.Response) -> Any:
    try:
        result = response.json()
        if response.status_code == httpx.codes.OK:
            return result
        refusal = WitanError(result["code"], result["detail"], result.get("hint", ""))
    except (ValueError, KeyError, TypeError):
        detail = f"{response.url} gave HTTP status {response.status_code} and no reply of a peer"
        refusal = WitanError("unexpected", detail, "check the URL")
    raise refusal


def _pause(response: httpx.Response) -> float | None:
    """Return how long to wait before sending a request again, if the peer says that it did not run it."""
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return None
    try:
        seconds = int(response.headers["Retry-After"])
        if response.json()["code"] == "rate_limited" and 0 <= seconds <= _LONGEST_PAUSE:
            return seconds * random.uniform(1, 1.5)  # or all who were refused together would return together
    except (ValueError, KeyError, TypeError):
        pass
    return None


def _host(url: str) -> str:
    try:
        return httpx.URL(url).host if url.startswith(("http://", "https://")) else ""
    except httpx.InvalidURL:
        return ""
