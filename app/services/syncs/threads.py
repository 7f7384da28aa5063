"""Running the queued syncs, each on a thread of its own, so that none waits for another."""

from collections import Counter
from threading import Event, Thread
from typing import NamedTuple

import structlog

from app.background_thread import RETRY_SECONDS
from app.errors import Problem
from app.remedies import RETRY
from app.services.forecasts.read import refresh
from app.services.runtime import Runtime
from app.services.syncs.fetch import Fetch
from app.services.syncs.submit import storable
from app.sources.live import Cancelled
from app.store import series
from app.store.database import invalidate_caches
from app.store.tables import SyncRow
from app.store.transient_errors import is_outage
from app.times import now

AT_ONCE_PER_SOURCE = 8
log = structlog.get_logger()


class _Lane(NamedTuple):
    """What a user asked for never queues behind what the schedule or the follow rule did."""

    source: str
    background: bool


def _lane(sync: SyncRow) -> _Lane:
    return _Lane(sync.wanted["source"], sync.purpose != "requested")


class SyncThreads:
    """A thread that is told to stop is not waited for: it may be inside a call that hangs."""

    def __init__(self) -> None:
        self._runs: dict[tuple[int, int], _Run] = {}
        self._stopping = False

    def start_queued(self, runtime: Runtime) -> None:
        """A sync found running with no thread was interrupted, and is started again."""
        with runtime.database.read() as session:
            wanted = {(s.series_id, s.requested): s for s in series.active_syncs(session)}
        for key, run in list(self._runs.items()):
            if key not in wanted or run.interrupted:
                self._runs.pop(key).stopped.set()
        busy = Counter(run.lane for run in self._runs.values() if run.is_alive())
        for key, sync in sorted(wanted.items(), key=lambda each: _lane(each[1]).background):
            lane = _lane(sync)
            # Calls to a source are spaced, so every further thread would slow a user's sync.
            gives_way = lane.background and busy[_Lane(lane.source, background=False)]
            room = 1 if gives_way else AT_ONCE_PER_SOURCE
            if key not in self._runs and busy[lane] < room and not self._stopping:
                busy[lane] += 1
                self._runs[key] = _Run(runtime, sync)
                self._runs[key].start()

    def stop(self) -> None:
        """They stay running in the database, for the next process to carry on."""
        self._stopping = True
        for run in list(self._runs.values()):
            run.stopped.set()


class _Run(Thread):
    def __init__(self, runtime: Runtime, sync: SyncRow) -> None:
        super().__init__(name=f"sync {sync.series_id}", daemon=True)
        self._runtime, self._sync = runtime, sync
        self.lane = _lane(sync)
        self.stopped = Event()
        self.interrupted = False

    def run(self) -> None:
        runtime = self._runtime
        try:
            fetch = Fetch(runtime, self._sync, self.stopped)
            failure = self._failure(fetch)
            with fetch.writing() as (session, record, sync):
                if failure:
                    sync.status = "failed"
                    sync.error, sync.remedy = storable(failure.cause), failure.remedy
                else:
                    sync.status, sync.error, sync.remedy = "succeeded", None, None
                    sync.progress, sync.succeeded = 1, now()
                invalidate_caches(session)
            runtime.wake()
            refresh(runtime, record)
        except Cancelled:
            self.interrupted = True  # It is restarted if it is still active.
        except Exception as error:
            self._log(error)
            if is_outage(error):
                self.stopped.wait(RETRY_SECONDS)
                self.interrupted = True

    def _failure(self, fetch: Fetch) -> Problem | None:
        try:
            fetch.run()
        except Cancelled:
            raise
        except Problem as problem:
            return problem
        except Exception as error:
            if is_outage(error):
                raise
            self._log(error)
            cause = f"The sync broke off with {type(error).__name__}. Sync again to carry on."
            return Problem(cause, RETRY)
        return None

    def _log(self, error: Exception) -> None:
        """Never the error's own text, which may quote a node's URL."""
        log.error("sync broke off", series=self._sync.wanted["name"], error=type(error).__name__)
