"""Calls that a sync can do without: they give up early, and syncs share the large replies."""

from copy import copy
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from time import monotonic
from typing import Any, Generic, TypeVar

from app.errors import SourceFailed
from app.sources.live.http.client import HttpClient
from app.sources.live.http.rate_limit import sleep
from app.sources.live.types import Endpoints
from app.times import now

T = TypeVar("T")

REST_SECONDS = 60


@dataclass(frozen=True)
class Received(Generic[T]):
    body: T
    time: int


@dataclass
class _Route:
    """What all syncs know about one route of an API."""

    lock: Lock = field(default_factory=Lock)
    reply: Received[Any] | None = None
    expires: float = 0
    failure: SourceFailed | None = None
    rests_until: float = 0


@cache
def shared_route(url: str, route: str) -> _Route:
    return _Route()


class OptionalApi(HttpClient):
    """A route that has failed is left alone for a while, so that only one sync waits for it."""

    timeout, retries, max_retry_after = (5, 8), 1, 0

    def __init__(self, name: str, url: str, endpoints: Endpoints) -> None:
        super().__init__(name, url, endpoints)
        self._cache_seconds = endpoints.cache_seconds

    def ask(self, route: str, schema: type[T], **parts: object) -> T:
        """`parts` fill in the route. A malformed reply for one pool stops no call for another."""
        return self.parse(self._get(route, route.format(**parts), object), schema)

    def shared(self, path: str, schema: type[T]) -> Received[T]:
        """One sync downloads it while the others wait. They must not change it."""
        state = shared_route(self._url, path)
        while not state.lock.acquire(timeout=0.1):
            sleep(0, self._cancelled)
        try:
            if state.reply is None or state.expires <= monotonic():
                state.reply = Received(self._get(path, path, schema), now())
                state.expires = monotonic() + self._cache_seconds
            return state.reply
        finally:
            state.lock.release()

    def _get(self, route: str, path: str, schema: type[T]) -> T:
        state = shared_route(self._url, route)
        if state.failure and monotonic() < state.rests_until:
            raise copy(state.failure)
        try:
            return self.get(path, schema)
        except SourceFailed as failure:
            rest = max(min(REST_SECONDS, self._cache_seconds), self.retry_after)
            state.failure, state.rests_until = copy(failure), monotonic() + rest
            raise
