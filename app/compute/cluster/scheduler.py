"""The Dask scheduler."""

from typing import Any

from distributed import Scheduler, SchedulerPlugin, Security

from app import __version__
from app.compute.cluster.dask_config import NO_DASHBOARD
from app.compute.cluster.roles import MEMBERSHIP_TOPIC

HEARTBEAT_SECONDS = 5
VERSION_KEY = "curvecast"


class MembershipEvents(SchedulerPlugin):
    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        scheduler.log_event(MEMBERSHIP_TOPIC, worker)

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: Any) -> None:
        scheduler.log_event(MEMBERSHIP_TOPIC, worker)


class SlowHeartbeatScheduler(Scheduler):
    """Dask has no setting for its half-second heartbeat, which nearly doubles idle CPU use."""

    def heartbeat_worker(self, **report: Any) -> dict[str, Any]:
        # A dead worker is still noticed at once, since its connection closes.
        return super().heartbeat_worker(**report) | {"heartbeat-interval": HEARTBEAT_SECONDS}


async def start_scheduler(security: Security, host: str, port: int) -> Scheduler:
    scheduler = await SlowHeartbeatScheduler(
        host=host,
        port=port,
        protocol="tls",
        security=security,
        plugins=[MembershipEvents()],
        **NO_DASHBOARD,
    )
    scheduler.set_metadata([VERSION_KEY], __version__)
    return scheduler
