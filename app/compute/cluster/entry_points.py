"""Entry points of the cluster's processes: a scheduler, workers, or both for a local cluster."""

import asyncio
import json
import os
import signal
import sys
import threading
from collections.abc import Coroutine
from queue import SimpleQueue
from typing import Any

import dask
import structlog
from distributed import Client, Security
from distributed.comm.addressing import get_address_host
from distributed.utils import get_ip

from app import __version__, logs
from app.compute.cluster import certificates
from app.compute.cluster.dask_config import DASK_CONFIG, LOOPBACK
from app.compute.cluster.roles import Worker
from app.compute.cluster.scheduler import VERSION_KEY, start_scheduler
from app.compute.cluster.worker_processes import close_nanny, create_nannies, run_nannies
from app.errors import Conflict, Invalid, Unavailable
from app.settings import Settings

log = structlog.get_logger()


def run_scheduler(settings: Settings, host: str, port: int) -> None:
    security = certificates.read(settings.tls_dir).security()

    async def serve() -> None:
        scheduler = await start_scheduler(security, host, port)
        log.info("scheduling", address=scheduler.address)
        await scheduler.finished()

    _run_until_signal(serve())


def run_workers(settings: Settings, role: str, host: str | None) -> None:
    """Run one role's workers. They wait for the scheduler, and rejoin it after an outage."""
    address, security = _shared_scheduler(settings)

    async def serve() -> None:
        while True:
            nannies = []
            try:
                await _check_version(security, address)
                log.info("joining the scheduler", address=address, role=role)
                # Given no host, Dask would listen on every interface.
                own_host = host or get_ip(get_address_host(address))
                nannies = create_nannies(settings, security, address, role, own_host)
                await run_nannies(nannies)
                log.warning("lost the scheduler", address=address)
            except (OSError, RuntimeError) as error:
                log.warning("cannot join the scheduler", address=address, reason=str(error))
            await asyncio.gather(*map(close_nanny, nannies), return_exceptions=True)
            await asyncio.sleep(1)

    _run_until_signal(serve())


def run_local() -> None:
    """The child process of `LocalCluster`, whose docstring describes the pipes."""
    config, roles = json.loads(sys.stdin.readline()), SimpleQueue[str]()

    def read_roles() -> None:
        for line in sys.stdin:
            roles.put(line.strip())
        os._exit(0)

    threading.Thread(target=read_roles, daemon=True).start()
    settings = Settings(**config["settings"])
    logs.configure(settings.log_level)
    security = certificates.Credentials(*config["credentials"]).security()
    _run_until_signal(_serve_local(settings, security, roles))


def list_workers(settings: Settings) -> list[Worker]:
    address, security = _shared_scheduler(settings)
    try:
        with _client(security, address) as client:
            workers = client.scheduler_info(n_workers=-1)["workers"]
    except OSError as error:
        raise Unavailable(
            f"No scheduler with this certificate answers at {address}. Check that it runs, and "
            "that CURVECAST_TLS_DIR holds the same files for both."
        ) from error
    return [Worker.from_resources(each, info["resources"]) for each, info in workers.items()]


def _shared_scheduler(settings: Settings) -> tuple[str, Security]:
    if not settings.scheduler_address:
        raise Invalid("Set CURVECAST_SCHEDULER_ADDRESS, as in tls://127.0.0.1:8786.")
    return settings.scheduler_address, certificates.read(settings.tls_dir).security()


def _client(security: Security, address: str, **options: Any) -> Client:
    return Client(address, security=security, timeout=10, set_as_default=False, **options)


async def _check_version(security: Security, address: str) -> None:
    async with _client(security, address, asynchronous=True) as client:
        version = await client.get_metadata(VERSION_KEY, "no version of Curvecast")
    if version != __version__:
        raise Conflict(
            f"This worker runs Curvecast {__version__}, but the scheduler runs {version}. "
            "Install the same version on both."
        )


async def _serve_local(settings: Settings, security: Security, roles: SimpleQueue[str]) -> None:
    async def run_role(role: str) -> None:
        try:
            await run_nannies(create_nannies(settings, security, address, role, LOOPBACK))
        except Exception as error:
            log.error("a worker did not start", reason=str(error.__cause__ or error))
        os._exit(1)  # The server starts another cluster.

    address = (await start_scheduler(security, LOOPBACK, 0)).address
    print(address, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The parent reads no more, so it would fill.
    async with asyncio.TaskGroup() as group:
        while True:
            group.create_task(run_role(await asyncio.to_thread(roles.get)))


def _run_until_signal(main: Coroutine[Any, Any, None]) -> None:
    # Exit at once: there is nothing to save, and workers exit with this process.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    # Python's resource tracker then removes the workers' queues, and would warn of a leak.
    sys.warnoptions.append("ignore:resource_tracker")
    dask.config.set(DASK_CONFIG)
    asyncio.run(main)
