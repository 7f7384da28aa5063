"""A Dask client for threaded code, in which no call waits for ever on a lost scheduler."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future, wait
from functools import cache, partial
from typing import Any, TypeVar
from uuid import uuid4

import distributed
import structlog

from app.compute.cluster.roles import MEMBERSHIP_TOPIC, Worker
from app.compute.cluster.worker_processes import kill_worker

T = TypeVar("T")
CONNECT_SECONDS = 15
REPLY_SECONDS = 30
KILL_SECONDS = 5
log = structlog.get_logger()


class Connection:
    """Wraps the asynchronous client, since the blocking one's calls cannot be cancelled."""

    def __init__(
        self, address: str, security: distributed.Security, on_membership: Callable[[], None]
    ) -> None:
        async def connect() -> distributed.Client:
            client = await distributed.Client(
                address,
                security=security,
                timeout=CONNECT_SECONDS,
                set_as_default=False,
                asynchronous=True,
            )
            client.subscribe_topic(MEMBERSHIP_TOPIC, lambda _: on_membership())
            return client

        self._event_loop = _shared_event_loop()
        self._client = self._start(connect()).result()

    @property
    def is_open(self) -> bool:
        return self._client.status == "running"

    def workers(self) -> set[Worker]:
        return self._start(self._workers()).result()

    def submit(self, worker: Worker, function: Callable[..., T], *args: Any) -> Future[T | None]:
        # As one opaque callable, or Dask would search every argument for futures.
        call, key = partial(function, *args), f"{function.__name__}-{uuid4().hex}"
        task = self._client.submit(
            call, key=key, workers=[worker.address], resources=worker.resources
        )
        return self._start(_result(task))

    def restart(self, worker: Worker) -> None:
        """Returns without waiting for the restart."""
        self._start(self._restart(worker))

    def close(self) -> None:
        async def close() -> None:
            await self._client.close(timeout=1)

        seconds = 1 if self.is_open else 0  # A lost scheduler will not acknowledge it.
        wait([self._start(close())], seconds)

    def _start(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._event_loop)

    async def _workers(self) -> set[Worker]:
        if (scheduler := self._client.scheduler) is None:
            raise ConnectionError("The Dask client is closed.")
        # `Client.scheduler_info` documents this call for asynchronous clients.
        info = await asyncio.wait_for(scheduler.identity(n_workers=-1), REPLY_SECONDS)
        workers = info["workers"].items()
        return {Worker.from_resources(address, each["resources"]) for address, each in workers}

    async def _restart(self, worker: Worker) -> None:
        if worker not in await self._workers():
            return
        addresses = [worker.address]
        try:
            # `restart_workers` alone would let the task run for four more seconds.
            killing = self._client.run(kill_worker, workers=addresses, nanny=True)
            await asyncio.wait_for(killing, KILL_SECONDS)
        except OSError:  # Its nanny does not answer. This drops the worker from the scheduler.
            await self._client.restart_workers(addresses, REPLY_SECONDS, raise_for_error=False)


@cache
def _shared_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dask", daemon=True).start()
    return loop


async def _result(task: distributed.Future[T]) -> T | None:
    try:
        return await task
    except (CancelledError, OSError):
        raise asyncio.CancelledError from None
    except Exception as error:
        log.warning("a worker gave no result", reason=str(error).partition("\n")[0][:200])
        return None
