"""The API within this process. No port is opened for it, and workers start only when needed."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import structlog
from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from app.client.api import Client
from app.main import create_app
from app.settings import Settings, from_environment


def local_settings() -> Settings:
    """The environment's, with logs kept to errors unless it asks for more."""
    quiet = {} if os.environ.get("CURVECAST_LOG_LEVEL") else {"log_level": "error"}
    # No API key is needed: whoever runs this can open the database already.
    return from_environment().model_copy(update={"api_key": None, "read_only_key": None, **quiet})


@contextmanager
def local(settings: Settings, objects: Mapping[str, str] | None = None) -> Iterator[Client]:
    """`objects` are pickled models that benchmarks may name."""
    if not structlog.is_configured():  # It would write every request to standard output.
        structlog.configure(
            wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
            logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        )
    app = create_app(settings, on_demand=True)
    # The event loop has a thread of its own, since a notebook's main thread runs one already.
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(app.router.lifespan_context(app)) as state,
    ):
        shared = dict(state or {})
        shared["runtime"].objects.update(objects or {})

        async def started_app(scope: Scope, receive: Receive, send: Send) -> None:
            await app({**scope, "state": shared.copy()}, receive, send)

        transport = _InProcess(started_app, portal)
        with httpx.Client(base_url="http://localhost", transport=transport) as http:
            yield Client(http)


@contextmanager
def scratch(settings: Settings, objects: Mapping[str, str] | None = None) -> Iterator[Client]:
    """On an empty database that is removed afterwards."""
    with TemporaryDirectory(prefix="curvecast-") as folder:
        private = {
            "database_url": SecretStr(f"sqlite:///{Path(folder, 'curvecast.db')}"),
            "models_store": Path(folder, "models_store"),
            "scheduler_address": None,  # A shared cluster works for one database only.
        }
        with local(settings.model_copy(update=private), objects) as client:
            yield client


class _InProcess(httpx.BaseTransport):
    """httpx's ASGI transport, for callers that are not async."""

    def __init__(self, app: ASGIApp, portal: BlockingPortal) -> None:
        self._transport, self._portal = httpx.ASGITransport(app), portal

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._portal.call(self._answer, request)

    async def _answer(self, request: httpx.Request) -> httpx.Response:
        reply = await self._transport.handle_async_request(request)
        body = b"".join([part async for part in reply.aiter_raw()])
        return httpx.Response(reply.status_code, headers=reply.headers, content=body)
