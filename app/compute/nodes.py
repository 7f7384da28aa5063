"""The scheduler and the workers: apart for a shared cluster, together for a local one."""

import asyncio
import ctypes
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import dask
import psutil
import structlog
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, SchedulerPlugin, Security, WorkerPlugin
from distributed.comm.addressing import get_address_host
from distributed.utils import get_ip

from app import __version__, logs
from app.compute.certificates import Credentials
from app.compute.roles import ROSTER, Worker
from app.errors import Conflict, Unavailable
from app.gc_threshold import raise_gc_threshold
from app.settings import Settings

log = structlog.get_logger()
PR_SET_PDEATHSIG = 1
HEARTBEAT_SECONDS = 5
LOOPBACK = "127.0.0.1"
TRAINING_NICENESS = 5
DASK = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 0,  # The ledger counts attempts, not Dask.
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    # A worker over its memory limit is restarted. It has nothing to spill, and must not stall.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.monitor-interval": "250ms",
    "distributed.worker.daemon": True,
    # Left on, Dask's own monitoring takes a tenth of a core from training.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.tick.interval": "1s",
    "distributed.nanny.pre-spawn-environ": {
        "OMP_NUM_THREADS": 1,
        "MKL_NUM_THREADS": 1,
        "OPENBLAS_NUM_THREADS": 1,
        # Dask's default returns every freed tensor to the system, which slows training.
        "MALLOC_TRIM_THRESHOLD_": 128 << 20,
        "MALLOC_MMAP_THRESHOLD_": 32 << 20,
    },
}


class Preparation(WorkerPlugin):
    def __init__(self, trains: bool, log_level: str) -> None:
        self.trains, self.log_level = trains, log_level

    def setup(self, worker: Any) -> None:
        raise_gc_threshold()
        logs.configure(self.log_level)
        if sys.platform == "linux":
            # Dask's own watch on the parent is a thread, which a task stuck in C never lets run.
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if self.trains and psutil.POSIX:  # So that requests are answered while cores are full.
            os.nice(TRAINING_NICENESS)


class Announcements(SchedulerPlugin):
    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        scheduler.log_event(ROSTER, worker)

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: Any) -> None:
        scheduler.log_event(ROSTER, worker)


class AbruptNanny(Nanny):
    """A worker holds nothing worth waiting for, and Dask's own would let it train on a while."""

    async def kill(self, timeout: float = 5, reason: str = "nanny-kill") -> None:
        if self.process and (pid := self.pid):
            stopped = self.process.stopped
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
            await stopped.wait()


class QuietScheduler(Scheduler):
    """A death shows at once as a closed connection, so frequent heartbeats only cost power."""

    def heartbeat_worker(self, **report: Any) -> dict[str, Any]:
        return super().heartbeat_worker(**report) | {"heartbeat-interval": HEARTBEAT_SECONDS}


def run_scheduler(security: Security, host: str, port: int) -> None:
    async def serve() -> None:
        scheduler = await _scheduler(security, host, port)
        log.info("scheduling", address=scheduler.address)
        await scheduler.finished()

    _until_stopped(serve())


def run_workers(
    settings: Settings, security: Security, address: str, role: str, host: str | None
) -> None:
    """They wait for the scheduler, and join it again whenever it has been away."""

    async def serve() -> None:
        while True:
            team: list[Nanny] = []
            try:
                await _check_version(security, address)
                log.info("joining the scheduler", address=address, role=role)
                # Given no host, Dask would listen on every interface.
                own = host or get_ip(get_address_host(address))
                team = _nannies(settings, security, address, role, own)
                await _supervise(team)
                log.warning("lost the scheduler", address=address)
            except (OSError, RuntimeError) as error:
                log.warning("cannot join the scheduler", address=address, reason=str(error))
            await asyncio.gather(*(nanny.close() for nanny in team), return_exceptions=True)
            await asyncio.sleep(1)

    _until_stopped(serve())


