"""Calls to an outside service: paced, retried, and failing with a message that is safe to show."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any, Self, TypeVar
from urllib.parse import unquote

import requests
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError
from urllib3.util import Retry

from app.errors import SourceFailed

T = TypeVar("T")

TIMEOUT = (10, 60)  # Seconds to connect, and between bytes.
RETRIES = 6
LONGEST_WAIT = 120

_LATER = "Sync again later: the rows already stored are kept."
_REMEDIES = {
    **dict.fromkeys((400, 404, 422), "Check the chain, address or symbol, and the service's URL."),
    **dict.fromkeys((301, 302, 307, 308), "Redirects are not followed: check the service's URL."),
    **dict.fromkeys((401, 403), "Check the service's URL, and that this machine may use it."),
    **dict.fromkeys((418, 429), "It is limiting this machine's calls. " + _LATER),
    451: "It does not serve this machine's location: upload a file of prices instead.",
}

_in_secret_call = ContextVar("in_secret_call", default=False)


class TryAgain(Exception):
    """A passing failure that arrived under HTTP 200, where urllib3 cannot see it."""


class _Retry(Retry):
    """Gives up on a long Retry-After, since calling back early can earn a ban."""

    def increment(self, *args: Any, **kwargs: Any) -> Self:
        response = kwargs.get("response")
        if response and (self.get_retry_after(response) or 0) > LONGEST_WAIT:
            raise MaxRetryError(kwargs["_pool"], "")
        return super().increment(*args, **kwargs)


class _Pace:
    """Spaces the calls to one service across all threads."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._next = 0.0

    def wait(self, seconds: float) -> None:
        with self._lock:
            time.sleep(max(0.0, self._next - time.monotonic()))
            self._next = time.monotonic() + seconds


@cache
def _pace(service: str) -> _Pace:
    return _Pace()


class Service:
    """Use it in a `with` block. With `secret`, no part of the URL reaches a log or an error."""

    def __init__(self, name: str, url: str, pause_seconds: float, *, secret: bool = False) -> None:
        self.name = name
        self._url = url
        self._pause_seconds = pause_seconds
        self._secret = secret
        self._retry = _Retry(
            total=RETRIES,
            backoff_factor=pause_seconds,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,  # Every call only reads, POSTs to a node included.
            raise_on_status=False,
        )
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "curvecast"
        self.session.hooks["response"].append(_require_ok)
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=self._retry))
        if secret:
            _hush_libraries()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()

    def get(self, path: str, shape: type[T], query: Mapping[str, str | int] | None = None) -> T:
        url = self._url.rstrip("/") + path
        body = self.call(lambda: self.session.get(url, params=query, timeout=TIMEOUT).json())
        return self.parse(body, shape)

    def call(self, send: Callable[[], T]) -> T:
        """Run `send`, which makes one request through `session`."""
        retry = self._retry
        while True:
            _pace(self.name).wait(self._pause_seconds)
            token = _in_secret_call.set(self._secret)
            try:
                return send()
            except Exception as error:  # Whatever its class, its text may hold the URL.
                failure = self._explain(error)
                passing = isinstance(error, TryAgain | requests.exceptions.ChunkedEncodingError)
            finally:
                _in_secret_call.reset(token)
            if not (passing and retry.total):
                raise failure  # Outside `except`, so that the library's error is not chained.
            retry = retry.increment()
            retry.sleep()

    def parse(self, body: object, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_python(body)
        except ValidationError as failure:
            error = failure.errors()[0]
        place = ".".join(map(str, error["loc"])) or "reply"
        raise self.unusable(self.quote(f"{place}: {error['msg']}, in {body}"))

    def unusable(self, fault: str) -> SourceFailed:
        return SourceFailed(
            f"{self.name} sent an unusable reply ({fault}). "
            "Sync again later; if it persists, run `curvecast check-sources`."
        )

    def quote(self, reply: object) -> str:
        """The start of something that the service said, which may echo the key."""
        text = " ".join(str(reply).split())
        if self._secret:
            parts = re.findall(r"[^/:@?&=#.]{6,}", f"{self._url}/{unquote(self._url)}")
            for part in [self._url, *sorted(parts, key=len, reverse=True)]:
                text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
        return text[:240]

    def _explain(self, error: Exception) -> SourceFailed:
        if isinstance(error, TryAgain):
            return SourceFailed(f"{self.name} kept refusing ({self.quote(error)}). {_LATER}")
        if isinstance(error, requests.HTTPError) and error.response is not None:
            status, said = error.response.status_code, self.quote(error)
            remedy = _REMEDIES.get(status, _LATER)
            return SourceFailed(f"{self.name} answered HTTP {status} ({said}). {remedy}")
        if isinstance(error, OSError) and not isinstance(error, requests.JSONDecodeError):
            return SourceFailed(
                f"{self.name} could not be reached ({type(error).__name__}). "
                f"Check the network and the service's URL. {_LATER}"
            )
        return self.unusable("not the JSON expected")


def _require_ok(response: requests.Response, **_: object) -> None:
    if response.status_code != 200:
        wait = response.headers.get("Retry-After")
        said = f"Retry-After: {wait}; {response.text}" if wait else response.text
        raise requests.HTTPError(said or response.reason, response=response)


def _hush_libraries() -> None:
    """These libraries log the URL, even at WARNING; a key can be in its path or its host."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("urllib3", "requests", "web3"):
            logging.getLogger(name).addFilter(_outside_secret_call)


def _outside_secret_call(_: logging.LogRecord) -> bool:
    return not _in_secret_call.get()
