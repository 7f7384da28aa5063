"""This process's connection to Dask: who is there, and how to hand them work."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

import structlog

from app import __version__
from app.clock import Loop
from app.compute import certificates
from app.compute.local import LocalCluster
from app.compute.roles import ROLES, Worker
from app.errors import Unavailable
from app.settings import Settings

if TYPE_CHECKING:
    from distributed import Future

T = TypeVar("T")
STARTUP_SECONDS = 30
CALL_SECONDS = 120
log = structlog.get_logger()


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        shared = settings.scheduler_address
        self._credentials = (
            certificates.read(settings.tls_dir) if shared else certificates.generate()
        )
        self._local: LocalCluster | None = None
        self._client: Any = None  # A `distributed.Client`, once connected.
        self._present: set[Worker] = set()
        self._restarted: dict[Worker, float] = {}
        self._last_seen = dict.fromkeys(ROLES, time.monotonic())
        self.refused: set[Worker] = set()
        """Workers of another version. They get no work."""
        self.loop = Loop("cluster", self._watch, seconds=0.25)

    @property
    def connected(self) -> bool:
        return self._client is not None and self._client.status == "running"

    @property
    def workers(self) -> list[Worker]:
        present = self._present - self._restarted.keys() if self.connected else set()
        return sorted(present, key=lambda each: each.address)

    def absent_for(self, role: str) -> float:
        """Seconds since the scheduler last had a training worker of this role."""
        present = any(each.role == role and each.trains for each in self.workers)
        return 0 if present else time.monotonic() - self._last_seen[role]

    def submit(self, worker: Worker, function: Callable[..., T], *arguments: Any) -> "Future[T]":
        if not self._client:
            raise Unavailable("The Dask scheduler is not reachable. Try again shortly.")
        # As one opaque callable, or Dask would search every argument for futures.
        call = partial(function, *arguments)
        placement = {"workers": [worker.address], "resources": worker.resources}
        return self._client.submit(call, key=f"{function.__name__}-{uuid4().hex}", **placement)

    def result(self, future: "Future[T]") -> T | None:
        """None unless it has finished and its worker lived to hand the result over."""
        with suppress(Exception, asyncio.CancelledError):
            return future.result(timeout=30) if future.status == "finished" else None
        return None

    def server_for(self, role: str) -> Worker:
        """A worker that serves forecasts. A local one that is just starting is waited for."""
        deadline = time.monotonic() + STARTUP_SECONDS
        while True:
            for worker in self.workers:
                if worker.role == role and not worker.trains:
                    return worker
            if (self._settings.scheduler_address and self._client) or time.monotonic() > deadline:
                break
            time.sleep(0.05)
        others = f" Workers of another version than {__version__} are refused." * bool(self.refused)
        raise Unavailable(
            f"No {role} worker is running. Start one with `curvecast worker --role {role}`.{others}"
        )

    def call(self, worker: Worker, function: Callable[..., T], *arguments: Any) -> T:
        """For a function that neither raises nor returns None."""
        from distributed import wait

        future = self.submit(worker, function, *arguments)
        deadline = time.monotonic() + CALL_SECONDS
        while not future.done() and worker in self.workers and time.monotonic() < deadline:
            with suppress(Exception, asyncio.CancelledError):
                wait(future, timeout=0.25)
        if (result := self.result(future)) is None:
            raise Unavailable(f"The {worker.role} worker stopped answering. Try again shortly.")
        return result

    def restart(self, worker: Worker) -> None:
        """The only way to stop a running task: Dask cannot interrupt a thread."""
        self._restarted[worker] = time.monotonic()
        if client := self._client:
            order = client.scheduler.restart_workers(
                workers=[worker.address], timeout=60, on_error="return", stimulus_id=uuid4().hex
            )
            asyncio.run_coroutine_threadsafe(order, client.loop.asyncio_loop)

    def restart_busy_trainers(self) -> None:
        trainers = {each.address: each for each in self.workers if each.trains}
        if self._client and self._settings.scheduler_address and trainers:
            busy = self._client.run(_is_busy, workers=list(trainers), on_error="ignore")
            for address in filter(busy.get, trainers):
                self.restart(trainers[address])

    def close(self) -> None:
        self.loop.stop()
        self._disconnect()

    def _watch(self) -> None:
        if not self.connected or (self._local and not self._local.alive):
            self._disconnect()
            self._connect()
        if not (client := self._client):
            return
        try:
            known = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=30)
        except OSError:
            log.warning("lost the scheduler")
            self._disconnect()
            return
        found = {
            Worker.of(address, each["resources"]) for address, each in known["workers"].items()
        }
        refused = {each for each in found if each.version != __version__}
        for worker in refused - self.refused:
            log.error("refusing a worker of another version", ours=__version__, **vars(worker))
        self._present, self.refused = found - refused, refused
        self._restarted = {each: at for each, at in self._restarted.copy().items() if each in found}
        self._last_seen |= {each.role: time.monotonic() for each in self._present if each.trains}

    def _connect(self) -> None:
        address = self._settings.scheduler_address
        if not address:
            self._local = LocalCluster(self._settings, self._credentials)
        from distributed import Client  # Slow to import; the local cluster starts meanwhile.

        address = self._local.wait_for_address() if self._local else address
        try:
            security = self._credentials.security()
            self._client = Client(address, security=security, timeout=5, set_as_default=False)
        except OSError as error:
            log.warning("cannot reach the scheduler", address=address, reason=str(error))
        self._last_seen = dict.fromkeys(ROLES, time.monotonic())

    def _disconnect(self) -> None:
        client, self._client, self._present = self._client, None, set()
        if client:
            with suppress(Exception):  # Its scheduler may be gone already.
                client.close(timeout=1)
        if self._local:
            self._local.stop()
            self._local = None


def _is_busy(dask_worker: Any) -> bool:
    return bool(dask_worker.state.executing_count)
