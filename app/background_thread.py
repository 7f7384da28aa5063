"""Work that repeats on a background thread."""

import threading
from collections.abc import Callable

import structlog

RETRY_SECONDS = 1
log = structlog.get_logger()


class Loop:
    """Calls `step` on a thread of its own: every `seconds`, and at once when woken."""

    def __init__(self, name: str, step: Callable[[], object], seconds: float) -> None:
        self._step, self._seconds = step, seconds
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._started = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        """Starting it again does nothing."""
        if self._started.acquire(blocking=False):
            self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """No further step starts."""
        self._stopping.set()
        self._woken.set()

    def join(self) -> None:
        """Waits only briefly: every step may be cut short, since the ledger says what is left."""
        if self._thread.is_alive():
            self._thread.join(timeout=2)

    def _run(self) -> None:
        failure: type[Exception] | None = None
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                self._step()
            except Exception as error:  # A database restart or a full disk must not end the thread.
                if type(error) is not failure and not self._stopping.is_set():  # Once per outage.
                    log.exception("background step failed; retrying", loop=self._thread.name)
                failure = type(error)
                self._stopping.wait(RETRY_SECONDS)
                continue
            if failure:
                log.info("background step recovered", loop=self._thread.name)
                failure = None
            if not self._stopping.is_set():
                self._woken.wait(self._seconds)