def workers_at(security: Security, address: str) -> list[Worker]:
    try:
        with _client(security, address) as client:
            known = client.scheduler_info(n_workers=-1)["workers"]
    except OSError as error:
        raise Unavailable(
            f"No scheduler with this certificate answers at {address}. Check that it runs, and "
            "that CURVECAST_TLS_DIR holds the same files for both."
        ) from error
    return [Worker.of(each, facts["resources"]) for each, facts in known.items()]


def _client(security: Security, address: str, **options: Any) -> Client:
    return Client(address, security=security, timeout=10, set_as_default=False, **options)


async def _check_version(security: Security, address: str) -> None:
    async with _client(security, address, asynchronous=True) as client:
        theirs = await client.get_metadata("curvecast", "no version of Curvecast")
    if theirs != __version__:
        raise Conflict(
            f"This worker runs Curvecast {__version__}, but the scheduler runs {theirs}. "
            "Install the same version on both."
        )


async def _serve_local(settings: Settings, security: Security, roles: SimpleQueue[str]) -> None:
    async def run_team(role: str) -> None:
        try:
            await _supervise(_nannies(settings, security, address, role, LOOPBACK))
        except Exception as error:
            log.error("a worker did not start", reason=str(error.__cause__ or error))
        os._exit(1)  # The server starts another cluster.

    address = (await _scheduler(security, LOOPBACK, 0)).address
    print(address, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nobody reads the pipe from here on.
    async with asyncio.TaskGroup() as teams:
        while True:
            teams.create_task(run_team(await asyncio.to_thread(roles.get)))


async def _scheduler(security: Security, host: str, port: int) -> Scheduler:
    scheduler = await QuietScheduler(
        host=host,
        port=port,
        protocol="tls",
        security=security,
        plugins=[Announcements()],
        dashboard=False,
        dashboard_address=f"{LOOPBACK}:0",  # Dask always opens this port; it has no routes.
    )
    scheduler.set_metadata(["curvecast"], __version__)
    return scheduler


def _nannies(
    settings: Settings, security: Security, address: str, role: str, host: str
) -> list[Nanny]:
    """The role's training processes, and one that serves forecasts."""
    trainers = (settings.workers or min(CPU_COUNT, 8)) if role == "classical" else 1
    return [
        AbruptNanny(
            address,
            host=host,
            protocol="tls",
            security=security,
            nthreads=1,
            resources=Worker("", role, trains).resources,
            memory_limit=settings.worker_memory,
            env={"CURVECAST_DEVICE": settings.device},
            dashboard=False,
            dashboard_address=f"{LOOPBACK}:0",
            death_timeout=120,
            silence_logs=logging.WARNING,
            plugins=[Preparation(trains, settings.log_level)],
        )
        for trains in [False, *[True] * trainers]
    ]


async def _supervise(team: list[Nanny]) -> None:
    """Start the team, and return as soon as any nanny gives up."""
    await asyncio.gather(*team)
    ending = [asyncio.create_task(nanny.finished()) for nanny in team]
    await asyncio.wait(ending, return_when=asyncio.FIRST_COMPLETED)


def _until_stopped(work: Coroutine[Any, Any, None]) -> None:
    # Workers hold no state and exit with their parent, so stopping needs no ceremony.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: os._exit(0))
    # Python's resource tracker then removes their queues, and would call that a leak.
    sys.warnoptions.append("ignore:resource_tracker")
    dask.config.set(DASK)
    asyncio.run(work)


def run_local() -> None:
    """The parent's pipe gives the orders, then each role to start. This ends when it closes."""
    orders, roles = json.loads(sys.stdin.readline()), SimpleQueue[str]()

    def listen() -> None:
        for line in sys.stdin:
            roles.put(line.strip())
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    settings = Settings(**orders["settings"])
    logs.configure(settings.log_level)
    _until_stopped(_serve_local(settings, Credentials(*orders["credentials"]).security(), roles))
