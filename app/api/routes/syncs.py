"""Routes that start, follow and cancel a series' sync, and list those that are unfinished."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from app.api.dependencies import RuntimeDep, SeriesDep
from app.schemas.syncs import Sync, SyncList, SyncRequest
from app.services.syncs import submit

one = APIRouter()
every = APIRouter()


@every.get("/syncs")
def list_syncs(runtime: RuntimeDep) -> SyncList:
    """Those that are queued, running or failed, of pools and coins, with or without rows yet."""
    return SyncList(items=submit.unfinished(runtime))


@one.post("/sync", status_code=202)
def start_sync(
    runtime: RuntimeDep,
    series: SeriesDep,
    request: Request,
    response: Response,
    body: SyncRequest | None = None,
) -> Sync:
    """Fetch what is missing from the series' source, in the background."""
    response.headers["Location"] = quote(request.scope["path"])
    return submit.start(runtime, *series, body or SyncRequest())


@one.get("/sync")
def read_sync(runtime: RuntimeDep, series: SeriesDep) -> Sync:
    return submit.status(runtime, *series)


@one.post("/sync/cancel")
def cancel_sync(runtime: RuntimeDep, series: SeriesDep) -> Sync:
    """It stores nothing more. The rows that it has stored are kept."""
    return submit.cancel(runtime, *series)
