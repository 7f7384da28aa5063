"""What every request passes through: its id, the access check, a size limit and the log."""

import os
import re
from time import perf_counter

import structlog
from prometheus_client import Counter
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import auth, error_replies
from app.settings import Settings
from app.sources.files import MAX_BODY_BYTES

MAX_REQUEST_BYTES = 1 << 20
REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
REQUESTS = Counter("curvecast_requests", "Replies sent", ["status"])
log = structlog.get_logger()


class RequestMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status, headers = perf_counter(), 0, dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not REQUEST_ID.fullmatch(request_id):
            request_id = os.urandom(8).hex().encode()
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                marks = [(b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")]
                message = {**message, "headers": [*message["headers"], *marks]}
            await send(message)

        try:
            auth.check(self.settings, scope, headers)
            is_upload = scope["path"].endswith(("/observations", "/predictions"))
            if not (
                is_upload or scope["method"] in auth.READING
            ):  # `curl -d` labels JSON as a form.
                scope["headers"] = [*(headers | {b"content-type": b"application/json"}).items()]
            limit = MAX_BODY_BYTES if is_upload else MAX_REQUEST_BYTES
            await self.app(scope, _limited(limit, headers, receive), send_marked)
        except ClientDisconnect:
            return None
        except Exception as error:
            if status:
                raise
            await error_replies.from_error(error)(scope, receive, send_marked)
        REQUESTS.labels(status).inc()
        milliseconds = round(1000 * (perf_counter() - started), 1)
        # Never the query or the headers: a caller may put a key in either.
        log.info(
            "request", method=scope["method"], path=scope["path"], status=status, ms=milliseconds
        )
        return None


def _limited(limit: int, headers: auth.Headers, receive: Receive) -> Receive:
    received = 0

    def check(size: int) -> None:
        if size > limit:
            raise HTTPException(413, f"The body is over {limit >> 20} MB. Send less at a time")

    async def receive_counted() -> Message:
        nonlocal received
        message = await receive()
        check(received := received + len(message.get("body", b"")))
        return message

    check(int(headers.get(b"content-length", 0)))
    return receive_counted
