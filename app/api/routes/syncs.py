"""Routes that start, follow and cancel a series' sync."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from app.api.dependencies import RuntimeDep, SeriesDep
from app.schemas.syncs import Sync, SyncRequest
from app.services.syncs import submit

one = APIRouter()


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
