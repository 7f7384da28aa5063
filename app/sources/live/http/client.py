"""An HTTP client with rate limiting, retries, and error messages that never reveal a key."""

import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from typing import Self, TypeVar
from urllib.parse import unquote

import requests
from pydantic import TypeAdapter, ValidationError
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from app.errors import SourceFailed
from app.remedies import RETRY
from app.sources.live.http.rate_limit import limiter_for, sleep
from app.sources.live.types import Endpoints

T = TypeVar("T")

TIMEOUT = (10, 60)  # Seconds to connect, and between bytes.
RETRIES = 6
MAX_RETRY_AFTER = 120

_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, *range(520, 530))  # 52x are Cloudflare's.
_TRANSIENT_ERRORS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)

_LATER = "Sync again later: the rows already stored are kept."
_ADVICE = {
    **dict.fromkeys((400, 404, 422), "Check the chain, address or symbol, and the service's URL."),
    **dict.fromkeys((301, 302, 307, 308), "Redirects are not followed: check the service's URL."),
    **dict.fromkeys((401, 403), "Check the service's URL, and that this machine may use it."),
    **dict.fromkeys((418, 429), "It is limiting this machine's calls. " + _LATER),
    451: "It does not serve this machine's location: upload a file of prices instead.",
}

_JSON_MESSAGE = re.compile(r'\{.*"(?:msg|message|detail)": ?"([^"\\]+)".*')
_in_secret_call = ContextVar("in_secret_call", default=False)


class TransientError(Exception):
    """A retryable failure that was reported in an HTTP 200 reply."""


class HttpNotFound(SourceFailed):
    """The API answered HTTP 404."""


class HttpClient:
    """Use it in a `with` block. With `secret`, no part of the URL reaches a log or an error."""

    timeout, retries, max_retry_after = TIMEOUT, RETRIES, MAX_RETRY_AFTER

    def __init__(self, name: str, url: str, endpoints: Endpoints, *, secret: bool = False) -> None:
        self.name = name
        self._url = url
        self._pause_seconds = endpoints.pause_seconds
        self._cancelled = endpoints.cancelled
        self._secret = secret
        self.retry_after = 0.0
        """The seconds that the last failed reply asked callers to wait."""
        self._limiter = limiter_for(name, url)
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "curvecast"
        self.session.hooks["response"].append(_require_ok)
        if secret:
            _filter_library_logs()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()

    def get(self, path: str, schema: type[T], query: Mapping[str, str | int] | None = None) -> T:
        url = self._url.rstrip("/") + path
        body = self.call(lambda: self.session.get(url, params=query, timeout=self.timeout).json())
        return self.parse(body, schema)

    def call(self, send: Callable[[], T]) -> T:
        """Run `send`, which makes one request through `session` that is safe to repeat."""
        for retries in count():
            self._limiter.wait(self._pause_seconds, self._cancelled)
            token = _in_secret_call.set(self._secret)
            try:
                return send()
            except Exception as error:  # Whatever its class, its text may hold the URL.
                failure, self.retry_after = self._explain(error), _retry_after(error)
                # Give up on a long Retry-After, since calling back early can earn a ban.
                if not _is_transient(error) or self.retry_after > self.max_retry_after:
                    break
            finally:
                _in_secret_call.reset(token)
            self._limiter.hold(self.retry_after)  # Retry-After applies to every sync.
            if retries == self.retries:
                break
            sleep(self.retry_after or self._pause_seconds * 2**retries, self._cancelled)
        raise failure  # Outside `except`, so that the library's error is not chained.

    def parse(self, body: object, schema: type[T]) -> T:
        try:
            return TypeAdapter(schema).validate_python(body)
        except ValidationError as failure:
            error = failure.errors()[0]
        place = ".".join(map(str, error["loc"])) or "reply"
        raise self.bad_reply(self.excerpt(f"{place}: {error['msg']}, in {body}"))

    def bad_reply(self, fault: str) -> SourceFailed:
        return SourceFailed(
            f"{self.name} sent an unusable reply ({fault}). "
            "Sync again later; if it persists, run `curvecast check-sources`.",
            RETRY,
        )

    def excerpt(self, reply: object) -> str:
        """An excerpt of a reply for an error message, with any echo of the key masked."""
        text = " ".join(str(reply).split())
        if self._secret:
            parts = re.findall(r"[^/:@?&=#.]{6,}", f"{self._url}/{unquote(self._url)}")
            for part in [self._url, *sorted(parts, key=len, reverse=True)]:
                text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
        return text[:240]

    def _explain(self, error: Exception) -> SourceFailed:
        if isinstance(error, TransientError):
            return SourceFailed(
                f"{self.name} kept refusing ({self.excerpt(error)}). {_LATER}", RETRY
            )
        if isinstance(error, requests.HTTPError) and error.response is not None:
            status, text = error.response.status_code, self.excerpt(error)
            text = _JSON_MESSAGE.sub(r"\1", text)
            advice = _ADVICE.get(status, _LATER)
            remedy = RETRY if advice.endswith(_LATER) else None
            failure = HttpNotFound if status == 404 else SourceFailed
            return failure(f"{self.name} answered HTTP {status} ({text}). {advice}", remedy)
        if isinstance(error, OSError) and not isinstance(error, requests.JSONDecodeError):
            return SourceFailed(
                f"{self.name} could not be reached ({type(error).__name__}). "
                f"Check the network and the service's URL. {_LATER}",
                RETRY,
            )
        return self.bad_reply("not the JSON expected")


def _is_transient(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in _TRANSIENT_STATUSES
    return isinstance(error, (TransientError, *_TRANSIENT_ERRORS))


def _retry_after(error: Exception) -> float:
    """The reply's Retry-After in seconds, or zero."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        with suppress(InvalidHeader):
            return Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    return 0


def _require_ok(response: requests.Response, **_: object) -> None:
    if response.status_code != 200:
        wait = response.headers.get("Retry-After")
        text = f"Retry-After: {wait}; {response.text}" if wait else response.text
        raise requests.HTTPError(text or response.reason, response=response)


def _filter_library_logs() -> None:
    """These libraries log the URL, even at WARNING; a key can be in its path or its host."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("urllib3", "requests"):
            logging.getLogger(name).addFilter(_outside_secret_call)


def _outside_secret_call(_: logging.LogRecord) -> bool:
    return not _in_secret_call.get()
