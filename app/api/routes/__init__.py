"""Every route in its place. Those of pools and coins are mounted twice."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Security
from fastapi.security import HTTPBearer

from app.api import error_replies
from app.api.dependencies import PATH_PARAMETERS, check_query
from app.api.routes import (
    alerts,
    benchmarks,
    following,
    forecasts,
    operations,
    outside,
    plans,
    results,
    series,
    syncs,
    uploads,
)

# The middleware checks the key. This only gives the docs page its Authorize button.
_KEY = Security(HTTPBearer(auto_error=False, description="Needed if CURVECAST_API_KEY is set."))


def install(app: FastAPI) -> None:
    def mount(router: APIRouter, prefix: str = "", *needs: Any, tag: str | None = None) -> None:
        app.include_router(
            router,
            prefix=prefix,
            tags=[tag] if tag else None,
            dependencies=[_KEY, *map(Depends, (check_query, *needs))],
            responses=error_replies.DOCUMENTED,
        )

    for kind, parameter in PATH_PARAMETERS.items():
        for many in (series.many, uploads.many):
            mount(many, f"/{kind}s", tag=f"{kind}s")
        for one in (series.one, uploads.one, syncs.one, forecasts.one):
            mount(one, f"/{kind}s/{{{kind}}}", parameter, tag=f"{kind}s")
    mount(syncs.every, tag="service")
    for module in (benchmarks, results, outside, forecasts, plans, following, alerts, operations):
        mount(module.router)
