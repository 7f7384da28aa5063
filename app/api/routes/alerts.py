"""Routes that watch pools, and read and test the alerts."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from app.api.dependencies import RuntimeDep
from app.schemas.alerts import Alert, AlertList, AlertQuery, Watch, WatchList, WatchRequest
from app.schemas.base import Request
from app.services.alerts import record, watching

router = APIRouter(tags=["alerts"])
Pool = Annotated[str, Path(examples=["steth"])]


@router.put("/pools/{pool}/watch")
def watch_pool(runtime: RuntimeDep, pool: Pool, body: WatchRequest | None = None) -> Watch:
    """Send an alert when an event starts or ends. The follow rule never drops a watched pool."""
    return watching.start(runtime, pool, body or WatchRequest())


@router.delete("/pools/{pool}/watch")
def unwatch_pool(runtime: RuntimeDep, pool: Pool) -> Watch:
    """Alerts that are already waiting are still sent."""
    return watching.stop(runtime, pool)


@router.get("/watches")
def list_watches(runtime: RuntimeDep) -> WatchList:
    return watching.listed(runtime)


@router.get("/alerts")
def list_alerts(runtime: RuntimeDep, query: Annotated[AlertQuery, Query()]) -> AlertList:
    """What was sent, or is waiting to be, to each destination."""
    return record.listed(runtime, query)


@router.post("/alerts/test")
def send_test_alert(runtime: RuntimeDep, body: Request | None = None) -> Alert:
    """Try each of the operator's destinations once, now. The body takes no fields."""
    return record.send_test(runtime)
