"""Rate limiting of calls to each API. A cancellation interrupts any wait."""

from functools import cache
from threading import Event, Lock
from time import monotonic

from app.sources.live.types import Cancelled


def sleep(seconds: float, cancelled: Event) -> None:
    if cancelled.wait(seconds):
        raise Cancelled


class RateLimiter:
    """Spaces the calls to one API across all threads. The lock is never held while waiting."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._next = 0.0

    def wait(self, pause_seconds: float, cancelled: Event) -> None:
        remaining = 0.0
        while True:
            sleep(remaining, cancelled)
            with self._lock:
                remaining = self._next - monotonic()
                if remaining <= 0:
                    self._next = monotonic() + pause_seconds
                    return

    def hold(self, seconds: float) -> None:
        """Keep every thread from calling for this long."""
        with self._lock:
            self._next = max(self._next, monotonic() + seconds)


@cache
def limiter_for(name: str, url: str) -> RateLimiter:
    return RateLimiter()
