"""Worker processes. Each runs under a Dask nanny, which replaces it when it dies."""

import asyncio
import ctypes
import logging
import os
import signal
import sys
from contextlib import suppress

import distributed
import psutil
from dask.system import CPU_COUNT
from distributed import Nanny, Security, WorkerPlugin

from app import logs
from app.compute.cluster.dask_config import NO_DASHBOARD
from app.compute.cluster.roles import Worker
from app.gc_threshold import raise_gc_threshold
from app.settings import Settings

PR_SET_PDEATHSIG = 1
TRAINING_NICENESS = 5


class WorkerSetup(WorkerPlugin):
    def __init__(self, trains: bool, log_level: str) -> None:
        self.trains, self.log_level = trains, log_level

    def setup(self, worker: distributed.Worker) -> None:
        raise_gc_threshold()
        logs.configure(self.log_level)
        if sys.platform == "linux":
            # Exit with the parent. Dask's thread for this cannot run while a task holds the GIL.
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if self.trains and psutil.POSIX:  # So that requests are answered while every core is busy.
            os.nice(TRAINING_NICENESS)


def create_nannies(
    settings: Settings, security: Security, address: str, role: str, host: str
) -> list[Nanny]:
    """One for each of the role's training processes, and one for serving forecasts."""
    trainers = (settings.workers or min(CPU_COUNT, 8)) if role == "classical" else 1
    return [
        Nanny(
            address,
            host=host,
            protocol="tls",
            security=security,
            nthreads=1,
            resources=Worker("", role, trains).resources,
            memory_limit=settings.worker_memory,
            env={"CURVECAST_DEVICE": settings.device},
            death_timeout=120,
            silence_logs=logging.WARNING,
            plugins=[WorkerSetup(trains, settings.log_level)],
            **NO_DASHBOARD,
        )
        for trains in [False, *[True] * trainers]
    ]


async def run_nannies(nannies: list[Nanny]) -> None:
    """Start them, and return as soon as one has closed."""
    await asyncio.gather(*nannies)
    finishing = [asyncio.create_task(nanny.finished()) for nanny in nannies]
    await asyncio.wait(finishing, return_when=asyncio.FIRST_COMPLETED)


async def close_nanny(nanny: Nanny) -> None:
    kill_worker(nanny)  # `close` alone would wait for the running task.
    await nanny.close()


def kill_worker(dask_worker: Nanny) -> None:
    """Kill the nanny's worker. `Client.run` passes the nanny by this parameter's name."""
    if pid := dask_worker.pid:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
