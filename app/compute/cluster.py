"""This process's connection to Dask: who is there, and how to hand them work."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import structlog

from app import __version__
from app.compute import certificates
from app.compute.local import LocalCluster
from app.compute.roles import ROLES, ROSTER, Worker
from app.errors import Unavailable
from app.loop import Loop
from app.settings import Settings

T = TypeVar("T")
STARTUP_SECONDS = 60
CALL_SECONDS = 120
CONNECT_SECONDS = 15
REPLY_SECONDS = 30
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
        self._client: Any = None  # A `distributed.Client`, once connected.
        self._tried = self._closed = False
        self._wanted = {"classical"}
        self._present: set[Worker] = set()
        self._restarted: dict[Worker, float] = {}
        self._calls: Counter[Worker] = Counter()
        self._last_seen = dict.fromkeys(ROLES, time.monotonic())
        self.refused: set[Worker] = set()
        """Workers of another version. They get no work."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when a worker has joined or left."""
        self.loop = Loop("cluster", self._watch, seconds=1)

    @property
    def connected(self) -> bool:
        client = self._client
        return client is not None and client.status == "running"

    @property
    def workers(self) -> list[Worker]:
        present = self._present - self._restarted.copy().keys() if self.connected else set()
        return sorted(present, key=lambda each: each.address)

    def absent_for(self, role: str) -> float:
        """Seconds without a training worker of this role. A local one is only ever restarting."""
        present = any(each.role == role and each.trains for each in self._present)
        return time.monotonic() - self._last_seen[role] if self._shared and not present else 0

    def want(self, role: str) -> None:
        """A local cluster starts its quantum workers only once there is a use for them."""
        if role not in self._wanted:
            self._wanted = self._wanted | {role}
            self.loop.wake()

    def submit(
        self, worker: Worker, function: Callable[..., T], *arguments: Any
    ) -> Future[T | None]:
        """It gives None if the worker dies, and is cancelled if the scheduler goes."""
        # As one opaque callable, or Dask would search every argument for futures.
        call, key = partial(function, *arguments), f"{function.__name__}-{uuid4().hex}"
        client, only = self._client, [worker.address]
        try:
            task = client.submit(call, key=key, workers=only, resources=worker.resources)
            return asyncio.run_coroutine_threadsafe(_fetched(task), client.loop.asyncio_loop)
        except Exception as error:
            if self.connected:
                raise
            raise Unavailable(NO_SCHEDULER) from error

    def server_for(self, role: str) -> Worker:
        """The least busy worker that serves forecasts. A local one that is starting is awaited."""
        self.want(role)
        deadline = time.monotonic() + STARTUP_SECONDS
        while not (found := [w for w in self.workers if w.role == role and not w.trains]):
            if self._closed or (self._shared and self._tried) or time.monotonic() > deadline:
                raise Unavailable(self._why_no(role))
            time.sleep(0.05)
        return min(found, key=lambda each: self._calls[each])

    def call(self, worker: Worker, function: Callable[..., T], *arguments: Any) -> T:
        """For a function that neither raises nor returns None."""
        future = self.submit(worker, function, *arguments)
        self._calls[worker] += 1
        if not self._ends_within(CALL_SECONDS, worker, future):
            self.restart(worker)  # Or every later forecast would wait behind the one that hangs.
        self._calls[worker] -= 1
        if (result := result_of(future)) is None:
            raise Unavailable(f"The {worker.role} worker stopped answering. Try again shortly.")
        return result

    def restart(self, worker: Worker) -> None:
        """The only way to stop a running task: Dask cannot interrupt a thread."""
        self._restarted[worker] = time.monotonic()
        if (client := self._client) and client.status == "running":
            order = client.scheduler.restart_workers(
                workers=[worker.address],
                wait_for_workers=False,
                on_error="return",
                stimulus_id=uuid4().hex,
            )
            asyncio.run_coroutine_threadsafe(order, client.loop.asyncio_loop)

    def restart_busy_trainers(self) -> None:
        """Only an idle one answers in time: a worker runs one task at once."""
        asked = {each: self.submit(each, int) for each in self.workers if each.trains}
        deadline = time.monotonic() + IDLE_REPLY_SECONDS
        for worker, future in asked.items():
            if not self._ends_within(deadline - time.monotonic(), worker, future):
                self.restart(worker)

    def close(self) -> None:
        self._closed = True
        self.loop.stop()
        self.loop.join()
        self._disconnect()

    def _why_no(self, role: str) -> str:
        if not self.connected:
            return NO_SCHEDULER
        others = f" Workers of another version than {__version__} are refused." * bool(self.refused)
        return (
            f"No {role} worker is running. Start one with `curvecast worker --role {role}`.{others}"
        )

    def _ends_within(self, seconds: float, worker: Worker, future: Future[Any]) -> bool:
        deadline = time.monotonic() + seconds
        while not future.done() and worker in self.workers and time.monotonic() < deadline:
            wait([future], timeout=0.1)
        return not future.cancel()

    def _watch(self) -> None:
        if self.connected and (self._local is None or self._local.alive):
            try:
                if self._local:
                    self._local.start(self._wanted)
                return self._look(self._client)
            except OSError:
                pass
        if self._client:
            log.warning("lost the scheduler")
        self._disconnect()
        return self._connect()

    def _look(self, client: Any) -> None:
        known = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=REPLY_SECONDS)
        found = {
            Worker.of(address, each["resources"]) for address, each in known["workers"].items()
        }
        refused = {each for each in found if each.version != __version__}
        for worker in refused - self.refused:
            log.error("refusing a worker of another version", ours=__version__, **vars(worker))
        before, self._present, self.refused = self._present, found - refused, refused
        self._last_seen |= {each.role: time.monotonic() for each in self._present if each.trains}
        for worker, asked in self._restarted.copy().items():
            if worker not in found:
                del self._restarted[worker]
            elif time.monotonic() - asked > REPLY_SECONDS:
                self.restart(worker)
        if before != self._present:
            self.on_change()

    def _connect(self) -> None:
        if not self._shared:
            self._local = LocalCluster(self._settings, self._credentials)
            self._local.start(self._wanted)
        from distributed import Client  # Slow to import; the local cluster starts meanwhile.

        address = (
            self._local.wait_for_address() if self._local else self._settings.scheduler_address
        )
        client = None
        try:
            security = self._credentials.security()
            client = Client(
                address, security=security, timeout=CONNECT_SECONDS, set_as_default=False
            )
            client.subscribe_topic(ROSTER, lambda _: self.loop.wake())
            self._last_seen = dict.fromkeys(ROLES, time.monotonic())
            self._look(client)  # So that nobody sees it connected but without its workers.
        except OSError as error:
            if not self._closed:
                log.warning("cannot reach the scheduler", address=address, reason=str(error))
        finally:
            self._client, self._tried = client, True
        self.on_change()

    def _disconnect(self) -> None:
        client, self._client, self._present = self._client, None, set()
        if client:
            with suppress(Exception):  # Its scheduler may be gone already.
                client.close(timeout=1)
        local, self._local = self._local, None
        if local:
            local.stop()


def result_of(future: Future[T | None]) -> T | None:
    return future.result() if future.done() and not future.cancelled() else None


async def _fetched(task: Any) -> Any:
    try:
        return await task.client.gather(task, asynchronous=True)
    except (CancelledError, OSError):
        raise asyncio.CancelledError from None
    except Exception as error:
        log.warning("a worker gave no result", reason=str(error).partition("\n")[0][:200])
        return None
