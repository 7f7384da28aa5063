"""Every route in its place. Those of pools and coins are mounted twice."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Path, Security
from fastapi.security import HTTPBearer

from app.api import error_replies as problems
from app.api.misspellings import refuse_misspellings
from app.api.routes import benchmarks, operations, results, series, syncs, uploads

# The gateway checks the key. This only gives the docs page its Authorize button.
_KEY = Security(HTTPBearer(auto_error=False, description="Needed if CURVECAST_API_KEY is set."))


async def _pool(pool: Annotated[str, Path(examples=["steth"])]) -> None:
    """Documents the path's parameter."""


async def _coin(coin: Annotated[str, Path(examples=["btc"])]) -> None:
    """Documents the path's parameter."""


def install(app: FastAPI) -> None:
    def mount(router: APIRouter, prefix: str = "", *needs: Any, tag: str | None = None) -> None:
        app.include_router(
            router,
            prefix=prefix,
            tags=[tag] if tag else None,
            dependencies=[_KEY, *map(Depends, (refuse_misspellings, *needs))],
            responses=problems.DOCUMENTED,
        )

    for kind, parameter in (("pool", _pool), ("coin", _coin)):
        for many in (series.many, uploads.many):
            mount(many, f"/{kind}s", tag=f"{kind}s")
        for one in (series.one, uploads.one, syncs.one):
            mount(one, f"/{kind}s/{{{kind}}}", parameter, tag=f"{kind}s")
    for router in (benchmarks.router, results.router, operations.router):
        mount(router)
