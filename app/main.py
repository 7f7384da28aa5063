"""The ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI

from app import __version__, web
from app.api import error_replies, routes
from app.api.cache import ReplyCache
from app.api.middleware import RequestMiddleware
from app.services.operations import background
from app.services.operations.demo import seed_demo
from app.settings import Settings

UPLOADS_AT_ONCE = 4


def create_app(
    settings: Settings | None = None, *, demo: bool = False, on_demand: bool = False
) -> FastAPI:
    chosen = settings or Settings()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with background.running(chosen, on_demand=on_demand) as runtime:
            if demo:
                seed_demo(runtime)
            yield {"runtime": runtime, "upload_slots": asyncio.Semaphore(UPLOADS_AT_ONCE)}

    app = FastAPI(
        title="Curvecast",
        version=__version__,
        summary="Leak-free benchmarks and forecasts for Curve Finance pools",
        lifespan=lifespan,
        docs_url=None,  # The usual pages load scripts from another host; `web` serves its own.
        redoc_url=None,
    )
    error_replies.install(app)
    routes.install(app)
    web.install(app)
    app.add_middleware(ReplyCache)
    app.add_middleware(RequestMiddleware, settings=chosen)
    return app
