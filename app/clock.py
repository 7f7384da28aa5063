"""The present, and work that repeats."""

import threading
import time
from collections.abc import Callable

import structlog

log = structlog.get_logger()


def now() -> int:
    """Microseconds since 1970, like every other time in the product."""
    return time.time_ns() // 1000


class Loop:
    """Calls `step` on a thread of its own: every `seconds`, and at once when woken."""

    def __init__(self, name: str, step: Callable[[], object], seconds: float) -> None:
        self._step, self._seconds = step, seconds
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Waits only briefly: every step may be cut short, since the ledger says what is left."""
        self._stopping.set()
        self._woken.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                self._step()
            except Exception:  # A database restart or a full disk must not end the thread.
                if not self._stopping.is_set():
                    log.exception("background step failed; retrying", loop=self._thread.name)
                self._stopping.wait(1)
            self._woken.wait(self._seconds)
