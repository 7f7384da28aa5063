"""Tracks the cluster's workers and runs functions on them. Reconnects after an outage."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import structlog

from app import __version__
from app.background_thread import Loop
from app.compute.cluster import certificates
from app.compute.cluster.local import LocalCluster
from app.compute.cluster.roles import Worker
from app.errors import Unavailable
from app.forecasting.models.registry import Role
from app.settings import Settings

if TYPE_CHECKING:
    from app.compute.cluster.connection import Connection

T = TypeVar("T")
STARTUP_SECONDS = 60
CALL_SECONDS = 120
RESTART_RETRY_SECONDS = 30
IDLE_REPLY_SECONDS = 3
NO_SCHEDULER = "The Dask scheduler is not reachable. Try again shortly."
log = structlog.get_logger()


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._shared = bool(settings.scheduler_address)
        self._credentials = (
            certificates.read(settings.tls_dir) if self._shared else certificates.generate()
        )
        self._local: LocalCluster | None = None
        self._connection: Connection | None = None
        self._tried = self._closed = False
        self._wanted = {"classical"}
        self._present: set[Worker] = set()
        self._restarting: dict[Worker, float] = {}
        self._open_calls: Counter[Worker] = Counter()
        self._last_seen = dict.fromkeys(get_args(Role), time.monotonic())
        self.incompatible: set[Worker] = set()
        """Workers of another version. They get no work."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when a worker has joined or left."""
        self.loop = Loop("cluster", self._monitor, seconds=1)

    @property
    def connected(self) -> bool:
        connection = self._connection
        return connection is not None and connection.is_open

    @property
    def workers(self) -> list[Worker]:
        present = self._present - self._restarting.copy().keys() if self.connected else set()
        return sorted(present, key=lambda each: each.address)

    def seconds_without_trainer(self, role: Role) -> float:
        """Seconds without a training worker of this role. Always 0 for a local cluster."""
        present = any(each.role == role and each.trains for each in self._present)
        return time.monotonic() - self._last_seen[role] if self._shared and not present else 0

    def ensure_started(self, role: Role) -> None:
        """Have a local cluster start this role's workers. Quantum ones start only on demand."""
        if role not in self._wanted:
            self._wanted = self._wanted | {role}
            self.loop.wake()

    def submit(self, worker: Worker, function: Callable[..., T], *args: Any) -> Future[T | None]:
        """The result is None if the worker dies. Losing the scheduler cancels the future."""
        if (connection := self._connection) is None:
            raise Unavailable(NO_SCHEDULER)
        try:
            return connection.submit(worker, function, *args)
        except Exception as error:
            if connection.is_open:
                raise
            raise Unavailable(NO_SCHEDULER) from error

    def serving_worker(self, role: Role) -> Worker:
        """The least busy worker that serves forecasts. Waits for a local one to start."""
        self.loop.start()  # A single command starts its workers only now.
        self.ensure_started(role)
        deadline = time.monotonic() + STARTUP_SECONDS
        while not (found := [w for w in self.workers if w.role == role and not w.trains]):
            if self._closed or (self._shared and self._tried) or time.monotonic() > deadline:
                raise Unavailable(self._no_worker_reason(role))
            time.sleep(0.05)
        return min(found, key=lambda each: self._open_calls[each])

    def call(self, worker: Worker, function: Callable[..., T], *args: Any) -> T:
        """Submit and wait. The function must neither raise nor return None."""
        future = self.submit(worker, function, *args)
        self._open_calls[worker] += 1
        if not self._wait_or_cancel(CALL_SECONDS, worker, future):
            self.restart(worker)  # Or every later forecast would wait behind the one that hangs.
        self._open_calls[worker] -= 1
        if (result := result_of(future)) is None:
            raise Unavailable(f"The {worker.role} worker stopped answering. Try again shortly.")
        return result

    def restart(self, worker: Worker) -> None:
        """The only way to stop a running task: Dask cannot interrupt a thread."""
        self._restarting[worker] = time.monotonic()
        if (connection := self._connection) and connection.is_open:
            connection.restart(worker)

    def restart_busy_trainers(self) -> None:
        """A worker runs one task at a time, so a busy one does not answer a trivial task."""
        probes = {each: self.submit(each, int) for each in self.workers if each.trains}
        deadline = time.monotonic() + IDLE_REPLY_SECONDS
        for worker, future in probes.items():
            if not self._wait_or_cancel(deadline - time.monotonic(), worker, future):
                self.restart(worker)

    def close(self) -> None:
        self._closed = True
        self.loop.stop()
        self.loop.join()
        self._disconnect()

    def _no_worker_reason(self, role: Role) -> str:
        if not self.connected:
            return NO_SCHEDULER
        reason = f"No {role} worker is running. Start one with `curvecast worker --role {role}`."
        if self.incompatible:
            reason += f" Workers of another version than {__version__} are refused."
        return reason

    def _wait_or_cancel(self, seconds: float, worker: Worker, future: Future[Any]) -> bool:
        """False if the time ran out or the worker left. The future is then cancelled."""
        deadline = time.monotonic() + seconds
        while not future.done() and worker in self.workers and time.monotonic() < deadline:
            wait([future], timeout=0.1)
        return not future.cancel()

    def _monitor(self) -> None:
        if connection := self._connection:
            if connection.is_open and (self._local is None or self._local.alive):
                with suppress(OSError):
                    if self._local:
                        self._local.start(self._wanted)
                    self._refresh_workers(connection)
                    return
            log.warning("lost the scheduler")
        self._disconnect()
        self._connect()

    def _refresh_workers(self, connection: "Connection") -> None:
        found = connection.workers()
        refused = {each for each in found if each.version != __version__}
        for worker in refused - self.incompatible:
            log.error("refusing a worker of another version", ours=__version__, **vars(worker))
        before, self._present, self.incompatible = self._present, found - refused, refused
        self._last_seen |= {each.role: time.monotonic() for each in self._present if each.trains}
        for worker, since in self._restarting.copy().items():
            if worker not in found:
                del self._restarting[worker]
            elif time.monotonic() - since > RESTART_RETRY_SECONDS:
                self.restart(worker)
        if before != self._present:
            self.on_change()

    def _connect(self) -> None:
        if not self._shared:
            self._local = LocalCluster(self._settings, self._credentials)
            self._local.start(self._wanted)
        # Dask is slow to import, so the local cluster starts meanwhile.
        from app.compute.cluster.connection import Connection

        address = (
            self._local.wait_for_address() if self._local else self._settings.scheduler_address
        )
        assert address
        connection = None
        try:
            connection = Connection(address, self._credentials.security(), self.loop.wake)
            self._last_seen = dict.fromkeys(get_args(Role), time.monotonic())
            self._refresh_workers(connection)  # First, or it would look connected but empty.
        except OSError as error:
            if not self._closed:
                log.warning("cannot reach the scheduler", address=address, reason=str(error))
        finally:
            self._connection, self._tried = connection, True
        self.on_change()

    def _disconnect(self) -> None:
        connection, self._connection, self._present = self._connection, None, set()
        if connection:
            connection.close()
        local, self._local = self._local, None
        if local:
            local.stop()


def result_of(future: Future[T | None]) -> T | None:
    return future.result() if future.done() and not future.cancelled() else None
