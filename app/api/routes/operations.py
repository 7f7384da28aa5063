"""Routes about the service itself."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app import __version__
from app.api import auth
from app.api.dependencies import RuntimeDep
from app.schemas.operations import Access, Health, Readiness, Schedule, ScheduleChange
from app.schemas.series import Catalogue
from app.services.operations import monitoring, schedule
from app.sources.catalogue import CATALOGUE

router = APIRouter(tags=["service"])


@router.get("/health")
async def read_health() -> Health:
    """Liveness: requests can be served."""
    return Health(version=__version__)


@router.get("/ready")
def read_readiness(runtime: RuntimeDep) -> Readiness:
    """Readiness: the database answers and a classical worker has joined. Otherwise a 503."""
    return monitoring.readiness(runtime)


@router.get("/access")
async def read_access(runtime: RuntimeDep, request: Request) -> Access:
    """What the caller's key may do."""
    return Access(read_only=auth.is_read_only(runtime.settings, dict(request.scope["headers"])))


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(runtime: RuntimeDep) -> Response:
    """For Prometheus."""
    return Response(monitoring.metrics(runtime), media_type=CONTENT_TYPE_LATEST)


@router.get("/catalogue")
def read_catalogue() -> Catalogue:
    """The pools and coins that can be synced by name alone."""
    return Catalogue(items=CATALOGUE)


@router.get("/schedule")
def read_schedule(runtime: RuntimeDep) -> Schedule:
    return schedule.read(runtime)


@router.put("/schedule")
def change_schedule(runtime: RuntimeDep, body: ScheduleChange) -> Schedule:
    """How often synced series are synced again, and retrained."""
    return schedule.change(runtime, body)
