"""Routes that start, follow and cancel a series' sync."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from app.api.dependencies import Named, Service
from app.schemas.syncs import Sync, SyncRequest
from app.services.syncs import submit as sync

one = APIRouter()


@one.post("/sync", status_code=202)
def start_sync(
    runtime: Service,
    series: Named,
    request: Request,
    response: Response,
    asked: SyncRequest | None = None,
) -> Sync:
    """Fetch what is missing from the series' source, in the background."""
    response.headers["Location"] = quote(request.scope["path"])
    return sync.request(runtime, *series, asked or SyncRequest())


@one.get("/sync")
def read_sync(runtime: Service, series: Named) -> Sync:
    return sync.status(runtime, *series)


@one.post("/sync/cancel")
def cancel_sync(runtime: Service, series: Named) -> Sync:
    """It stores nothing more. The rows that it has stored are kept."""
    return sync.cancel(runtime, *series)
